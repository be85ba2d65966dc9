package metrics

import (
	"reflect"
	"runtime"
	"runtime/metrics"
	"strconv"
)

// runtime adds the Go runtime's figures under the names that YuniKorn gives them.
func (e *exposition) runtime() {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)

	fields := e.gauge("yunikorn_runtime_go_mem_stats", "The fields of Go's MemStats.", "MemStats")
	for field, value := range reflect.ValueOf(stats).Fields() {
		if value.CanUint() {
			fields.add(float64(value.Uint()), field.Name)
		} else if value.CanFloat() {
			fields.add(value.Float(), field.Name)
		}
	}

	lengths := e.gauge("yunikorn_runtime_go_pause_ns", "The lengths of recent garbage collection pauses.", "PauseNs")
	ends := e.gauge("yunikorn_runtime_go_pause_end", "When recent garbage collection pauses ended.", "PauseEnd")
	for slot := range stats.PauseNs {
		lengths.add(float64(stats.PauseNs[slot]), strconv.Itoa(slot))
		ends.add(float64(stats.PauseEnd[slot]), strconv.Itoa(slot))
	}

	var samples []metrics.Sample
	for _, description := range metrics.All() {
		if description.Kind != metrics.KindFloat64Histogram {
			samples = append(samples, metrics.Sample{Name: description.Name})
		}
	}
	metrics.Read(samples)
	generic := e.gauge("yunikorn_runtime_go_generic", "The Go runtime's own metrics.", "Generic")
	for _, sample := range samples {
		if sample.Value.Kind() == metrics.KindUint64 {
			generic.add(float64(sample.Value.Uint64()), clean(sample.Name))
		} else {
			generic.add(sample.Value.Float64(), clean(sample.Name))
		}
	}

	e.bySize(&stats, "malloc", "Objects allocated", func(mallocs, _ uint64) uint64 { return mallocs })
	e.bySize(&stats, "free", "Objects freed", func(_, frees uint64) uint64 { return frees })
	e.bySize(&stats, "maxsize", "Size classes", func(_, _ uint64) uint64 { return 1 })
}

func (e *exposition) bySize(stats *runtime.MemStats, name, help string, pick func(mallocs, frees uint64) uint64) {
	var sizes []float64
	var counts []uint64
	var bytes float64
	for _, class := range stats.BySize {
		n := pick(class.Mallocs, class.Frees)
		sizes, counts, bytes = append(sizes, float64(class.Size)), append(counts, n), bytes+float64(n)*float64(class.Size)
	}
	e.histogram("yunikorn_runtime_go_alloc_bysize_"+name, help+", by size in bytes.").observe(sizes, counts, bytes)
}
