package reference

import (
	"io"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	core "github.com/allot-scheduler/allot/internal/engine"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// direct calls a scheduler itself, on a clock that only the transcript moves.
type direct struct {
	world     *world
	scheduler *scheduler.Scheduler
}

func directly(trace io.Writer, play func(*world)) {
	d := &direct{}
	d.world = newWorld(d, epoch, trace)
	d.world.operator.configureBlank()
	d.start(d.world.shim)
	play(d.world)
}

func (d *direct) start(shim msg.Shim) {
	w, names := d.world, resource.NewNames()
	_ = names.InternAll(resourceNames[:]) // four names always fit
	d.scheduler = scheduler.New(scheduler.Options{Names: names, Shim: shim, Seed: 1, Events: &w.shim.events})
	file, _ := blankFile()
	if err := d.configure("", file); err != nil {
		panic(err)
	}
	w.shim.returned()
}

func (d *direct) rehearse() {
	d.world.m.rehearses = true
	d.start(rehearsingShim{d.world.shim})
}

func (d *direct) apply(input msg.Input)                 { d.scheduler.Apply(d.world.m.now, input) }
func (d *direct) operate(do func(*scheduler.Scheduler)) { do(d.scheduler) }
func (d *direct) wait(span time.Duration)               { d.world.edit.advance(d.world.m.now.Add(span)) }

func (d *direct) bookings() []core.Booking { return (*core.Engine)(d.scheduler).Bookings() }

func (d *direct) configure(_ string, file *config.Config) error {
	return d.scheduler.Configure(d.world.m.now, file)
}

func (d *direct) schedule(budget int) {
	w := d.world
	if w.shim.timeouts.expireGangs(); len(w.shim.timeouts.timedOut) > 0 {
		budget = ampleBudget // a smaller one would leave open whether the timeout has fired
	}
	w.m.deciding = true
	more := d.scheduler.Schedule(w.m.now, budget)
	if !more {
		w.m.scheduledAt = w.m.now
	}
	w.shim.returned()
	expect(!more || budget < ampleBudget, "Schedule does not come to an end")
}

func (d *direct) retry(budget int) {
	w := d.world
	w.m.deciding = true
	more := d.scheduler.Retry(w.m.now, budget)
	w.shim.returned()
	expect(!more || budget < ampleBudget, "Retry does not come to an end")
}

func (d *direct) idle(until time.Time) {
	w := d.world
	if at, armed := d.scheduler.NextDeadline(); !armed || at.After(until) {
		w.edit.advance(until)
	} else {
		// Retries are many and alike, so the clock moves a second or more at a time.
		d.wait(max(at.Sub(w.m.now), time.Second))
	}
}

func (d *direct) showHolds() (hide func()) { return func() {} }
