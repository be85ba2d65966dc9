package bench

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/allot-scheduler/allot/test/perf"
)

// The chart's plot area, in pixels.
const (
	chartWidth, chartHeight = 760, 420
	plotLeft, plotRight     = 90.0, 620.0
	plotTop, plotBottom     = 70.0, 360.0
)

type point struct{ backlog, rate float64 }

type series struct {
	title, colour string
	points        []point
}

func writeChart(path string, r *results) error {
	lines := []series{{title: "Allot", colour: "#0072b2"}, {title: peerTitle, colour: "#d55e00"}}
	for i, core := range []coreName{allot, peer} {
		for _, asks := range perf.Backlogs() {
			t := trial{core, perf.BacklogName(asks)}
			if !r.available(t) {
				return errors.New("-chart needs the peer's backlog figures: run it in test/peer, or give -reuse")
			}
			rate := r.get(t)[perf.Rate]
			if rate <= 0 {
				return fmt.Errorf("no chart: %s has no rate", t)
			}
			lines[i].points = append(lines[i].points, point{float64(asks) * r.scale, rate})
		}
	}
	return os.WriteFile(path, []byte(drawChart(lines)), 0o644)
}

// logAxis maps whole powers of ten, from low to high, onto pixels.
type logAxis struct{ low, high, from, to float64 }

func fitAxis(lines []series, value func(point) float64, from, to float64) logAxis {
	axis := logAxis{math.Inf(1), math.Inf(-1), from, to}
	for _, line := range lines {
		for _, p := range line.points {
			const slack = 1e-9 // Log10 of a power of ten may be just off
			power := math.Log10(value(p))
			axis.low, axis.high = min(axis.low, math.Floor(power+slack)), max(axis.high, math.Ceil(power-slack))
		}
	}
	axis.high = max(axis.high, axis.low+1)
	return axis
}

func (a logAxis) pixel(value float64) float64 {
	return a.from + (a.to-a.from)*(math.Log10(value)-a.low)/(a.high-a.low)
}

func (a logAxis) ticks() []float64 {
	var ticks []float64
	for power := a.low; power <= a.high; power++ {
		ticks = append(ticks, math.Pow(10, power))
	}
	return ticks
}

func drawChart(lines []series) string {
	x := fitAxis(lines, func(p point) float64 { return p.backlog }, plotLeft, plotRight)
	y := fitAxis(lines, func(p point) float64 { return p.rate }, plotBottom, plotTop)
	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }

	const title = "Allocations per second against backlog"
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img" font-family="sans-serif" font-size="13" fill="#333">`,
		chartWidth, chartHeight)
	add(`<title>%s</title>`, title)
	add(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	add(`<text x="%v" y="28" font-size="17" font-weight="bold">%s</text>`, plotLeft, title)
	add(`<text x="%v" y="48">Refilling half of a full cluster. Both scales are logarithmic.</text>`, plotLeft)
	for _, tick := range y.ticks() {
		add(`<path d="M%v %.1fH%v" stroke="#ddd"/>`, plotLeft, y.pixel(tick), plotRight)
		add(`<text x="%v" y="%.1f" text-anchor="end">%s</text>`, plotLeft-10, y.pixel(tick)+4, formatNumber(tick))
	}
	for _, tick := range x.ticks() {
		add(`<path d="M%.1f %vV%v" stroke="#ddd"/>`, x.pixel(tick), plotTop, plotBottom)
		add(`<text x="%.1f" y="%v" text-anchor="middle">%s</text>`, x.pixel(tick), plotBottom+20, formatNumber(tick))
	}
	add(`<text x="%v" y="%v" text-anchor="middle">Asks waiting</text>`, (plotLeft+plotRight)/2, plotBottom+44)

	for _, line := range lines {
		var corners []string
		for _, p := range line.points {
			corners = append(corners, fmt.Sprintf("%.1f,%.1f", x.pixel(p.backlog), y.pixel(p.rate)))
			add(`<circle cx="%.1f" cy="%.1f" r="4" fill="%s"/>`, x.pixel(p.backlog), y.pixel(p.rate), line.colour)
		}
		add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2.5"/>`, strings.Join(corners, " "), line.colour)
		last := line.points[len(line.points)-1].rate
		add(`<text x="%v" y="%.1f" fill="%s" font-weight="bold">%s</text>`, plotRight+12, y.pixel(last)-2, line.colour, line.title)
		add(`<text x="%v" y="%.1f">%s</text>`, plotRight+12, y.pixel(last)+14, formatFigure(perf.Rate, last))
	}
	add(`</svg>`)
	return svg.String()
}
