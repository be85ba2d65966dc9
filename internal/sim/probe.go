package sim

import (
	"fmt"
	"strings"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// probe is a second scheduler with the same queues and nodes and no other work.
// It tells a gang that has to wait long from one that would wait for ever.
type probe struct {
	lenient
	engine *scheduler.Scheduler
	placed int
}

func (p *probe) Allocated(*msg.Ask, resource.Vector, string) { p.placed++ }

// hopeless returns why the gang does not fit even an empty cluster, or nil.
func (r *run) hopeless(app *application) *msg.Reason {
	if r.probe == nil {
		r.probe = &probe{}
		if r.probe.engine, r.err = r.newEngine(r.probe, 0); r.err != nil {
			return nil
		}
	}
	engine, partition := r.probe.engine, r.partition.Name
	r.probe.placed = 0
	engine.Apply(epoch, r.describeGang(app, 0))
	defer engine.Apply(epoch, &msg.RemoveApp{Partition: partition, ID: app.id})
	for _, p := range app.unfinished() {
		for range p.count {
			r.serial++
			placeholder := p.newAsk(partition, r.serial, true)
			engine.Apply(epoch, &placeholder)
		}
	}
	for more := true; more; {
		more = engine.Schedule(epoch, budget)
	}
	if r.probe.placed == app.members {
		return nil
	}
	reason, _ := engine.Why(epoch, partition, app.id, "")
	reason = tooMany(r.probe.placed, app.members, reason)
	return &reason
}

// tooMany turns the reason of a gang's next member into that of the gang. The
// engine's advice to wait is cut, as the work in the way is the gang's own.
func tooMany(placed, members int, next msg.Reason) msg.Reason {
	cause, _, _ := strings.Cut(next.Text, "; it starts")
	next.Text = fmt.Sprintf("only %d of the gang's %d members fit, even with no other work: %s", placed, members, cause)
	return next
}
