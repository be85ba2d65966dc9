package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Waits are the mean and nearest-rank percentiles over completed jobs.
type Waits struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

// Summarise sorts waits.
func Summarise(waits []time.Duration) Waits {
	if len(waits) == 0 {
		return Waits{}
	}
	slices.Sort(waits)
	var sum float64
	for _, wait := range waits {
		sum += wait.Seconds()
	}
	rank := func(percent int) float64 { return waits[(len(waits)*percent+99)/100-1].Seconds() }
	return Waits{sum / float64(len(waits)), rank(50), rank(90), rank(99), rank(100)}
}

// shortestRun is the least that a run counts for in a slowdown, so that the mean
// is not ruled by jobs that took no time.
const shortestRun = 10 * time.Second

// Slowdown is how many times longer a job took, from its submission to its end, than it ran.
func Slowdown(took, ran time.Duration) float64 {
	return max(1, took.Seconds()/max(ran, shortestRun).Seconds())
}

// Cause is the completed jobs that waited mostly for one thing, and all that they waited.
type Cause struct {
	Blocker msg.Blocker `json:"blocker"`
	Jobs    int         `json:"jobs"`
	Seconds float64     `json:"waitSeconds"`
}

func (m *measure) causes() []Cause {
	sums := map[msg.Blocker]Cause{}
	for j, result := range m.completed {
		if b := result.WaitedFor; b != "" {
			sums[b] = Cause{b, sums[b].Jobs + 1, sums[b].Seconds + (result.Start - j.Submit).Seconds()}
		}
	}
	causes := slices.AppendSeq([]Cause{}, maps.Values(sums))
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Blocker, b.Blocker))
	})
	return causes
}

// SizeBin is the completed jobs whose tasks together ask for more than half of UpTo, or for
// anything up to 1, of one resource.
type SizeBin struct {
	UpTo         float64 `json:"upTo"`
	Jobs         int     `json:"jobs"`
	Wait         Waits   `json:"waitSeconds"`
	RecordedWait *Waits  `json:"recordedWaitSeconds,omitempty"`
}

// waitsBySize leaves out memory and pods, by which nobody sizes a job.
func (m *measure) waitsBySize() map[string][]SizeBin {
	bySize := map[string][]SizeBin{}
	for _, id := range m.resources {
		if id == resource.Memory || id == resource.Pods {
			continue
		}
		unit := 1.0
		if id == resource.VCore {
			unit = 1000
		}
		waits, recorded := map[float64][]time.Duration{}, map[float64][]time.Duration{}
		for j, result := range m.completed {
			if amount := float64(j.Size.Get(id)) * float64(j.Count) / unit; amount > 0 {
				upTo := math.Exp2(math.Ceil(math.Log2(max(1, amount))))
				if waits[upTo] = append(waits[upTo], result.Start-j.Submit); j.RecordedWait >= 0 {
					recorded[upTo] = append(recorded[upTo], j.RecordedWait)
				}
			}
		}
		name := m.Workload.Names.Name(id)
		for _, upTo := range slices.Sorted(maps.Keys(waits)) {
			bin := SizeBin{UpTo: upTo, Jobs: len(waits[upTo]), Wait: Summarise(waits[upTo])}
			if len(recorded[upTo]) > 0 {
				bin.RecordedWait = new(Summarise(recorded[upTo]))
			}
			bySize[name] = append(bySize[name], bin)
		}
	}
	return bySize
}

// SpreadBounds are the longest waits of the bins of a Spread. One more bin holds the rest.
var SpreadBounds = []time.Duration{0, time.Minute, 10 * time.Minute, time.Hour, 4 * time.Hour, 12 * time.Hour, 24 * time.Hour, 72 * time.Hour}

// Spread is the part of the completed jobs in each bin of waits. Recorded is nil if the log gives none.
type Spread struct{ Simulated, Recorded []float64 }

func spreadOf(t *tally) Spread {
	spread := Spread{Simulated: histogram(t.waits)}
	if len(t.recorded) > 0 {
		spread.Recorded = histogram(t.recorded)
	}
	return spread
}

func histogram(waits []time.Duration) []float64 {
	parts := make([]float64, len(SpreadBounds)+1)
	for _, wait := range waits {
		bin, _ := slices.BinarySearch(SpreadBounds, wait)
		parts[bin] += 1 / float64(len(waits))
	}
	return parts
}
