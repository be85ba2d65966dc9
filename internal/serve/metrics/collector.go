package metrics

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Handler serves the metrics, and those of others unless that is nil.
func (m *Monitor) Handler(others prometheus.Gatherer) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	checked := prometheus.Gatherers{registry}
	if others != nil {
		checked = append(checked, others)
	}
	return promhttp.InstrumentMetricHandler(registry, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		named, err := namedQueues(r.URL.Query())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		promhttp.HandlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			families, err := checked.Gather()
			return append(families, m.gather(named)...), err
		}), promhttp.HandlerOpts{Registry: registry}).ServeHTTP(w, r)
	}))
}

// gather gives series of their own to at most named dynamic queues of each partition.
func (m *Monitor) gather(named int) []*dto.MetricFamily {
	e, t := newExposition(), m.totals()
	e.scheduler(t)
	e.timings(t)
	for _, survey := range t.surveys {
		e.nodes(survey.Census)
		e.queues(survey, named)
	}
	e.budgets(t.budgets)
	e.allot(m, t)
	e.runtime()
	return e.gathered()
}

var stateLabels = func() (labels [msg.AppStates]string) {
	for state := range labels {
		labels[state] = strings.ToLower(msg.AppState(state).String())
	}
	return labels
}()

func (e *exposition) scheduler(t *totals) {
	attempts := e.counter("yunikorn_scheduler_container_allocation_attempt_total", "Allocations by outcome.", "state")
	attempts.add(float64(t.Allocated), "allocated")
	attempts.add(float64(t.Released), "released")
	attempts.add(float64(t.RejectedAsks), "rejected")
	attempts.add(float64(t.RejectedAsks), "error")

	submissions := e.counter("yunikorn_scheduler_application_submission_total", "Applications submitted, by result.", "result")
	submissions.add(float64(t.SubmittedApps), "new")
	submissions.add(float64(t.Entered[msg.Accepted]), "accepted")
	submissions.add(float64(t.Entered[msg.Rejected]), "rejected")

	apps := e.gauge("yunikorn_scheduler_application_total", "Applications by state; completed and failed only rise.", "state")
	for _, state := range []msg.AppState{msg.Running, msg.Resuming, msg.Failing, msg.Completing} {
		apps.add(float64(t.apps[state]), stateLabels[state])
	}
	for _, state := range []msg.AppState{msg.Completed, msg.Failed} {
		apps.add(float64(t.Entered[state]), stateLabels[state])
	}

	var all, drained int
	for _, census := range t.surveys {
		all, drained = all+census.Nodes, drained+census.DrainedNodes
	}
	nodes := e.gauge("yunikorn_scheduler_node", "Nodes by state; failed and decommissioned only rise.", "state")
	nodes.add(float64(all-drained), "active")
	nodes.add(float64(drained), "draining")
	nodes.add(float64(t.FailedNodes), "failed")
	nodes.add(float64(t.RemovedNodes), "decommissioned")
}

var stepBounds = inSeconds(inspect.Bounds[:])

func (e *exposition) timings(t *totals) {
	for _, timing := range []struct {
		step       inspect.Step
		name, help string
		level      string
	}{
		{inspect.Run, "scheduling_cycle", "one slice of an allocation run", ""},
		{inspect.Decision, "scheduling_latency", "one attempt to place an ask", ""},
		{inspect.SortApps, "node_sorting_latency", "restoring the order after a placement", "app"},
		{inspect.SortQueues, "node_sorting_latency", "restoring the order after a placement", "queue"},
		{inspect.TryNode, "trynode_latency", "one successful trial of a node", ""},
		{inspect.SearchNodes, "trynode_evaluation", "one search for a node", ""},
		{inspect.Preemption, "trypreemption_latency", "one search for victims", ""},
	} {
		// Dashboards expect seconds under these names.
		name, help, h := "yunikorn_scheduler_"+timing.name+"_milliseconds", "Seconds taken by "+timing.help+".", &t.Timings[timing.step]
		if timing.level == "" {
			e.histogram(name, help).observe(stepBounds, h.Counts[:], h.Seconds)
		} else {
			e.histogram(name, help, "level").observe(stepBounds, h.Counts[:], h.Seconds, timing.level)
		}
	}
}

var usageRanges = [10]string{
	"[0,10%]", "(10%,20%]", "(20%,30%]", "(30%,40%]", "(40%,50%]", "(50%,60%]", "(60%,70%]", "(70%,80%]", "(80%,90%]", "(90%,100%]",
}

func (e *exposition) nodes(census *inspect.Census) {
	for _, u := range census.Utilization {
		usage := e.gauge("yunikorn_scheduler_"+clean(u.Resource)+"_node_usage_total", "Nodes by how much of the resource is in use.", "range")
		for tenth, count := range u.Nodes {
			usage.add(float64(count), usageRanges[tenth])
		}
	}
}

// blockers are always exposed, so that an alert sees a zero.
var blockers = []msg.Blocker{
	msg.Paused, msg.Suspended, msg.AwaitsSwap, msg.AwaitsVictims, msg.QueueApps, msg.UserApps, msg.GroupApps,
	msg.UserLimit, msg.GroupLimit, msg.QueueMax, msg.RequiredNode, msg.NoNodes, msg.TooLarge, msg.Predicates,
	msg.NodeRoom, msg.Withheld, msg.GangAdmission, msg.Backoff, msg.Booked, msg.Originators, msg.AwaitsTurn,
	msg.QueueBudget, msg.UserBudget, msg.GroupBudget,
}

func (e *exposition) allot(m *Monitor, t *totals) {
	pending := e.gauge("allot_pending_asks", "Pending asks by what blocks them.", "blocker")
	for _, blocker := range blockers {
		pending.add(0, string(blocker))
	}
	for _, census := range t.surveys {
		for blocker, count := range census.Blocked {
			pending.add(float64(count), string(blocker))
		}
	}
	e.histogram("allot_ask_wait_seconds", "Time from an ask's creation to its allocation.").observe(stepBounds, t.Wait.Counts[:], t.Wait.Seconds)
	e.counter("allot_inputs_total", "Updates that the loops have applied.").add(float64(t.Inputs))
	e.counter("allot_allocation_runs_total", "Allocation runs; one serves a whole batch of updates.").add(float64(t.Runs))
	e.counter("allot_preemptions_total", "Allocations told to leave for another's sake.").add(float64(t.Preempted))

	inbox := e.gauge("allot_inbox_depth", "Updates that wait for the loop.", "rm")
	busy := e.gauge("allot_loop_busy_seconds", "How long the loop has been at one step.", "rm")
	for _, manager := range m.backend() {
		inbox.add(float64(manager.Pulse.Inbox), manager.ID)
		busy.add(manager.Pulse.Busy.Seconds(), manager.ID)
	}
	applied := 1.0
	if len(m.refusals()) > 0 {
		applied = 0
	}
	e.gauge("allot_config_last_reload_successful", "1 if the last queue file was applied, 0 if it was refused.").add(applied)
}
