package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"

	"github.com/allot-scheduler/allot/test/perf"
)

type coreName string

const (
	allot coreName = "allot"
	floor coreName = "floor"
	peer  coreName = "peer"
)

// trial is one workload on one core.
type trial struct {
	core     coreName
	workload string
}

func (t trial) String() string { return string(t.core) + ":" + t.workload }

// runApart runs a trial in a fresh process, so that no run inherits another's
// heap or the peer's process-wide state.
func (o options) runApart(t trial, number int) (perf.Figures, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := []string{"-one", t.String(), "-scale", fmt.Sprint(o.scale)}
	suffix := fmt.Sprintf(".%s.%s.%d", t.core, strings.ReplaceAll(t.workload, "/", "-"), number)
	if o.cpuProfile != "" {
		args = append(args, "-cpuprofile", o.cpuProfile+suffix)
	}
	if o.memProfile != "" {
		args = append(args, "-memprofile", o.memProfile+suffix)
	}
	ctx, cancel := context.WithTimeout(context.Background(), o.timeout)
	defer cancel()
	child := exec.CommandContext(ctx, self, args...)
	var complaint strings.Builder
	child.Stderr = &complaint
	output, err := child.Output()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s: not done after %s", t, o.timeout)
	case err != nil:
		return nil, fmt.Errorf("%s: %w: %s", t, err, strings.TrimSpace(complaint.String()))
	}
	var figures perf.Figures
	if err := json.Unmarshal(output, &figures); err != nil {
		return nil, fmt.Errorf("%s: reading its figures: %w", t, err)
	}
	return figures, nil
}

// runHere is the other side of runApart. It leaves the core running, since the
// process ends next and the peer may be deep in a backlog.
func (o options) runHere(out io.Writer, startPeer func() api.SchedulerAPI) (err error) {
	core, name, _ := strings.Cut(o.one, ":")
	workloads := perf.Workloads()
	i := slices.IndexFunc(workloads, func(w perf.Workload) bool { return w.Name == name })
	if i < 0 {
		return fmt.Errorf("no workload is named %q; -list names them", name)
	}
	profiler := profiler{cpuPath: o.cpuProfile, heapPath: o.memProfile}
	settings := perf.Settings{Scale: o.scale, Patience: time.Minute, Profile: profiler.start}
	switch {
	case coreName(core) == allot:
		if settings.Core, err = perf.StartAllot(); err != nil {
			return err
		}
	case coreName(core) == floor:
		settings.Core = perf.StartFloor()
	case coreName(core) == peer && startPeer != nil:
		settings.Core, settings.Patience, settings.Window = startPeer(), 20*time.Minute, workloads[i].PeerWindow
	default:
		return fmt.Errorf("this program has no core named %q", core)
	}
	figures, err := workloads[i].Run(settings)
	if err := errors.Join(err, profiler.err); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(figures)
}

// profiler writes the profiles whose paths are set.
type profiler struct {
	cpuPath, heapPath string
	err               error
}

func (p *profiler) start() (stop func()) {
	var cpu, heap bytes.Buffer
	if p.cpuPath != "" {
		p.err = pprof.StartCPUProfile(&cpu)
	}
	return func() {
		if p.cpuPath != "" {
			pprof.StopCPUProfile()
			p.err = errors.Join(p.err, os.WriteFile(p.cpuPath, cpu.Bytes(), 0o644))
		}
		if p.heapPath != "" {
			runtime.GC() // a heap profile is as of the last collection
			p.err = errors.Join(p.err, pprof.WriteHeapProfile(&heap), os.WriteFile(p.heapPath, heap.Bytes(), 0o644))
		}
	}
}
