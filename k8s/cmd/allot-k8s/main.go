// Command allot-k8s is a Kubernetes scheduler with Allot as its core. It reads the same
// ConfigMaps, labels and annotations as YuniKorn, under the same scheduler name.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/k8s/internal/admission"
	"github.com/allot-scheduler/allot/k8s/internal/leader"
	"github.com/allot-scheduler/allot/k8s/internal/scheduler"
	"github.com/allot-scheduler/allot/pkg/core"
)

type settings struct {
	core        core.Options
	scheduler   scheduler.Options
	admission   admission.Options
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
	flags.StringVar(&s.admission.Addr, "admission", "", "`address` on which to serve the admission webhook; needs --admission-certs")
	flags.StringVar(&s.admission.CertDir, "admission-certs", "", "`folder` with the webhook's tls.crt and tls.key")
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
