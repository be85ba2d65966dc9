package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxSpan bounds every time in a file. It leaves room for Unix timestamps.
	MaxSpan = 100 * 365 * day
	day     = 24 * time.Hour

	firstYear, lastYear = 1971, 2099
)

// Instant is a point in time as a file gives it: a date, or else a span since second 0.
type Instant struct {
	Date  time.Time
	Since time.Duration
}

// IsDate tells the two forms apart.
func (i Instant) IsDate() bool { return !i.Date.IsZero() }

// InRange reports whether a run can start at the date.
func InRange(date time.Time) bool { return date.Year() >= firstYear && date.Year() <= lastYear }

// dateLayouts are those that can be read in only one way. Each also takes decimals of a second.
var dateLayouts = func() (layouts []string) {
	for _, date := range []string{"2006-01-02T", "2006-1-2 ", "2006/1/2 ", "2.1.2006 ", "2 Jan 2006 ", "2-Jan-2006 ", "Jan 2, 2006 ", "2 January 2006 ", "January 2, 2006 "} {
		for _, clock := range []string{"15:04:05", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z07:00", "15:04:05 Z0700", "15:04:05 UTC",
			"15:04", "15:04Z07:00", "3:04:05 PM", "3:04 PM", ""} {
			layouts = append(layouts, strings.TrimRight(date+clock, " T"))
		}
	}
	return layouts
}()

var (
	looksLikeDate = regexp.MustCompile(`^(\d{4}[-/]\d\d?[-/]|\d\d?\.\d\d?\.\d{4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d)`)
	dayOrMonth    = regexp.MustCompile(`^\d\d?[-/]\d\d?[-/]\d\d`)
	// clock matches [days] hours:minutes:seconds, with days as Slurm, Python or pandas write them.
	clock = regexp.MustCompile(`^(?:(\d+)(?:-| days?,? ))?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$`)
)

// ParseInstant reads a date or a span. A date without a zone is taken to be in UTC.
func ParseInstant(text string) (Instant, error) {
	date, err := time.Parse(dateLayouts[0], text)
	switch {
	case err == nil:
	case !strings.ContainsAny(text, "-/ ") && strings.Count(text, ".") < 2:
		since, err := ParseSpan(text)
		return Instant{Since: since}, err
	case dayOrMonth.MatchString(text):
		return Instant{}, fmt.Errorf("%.40q does not say which is the day and which the month; write dates as 2026-11-01 14:30:00", text)
	case !looksLikeDate.MatchString(text):
		since, err := ParseSpan(text)
		return Instant{Since: since}, err
	}
	for i := 1; err != nil && i < len(dateLayouts); i++ {
		date, err = time.Parse(dateLayouts[i], text)
	}
	if err != nil || !InRange(date) {
		return Instant{}, fmt.Errorf("%.40q is not a date from %d to %d, such as 2026-11-01 14:30:00", text, firstYear, lastYear)
	}
	return Instant{Date: date.UTC()}, nil
}

// ParseSpan reads seconds, [D-]HH:MM:SS, or a number with units such as 1h30m and 7d. It
// rounds to microseconds, which a float64 holds exactly up to MaxSpan.
func ParseSpan(text string) (time.Duration, error) {
	seconds := parseSeconds(text)
	switch {
	case seconds >= 0 && seconds <= MaxSpan.Seconds():
		return time.Duration(math.Round(seconds*1e6)) * time.Microsecond, nil
	case strings.Count(text, ":") == 1:
		return 0, fmt.Errorf("%.40q may be hours and minutes, or minutes and seconds; write HH:MM:SS", text)
	}
	return 0, fmt.Errorf("%.40q is not a number of seconds from 0 to %.0f, or a time such as 01:30:00 or 90m", text, MaxSpan.Seconds())
}

// parseSeconds returns NaN for text that is no span.
func parseSeconds(text string) float64 {
	number := func(text string) float64 {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return math.NaN()
		}
		return n
	}
	if strings.Contains(text, ":") {
		parts := clock.FindStringSubmatch(text)
		if parts == nil {
			return math.NaN()
		}
		return ((number("0"+parts[1])*24+number(parts[2]))*60+number(parts[3]))*60 + number(parts[4])
	}
	seconds := number(text)
	if !math.IsNaN(seconds) || text == "" {
		return seconds
	}
	days, rest, found := strings.Cut(text, "d")
	if !found {
		days, rest = "0", text
	}
	d, err := time.ParseDuration(rest)
	if err != nil && rest != "" || d < 0 {
		return math.NaN()
	}
	return number(days)*day.Seconds() + d.Seconds()
}
