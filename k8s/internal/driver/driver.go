// Package driver drives the engine from the state of a Kubernetes cluster, and carries its
// decisions out.
//
// All of its state belongs to the engine's loop. A change in the cluster arrives there as a
// function, which updates that state and gives the engine its inputs before any further
// decision. The engine's callbacks may not give it inputs, so they leave such work for later.
package driver

import (
	"context"
	"iter"
	"time"

	"go.uber.org/zap"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/plugins"
	"github.com/allot-scheduler/allot/k8s/internal/settings"
	"github.com/allot-scheduler/allot/k8s/internal/workload"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

// Options are what a Driver works with.
type Options struct {
	Mirror   *mirror.Mirror
	Judge    *plugins.Judge
	Writer   *writer.Writer
	Settings settings.Settings
	Logger   *zap.Logger
}

// Driver ties the parts together. Its exported methods are safe for concurrent use.
type Driver struct {
	Options
	manager *loop.Manager

	tasks    tasks
	nodes    nodes
	classes  classes
	apps     apps
	gangs    gangs
	placer   placer
	reporter reporter
	budgets  budgets

	// deferred is what callbacks have left for later.
	deferred []func()
	// settling says that deferred work will be done without another push.
	settling bool
}

// New returns a driver that does nothing until Start.
func New(options Options) *Driver {
	d := &Driver{Options: options}
	d.tasks = tasks{d: d, byUID: map[types.UID]*task{}, byName: map[types.NamespacedName]*task{}, awaitingClaims: map[*task]struct{}{}, rejected: map[*task]struct{}{}}
	d.nodes = nodes{d: d, byName: map[string]*node{}}
	d.classes = newClasses(d)
	d.apps = apps{d: d, byKey: map[appKey]*app{}, byID: map[string]*app{}, byNamespace: map[string]map[*app]struct{}{}}
	d.gangs, d.placer, d.reporter = gangs{d: d}, placer{d}, reporter{d: d}
	d.budgets = budgets{byNamespace: map[string]map[string]*budget{}, covering: map[*workload.Meta][]*msg.DisruptionBudget{}}
	d.Judge.Serve(host{d})
	return d
}

// Attach is the registration's NewShim.
func (d *Driver) Attach(manager *loop.Manager) loop.Shim {
	d.manager = manager
	return shim{d}
}

// Start follows the mirror. It returns once the engine knows every node and pod.
func (d *Driver) Start(ctx context.Context) error {
	if err := d.follow(ctx); err != nil {
		return err
	}
	d.Mirror.Pods.Follow(func() { d.do(func() { d.tasks.update(d.Mirror.Pods.Take()) }) })
	return d.await(ctx, func() {})
}

// Reconfigured gives what was rejected another try.
func (d *Driver) Reconfigured() {
	d.do(func() {
		d.apps.retryAll()
		d.tasks.retryRejected()
	})
}

// do runs a change on the loop. Any goroutine may call it.
func (d *Driver) do(change func()) {
	d.manager.Push(loop.Item{Do: func() {
		d.settle()
		d.settling = true
		change()
		d.settle()
	}})
}

func (d *Driver) await(ctx context.Context, change func()) error {
	done := make(chan struct{})
	d.do(func() {
		change()
		close(done)
	})
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *Driver) after(delay time.Duration, change func()) *time.Timer {
	return time.AfterFunc(delay, func() { d.do(change) })
}

// later is for callbacks: it runs work once the engine can take inputs.
func (d *Driver) later(work func()) {
	d.deferred = append(d.deferred, work)
	d.wake()
}

// wake makes sure that settle is coming.
func (d *Driver) wake() {
	if !d.settling {
		d.settling = true
		d.manager.Push(loop.Item{Do: d.settle})
	}
}

// settle brings the engine up to date with the tasks.
func (d *Driver) settle() {
	d.settling = true
	for len(d.deferred)+len(d.tasks.touched)+len(d.gangs.due) > 0 {
		work := d.deferred
		d.deferred = nil
		for _, do := range work {
			do()
		}
		d.tasks.submitTouched()
		d.gangs.reviewDue()
	}
	d.reporter.flush()
	d.settling = false
}

func (d *Driver) apply(input msg.Input) { d.manager.Apply(loop.Item{Input: input}) }

func (d *Driver) namespace(name string) (*v1.Namespace, bool) {
	return mirror.Get[*v1.Namespace](d.Mirror.Namespaces, name)
}

// host is the driver as the plugins see it.
type host struct{ d *Driver }

func (h host) Later(work func()) { h.d.do(work) }

func (h host) Placed() iter.Seq2[*workload.Pod, string] {
	return func(yield func(*workload.Pod, string) bool) {
		for name, n := range h.d.nodes.byName {
			for _, t := range n.tasks {
				if !yield(t.pod, name) {
					return
				}
			}
		}
	}
}

func (h host) Matched(pod types.UID, node string) {
	if t := h.d.tasks.byUID[pod]; t != nil && t.class != nil {
		h.d.apply(&msg.Recheck{Class: &t.class.Class, Node: node})
	}
}
