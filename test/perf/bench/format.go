package bench

import (
	"math"
	"strconv"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/allot-scheduler/allot/test/perf"
)

const peerTitle = "YuniKorn 1.8.0"

func formatFigure(metric perf.Metric, value float64) string {
	switch metric {
	case perf.Allocations, perf.AddAppsRuns, perf.AddNodesRuns, perf.ResumeRuns, perf.EmptyRunVisits:
		return formatCount(value)
	case perf.Rate:
		return formatNumber(value) + "/s"
	case perf.PredicateCalls, perf.Steps:
		return formatNumber(value)
	case perf.RestingCPU:
		return formatNumber(100*value) + "% of a core"
	case perf.HeapPerAsk:
		return formatNumber(value) + " bytes"
	case perf.HeapHalfway, perf.HeapAtEnd:
		return formatNumber(value/1e6) + " MB"
	default:
		return formatSeconds(value)
	}
}

func formatSeconds(seconds float64) string {
	switch {
	case seconds >= 1:
		return formatNumber(seconds) + " s"
	case seconds >= 1e-3:
		return formatNumber(seconds*1e3) + " ms"
	default:
		return formatNumber(seconds*1e6) + " µs"
	}
}

// formatRatio writes a small ratio as a fraction, which is easier to read.
func formatRatio(ratio float64) string {
	if ratio > 0 && ratio <= 0.1 {
		return "1/" + formatNumber(1/ratio)
	}
	return formatNumber(ratio) + "×"
}

// formatNumber keeps three digits: no measurement here is better than that.
func formatNumber(value float64) string {
	if value >= 100 && !math.IsInf(value, 0) {
		unit := math.Pow(10, math.Floor(math.Log10(value))-2)
		return formatCount(math.Round(value/unit) * unit)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func formatCount(count float64) string {
	return message.NewPrinter(language.English).Sprintf("%.0f", count)
}
