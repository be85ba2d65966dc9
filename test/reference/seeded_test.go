package reference

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/allot-scheduler/allot/internal/msg"
)

const defaultSteps = 100_000

var (
	steps     = flag.Int("steps", defaultSteps, "steps to run, roughly")
	decisions = flag.String("decisions", "", "write every input, effect and predicate call of the seeded runs to this `file`")
	firstSeed = flag.Uint64("seed", 0, "the first seed")
	trace     = flag.Bool("trace", false, "print the effects of saved transcripts")
	shrinks   = flag.Bool("shrink", true, "show each fault with a shrunk transcript")
	maxFaults = flag.Int("faults", 1, "kinds of fault to report before giving up")
)

// run is a transcript as far as it was played, which is up to its first fault.
type run struct {
	transcript []line
	reached    counts
	fault      *fault
}

func generate(in venue, seed uint64, trace io.Writer) (r run) {
	in(trace, func(w *world) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := &pen{Rand: random, features: profile(seed, random)}
		if w.m.isProxied {
			// These need events at once, and the proxy sends them late.
			p.features &^= dynamicQueues | reserving | maintenance
			p.features &^= declaring | disruptable // the interface has no words for these
			p.features &^= budgeted                // the model keeps no log on the proxy's clock
			if p.with(exact) {
				p.features = p.features&^exact | gangs | runtimes
			}
		}
		p.emit = func(l line) {
			r.transcript = append(r.transcript, l)
			if f := w.step(l); f != nil {
				panic(f)
			}
		}
		r.reached, r.fault = w.log.reached, catch(newGenerator(w, p).run)
	})
	return r
}

func replay(in venue, transcript []line, trace io.Writer) (r run) {
	in(trace, func(w *world) {
		for i := 0; i < len(transcript) && r.fault == nil; i++ {
			r.transcript, r.fault = transcript[:i+1], w.step(transcript[i])
		}
	})
	return r
}

// explain returns a failed run's fault, and a small transcript that shows it.
func explain(in venue, failed run) string {
	if !*shrinks {
		return failed.fault.text
	}
	var shown strings.Builder
	small := replay(in, shrink(in, failed.transcript, failed.fault.kind), &shown)
	return cmp.Or(small.fault, failed.fault).text + "\n" + shown.String()
}

// maxShrinkSteps keeps the shrinking of a crowded run to about a minute.
const maxShrinkSteps = 400_000

// shrink drops lines, and then fields, while a fault of the same kind remains.
func shrink(in venue, transcript []line, kind string) []line {
	played := 0
	try := func(smaller []line) bool {
		if played += len(smaller); played > maxShrinkSteps {
			return false
		}
		r := replay(in, smaller, nil)
		same := r.fault != nil && r.fault.kind == kind
		if same {
			transcript = r.transcript
		}
		return same
	}
	for shrunk := true; shrunk; {
		shrunk = false
		for span := len(transcript) / 2; span > 0; span /= 2 {
			for end := len(transcript) - 1; end > 0; end = min(end-span, len(transcript)-1) {
				shrunk = try(slices.Concat(transcript[:max(0, end-span)], transcript[end:])) || shrunk
			}
		}
		for i := 0; i < len(transcript); i++ {
			for j := len(transcript[i]) - 1; j > 1 && i < len(transcript); j-- {
				smaller := slices.Clone(transcript)
				smaller[i] = slices.Concat(smaller[i][:j], smaller[i][j+1:])
				shrunk = try(smaller) || shrunk
			}
		}
	}
	return transcript
}

// stepsPerRun is about the mean. The seeds follow from the flags alone, so that
// two builds play the same ones.
const stepsPerRun = 280

func TestSeededRuns(t *testing.T) {
	var (
		mutex   sync.Mutex
		workers sync.WaitGroup
		total   = counts{}
		kinds   = map[string][]uint64{} // the seeds that show each
		next    = *firstSeed
		end     = next + uint64(max(1, *steps/stepsPerRun))
		traces  = make([][]byte, end-next)
	)
	take := func() (seed uint64, ok bool) {
		mutex.Lock()
		defer mutex.Unlock()
		if next == end || len(kinds) >= *maxFaults {
			return 0, false
		}
		next++
		return next - 1, true
	}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for seed, ok := take(); ok; seed, ok = take() {
				var trace io.Writer
				shown := bytes.NewBufferString(fmt.Sprintln("# seed", seed))
				if *decisions != "" {
					trace = shown
				}
				r := generate(directly, seed, trace)
				f := r.fault
				traces[seed-*firstSeed] = shown.Bytes()
				mutex.Lock()
				total.add(r.reached)
				isNew := f != nil && kinds[f.kind] == nil
				if f != nil {
					kinds[f.kind] = append(kinds[f.kind], seed)
				}
				mutex.Unlock()
				if isNew {
					t.Errorf("seed %d: %s", seed, explain(directly, r))
				}
			}
		})
	}
	workers.Wait()
	if *decisions != "" {
		if err := os.WriteFile(*decisions, bytes.Join(traces, nil), 0o600); err != nil {
			t.Error(err)
		}
	}
	t.Logf("seeds %d to %d:%v", *firstSeed, next-1, total)
	for kind, seeds := range kinds {
		t.Logf("%d runs: %s %v", len(seeds), kind, seeds)
	}
	if !t.Failed() && *steps >= defaultSteps {
		total.require(t, milestones)
	}
}

func TestRunsThroughTheProxy(t *testing.T) {
	const stepsPerProxiedRun = 3000 // so that these runs take a fraction of the time
	in, total, faults := throughProxy(t), counts{}, 0
	for i := range uint64(max(1, *steps/stepsPerProxiedRun)) {
		r := generate(in, *firstSeed+i, nil)
		if total.add(r.reached); r.fault == nil {
			continue
		}
		t.Errorf("seed %d: %s", *firstSeed+i, explain(in, r))
		if faults++; faults >= *maxFaults {
			return
		}
	}
	t.Log(total)
	if *steps >= defaultSteps {
		total.require(t, []milestone{
			placed, placedInPool, placedOnRetry, placedAsRequired, booked, gangPlaced, swapped, evicted, signalled, reloaded, rested,
			nodeRejected, appRejected, askRejected, entered[msg.Completed], entered[msg.Resuming],
		})
	}
}

func TestSameInputsGiveSameEffects(t *testing.T) {
	for seed := range uint64(16) {
		var first, second strings.Builder
		r := generate(directly, *firstSeed+seed, &first)
		if replay(directly, r.transcript, &second); first.String() != second.String() {
			t.Errorf("seed %d gives different effects the second time", *firstSeed+seed)
		}
	}
}

func TestSavedTranscripts(t *testing.T) {
	replaySaved(t, "testdata", func(*testing.T) venue { return directly })
}

func TestSavedTranscriptsThroughTheProxy(t *testing.T) {
	replaySaved(t, "testdata/proxy", throughProxy)
}

func replaySaved(t *testing.T, folder string, in func(*testing.T) venue) {
	paths, err := filepath.Glob(folder + "/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts in %s: %v", folder, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var transcript []line
			for text := range strings.Lines(string(text)) {
				if l := parseLine(text); len(l) > 0 && l[0] != "#" {
					transcript = append(transcript, l)
				}
			}
			if len(transcript) == 0 {
				t.Fatalf("%s has no step", path)
			}
			var shown strings.Builder
			if f := replay(in(t), transcript, &shown).fault; f != nil {
				t.Errorf("%s\n%s", f.text, &shown)
			} else if *trace {
				t.Log(&shown)
			}
		})
	}
}
