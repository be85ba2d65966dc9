package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/allot-scheduler/allot/internal/serve/logescape"
	"github.com/allot-scheduler/allot/k8s/internal/admission"
	"github.com/allot-scheduler/allot/k8s/internal/leader"
	"github.com/allot-scheduler/allot/k8s/internal/scheduler"
	"github.com/allot-scheduler/allot/pkg/core"
)

// shutdownTimeout is shorter than what is left of the lease when renewals stop.
const shutdownTimeout = 8 * time.Second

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
	if (s.admission.Addr == "") != (s.admission.CertDir == "") {
		return errors.New("--admission and --admission-certs go together")
	}
	config, err := restConfig()
	if err != nil {
		return err
	}
	if options.Clients, err = scheduler.Connect(ctx, config, options.Namespace); err != nil {
		return err
	}
	// The webhook comes before the core's HTTP, so a replica that is ready answers both.
	if s.admission.Addr != "" {
		s.admission.Namespace, s.admission.Client, s.admission.Logger = options.Namespace, options.Kube, options.Logger
		if err := admission.Start(ctx, s.admission); err != nil {
			return err
		}
	}

	metrics, leading := prometheus.NewRegistry(), leader.NewGauge()
	options.BindFailures = scheduler.NewBindFailures()
	metrics.MustRegister(options.BindFailures, leading)
	s.core.Logger, s.core.Paused, s.core.Metrics = logger, true, metrics
	s.core.Token = strings.TrimSpace(os.Getenv("ALLOT_TOKEN")) // a Secret made from a file ends in a newline
	// A standby has a core too, empty, which answers its probes.
	c, err := core.Start(s.core)
	if err != nil {
		return err
	}
	warm, err := scheduler.Warm(ctx, options)
	if err != nil {
		return err
	}
	lead := func(ctx context.Context) error {
		if err := loadState(ctx, c, options); err != nil {
			return err
		}
		if err := warm.Lead(ctx, c); err != nil {
			return err
		}
		leading.Set(1)
		return nil
	}
	stop := func() {
		warm.Stop()
		c.Stop() // stores the last of the usage
	}
	if s.leaderElect {
		return elect(ctx, config, options, lead, stop)
	}
	if err := lead(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	stop()
	return nil
}

// elect leads once it has the lease. When ctx ends it stops, and then releases the lease. If
// either is slow, the lease is left to expire.
func elect(ctx context.Context, config *rest.Config, options scheduler.Options, lead func(context.Context) error, stop func()) error {
	// One hung request must not use up the time there is to renew.
	config.Timeout = 5 * time.Second
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	replica := leader.New(kube, options.Namespace, options.Pod, options.Logger)
	cause := replica.Run(ctx, lead)
	if errors.Is(cause, leader.ErrLost) {
		return cause
	}

	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	released := make(chan error, 1)
	go func() {
		stop()
		released <- replica.Release(ctx)
	}()
	select {
	case err = <-released:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		options.Logger.Warn("lease not released", zap.Error(err))
	}
	return cause
}
