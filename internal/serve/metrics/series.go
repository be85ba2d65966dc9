package metrics

import (
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
)

// exposition gathers the series of one scrape. Series with the same name and
// labels are added up: metrics have no partition label, and distinct queues or
// resources can have the same name once it is cleaned. That makes them unique, so
// they skip a registry, whose checks cost several times as much as all the rest.
type exposition struct {
	families []*family
	byName   map[string]*family
}

// labelValues has room for the most labels that any family has.
type labelValues [4]string

type family struct {
	*dto.MetricFamily
	labels []string
	series map[labelValues]*dto.Metric
}

func newExposition() *exposition { return &exposition{byName: map[string]*family{}} }

func (e *exposition) family(kind dto.MetricType, name, help string, labels []string) *family {
	f := e.byName[name]
	if f == nil {
		f = &family{&dto.MetricFamily{Name: new(name), Help: new(help), Type: new(kind)}, labels, map[labelValues]*dto.Metric{}}
		e.byName[name], e.families = f, append(e.families, f)
	}
	return f
}

func (e *exposition) gauge(name, help string, labels ...string) *family {
	return e.family(dto.MetricType_GAUGE, name, help, labels)
}

func (e *exposition) counter(name, help string, labels ...string) *family {
	return e.family(dto.MetricType_COUNTER, name, help, labels)
}

func (e *exposition) histogram(name, help string, labels ...string) *family {
	return e.family(dto.MetricType_HISTOGRAM, name, help, labels)
}

// gathered leaves out the families without a series, which no format can express.
func (e *exposition) gathered() []*dto.MetricFamily {
	var families []*dto.MetricFamily
	for _, f := range e.families {
		if len(f.Metric) > 0 {
			families = append(families, f.MetricFamily)
		}
	}
	return families
}

// at returns the series with these label values, and makes it if need be.
func (f *family) at(values []string) *dto.Metric {
	var key labelValues
	for i, value := range values {
		key[i] = strings.ToValidUTF8(value, "\uFFFD")
	}
	m := f.series[key]
	if m == nil {
		m = &dto.Metric{Label: make([]*dto.LabelPair, len(values))}
		for i := range values {
			m.Label[i] = &dto.LabelPair{Name: &f.labels[i], Value: new(key[i])}
		}
		slices.SortFunc(m.Label, func(a, b *dto.LabelPair) int { return strings.Compare(*a.Name, *b.Name) })
		f.series[key], f.Metric = m, append(f.Metric, m)
	}
	return m
}

// value returns the number of a gauge's or counter's series.
func (f *family) value(labels []string) *float64 {
	m := f.at(labels)
	if *f.Type == dto.MetricType_COUNTER {
		if m.Counter == nil {
			m.Counter = &dto.Counter{Value: new(float64)}
		}
		return m.Counter.Value
	}
	if m.Gauge == nil {
		m.Gauge = &dto.Gauge{Value: new(float64)}
	}
	return m.Gauge.Value
}

func (f *family) add(value float64, labels ...string) { *f.value(labels) += value }

// raise is add for a gauge of which the largest value counts, not the sum.
func (f *family) raise(value float64, labels ...string) {
	highest := f.value(labels)
	*highest = max(*highest, value)
}

// observe adds to a histogram. The counts are not cumulative, and one more than the
// bounds is for what exceeds them all.
func (f *family) observe(bounds []float64, counts []uint64, sum float64, labels ...string) {
	m := f.at(labels)
	if m.Histogram == nil {
		m.Histogram = &dto.Histogram{SampleCount: new(uint64), SampleSum: new(float64)}
		for i := range bounds {
			m.Histogram.Bucket = append(m.Histogram.Bucket, &dto.Bucket{UpperBound: &bounds[i], CumulativeCount: new(uint64)})
		}
	}
	var below uint64
	for i, count := range counts {
		if below += count; i < len(bounds) {
			*m.Histogram.Bucket[i].CumulativeCount += below
		}
	}
	*m.Histogram.SampleCount += below
	*m.Histogram.SampleSum += sum
}

func inSeconds(bounds []time.Duration) []float64 {
	seconds := make([]float64, len(bounds))
	for i, bound := range bounds {
		seconds[i] = bound.Seconds()
	}
	return seconds
}

// clean makes text fit to be part of a metric name.
func clean(text string) string {
	cleaned := []byte(text)
	for i, c := range cleaned {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > ':') {
			cleaned[i] = '_'
		}
	}
	if len(text) > 0 && text[0] >= '0' && text[0] <= '9' {
		return "_" + string(cleaned)
	}
	return string(cleaned)
}
