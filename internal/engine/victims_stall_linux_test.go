package engine

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/allot-scheduler/allot/internal/msg"
)

// BenchmarkAGangEvictsMany reports the CPU time of the longest call into the engine while the gang
// evicts (retry, schedule) and when it starts. An ask comes between any two calls, so the plan has
// to be checked again.
func BenchmarkAGangEvictsMany(b *testing.B) {
	for _, c := range []struct{ members, victimsEach int }{{1000, 20}, {20_000, 1}, {10_000, 20}} {
		b.Run(fmt.Sprint(c.members, "x", c.victimsEach), func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			longest := map[string]time.Duration{}
			timed := func(phase string, call func()) {
				began := threadTime()
				call()
				longest[phase] = max(longest[phase], threadTime()-began)
			}
			for b.Loop() {
				victims := c.members * c.victimsEach
				r := newBusyCluster(b, victims/20, "{name: hog}, {name: owed, resources: {guaranteed: {vcore: 1000000}}}", func(int) int32 { return 0 })
				r.submit(c.members, msg.Ask{App: r.addApp("owed", victims), Size: cores(c.victimsEach), MayPreempt: true, TaskGroup: "w", Placeholder: true})
				idle := r.addApp("hog", 0)
				r.run()
				r.clock = r.clock.Add(time.Minute)
				r.run()
				for len(r.stopping) < victims {
					timed("retry", func() { r.Retry(r.clock, retryBudget) })
					r.submit(1, msg.Ask{App: idle, Size: cores(21)})
					timed("schedule", func() { r.Schedule(r.clock, 100) })
					r.batch.Reset()
				}
				for i, release := range r.stopping {
					if r.Apply(r.clock, release); i%100 == 99 {
						timed("start", func() { r.Schedule(r.clock, 100) })
						r.batch.Reset()
					}
				}
			}
			for phase, took := range longest {
				b.ReportMetric(took.Seconds()*1000, "ms/"+phase)
			}
		})
	}
}

// threadTime is the CPU time of the calling thread, which other programs do not lengthen.
func threadTime() time.Duration {
	const threadClock = 3
	var now syscall.Timespec
	_, _, _ = syscall.Syscall(syscall.SYS_CLOCK_GETTIME, threadClock, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}
