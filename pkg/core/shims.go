package core

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/allot-scheduler/allot/internal/config"
)

// shims knows which resource managers are registered, and which use the default
// queue file.
type shims struct {
	reloading sync.Mutex

	mu            sync.Mutex // never held while waiting for a loop
	byID          map[string]*shim
	defaultConfig string
	refusal       error // of the last reload
}

// shim is one rmID. Changes to its configuration take turns, without holding up
// those of another.
type shim struct {
	users      int  // callers that have or await the turn; guarded by shims.mu
	registered bool // set while holding both the turn and shims.mu

	turn                sync.Mutex
	remote, usesDefault bool
	extra               map[string]string
}

// inTurn calls do with the current default queue file.
func (s *shims) inTurn(rmID string, do func(one *shim, defaultConfig string) error) error {
	s.mu.Lock()
	if s.byID[rmID] == nil {
		s.byID[rmID] = &shim{}
	}
	one := s.byID[rmID]
	one.users++
	s.mu.Unlock()

	one.turn.Lock()
	defer one.turn.Unlock()
	s.mu.Lock()
	text := s.defaultConfig
	s.mu.Unlock()
	err := do(one, text)

	s.mu.Lock()
	defer s.mu.Unlock()
	if one.users--; one.users == 0 && !one.registered {
		delete(s.byID, rmID)
	}
	return err
}

// ids lists the rmIDs that match, in order.
func (s *shims) ids(match func(*shim) bool) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.byID)), func(id string) bool { return !match(s.byID[id]) })
}

// RegisterResourceManager starts a resource manager afresh, with its queue file or
// else Options.Config. Its run-time reservations and suspensions apply again.
func (c *Core) RegisterResourceManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	return c.register(request, callback, false)
}

func (c *Core) register(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback, remote bool) (response *si.RegisterResourceManagerResponse, err error) {
	if request == nil {
		return c.proxy.RegisterResourceManager(nil, callback)
	}
	err = c.shims.inTurn(request.RmID, func(one *shim, defaultConfig string) error {
		switch {
		case one.registered && remote && !one.remote:
			return status.Errorf(codes.AlreadyExists, "%q belongs to a shim inside the core's process", request.RmID)
		case one.registered && !remote && one.remote:
			return fmt.Errorf("%q belongs to a shim that registered over gRPC", request.RmID)
		}
		filled := proto.CloneOf(request)
		if request.Config == "" {
			filled.Config = defaultConfig
		}
		if response, err = c.proxy.RegisterResourceManager(filled, callback); err != nil {
			return err
		}
		one.remote, one.usesDefault = remote, request.Config == ""
		c.setExtra(one, filled.ExtraConfig)
		c.shims.mu.Lock()
		defer c.shims.mu.Unlock()
		one.registered = true
		return nil
	})
	return response, err
}

// UpdateConfiguration applies a queue file, or else Options.Config, whole or not at
// all. The extra settings, log levels among them, are replaced either way.
func (c *Core) UpdateConfiguration(request *si.UpdateConfigurationRequest) error {
	if request == nil {
		return c.proxy.UpdateConfiguration(nil)
	}
	return c.shims.inTurn(request.RmID, func(one *shim, defaultConfig string) error {
		filled := proto.CloneOf(request)
		if request.Config == "" {
			filled.Config = defaultConfig
		}
		if one.registered {
			c.setExtra(one, filled.ExtraConfig)
		}
		if err := c.proxy.UpdateConfiguration(filled); err != nil {
			return err
		}
		one.usesDefault = request.Config == ""
		return nil
	})
}

// setExtra leaves the log to the process's own shims: a remote one may not silence it.
func (c *Core) setExtra(one *shim, extra map[string]string) {
	if one.extra = extra; one.remote {
		return
	}
	if err := c.levels.Set(extra); err != nil {
		c.log.Warn("bad log levels are ignored", zap.Error(err))
	}
}

// Reload replaces Options.Config with the text that read returns, and applies it to
// every shim that sent no queue file of its own. If read fails, or its text is invalid
// or has no partitions, the old queues stay. The error is also logged, and shows
// in health and metrics until a reload succeeds.
func (c *Core) Reload(read func() (string, error)) error {
	c.shims.reloading.Lock()
	defer c.shims.reloading.Unlock()
	err := c.reload(read)
	c.shims.mu.Lock()
	c.shims.refusal = err
	c.shims.mu.Unlock()
	if err != nil {
		c.log.Error("queue file refused; the old one stays", zap.Error(err))
	}
	return err
}

func (c *Core) reload(read func() (string, error)) error {
	text, err := read()
	if err != nil {
		return err
	}
	file, err := config.Parse(text)
	if err != nil {
		return err
	}
	if text == "" || len(file.Partitions) == 0 {
		return errors.New("the queue file has no partitions")
	}
	c.logWarnings(file)
	c.shims.mu.Lock()
	c.shims.defaultConfig = text
	c.shims.mu.Unlock()

	var refusals []error
	// One that is registering now may have taken the old text, so it is asked too.
	for _, rmID := range c.shims.ids(func(*shim) bool { return true }) {
		if err := c.shims.inTurn(rmID, func(one *shim, text string) error {
			if !one.usesDefault {
				return nil
			}
			return c.proxy.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: rmID, Config: text, ExtraConfig: one.extra})
		}); err != nil {
			refusals = append(refusals, fmt.Errorf("for %q: %w", rmID, err))
		}
	}
	if len(refusals) == 0 {
		c.log.Info("queue file reloaded", zap.String("checksum", file.Checksum))
	}
	return errors.Join(refusals...)
}

// configError returns why the last Reload failed, or nil. It never waits for a loop.
func (c *Core) configError() error {
	c.shims.mu.Lock()
	defer c.shims.mu.Unlock()
	return c.shims.refusal
}

func (c *Core) logWarnings(file *config.Config) {
	for _, warning := range file.Warnings {
		c.log.Warn("queue file", zap.Stringer("warning", warning))
	}
}
