package metrics

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Whoever submits work can make dynamic queues, so only this many have series of their
// own, unless the scrape asks for more.
const (
	defaultNamedQueues   = 1000
	namedQueuesParameter = "dynamicQueues"
)

func namedQueues(query url.Values) (int, error) {
	switch text := query.Get(namedQueuesParameter); text {
	case "":
		return defaultNamedQueues, nil
	case "all":
		return math.MaxInt, nil
	default:
		named, err := strconv.Atoi(text)
		if err != nil || named < 0 {
			return 0, fmt.Errorf("%s must be a whole number or all, not %q", namedQueuesParameter, text)
		}
		return named, nil
	}
}

// firstFolded returns the Seq from which dynamic queues are folded into a shared series.
// The oldest keep their own: a queue never loses that rank, so its series do not come and go.
func firstFolded(queues []inspect.Queue, named int) uint64 {
	var made []uint64
	for i := range queues {
		if queues[i].Dynamic {
			made = append(made, queues[i].Seq)
		}
	}
	if len(made) <= named {
		return math.MaxUint64
	}
	slices.Sort(made)
	return made[named]
}

// queues leaves out the series of what a queue has never had.
//
// A folded queue adds its gauges to the series "PARENT.*", where PARENT is its nearest
// ancestor that is not folded. What only rises is left out there, since the sum would fall
// whenever one of the queues went.
func (e *exposition) queues(s *survey, named int) {
	first, age := firstFolded(s.Queues, named), time.Since(s.taken)
	count := e.gauge("allot_folded_queues", "Dynamic queues that have no series of their own.").value(nil)
	var shared []string // for each level above the queue at hand: its shared label, or "" if it is not folded
	for i := range s.Queues {
		q := &s.Queues[i]
		shared = shared[:min(q.Depth, len(shared))]
		if !q.Dynamic || q.Seq < first {
			shared = append(shared, "")
			e.queueApps(q, q.Path, false)
			e.queueAmounts(q, q.Path, s.Names)
			e.queueBacklog(q, q.Path, s.Backlogs[q.Path], age)
			e.queueCounters(q)
			continue
		}
		*count++
		label := shared[len(shared)-1] // the root is never dynamic
		if label == "" {
			// Amounts cover the subtree, so only the topmost folded queue adds them.
			label = q.Parent + ".*"
			e.queueAmounts(q, label, s.Names)
		}
		shared = append(shared, label)
		e.queueApps(q, label, true)
		e.queueBacklog(q, label, s.Backlogs[q.Path], age)
	}
}

func (e *exposition) queueApps(q *inspect.Queue, label string, folded bool) {
	if q.Apps == [msg.AppStates]int{} && q.Placed == 0 {
		return
	}
	apps := e.gauge("yunikorn_queue_app", "A queue's applications by state; rejected, completed and failed only rise.", "queue", "state")
	for state := range msg.Expired {
		if !folded || state != msg.Rejected && state != msg.Completed && state != msg.Failed {
			apps.add(float64(q.Apps[state]), label, stateLabels[state])
		}
	}
}

func (e *exposition) queueAmounts(q *inspect.Queue, label string, names *resource.Names) {
	amounts := e.gauge("yunikorn_queue_resource", "A queue's settings and usage.", "queue", "state", "resource")
	add := func(state string, v resource.Vector) {
		for _, entry := range v {
			amounts.add(float64(entry.Amount), label, state, names.Name(entry.ID))
		}
	}
	add("guaranteed", q.Guaranteed)
	add("max", q.Max)
	// Usage that falls to nothing must read as zero, not as a gap in the graph.
	zero := q.Allocated.Max(q.Pending).Times(0)
	if q.Placed > 0 || !q.Leaf || zero != nil {
		zero = zero.Plus(resource.Vector{{ID: resource.VCore}, {ID: resource.Memory}, {ID: resource.Pods}})
	}
	add("allocated", q.Allocated.Plus(zero))
	add("pending", q.Pending.Plus(zero))
	add("preempting", q.Preempting.Plus(zero))
	if q.MaxApps > 0 {
		amounts.add(float64(q.MaxApps), label, "maxRunningApps", "apps")
	}
}

// queueBacklog takes a backlog that was read age ago, or nil. A loop is read again only
// when something has changed, so the oldest ask has waited that much longer.
func (e *exposition) queueBacklog(q *inspect.Queue, label string, backlog *inspect.Backlog, age time.Duration) {
	oldest := e.gauge("allot_queue_oldest_wait_seconds", "How long a queue's oldest pending ask has waited.", "queue")
	if backlog == nil {
		if q.Placed > 0 {
			oldest.raise(0, label)
		}
		return
	}
	oldest.raise((backlog.Oldest + age).Seconds(), label)
	pending := e.gauge("allot_queue_pending_asks", "A queue's pending asks by what blocks them.", "queue", "blocker")
	for blocker, asks := range backlog.Blocked {
		pending.add(float64(asks), label, string(blocker))
	}
}

var waitBounds = inSeconds(inspect.WaitBounds[:])

func (e *exposition) queueCounters(q *inspect.Queue) {
	if q.Placed == 0 {
		return
	}
	containers := e.counter("yunikorn_"+clean(q.Path)+"_queue_container", "The queue's allocations.", "state")
	containers.add(float64(q.Placed), "allocated")
	containers.add(float64(q.Released), "released")
	e.counter("allot_queue_preemptions_total", "Allocations that a queue has lost to preemption.", "queue").add(float64(q.Service.Preempted), q.Path)
	e.histogram("allot_queue_ask_wait_seconds", "Time from the creation of a queue's asks to their allocation.", "queue").
		observe(waitBounds, q.Service.Waits[:], q.Service.WaitSeconds, q.Path)
}
