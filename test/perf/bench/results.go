package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/test/perf"
)

// results runs each trial when its figures are first needed, and keeps them.
type results struct {
	options
	canRunPeer bool
	runOnce    func(t trial, number int) (perf.Figures, error)

	// targets are those that will be judged.
	targets []target

	known  record
	order  []trial // as first asked for
	faults []error
}

// record is the file of -save and -reuse. A trial that failed has null figures.
type record struct {
	Scale   float64                 `json:"scale"`
	Figures map[string]perf.Figures `json:"figures"`
}

func newResults(o options, canRunPeer bool) (*results, error) {
	r := &results{
		options: o, canRunPeer: canRunPeer, runOnce: o.runApart,
		known: record{Scale: o.scale, Figures: map[string]perf.Figures{}},
	}
	if o.reuse == "" {
		return r, nil
	}
	text, err := os.ReadFile(o.reuse)
	if err != nil {
		return nil, err
	}
	var saved record
	if err := json.Unmarshal(text, &saved); err != nil {
		return nil, fmt.Errorf("%s is not as -save wrote it: %w", o.reuse, err)
	}
	if saved.Scale != o.scale {
		return nil, fmt.Errorf("%s was measured at scale %v, not %v", o.reuse, saved.Scale, o.scale)
	}
	for name, figures := range saved.Figures {
		if strings.HasPrefix(name, string(peer)) && figures != nil {
			r.known.Figures[name] = figures
		}
	}
	return r, nil
}

// choose keeps the targets that concern some workloads, and can be judged.
func (r *results) choose(targets []target, workloads []string) {
	r.targets = slices.DeleteFunc(targets, func(t target) bool {
		return !slices.Contains(workloads, t.subject.workload) || t.base != nil && !r.available(t.base.trial)
	})
}

// available reports whether get can answer for the trial.
func (r *results) available(t trial) bool {
	return t.core != peer || r.canRunPeer || r.known.Figures[t.String()] != nil
}

// get returns a trial's figures, or nil if a run of it failed.
func (r *results) get(t trial) perf.Figures {
	if !slices.Contains(r.order, t) {
		r.order = append(r.order, t)
	}
	if _, done := r.known.Figures[t.String()]; !done {
		r.measure(r.comparedWith(t))
		r.note(r.writeRecord())
	}
	return r.known.Figures[t.String()]
}

// comparedWith returns a trial and those that a chain of targets compares it with, but for the peer's.
func (r *results) comparedWith(t trial) []trial {
	group := []trial{t}
	for i := 0; i < len(group); i++ {
		for _, target := range r.targets {
			if target.base == nil || target.base.core == peer {
				continue
			}
			pair := []trial{target.subject.trial, target.base.trial}
			if at := slices.Index(pair, group[i]); at >= 0 && !slices.Contains(group, pair[1-at]) {
				group = append(group, pair[1-at])
			}
		}
	}
	return group
}

// measure keeps the median of each figure. The trials take turns, so that a slow spell of the
// machine does not fall on one side of a ratio.
func (r *results) measure(trials []trial) {
	samples := map[trial]map[perf.Metric][]float64{}
	for _, t := range trials {
		samples[t] = map[perf.Metric][]float64{}
	}
	for number := 1; number <= r.count; number++ {
		for _, t := range trials {
			if samples[t] == nil || t.core == peer && number > 1 {
				continue
			}
			figures, err := r.runOnce(t, number)
			for metric, value := range figures {
				samples[t][metric] = append(samples[t][metric], value)
			}
			if r.note(err); err != nil {
				samples[t] = nil
			}
		}
	}
	for _, t := range trials {
		r.known.Figures[t.String()] = medians(samples[t])
	}
}

// medians returns nil for a trial that failed.
func medians(samples map[perf.Metric][]float64) perf.Figures {
	if samples == nil {
		return nil
	}
	figures := perf.Figures{}
	for metric, values := range samples {
		slices.Sort(values)
		figures[metric] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return figures
}

func (r *results) writeRecord() error {
	if r.save == "" {
		return nil
	}
	text, err := json.MarshalIndent(r.known, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(r.save, text, 0o644)
}

// note keeps a fault for the end, so that one failure does not cost the other rows.
func (r *results) note(err error) {
	if err != nil {
		r.faults = append(r.faults, err)
	}
}
