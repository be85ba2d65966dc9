package loop

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/events"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/loop/groups"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/store"
)

var (
	// ErrStopped refuses every call after Registry.Stop.
	ErrStopped = errors.New("the scheduler has stopped")
	// ErrTaken refuses a registration that would take an ID from a shim in the
	// process for one on the network, or the reverse.
	ErrTaken = errors.New("the ID is taken")
)

// Options configure a Registry.
type Options struct {
	Logger *zap.Logger
	// Paused holds back all placements until StartScheduling.
	Paused bool
	Seed   uint64
	// Store keeps run-time reservations, suspensions and usage; nil keeps them in memory.
	Store *store.Store
	// Config is the default queue file, for shims that send none.
	Config string
	// ApplyExtra, if set, gets the extra settings of each shim in the process.
	ApplyExtra func(map[string]string)
}

// Registry knows the resource managers of one core. It is safe for concurrent use.
type Registry struct {
	options Options
	ring    *events.Ring
	// Tests replace these two.
	wall           func() time.Time
	newGroupSource func() groupSource

	// managers is replaced whole, under mu, so that updates read it without a lock.
	managers        atomic.Pointer[map[string]*Manager]
	stopped, warned atomic.Bool
	registrations   atomic.Uint64
	mu              sync.Mutex // never held while waiting for a loop

	reloading   sync.Mutex
	defaultFile atomic.Pointer[queueFile]
	reloadError atomic.Pointer[error]
}

// NewRegistry returns a registry with no resource manager, and so no goroutine. It
// fails only for a bad Options.Config.
func NewRegistry(options Options) (*Registry, error) {
	if options.Logger == nil {
		options.Logger = zap.NewNop()
	}
	if options.Store == nil {
		options.Store = store.InMemory()
	}
	file, err := parseQueueFile(options.Config)
	if err != nil {
		return nil, fmt.Errorf("queue file: %w", err)
	}
	logWarnings(options.Logger, file)
	r := &Registry{
		options:        options,
		ring:           events.NewRing(),
		wall:           time.Now,
		newGroupSource: func() groupSource { return groups.New(groups.Options{}) },
	}
	r.managers.Store(&map[string]*Manager{})
	r.defaultFile.Store(file)
	r.reloadError.Store(new(error))
	return r, nil
}

// Ref points to a registry, and has no exported field. A public type defined as one can be
// made by conversion anywhere in the module, and shows other programs nothing of the loop.
type Ref struct{ registry *Registry }

// Ref returns a reference to r.
func (r *Registry) Ref() *Ref { return &Ref{r} }

// Registry returns what r points to.
func (r *Ref) Registry() *Registry { return r.registry }

// Register starts a resource manager afresh. If its ID is registered already, all
// of that state is dropped, unless this registration is refused.
func (r *Registry) Register(from Registration) error {
	if r.Stopped() {
		return ErrStopped
	}
	own, err := parseOwnFile(from.Config)
	if err != nil {
		return err
	}
	m := r.newManager(from)
	if err := m.settings.choose(own); err != nil {
		return err
	}
	_ = m.settings.show(nil) // readers need a queue file from the start
	replaced, err := r.install(m)
	if err != nil {
		return err
	}
	if replaced != nil {
		replaced.stop(fmt.Errorf("resource manager %q has registered again", m.id))
	}
	m.settings.setExtra(maps.Clone(from.Extra))
	_ = m.settings.show(nil)
	// A reload that ended before install has missed this one. A refusal shows in health.
	_ = m.settings.follow(r.defaultFile.Load())
	if err := m.historian.load(r.options.Store); err != nil {
		r.abandon(m, err)
		return err
	}
	restore(m, r.options.Store)
	m.start()
	m.log.Info("resource manager registered", zap.Bool("again", replaced != nil))
	return nil
}

func (r *Registry) install(m *Manager) (replaced *Manager, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	managers := maps.Clone(*r.managers.Load())
	switch replaced = managers[m.id]; {
	case r.stopped.Load():
		return nil, ErrStopped
	case replaced != nil && replaced.session == nil && m.session != nil:
		return nil, fmt.Errorf("%w: %q belongs to a shim inside the core's process", ErrTaken, m.id)
	case replaced != nil && replaced.session != nil && m.session == nil:
		return nil, fmt.Errorf("%w: %q belongs to a shim that registered over gRPC", ErrTaken, m.id)
	}
	m.awaitsStart = r.options.Paused
	m.followPause()
	managers[m.id] = m
	r.managers.Store(&managers)
	return replaced, nil
}

// abandon undoes install for a manager whose loop has not started.
func (r *Registry) abandon(m *Manager, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if managers := maps.Clone(*r.managers.Load()); managers[m.id] == m {
		delete(managers, m.id)
		r.managers.Store(&managers)
	}
	m.cancel(cause)
	close(m.ended)
}

// Store returns where state is kept.
func (r *Registry) Store() *store.Store { return r.options.Store }

// Forget drops a resource manager that has left, as if it had never registered. What the
// store holds for it stays there.
func (r *Registry) Forget(id string) error {
	m, err := r.uninstall(id)
	if err != nil {
		return err
	}
	m.session.Forget()
	m.stop(fmt.Errorf("resource manager %q was forgotten", id))
	m.log.Info("resource manager forgotten")
	return nil
}

func (r *Registry) uninstall(id string) (*Manager, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m, err := r.Manager(id)
	switch {
	case err != nil:
		var left []string
		for _, other := range r.all() {
			if other.hasLeft() {
				left = append(left, other.id)
			}
		}
		if len(left) > 0 {
			err = fmt.Errorf("%w; those that have left are %q", err, left)
		}
		return nil, fmt.Errorf("%w: %w", msg.ErrNotFound, err)
	case m.session == nil:
		return nil, fmt.Errorf("%w: resource manager %q runs inside the core's process", msg.ErrConflict, id)
	case m.session.Connected():
		return nil, fmt.Errorf("%w: resource manager %q is still connected; stop its shim first", msg.ErrConflict, id)
	}
	managers := maps.Clone(*r.managers.Load())
	delete(managers, id)
	r.managers.Store(&managers)
	return m, nil
}

// Manager returns the present registration of an ID. It takes no lock.
func (r *Registry) Manager(id string) (*Manager, error) {
	if m := (*r.managers.Load())[id]; m != nil {
		return m, nil
	}
	if r.stopped.Load() {
		return nil, ErrStopped
	}
	return nil, fmt.Errorf("resource manager %q is not registered", id)
}

// all lists the resource managers by ID.
func (r *Registry) all() []*Manager {
	managers := *r.managers.Load()
	list := make([]*Manager, 0, len(managers))
	for _, id := range slices.Sorted(maps.Keys(managers)) {
		list = append(list, managers[id])
	}
	return list
}

// Describe is an inspect.Backend.
func (r *Registry) Describe() []inspect.Manager {
	list := []inspect.Manager{}
	for _, m := range r.all() {
		list = append(list, m.window.describe())
	}
	return list
}

// Events returns the ring that all resource managers write to.
func (r *Registry) Events() *events.Ring { return r.ring }

// StartScheduling ends the pause of Options.Paused, as a barrier in each loop.
func (r *Registry) StartScheduling() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.options.Paused = false
	for _, m := range r.all() {
		m.pushBarrier(func() {
			m.awaitsStart = false
			m.followPause()
			signal(m.historian.started)
		})
	}
}

// Stop ends every loop. It may be called more than once.
func (r *Registry) Stop() {
	r.mu.Lock()
	r.stopped.Store(true)
	managers := *r.managers.Swap(&map[string]*Manager{})
	r.mu.Unlock()
	for _, m := range managers {
		m.stop(ErrStopped)
	}
}

// Stopped reports whether Stop has been called.
func (r *Registry) Stopped() bool { return r.stopped.Load() }
