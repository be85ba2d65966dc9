package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"

	"github.com/allot-scheduler/allot/internal/demo"
	"github.com/allot-scheduler/allot/internal/serve/listen"
	"github.com/allot-scheduler/allot/pkg/core"
)

// run serves until a signal comes. Addresses go to out, so that a script can read them.
func (f *flags) run(ctx context.Context, out, log io.Writer) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	loaded := stampOf(f.config) // before the read, so that no change falls between
	queues := &queueFile{path: f.config}
	options, err := f.options(queues, log)
	if err != nil {
		return err
	}
	c, err := core.Start(options)
	if errors.Is(err, listen.ErrExposed) {
		return fmt.Errorf("%w: give --tls-cert and --tls-key with --token-file or --tls-client-ca; or --plain-http for read-only HTTP; or --insecure", err)
	} else if err != nil {
		return err
	}
	defer c.Stop()
	f.announce(out, c)

	logger := options.Logger.Named("server")
	if f.grpcAddr == "" && !f.demo {
		logger.Warn("no shim can connect without --grpc-addr")
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		watch(ctx, f.config, loaded, hangups, func(hangup bool) {
			if f.config == "" {
				logger.Warn("nothing to reload without --config")
				return
			}
			// The core logs the result and shows it in health and metrics.
			_ = c.Reload(func() (string, error) { return queues.read(hangup) })
		})
	})
	if f.demo {
		err = demo.Run(ctx, f.demoCore(c), demo.Options{Config: options.Config})
	} else {
		<-ctx.Done()
	}
	if err == nil {
		logger.Info("stopping", zap.NamedError("cause", context.Cause(ctx)))
	}
	stop() // a second signal now ends the process at once
	watching.Wait()
	return err
}

// demoCore makes the demo follow reloads of --config.
func (f *flags) demoCore(c *core.Core) api.SchedulerAPI {
	if f.config == "" {
		return c
	}
	return withoutOwnQueues{c}
}

type withoutOwnQueues struct{ *core.Core }

func (c withoutOwnQueues) RegisterResourceManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	request.Config = ""
	return c.Core.RegisterResourceManager(request, callback)
}

func (f *flags) announce(out io.Writer, c *core.Core) {
	if address := c.GRPCAddr(); address != "" {
		fmt.Fprintf(out, "gRPC: %s\n", address)
	}
	if address := c.HTTPAddr(); address != "" {
		scheme := "http"
		if f.tlsCert != "" && !f.plainHTTP {
			scheme = "https"
		}
		fmt.Fprintf(out, "Dashboard: %s://%s/\n", scheme, address)
	}
}
