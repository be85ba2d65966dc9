package metrics

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
)

// Health is the body of YuniKorn's health route.
type Health struct {
	Healthy      bool
	HealthChecks []Check
}

// Check is the result of one health check.
type Check struct {
	Name             string
	Succeeded        bool
	Description      string
	DiagnosisMessage string
}

// Health gives YuniKorn's checks from the latest samples, then Allot's own as of now.
func (m *Monitor) Health() Health {
	t, audit := m.totals(), m.audit()
	checks := []Check{
		refusalCheck("Scheduling errors", "ask", "was malformed or named an unknown application or node", t.RejectedAsks, t.lastRefused.ask),
		refusalCheck("Failed nodes", "node", "was sent to an unknown partition", t.FailedNodes, t.lastRefused.node),
		listCheck("Negative resources", "No partition has a negative amount", audit.NegativePartitions),
		listCheck("Negative resources", "No node has a negative amount", audit.NegativeNodes),
		listCheck("Consistency of data", "Each partition's capacity is the sum of its nodes", audit.InconsistentPartitions),
		listCheck("Consistency of data", "Each node's capacity is allocated plus occupied plus available", audit.InconsistentNodes),
		{"Reservation check", true, "Holds per node in each partition", fmt.Sprintf("%f", audit.HoldRatios)},
		listCheck("Orphan allocation on node check", "Every allocation on a node is known to its application", audit.OrphansOnNodes),
		listCheck("Orphan allocation on app check", "Every allocation of an application is known to its node", audit.OrphansOnApps),
		listCheck("Configuration", "The last queue file was applied", m.refusals()),
		listCheck("Scheduling loop", "Every scheduling loop makes progress", m.Stuck()),
		listCheck("Resource managers", "Every resource manager is connected", m.describe((*inspect.Manager).Absent)),
	}
	return Health{!slices.ContainsFunc(checks, func(c Check) bool { return !c.Succeeded }), checks}
}

// refusalLasts is how long a check fails after an input was refused.
const refusalLasts = 5 * time.Minute

// refusalTimes say when the counts of refused inputs were last seen to rise.
type refusalTimes struct{ ask, node time.Time }

func (r *refusalTimes) follow(before, after *inspect.Counters, now time.Time) {
	if after.RejectedAsks > before.RejectedAsks {
		r.ask = now
	}
	if after.FailedNodes > before.FailedNodes {
		r.node = now
	}
}

func refusalCheck(name, noun, cause string, count uint64, last time.Time) Check {
	diagnosis, counted := "no faults", fmt.Sprintf("%d %ss were", count, noun)
	if count == 1 {
		counted = "1 " + noun + " was"
	}
	if count > 0 {
		diagnosis = fmt.Sprintf("%s refused since the core started, the last at %s: it %s", counted, last.UTC().Format(time.RFC3339), cause)
	}
	description := fmt.Sprintf("No %s %s in the last %.0f minutes", noun, cause, refusalLasts.Minutes())
	return Check{name, count == 0 || time.Since(last) >= refusalLasts, description, diagnosis}
}

const faultsShown = 20

func listCheck(name, description string, faults []string) Check {
	diagnosis := strings.Join(faults[:min(len(faults), faultsShown)], "; ")
	switch {
	case len(faults) == 0:
		diagnosis = "no faults"
	case len(faults) > faultsShown:
		diagnosis += fmt.Sprintf("; and %d more", len(faults)-faultsShown)
	}
	return Check{name, len(faults) == 0, description, diagnosis}
}

func (m *Monitor) audit() inspect.Audit {
	m.mu.Lock()
	defer m.mu.Unlock()
	var all inspect.Audit
	for _, w := range m.watches {
		all.NegativePartitions = append(all.NegativePartitions, w.audit.NegativePartitions...)
		all.NegativeNodes = append(all.NegativeNodes, w.audit.NegativeNodes...)
		all.InconsistentPartitions = append(all.InconsistentPartitions, w.audit.InconsistentPartitions...)
		all.InconsistentNodes = append(all.InconsistentNodes, w.audit.InconsistentNodes...)
		all.OrphansOnNodes = append(all.OrphansOnNodes, w.audit.OrphansOnNodes...)
		all.OrphansOnApps = append(all.OrphansOnApps, w.audit.OrphansOnApps...)
		all.HoldRatios = append(all.HoldRatios, w.audit.HoldRatios...)
	}
	return all
}

func (m *Monitor) refusals() []string {
	var refusals []string
	if err := m.configError(); err != nil {
		refusals = append(refusals, fmt.Sprintf("the queue file was refused, and the one before it stays in force: %v", err))
	}
	for _, manager := range m.backend() {
		if err := manager.Pulse.Refused; err != nil {
			refusals = append(refusals, fmt.Sprintf("the configuration of %q was refused, and the one before it stays in force: %v", manager.ID, err))
		}
	}
	return refusals
}

// Stuck has a sentence for each loop that makes no progress.
func (m *Monitor) Stuck() []string { return m.describe((*inspect.Manager).Stuck) }

// describe gathers the sentences that are not empty.
func (m *Monitor) describe(sentence func(*inspect.Manager) string) []string {
	all := []string{}
	for _, manager := range m.backend() {
		if text := sentence(&manager); text != "" {
			all = append(all, text)
		}
	}
	return all
}
