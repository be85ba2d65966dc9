package reference

import (
	"context"
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/config"
	core "github.com/allot-scheduler/allot/internal/engine"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/pkg/rmproxy"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

const (
	rmID = "twin"
	// inputGap follows each input, so that none arrives at the very moment of a deadline.
	inputGap = 1001 * time.Microsecond
)

// allEvents keeps the proxy from dropping any in a crowded run, since the model learns of holds from them.
var allEvents = map[string]string{"event.requestCapacity": "1000000"}

// proxied reaches the scheduler as a shim does, and its loop decides when it likes.
// The clock is that of a synctest bubble.
type proxied struct {
	world *world
	proxy *rmproxy.Proxy
	// turn guards the world. The transcript has it, except while it waits for the proxy.
	turn sync.Mutex
	// failure is what a callback panicked with, to be raised again in the transcript.
	failure *fault
	// holds are the events that began the holds still in force, by ask.
	holds map[string]*si.EventRecord
}

func throughProxy(t *testing.T) venue {
	return func(trace io.Writer, play func(*world)) {
		synctest.Test(t, func(t *testing.T) {
			p := &proxied{proxy: rmproxy.New(rmproxy.Options{Seed: 1}), holds: map[string]*si.EventRecord{}}
			w := newWorld(p, time.Now(), trace)
			p.world, w.m.isProxied = w, true
			w.operator.configureBlank()
			defer p.proxy.Stop()
			if _, err := p.proxy.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: rmID, Config: w.operator.draft.text(), ExtraConfig: allEvents}, callbacks{p}); err != nil {
				t.Fatal(err)
			}
			p.turn.Lock()
			defer p.turn.Unlock()
			play(w)
		})
	}
}

// yield makes a call, and lets the proxy do all that follows from it.
func (p *proxied) yield(call func() error) error {
	p.turn.Unlock()
	err := call()
	synctest.Wait()
	p.turn.Lock()
	if p.failure != nil {
		panic(p.failure)
	}
	p.world.m.now = time.Now()
	return err
}

// hear runs the body of a callback. After a fault the model is left alone.
func (p *proxied) hear(body func(*world)) {
	p.turn.Lock()
	defer p.turn.Unlock()
	if p.failure == nil {
		p.failure = catch(func() {
			p.world.m.now = time.Now()
			p.world.shim.timeouts.expireGangs()
			body(p.world)
		})
	}
}

func (p *proxied) apply(input msg.Input) {
	err := p.yield(func() error { return send(p.proxy, input) })
	expect(err == nil, "%T was not taken: %v", input, err)
	p.wait(inputGap)
}

func (p *proxied) configure(text string, _ *config.Config) error {
	defer p.wait(inputGap)
	return p.yield(func() error {
		return p.proxy.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: rmID, Config: text, ExtraConfig: allEvents})
	})
}

func (p *proxied) operate(do func(*scheduler.Scheduler)) {
	err := p.yield(func() error {
		return p.proxy.Operate(context.Background(), rmID, func(_ time.Time, s *scheduler.Scheduler) error {
			do(s)
			return nil
		})
	})
	expect(err == nil, "Operate failed: %v", err)
}

func (p *proxied) bookings() (listed []core.Booking) {
	p.operate(func(s *scheduler.Scheduler) { listed = (*core.Engine)(s).Bookings() })
	return listed
}

func (p *proxied) wait(d time.Duration) {
	_ = p.yield(func() error {
		time.Sleep(d + time.Microsecond) // the loop stamps inputs a few nanoseconds late
		return nil
	})
	p.world.shim.timeouts.expireGangs()
	p.world.shim.returned()
}

func (p *proxied) rehearse()    {}
func (p *proxied) schedule(int) {}
func (p *proxied) retry(int)    {}

func (p *proxied) idle(until time.Time) {
	for w, before := p.world, p.world.log.progress; w.log.progress == before && w.m.now.Before(until); {
		p.wait(5 * time.Second)
	}
}

// showHolds takes the holds from the events that have told of them.
func (p *proxied) showHolds() (hide func()) {
	w := p.world
	for key, began := range p.holds {
		a := w.m.ask(key)
		expect(a != nil && a.stage == pending, "no event ended the hold of %s", key)
		a.hold, a.held = kindOfHold(a), w.m.node(began.ObjectID)
	}
	w.shim.bookings.readBookings(p.bookings())
	return func() {
		w.m.bookings = nil
		for _, a := range w.m.asks {
			a.hold, a.held = noHold, nil
		}
	}
}
