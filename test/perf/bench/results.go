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

// available reports whether get can answer for the trial.
func (r *results) available(t trial) bool {
	return t.core != peer || r.canRunPeer || r.known.Figures[t.String()] != nil
}

// get returns a trial's figures, or nil if a run of it failed.
func (r *results) get(t trial) perf.Figures {
	if !slices.Contains(r.order, t) {
		r.order = append(r.order, t)
	}
	figures, done := r.known.Figures[t.String()]
	if !done {
		figures = r.measure(t)
		r.known.Figures[t.String()] = figures
		r.note(r.writeRecord())
	}
	return figures
}

// measure returns the median of each figure.
func (r *results) measure(t trial) perf.Figures {
	count := r.count
	if t.core == peer {
		count = 1
	}
	samples := map[perf.Metric][]float64{}
	for number := range count {
		figures, err := r.runOnce(t, number+1)
		if err != nil {
			r.note(err)
			return nil
		}
		for metric, value := range figures {
			samples[metric] = append(samples[metric], value)
		}
	}
	medians := perf.Figures{}
	for metric, values := range samples {
		slices.Sort(values)
		medians[metric] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return medians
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
