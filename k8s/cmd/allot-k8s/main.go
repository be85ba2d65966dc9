// Command allot-k8s is a Kubernetes scheduler with Allot as its core. It reads the same
// ConfigMaps, labels and annotations as YuniKorn, under the same scheduler name.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/allot-scheduler/allot/internal/serve/logescape"
	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/k8s/internal/leader"
	"github.com/allot-scheduler/allot/k8s/internal/scheduler"
	"github.com/allot-scheduler/allot/pkg/core"
)

// shutdownTimeout is shorter than what is left of the lease when renewals stop.
const shutdownTimeout = 3 * time.Second

type settings struct {
	core        core.Options
	scheduler   scheduler.Options
	leaderElect bool
}

func main() {
	var s settings
	// Not flag.CommandLine: Kubernetes' libraries add their own flags to that.
	flags := flag.NewFlagSet("allot-k8s", flag.ExitOnError)
	flags.StringVar(&s.core.HTTPAddr, "http", "127.0.0.1:9080", "`address` of the REST API, dashboard, metrics and probes")
	flags.BoolVar(&s.core.PlainHTTP, "plain-http", false, "allow --http beyond loopback, where anyone may then read")
	flags.Func("allow-host", "`name` of a proxy or page that may use --http on loopback; repeat it, or use commas", func(names string) error {
		s.core.AllowedHosts += "," + names
		return nil
	})
	flags.BoolVar(&s.core.Profiling, "profiling", false, "serve /debug/pprof")
	flags.BoolVar(&s.leaderElect, "leader-elect", false, "schedule only while holding the Lease "+leader.LeaseName+"; needs $POD_NAME")
	flags.Duration("recovery-timeout", time.Minute, "no effect: scheduling starts only when all running pods are accounted for")
	flags.BoolVar(&s.scheduler.RoutineEvents, "routine-events", false, "write the event Scheduled for every pod, also in a burst")
	showVersion := flags.Bool("version", false, "print the version and exit")
	_ = flags.Parse(os.Args[1:]) // exits on an error
	if flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "allot-k8s: unexpected argument %q\n", flags.Arg(0))
		os.Exit(2)
	}
	if *showVersion {
		fmt.Println("allot-k8s version", version.String())
		return
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, s); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "allot-k8s:", err)
		os.Exit(1)
	}
}

func newLogger() *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime, encoding.EncodeDuration, encoding.EncodeLevel = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder, zapcore.CapitalLevelEncoder
	return zap.New(logescape.Text(encoding, os.Stdout, zap.InfoLevel))
}

// restConfig prefers the pod's own credentials to $KUBECONFIG, as YuniKorn does.
func restConfig() (*rest.Config, error) {
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	}
	return config, err
}

func run(ctx context.Context, s settings) error {
	logger, options := newLogger(), s.scheduler
	options.Logger, options.Namespace = logger.Named("allot"), cmp.Or(os.Getenv("NAMESPACE"), "default")
	if s.leaderElect {
		if options.Pod = os.Getenv("POD_NAME"); options.Pod == "" {
			return errors.New("--leader-elect needs the name of this pod in $POD_NAME")
		}
	}
	metrics := prometheus.NewRegistry()
	options.BindFailures = scheduler.NewBindFailures()
	metrics.MustRegister(options.BindFailures)
	s.core.Logger, s.core.Paused, s.core.Metrics = logger, true, metrics

	// A standby has a core too, empty, which answers its probes.
	c, err := core.Start(s.core)
	if err != nil {
		return err
	}
	config, err := restConfig()
	if err != nil {
		return err
	}
	if options.Clients, err = scheduler.Connect(ctx, config, options.Namespace); err != nil {
		return err
	}
	warm, err := scheduler.Warm(ctx, options)
	if err != nil {
		return err
	}
	if !s.leaderElect {
		if err := warm.Lead(ctx, c); err != nil {
			return err
		}
		<-ctx.Done()
		warm.Stop()
		return nil
	}

	// One hung request must not use up the time there is to renew.
	config.Timeout = 5 * time.Second
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	replica := leader.New(kube, options.Namespace, options.Pod, options.Logger)
	err = replica.Run(ctx, func(ctx context.Context) error { return warm.Lead(ctx, c) })
	if !errors.Is(err, leader.ErrLost) {
		handOver(warm, replica, options.Logger)
	}
	return err
}

// handOver stops scheduling and then releases the lease. If either is slow, the lease is
// left to expire.
func handOver(s *scheduler.Scheduler, replica *leader.Replica, logger *zap.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	released := make(chan error, 1)
	go func() {
		s.Stop()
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
