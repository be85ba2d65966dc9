package bench

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/test/perf"
)

// scripted returns results whose runs have the given rates, and fail beyond them.
func scripted(t *testing.T, o options, canRunPeer bool, rates map[trial][]float64) *results {
	t.Helper()
	r, err := newResults(o, canRunPeer)
	if err != nil {
		t.Fatal(err)
	}
	r.runOnce = func(t trial, number int) (perf.Figures, error) {
		if number > len(rates[t]) {
			return nil, errors.New("no such run")
		}
		return perf.Figures{perf.Rate: rates[t][number-1]}, nil
	}
	return r
}

func TestTargetsNameRealWorkloads(t *testing.T) {
	for _, target := range append(headlineTargets(), otherTargets()...) {
		for _, f := range []*figure{&target.subject, target.base} {
			if f != nil && !slices.ContainsFunc(perf.Workloads(), func(w perf.Workload) bool { return w.Name == f.workload }) {
				t.Errorf("%q needs %s, which is no workload", target.label, f.workload)
			}
		}
	}
}

func TestTargetTable(t *testing.T) {
	r := scripted(t, options{count: 3, scale: 1}, true, map[trial][]float64{
		{allot, "a"}: {900_000, 100_000, 412_345}, {peer, "a"}: {10_000}, {allot, "b"}: {1, 2},
	})
	var out strings.Builder
	r.choose([]target{
		againstPeer("fast", "a", perf.Rate, atLeast(40)),
		againstPeer("faster", "a", perf.Rate, atLeast(50)),
		absolute("broken", "b", perf.Rate, atMost(25)),
		absolute("not chosen", "c", perf.Rate, atMost(25)),
	}, []string{"a", "b"})
	printTargets(&out, r)
	want := `
| Workload | Allot | Compared with | Ratio | Target | Verdict |
|---|---|---|---|---|---|
| fast | 412,000/s | YuniKorn 1.8.0: 10,000/s | 41.2× | ≥ 40× | met |
| faster | 412,000/s | YuniKorn 1.8.0: 10,000/s | 41.2× | ≥ 50× | **missed** |
| broken | failed |  |  | ≤ 25/s | **failed** |
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
	if len(r.faults) != 1 {
		t.Errorf("faults are %v, want one", r.faults)
	}
}

func TestComparedTrialsTakeTurns(t *testing.T) {
	r := scripted(t, options{count: 2, scale: 1}, true, nil)
	var runs []string
	r.runOnce = func(t trial, _ int) (perf.Figures, error) {
		runs = append(runs, t.String())
		return perf.Figures{perf.Rate: 1}, nil
	}
	r.choose([]target{
		againstPeer("beside the peer", "a", perf.Rate, bound{}),
		against(trial{floor, "a"}, "beside the floor", "a", perf.Rate, bound{}),
		against(trial{allot, "a"}, "beside another", "b", perf.Rate, bound{}),
		against(trial{allot, "a"}, "not chosen", "c", perf.Rate, bound{}),
	}, []string{"a", "b"})
	printTargets(io.Discard, r)
	if want := []string{"allot:a", "floor:a", "allot:b", "allot:a", "floor:a", "allot:b", "peer:a"}; !slices.Equal(runs, want) {
		t.Errorf("the runs were %v, want %v", runs, want)
	}
}

func TestReuseTakesOnlyThePeersFigures(t *testing.T) {
	file := filepath.Join(t.TempDir(), "figures.json")
	ours, theirs := trial{allot, "a"}, trial{peer, "a"}
	first := scripted(t, options{count: 1, scale: 1, save: file}, true, map[trial][]float64{ours: {1}, theirs: {2}})
	first.get(ours)
	first.get(theirs)

	second := scripted(t, options{count: 1, scale: 1, reuse: file}, false, map[trial][]float64{ours: {3}})
	if a, b := second.get(ours)[perf.Rate], second.get(theirs)[perf.Rate]; a != 3 || b != 2 {
		t.Errorf("rates are %v and %v, want 3 and 2", a, b)
	}
	if _, err := newResults(options{scale: 0.5, reuse: file}, false); err == nil {
		t.Error("figures of another scale were taken")
	}
}

func TestChartPlacesRatesOnLogarithmicAxes(t *testing.T) {
	rates := map[trial][]float64{}
	for _, asks := range perf.Backlogs() {
		rates[trial{allot, perf.BacklogName(asks)}] = []float64{1e6}
		rates[trial{peer, perf.BacklogName(asks)}] = []float64{1e7 / float64(asks)}
	}
	path := filepath.Join(t.TempDir(), "backlog.svg")
	if err := writeChart(path, scripted(t, options{count: 1, scale: 1}, true, rates)); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Lines []struct {
			Points string `xml:"points,attr"`
		} `xml:"polyline"`
	}
	if err := xml.Unmarshal(text, &svg); err != nil {
		t.Fatal(err)
	}
	var ends []string
	for _, line := range svg.Lines {
		points := strings.Fields(line.Points)
		ends = append(ends, points[0], points[len(points)-1])
	}
	if diff := cmp.Diff([]string{"90.0,70.0", "620.0,70.0", "90.0,186.0", "620.0,360.0"}, ends); diff != "" {
		t.Error(diff)
	}
}
