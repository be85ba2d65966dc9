package loop

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/usage"
)

// disk is a backend for usage whose writes take delay, and fail while it is broken.
type disk struct {
	delay  time.Duration
	mu     sync.Mutex
	pieces map[string][]byte
	broken bool
}

var errBroken = errors.New("the disk is broken")

func (d *disk) use(do func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.broken {
		return errBroken
	}
	return do()
}

func (d *disk) setBroken(broken bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.broken = broken
}

func (d *disk) List(kind store.Kind, _ string, each func(string, []byte) error) error {
	return d.use(func() (err error) {
		for name, piece := range d.pieces {
			if kind == store.Usage && err == nil {
				err = each(name, piece)
			}
		}
		return err
	})
}

func (d *disk) Put(_ store.Kind, name string, piece []byte) error {
	time.Sleep(d.delay)
	return d.use(func() error { d.pieces[name] = piece; return nil })
}

func (d *disk) Delete(_ store.Kind, name string) error {
	return d.use(func() error { delete(d.pieces, name); return nil })
}

func (d *disk) Close() error { return nil }

func withDisk(t *testing.T, delay time.Duration, test func(*rig, *disk)) {
	d := &disk{delay: delay, pieces: map[string][]byte{}}
	s, err := store.New(d)
	if err != nil {
		t.Fatal(err)
	}
	withRig(t, Options{Store: s}, func(r *rig) { test(r, d) })
}

func (r *rig) registerAgain() error {
	return r.registry.Register(Registration{ID: "rm", Config: oneQueue, NewShim: func(m *Manager) Shim {
		r.manager = m
		return r
	}})
}

// crash ends the registration without its last save, and starts another some time later.
func (r *rig) crash(d *disk, downtime time.Duration) {
	d.setBroken(true)
	r.manager.stop(errBroken)
	time.Sleep(downtime)
	d.setBroken(false)
	r.check(r.registerAgain())
}

// runFor reports one core that a user has had since some time, or with a zero time since who knows when.
func (r *rig) runFor(user string, since time.Time) {
	ask := &msg.Ask{App: user, Key: user, Node: "n-" + user}
	if !since.IsZero() {
		ask.Created = since.UnixNano()
	}
	r.node(ask.Node)
	r.app(user, "staff")
	r.ask(ask)
	r.expect(user + " on " + ask.Node)
}

func (r *rig) wantCharged(user string, least, most time.Duration) {
	r.t.Helper()
	rows, err := inspect.LedgerOf(r.registry.Describe()[0].Reader).Usage(r.t.Context(), "", usage.Query{By: usage.User, Name: user})
	r.check(err)
	if len(rows) != 1 {
		r.t.Fatalf("%s has the rows %v", user, rows)
	}
	if got := time.Duration(rows[0].Used["vcore"].Float()/1000) * time.Second; got < least || got > most {
		r.t.Errorf("%s is charged %s, want %s to %s", user, got, least, most)
	}
}

func TestACrashLosesUnderAMinuteAndDoublesNothing(t *testing.T) {
	withDisk(t, 0, func(r *rig, d *disk) {
		start := time.Now()
		r.runFor("stays", start)
		r.runFor("undated", time.Time{})
		r.runFor("ends", start)
		time.Sleep(30*time.Hour + 19*time.Second)
		late := time.Now()
		r.runFor("late", late)
		for range 2 {
			r.crash(d, time.Hour)
			r.runFor("stays", start)
			r.runFor("undated", time.Time{})
			r.runFor("late", late)
			time.Sleep(time.Minute)
		}
		r.wantCharged("stays", time.Since(start), time.Since(start))
		r.wantCharged("undated", time.Since(start), time.Since(start))
		r.wantCharged("late", time.Since(late), time.Since(late))
		r.wantCharged("ends", late.Sub(start)-saveInterval, late.Sub(start))
	})
}

func TestAHistoryBeginsWhenSchedulingDoes(t *testing.T) {
	d := &disk{pieces: map[string][]byte{}}
	s, err := store.New(d)
	if err != nil {
		t.Fatal(err)
	}
	withRig(t, Options{Store: s, Paused: true}, func(r *rig) {
		time.Sleep(time.Second)
		r.registry.StartScheduling()
		time.Sleep(time.Second)
		start := time.Now()
		r.runFor("early", start)
		r.crash(d, time.Minute)
		r.runFor("early", start)
		r.wantCharged("early", time.Minute, time.Minute)
	})
}

func TestASlowDiskHoldsUpNoPlacement(t *testing.T) {
	withDisk(t, time.Hour, func(r *rig, d *disk) {
		synctest.Wait() // the first save has begun
		r.runFor("ann", time.Now())
		time.Sleep(time.Minute)
		r.check(r.registerAgain())
		r.wantCharged("ann", time.Minute, time.Minute)
	})
}

func TestUsageThatCannotBeReadRefusesTheRegistration(t *testing.T) {
	withDisk(t, 0, func(r *rig, d *disk) {
		d.setBroken(true)
		if err := r.registerAgain(); !errors.Is(err, errBroken) || len(r.registry.Describe()) > 0 {
			r.t.Errorf("got %v, and %d are registered", err, len(r.registry.Describe()))
		}
	})
}

func TestWithoutStorageUsageLastsAsLongAsTheProcess(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	withRig(t, Options{Logger: zap.New(core)}, func(r *rig) {
		start := time.Now()
		r.runFor("ann", start)
		time.Sleep(time.Hour)
		r.check(r.registerAgain())
		time.Sleep(time.Minute)
		r.runFor("ann", start)
		r.wantCharged("ann", 61*time.Minute, 61*time.Minute)
	})
	if all := logs.All(); len(all) == 0 || !strings.Contains(all[0].Message, "will not survive") {
		t.Errorf("the warnings are %v", all)
	}
}
