package page

import (
	"math"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

var (
	parts = unit{
		step: func(least float64) float64 {
			if least > 0.2 && least <= 0.25 {
				return 0.25
			}
			return roundStep(max(least, 0.001))
		},
		label: func(part float64) string { return number(100*part) + "%" },
		exact: report.Percent,
	}
	counts = unit{step: func(least float64) float64 { return roundStep(max(least, 1)) }, label: count, exact: count}
	spans  = unit{step: timeStep, label: shortSpan, exact: report.Span}
	// wideSpans suits waits that fall from days to minutes.
	wideSpans = unit{marks: []float64{minute, 10 * minute, hour, 4 * hour, day, 7 * day, 30 * day, 365 * day}, label: shortSpan, exact: report.Span}
)

// roundStep returns the least of 1, 2 and 5 times a power of ten that is large enough.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

func timeStep(least float64) float64 {
	for _, step := range []float64{1, 2, 5, 15, 30, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour} {
		if step >= least {
			return step
		}
	}
	return day * roundStep(max(1, least/day))
}

func number(value float64) string { return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) }

func count(value float64) string {
	switch {
	case value >= 1e6:
		return number(value/1e6) + "M"
	case value >= 1e4:
		return number(value/1e3) + "k"
	}
	return number(value)
}

// shortSpan writes a round time in the largest unit that it has a whole or half number of.
func shortSpan(seconds float64) string {
	for _, u := range []struct {
		size float64
		name string
	}{{day, "d"}, {hour, "h"}, {minute, "m"}} {
		if seconds >= u.size && math.Mod(seconds, u.size/2) == 0 {
			return number(seconds/u.size) + u.name
		}
	}
	if seconds == 0 {
		return "0"
	}
	return number(seconds) + "s"
}

// timeAxis marks round dates if the jobs have dates, and otherwise round times since second 0.
func timeAxis(clock workload.Clock, span workload.Window) axis {
	x := axis{low: span.From.Seconds(), high: span.Until.Seconds()}
	step, origin := timeStep(span.Length().Seconds()/6), 0.0
	if clock.Dated && step > 20*day {
		x.marks = monthMarks(clock.Origin, span, int(math.Round(step/(30*day))))
		return x
	}
	if clock.Dated {
		origin = float64(clock.Origin.UnixMicro()) / 1e6
	}
	for at := math.Ceil((x.low+origin)/step)*step - origin; at <= x.high; at += step {
		label, date := shortSpan(at), time.Unix(int64(math.Round(at+origin)), 0).UTC()
		switch {
		case !clock.Dated:
		case date.Unix()%day == 0:
			label = date.Format("Jan 2")
		case step >= minute:
			label = date.Format("15:04")
		default:
			label = date.Format(time.TimeOnly)
		}
		x.marks = append(x.marks, tick{at, label})
	}
	return x
}

func monthMarks(origin time.Time, span workload.Window, months int) (marks []tick) {
	year, month, _ := origin.Add(span.From).Date()
	for date := time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC); date.Sub(origin) <= span.Until; date = date.AddDate(0, months, 0) {
		marks = append(marks, tick{date.Sub(origin).Seconds(), date.Format("Jan 2006")})
	}
	return marks
}
