package sim

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

func BenchmarkKTH(b *testing.B) {
	w := texts{Log: simtest.Trace(b, simtest.KTH)}.load(b)
	b.ReportAllocs()
	for b.Loop() {
		run(b, w, 1)
	}
}

// writeExport makes up what sacct would say of 300 users in 20 accounts: 2% gangs of whole
// nodes, 13% jobs with GPUs and the rest on a part of one node, with a median of 18 minutes.
func writeExport(to io.Writer, jobs int, meanGap time.Duration) error {
	out, random := bufio.NewWriter(to), rand.New(rand.NewPCG(1, 0))
	oneOf := func(values ...int) int { return values[random.IntN(len(values))] }
	fmt.Fprintln(out, "JobID|User|Account|Submit|ElapsedRaw|TimelimitRaw|AllocTRES")
	submit, limits := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC), []int{60, 240, 1440, 2880}
	for id := range jobs {
		submit = submit.Add(time.Duration(random.ExpFloat64() * float64(meanGap)))
		user, seconds := int(300*math.Pow(random.Float64(), 2)), min(1+int(math.Exp(7+1.5*random.NormFloat64())), 2880*60)
		var tres string
		switch kind := random.Float64(); {
		case kind < 0.02:
			nodes := oneOf(2, 2, 4, 8, 16)
			tres = fmt.Sprintf("cpu=%d,mem=%dG,node=%d", 64*nodes, 256*nodes, nodes)
		case kind < 0.15:
			gpus := oneOf(1, 1, 2, 4)
			tres = fmt.Sprintf("cpu=%d,gres/gpu=%d,mem=%dG,node=1", 8*gpus, gpus, 32*gpus)
		default:
			cores := oneOf(1, 1, 2, 4, 8, 16, 32)
			tres = fmt.Sprintf("cpu=%d,mem=%dG,node=1", cores, cores*oneOf(2, 4))
		}
		limit := limits[slices.IndexFunc(limits, func(minutes int) bool { return 60*minutes >= seconds })]
		fmt.Fprintf(out, "%d|u%d|a%d|%s|%d|%d|%s\n", id+1, user, user%20, submit.Format("2006-01-02T15:04:05"), seconds, limit, tres)
	}
	return out.Flush()
}

// BenchmarkMillionJobs reads, replays and measures an export, on 96 nodes under two loads.
func BenchmarkMillionJobs(b *testing.B) {
	disk := fstest.MapFS{"nodes.csv": {Data: []byte("node,count,vcore,memory,gpu\ncpu,64,64,256Gi,0\ngpu,32,32,256Gi,4\n")}}
	for _, load := range []struct {
		name    string
		meanGap time.Duration
	}{{"light", 24 * time.Second}, {"crowded", 14 * time.Second}} {
		b.Run(load.name, func(b *testing.B) {
			for b.Loop() {
				export, to := io.Pipe()
				go func() { to.CloseWithError(writeExport(to, 1_000_000, load.meanGap)) }()
				w, err := workload.Load(workload.Files{Nodes: "nodes.csv", Jobs: "-", Disk: disk, Stdin: export})
				if err != nil {
					b.Fatal(err)
				}
				r := run(b, w, 1)
				b.ReportMetric(100*r.Utilisation["vcore"], "%-busy")
				b.ReportMetric(r.Wait.Mean, "s-mean-wait")
			}
		})
	}
}
