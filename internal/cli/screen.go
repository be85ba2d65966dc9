package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// screen collects a command's output. Names come from whoever submits work, so all
// text goes through printable: none can move the cursor or forge a line.
type screen struct{ text bytes.Buffer }

func (s *screen) line(text string) {
	s.text.WriteString(printable(text))
	s.text.WriteByte('\n')
}

// table aligns rows of equal length, and leaves out a column that has only its heading.
func (s *screen) table(rows [][]string) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(rows[0]))
	filled := make([]bool, len(widths))
	for r, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
			filled[i] = filled[i] || r > 0 && row[i] != ""
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if filled[i] {
				line.WriteString(cell + strings.Repeat(" ", widths[i]+2-utf8.RuneCountInString(cell)))
			}
		}
		s.line(strings.TrimRight(line.String(), " "))
	}
}

// printable writes control and formatting characters as Go escapes, such as \x1b.
func printable(text string) string {
	return escaped(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

func escaped(text string, escape func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(escape(r))
		}
	}
	return out.String()
}

// printJSON also escapes the control characters that JSON allows as they are.
func printJSON[Value any](out io.Writer, value Value) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, escaped(string(encoded), func(r rune) (escape string) {
		if r == '\n' { // those within strings are escaped already
			return "\n"
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escape += fmt.Sprintf(`\u%04x`, unit)
		}
		return escape
	}))
	return err
}

// oneLine joins the lines of a message, such as a predicate's, with spaces. One that
// holds other control characters is not prose, and is left for printable to show exactly.
func oneLine(message string) string {
	joined := strings.Join(strings.Fields(message), " ")
	if !strings.Contains(message, "\n") || printable(joined) != joined {
		return message
	}
	return joined
}
