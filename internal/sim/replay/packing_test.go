//go:build !race

package replay

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/allot-scheduler/allot/internal/engine"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// tally is a shim that adds up what is placed.
type tally struct {
	lenient
	placed resource.Sum
}

func (t *tally) Allocated(_ *msg.Ask, size resource.Vector, _ string) { t.placed.Add(size) }

// idleGPUs offers the cluster random draws from its jobs, with GPUs rounded up to
// whole ones, until all GPUs are asked for. Nothing ends, and an ask that finds no
// node is withdrawn. It returns the part of the GPUs that is left idle.
func idleGPUs(t *testing.T, w *workload.Workload, seed uint64) float64 {
	t.Helper()
	shim := &tally{}
	engine, epoch := engine.New(engine.Options{Names: w.Names, Shim: shim, Seed: seed}), w.Origin
	if err := engine.Configure(epoch, w.QueueFiles[0].Config); err != nil {
		t.Fatal(err)
	}
	for _, n := range w.Nodes {
		engine.Apply(epoch, &msg.AddNode{ID: n.ID, Capacity: n.Capacity})
	}
	engine.Apply(epoch, &msg.AddApp{Partition: "default", ID: "a", Queue: "root.q", User: "ann"})
	gpu, _ := w.Names.Lookup("gpu-milli")
	total, random := w.Capacity().Get(gpu), rand.New(rand.NewPCG(seed, 0))
	for serial, asked := 0, int64(0); asked < total; serial++ {
		size := w.Jobs[random.IntN(len(w.Jobs))].Size
		if whole := (size.Get(gpu) + 999) / 1000 * 1000; whole > 0 {
			size, asked = size.Max(resource.Vector{{ID: gpu, Amount: whole}}), asked+whole
		}
		key, before := strconv.Itoa(serial), shim.placed.Get(resource.VCore)
		engine.Apply(epoch, &msg.Ask{Partition: "default", App: "a", Key: key, Size: size})
		engine.Schedule(epoch, budget)
		if shim.placed.Get(resource.VCore) == before {
			engine.Apply(epoch, &msg.Release{Partition: "default", App: "a", Key: key})
		}
	}
	if err := engine.Check(); err != nil {
		t.Fatal(err)
	}
	return 1 - float64(shim.placed.Get(gpu))/float64(total)
}

func TestSpareLeavesFewGPUsIdleOnAlibaba(t *testing.T) {
	t.Parallel()
	const seeds, spare = 10, "spare: [gpu-milli]"
	files, means := simtest.Alibaba(t), map[string]float64{}
	for _, policy := range []string{"type: fair", "type: binpacking", spare} {
		w := simtest.Texts{
			Config: `partitions: [{nodesortpolicy: {` + policy + `}, queues: [{name: q, submitacl: "*"}]}]`,
			Nodes:  files.Nodes, Jobs: files.Jobs,
		}.MustLoad(t)
		worst := 0.0
		for seed := range uint64(seeds) {
			idle := idleGPUs(t, w, seed)
			means[policy], worst = means[policy]+idle/seeds, max(worst, idle)
		}
		t.Logf("%-18s  %.2f%% of GPUs idle on average, %.2f%% at worst", policy, 100*means[policy], 100*worst)
		if policy == spare && worst >= 0.005 {
			t.Error("spare must leave under 0.5% of GPUs idle")
		}
	}
	if means[spare] >= min(means["type: fair"], means["type: binpacking"]) {
		t.Errorf("spare must leave the fewest GPUs idle: %v", means)
	}
}
