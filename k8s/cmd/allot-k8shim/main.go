// Command allot-k8shim is a Kubernetes scheduler: Apache YuniKorn's shim with Allot as its
// core. It reads the same ConfigMaps, labels and annotations as YuniKorn, under the same
// scheduler name.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/k8s/internal/bridge"
	"github.com/allot-scheduler/allot/k8s/internal/leader"
	"github.com/allot-scheduler/allot/pkg/core"
	"github.com/apache/yunikorn-k8shim/pkg/client"
	"github.com/apache/yunikorn-k8shim/pkg/conf"
)

// shutdownTimeout is shorter than what is left of the lease when renewals stop.
const shutdownTimeout = 3 * time.Second

type settings struct {
	core        core.Options
	bridge      bridge.Options
	leaderElect bool
}

func main() {
	var s settings
	// Not flag.CommandLine: the shim's libraries add their own flags to that.
	flags := flag.NewFlagSet("allot-k8shim", flag.ExitOnError)
	flags.StringVar(&s.core.HTTPAddr, "http", "127.0.0.1:9080", "`address` of the REST API, dashboard, metrics and probes")
	flags.BoolVar(&s.core.PlainHTTP, "plain-http", false, "allow --http beyond loopback, where anyone may then read")
	flags.Func("allow-host", "`name` of a proxy or page that may use --http on loopback; repeat it, or use commas", func(names string) error {
		s.core.AllowedHosts += "," + names
		return nil
	})
	flags.BoolVar(&s.core.Profiling, "profiling", false, "serve /debug/pprof")
	flags.BoolVar(&s.leaderElect, "leader-elect", false, "schedule only while holding the Lease "+leader.LeaseName+"; needs $POD_NAME")
	flags.DurationVar(&s.bridge.RecoveryTimeout, "recovery-timeout", time.Minute, "longest wait for the running pods to be accounted for at start")
	flags.BoolVar(&s.bridge.RoutineEvents, "routine-events", false, "also write the shim's queued, bound and completed events for every pod")
	showVersion := flags.Bool("version", false, "print the version and exit")
	_ = flags.Parse(os.Args[1:]) // exits on an error
	if flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "allot-k8shim: unexpected argument %q\n", flags.Arg(0))
		os.Exit(2)
	}
	if *showVersion {
		fmt.Println("allot-k8shim version", version.String())
		return
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, s); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "allot-k8shim:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) error {
	logger := bridge.NewLogger()
	s.bridge.Logger = logger.Named("allot")
	s.core.Logger = logger
	s.core.Paused = true

	// A standby has a core too, empty, which answers its probes.
	c, err := core.Start(s.core)
	if err != nil {
		return err
	}
	start := func(ctx context.Context) error { return bridge.Start(ctx, c, s.bridge) }
	if !s.leaderElect {
		if err := start(ctx); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	}

	replica, err := newReplica(s.bridge.Logger)
	if err != nil {
		return err
	}
	err = replica.Run(ctx, start)
	if !errors.Is(err, leader.ErrLost) {
		handOver(c, replica, s.bridge.Logger)
	}
	return err
}

func newReplica(logger *zap.Logger) (*leader.Replica, error) {
	pod := os.Getenv("POD_NAME")
	if pod == "" {
		return nil, errors.New("--leader-elect needs the name of this pod in $POD_NAME")
	}
	config, err := client.CreateRestConfig("")
	if err != nil {
		return nil, err
	}
	// One hung request must not use up the time there is to renew.
	config.Timeout = 5 * time.Second
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return leader.New(kube, conf.GetSchedulerNamespace(), pod, logger), nil
}

// handOver stops scheduling and then releases the lease. If either is slow, the lease is
// left to expire.
func handOver(c *core.Core, replica *leader.Replica, logger *zap.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	released := make(chan error, 1)
	go func() {
		c.Stop()
		released <- replica.Release(ctx)
	}()
	var err error
	select {
	case err = <-released:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		logger.Warn("lease not released", zap.Error(err))
	}
}
