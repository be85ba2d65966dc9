package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/engine/report"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// inspected is a busy scheduler whose reads call between before each slice.
type inspected struct {
	*scratch
	inspect.Source
	file    *config.Config
	random  *rand.Rand
	between func() error
	slices  int
}

const inspectedApps, inspectedNodes = 40, 1200

// asksPerSlice is about how many asks a reader copies before it lets the loop go on.
const asksPerSlice = 2048

func newInspected(t *testing.T) *inspected {
	file, err := config.Parse(`partitions: [{placementrules: [{name: provided, create: true}], queues: [{name: root, submitacl: '*',
  limits: [{users: ['*'], maxresources: {vcore: 900}}]}]}]`)
	if err != nil {
		t.Fatal(err)
	}
	in := &inspected{scratch: newScratch(resource.NewNames(), time.Unix(1e9, 0)), file: file, random: rand.New(rand.NewPCG(3, 4))}
	in.between = func() error { return nil }
	in.Source = in.engine.Inspect(func(_ context.Context, slice func(time.Time)) error {
		in.slices++
		err := in.between()
		if err == nil {
			slice(in.now)
		}
		return err
	}, nil)
	if err := in.engine.Configure(in.now, file); err != nil {
		t.Fatal(err)
	}
	for i := range inspectedNodes {
		in.addNode(i)
	}
	for i := range inspectedApps {
		in.addApp(i, 100)
	}
	in.addApp(inspectedApps, 3*asksPerSlice)
	in.settle(t.Context())
	return in
}

func (in *inspected) addNode(i int) {
	in.engine.Apply(in.now, &msg.AddNode{ID: fmt.Sprint("n", i), Capacity: resource.Vector{{ID: resource.VCore, Amount: 4000}}})
}

// addApp gives every ask a size of its own, and so a shape of its own.
func (in *inspected) addApp(i, asks int) {
	id := fmt.Sprint("a", i)
	in.engine.Apply(in.now, &msg.AddApp{ID: id, Queue: fmt.Sprint("root.q", i%7), User: fmt.Sprint("u", i%5)})
	for k := range asks {
		in.engine.Apply(in.now, &msg.Ask{App: id, Key: fmt.Sprint(id, "-", k), Size: resource.Vector{{ID: resource.VCore, Amount: int64(1000 + k)}}})
	}
}

// churn changes whatever a read may be in the middle of.
func (in *inspected) churn() error {
	app, node := in.random.IntN(inspectedApps), in.random.IntN(inspectedNodes)
	in.engine.Apply(in.now, &msg.RemoveApp{ID: fmt.Sprint("a", app)})
	in.engine.Apply(in.now, &msg.RemoveNode{ID: fmt.Sprint("n", node)})
	in.engine.Apply(in.now, &msg.Release{App: fmt.Sprint("a", inspectedApps), Key: fmt.Sprint("a", inspectedApps, "-", node)})
	in.now = in.now.Add(7 * time.Second)
	in.engine.Schedule(in.now, 50)
	in.addApp(in.random.IntN(inspectedApps), 100)
	in.addNode(node)
	return nil
}

func (in *inspected) reads(ctx context.Context) map[string]func() error {
	return map[string]func() error{
		"apps": func() error {
			query := inspect.AppQuery{Stages: inspect.AnyStage, Detail: inspect.WithAsks}
			return in.Apps(ctx, "default", query, func(*inspect.App) error { return nil })
		},
		"nodes": func() error {
			return in.Nodes(ctx, "default", inspect.NodeQuery{Detail: inspect.WithAsks}, func(*inspect.Node) error { return nil })
		},
		"blocked": func() error {
			_, err := in.Blocked(ctx, "default")
			return err
		},
		"audit": func() error {
			audit, err := in.Audit(ctx)
			if audit.HoldRatios = nil; !reflect.DeepEqual(audit, inspect.Audit{}) {
				return fmt.Errorf("the audit finds %+v", audit)
			}
			return err
		},
		"plan": func() error {
			plans, err := in.Plan(ctx, in.file)
			if len(plans) > 0 {
				return fmt.Errorf("the file in force would bring %+v", plans)
			}
			return err
		},
	}
}

func TestReadsAreSlicedAndSurviveChange(t *testing.T) {
	in := newInspected(t)
	in.between = in.churn
	for _, name := range []string{"apps", "nodes", "blocked", "audit", "plan"} {
		in.slices = 0
		if err := in.reads(t.Context())[name](); err != nil || in.slices < 4 {
			t.Errorf("%s took %d slices: %v", name, in.slices, err)
		}
	}
	if err := in.engine.Check(); err != nil {
		t.Error(err)
	}
}

func TestAReadEndsWithItsCallerOrItsPartition(t *testing.T) {
	in := newInspected(t)
	for name, read := range in.reads(t.Context()) {
		in.slices, in.between = 0, func() error {
			if in.slices == 3 {
				return context.Canceled
			}
			return nil
		}
		want := 3
		if name == "plan" {
			want++ // to part its snapshot from the books
		}
		if err := read(); !errors.Is(err, context.Canceled) || in.slices != want {
			t.Errorf("%s ended after %d slices with %v", name, in.slices, err)
		}
	}
	in.slices, in.between = 0, func() error {
		if in.slices == 2 {
			return in.engine.Configure(in.now, &config.Config{})
		}
		return nil
	}
	if err := in.reads(t.Context())["apps"](); !errors.Is(err, msg.ErrNotFound) {
		t.Errorf("a read of a partition that went ended with %v", err)
	}
}

func TestCountsEqualWhatIsListed(t *testing.T) {
	in, ctx := newInspected(t), t.Context()
	for range 30 {
		_ = in.churn()
	}
	in.engine.Apply(in.now, &msg.Release{App: "a1"})
	in.now = in.now.Add(time.Minute)
	in.settle(ctx)

	var listed inspect.Partition
	reasons := map[msg.Blocker]int{}
	err := in.Apps(ctx, "default", inspect.AppQuery{Stages: inspect.AnyStage, Detail: inspect.WithAsks}, func(app *inspect.App) error {
		listed.Apps[app.State]++
		for _, ask := range app.Asks {
			if ask.Node != "" {
				listed.Allocations++
			} else {
				listed.PendingAsks++
				reasons[ask.Reason.Blocker]++
			}
		}
		return nil
	})
	partitions, partitionsErr := in.Partitions(ctx)
	blocked, blockedErr := in.Blocked(ctx, "default")
	if err := errors.Join(err, partitionsErr, blockedErr); err != nil {
		t.Fatal(err)
	}
	if p := partitions[0]; p.Apps != listed.Apps || p.Allocations != listed.Allocations || p.PendingAsks != listed.PendingAsks {
		t.Errorf("counted %+v, listed %+v", p, listed)
	}
	if !maps.Equal(blocked, reasons) || len(blocked) < 2 {
		t.Errorf("counted %v, listed %v", blocked, reasons)
	}
}

func TestTheAuditFindsBrokenBooks(t *testing.T) {
	in := newInspected(t)
	all := &in.engine.partitions[0].books.Nodes
	lost := all.ByID["n0"].Work[0]
	delete(lost.App.Asks, lost.Spec.Key)
	n1 := all.ByID["n1"]
	adrift := n1.Work[len(n1.Work)-1]
	n1.Work = n1.Work[:len(n1.Work)-1]
	for kind := range all.Kinds {
		all.Kinds[kind]--
	}

	got, err := in.Audit(t.Context())
	want := inspect.Audit{
		InconsistentPartitions: []string{"default"}, InconsistentNodes: []string{"n1"}, HoldRatios: got.HoldRatios,
		OrphansOnNodes: []string{lost.Spec.Key}, OrphansOnApps: []string{adrift.Spec.Key},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the audit finds %+v (%v), want %+v", got, err, want)
	}
}

func TestASnapshotIsOfOneInstant(t *testing.T) {
	take := func(busy bool) *report.Snapshot {
		in := newInspected(t)
		slices := 0
		in.between = func() error {
			if slices++; busy && slices > 1 {
				for range 20 {
					_ = in.churn()
				}
			}
			return nil
		}
		snapshot, err := in.Source.(*reader).Snapshot(t.Context(), "default")
		if err != nil || slices < 3 {
			t.Fatalf("%d slices: %v", slices, err)
		}
		return snapshot
	}
	still, busy := take(false), take(true)
	if !reflect.DeepEqual(still.Apps, busy.Apps) || !reflect.DeepEqual(still.Asks, busy.Asks) || !reflect.DeepEqual(still.Nodes, busy.Nodes) {
		t.Errorf("changes reached the snapshot: %d applications and %d asks, want %d and %d", len(busy.Apps), len(busy.Asks), len(still.Apps), len(still.Asks))
	}
}
