package report

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/allot-scheduler/allot/internal/statement"
)

// Span writes a time in its two largest units.
func Span(seconds float64) string {
	s := int64(math.Round(seconds))
	switch {
	case seconds < 10:
		return strconv.FormatFloat(math.Round(seconds*100)/100, 'f', -1, 64) + "s"
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 86400:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
	return fmt.Sprintf("%dd%02dh", s/86400, s/3600%24)
}

// Percent writes a part of 1.
func Percent(part float64) string { return fmt.Sprintf("%.1f%%", 100*part) }

var english = message.NewPrinter(language.English)

func grouped(n int) string { return english.Sprintf("%d", n) }

// amount groups the digits of an exact number and keeps its decimals.
func amount(n json.Number) string {
	whole, decimals, fractional := strings.Cut(n.String(), ".")
	if value, err := strconv.ParseInt(whole, 10, 64); err == nil {
		whole = english.Sprintf("%d", value)
	}
	if fractional {
		return whole + "." + decimals
	}
	return whole
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

// hoursHeading names the unit of hoursCell.
func hoursHeading(name string) string {
	if statement.InBytes(name) {
		return name + " GiB-hours"
	}
	return name + "-hours"
}

func hoursCell(name string, hours float64) string {
	if statement.InBytes(name) {
		hours /= 1 << 30
	}
	switch {
	case hours == 0:
		return "0"
	case hours < 0.1:
		return strconv.FormatFloat(hours, 'g', 2, 64)
	case hours < 1000:
		return strconv.FormatFloat(hours, 'f', 1, 64)
	}
	return english.Sprintf("%.0f", hours)
}
