package page

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The drawing, and the plot within it, in SVG units.
const (
	chartWidth, chartHeight = 520, 210
	plotLeft, plotRight     = 50, chartWidth - 22
	plotTop, plotBottom     = 10, chartHeight - 24
)

// chart is laid out and ready for the template.
type chart struct {
	Title, Caption string
	// Left and Right bound the plot.
	Width, Height, Left, Right int
	XTicks, YTicks             []tick
	Lines                      []line
	Bars                       []bar
	Dots                       []dot
	Legend                     []style
}

type tick struct {
	At    float64
	Label string
}

// style is how one series looks, and what it is called.
type style struct {
	Name string
	// Class picks the colour in the style sheet.
	Class  string
	Dashed bool
}

type line struct {
	style
	Points string
	// Area closes the line along the axis; empty if it is not filled.
	Area string
}

type bar struct {
	style
	X, Y, Width, Height float64
	Tip                 string
}

type dot struct {
	style
	X, Y float64
	Tip  string
}

// series is values to draw. Bars ignore x, and skip a NaN.
type series struct {
	style
	x, y []float64
}

// unit says how the values of an axis are stepped and written.
type unit struct {
	// step returns a round step of at least the given size.
	step func(least float64) float64
	// marks, if set, makes the axis logarithmic above the first of them, and stands in for step.
	marks []float64
	label func(value float64) string
	// exact writes a single value.
	exact func(value float64) string
}

// scale maps values to positions.
type scale struct {
	low, high, from, to float64
	// knee, unless zero, is the value from which a scale that starts at zero is logarithmic.
	knee float64
}

func (s scale) at(value float64) float64 {
	if s.knee > 0 {
		value, s.high = math.Log1p(value/s.knee), math.Log1p(s.high/s.knee)
	}
	return round(s.from + (s.to-s.from)*(value-s.low)/math.Max(s.high-s.low, math.SmallestNonzeroFloat64))
}

func round(position float64) float64 { return math.Round(position*10) / 10 }

// newChart fits the vertical axis, from zero to at least top, to the series.
func newChart(title, caption string, y unit, top float64, all []series) (*chart, scale) {
	c := &chart{Title: title, Caption: caption, Width: chartWidth, Height: chartHeight, Left: plotLeft, Right: plotRight}
	for _, s := range all {
		for _, value := range s.y {
			if value > top {
				top = value
			}
		}
		if s.Name != "" && len(all) > 1 {
			c.Legend = append(c.Legend, s.style)
		}
	}
	marks := y.marksUpTo(top)
	vertical := scale{high: max(top, marks[len(marks)-1]), from: plotBottom, to: plotTop}
	if y.marks != nil {
		vertical.knee = y.marks[0]
	}
	for _, mark := range marks {
		c.YTicks = append(c.YTicks, tick{vertical.at(mark), y.label(mark)})
	}
	return c, vertical
}

// marksUpTo runs from zero to the first mark that is not below top.
func (u unit) marksUpTo(top float64) []float64 {
	marks := []float64{0}
	if u.marks != nil {
		last, _ := slices.BinarySearch(u.marks, top)
		return append(marks, u.marks[:min(last+1, len(u.marks))]...)
	}
	step := u.step(top / 4)
	for i := range int(max(1, math.Ceil(top/step-1e-9))) {
		marks = append(marks, float64(i+1)*step)
	}
	return marks
}

// axis is a horizontal range and the values that are marked on it.
type axis struct {
	low, high float64
	marks     []tick
	// point, if set, names a position, and has each point drawn with its value.
	point func(x float64) string
}

func lineChart(title, caption string, x axis, y unit, top float64, all []series) *chart {
	c, vertical := newChart(title, caption, y, top, all)
	horizontal := scale{low: x.low, high: x.high, from: plotLeft, to: plotRight}
	for _, mark := range x.marks {
		c.XTicks = append(c.XTicks, tick{horizontal.at(mark.At), mark.Label})
	}
	solid := 0
	for _, s := range all {
		if !s.Dashed {
			solid++
		}
	}
	for _, s := range all {
		var points strings.Builder
		for i, value := range s.y {
			if math.IsNaN(value) {
				continue
			}
			fmt.Fprintf(&points, "%v,%v ", horizontal.at(s.x[i]), vertical.at(value))
			if x.point != nil && !s.Dashed {
				c.Dots = append(c.Dots, dot{s.style, horizontal.at(s.x[i]), vertical.at(value), tip(x.point(s.x[i]), s.Name, y.exact(value))})
			}
		}
		l := line{style: s.style, Points: points.String()}
		if solid == 1 && !s.Dashed && x.point == nil {
			l.Area = fmt.Sprintf("%s%v,%d %v,%d", l.Points, horizontal.at(s.x[len(s.x)-1]), plotBottom, horizontal.at(s.x[0]), plotBottom)
		}
		c.Lines = append(c.Lines, l)
	}
	return c
}

// barChart draws a group of bars for each label, with one bar for each series.
func barChart(title, caption string, labels []string, y unit, all []series) *chart {
	c, vertical := newChart(title, caption, y, 0, all)
	slot := float64(plotRight-plotLeft) / float64(len(labels))
	width := min(0.8*slot/float64(len(all)), 44)
	for i, label := range labels {
		middle := plotLeft + (float64(i)+0.5)*slot
		if i%((len(labels)+11)/12) == 0 {
			c.XTicks = append(c.XTicks, tick{round(middle), label})
		}
		for k, s := range all {
			if value := s.y[i]; !math.IsNaN(value) {
				left, top := middle+(float64(k)-float64(len(all))/2)*width, vertical.at(value)
				c.Bars = append(c.Bars, bar{s.style, round(left), top, round(0.9 * width), round(plotBottom - top), tip(label, s.Name, y.exact(value))})
			}
		}
	}
	return c
}

func tip(place, name, value string) string {
	if name != "" {
		place += ", " + name
	}
	return place + ": " + value
}
