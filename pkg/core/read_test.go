package core_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/pkg/core"
)

func sized(n int64) map[string]int64 { return map[string]int64{"vcore": n * 1000, "memory": n << 30} }

func questioned(t *testing.T) (*core.Core, testcluster.Manager) {
	c := testcluster.Start(t, core.Options{})
	m := testcluster.Register(t, c, "rm", cappedQueues)
	m.AddNode("node-2", 1)
	m.AddNode("node-1", 16)
	m.Submit(testcluster.Job{ID: "train", Queue: "root.research", User: "ann", Asks: 3, Cores: 2})
	m.Submit(testcluster.Job{ID: "stray", Queue: "root.nowhere", User: "bob"})
	return c, m
}

func wantEqual[T any](t *testing.T, got T, err error, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(core.Application{}, "Submitted")); err != nil || diff != "" {
		t.Errorf("error %v; difference:\n%s", err, diff)
	}
}

func TestQuestionsSeeAllEarlierUpdates(t *testing.T) {
	c, _ := questioned(t)
	ctx, here := t.Context(), core.Partition{}
	testcluster.Eventually(t, func() error { // a slice of decisions may end early on a slow machine
		if reason, err := c.Why(ctx, here, "train", ""); err != nil {
			t.Fatal(err)
		} else if reason.Blocker != "queue-max" {
			return errors.New(reason.Text)
		}
		return nil
	})
	queues, err := c.Queues(ctx, here)
	wantEqual(t, queues, err, []core.Queue{
		{Path: "root", Max: sized(17), Allocated: sized(4), Pending: sized(2), RunningApplications: 1},
		{Path: "root.research", Leaf: true, Max: map[string]int64{"vcore": 4000}, Allocated: sized(4), Pending: sized(2), RunningApplications: 1},
	})

	train := core.Application{ID: "train", Queue: "root.research", User: "ann", State: "Running", Allocated: sized(4), Pending: sized(2), Allocations: 2, PendingAsks: 1}
	for filter, want := range map[core.ApplicationFilter][]core.Application{
		{}:                       {train},
		{Queue: "root.Research"}: {train},
		{Queue: "root.res"}:      nil,
		{User: "bob"}:            nil,
	} {
		apps, err := c.Applications(ctx, here, filter)
		wantEqual(t, apps, err, want)
	}
	if apps, err := c.Applications(ctx, here, core.ApplicationFilter{Finished: true}); err != nil || len(apps) != 2 || apps[1].State != "Rejected" {
		t.Errorf("with the finished ones: %+v, %v", apps, err)
	}
	if reason, err := c.Why(ctx, here, "stray", ""); err != nil || reason.Blocker != "rejected" || !strings.Contains(reason.Text, "root.nowhere") {
		t.Errorf("the rejected application: %+v, %v", reason, err)
	}

	if err := c.Reserve(ctx, here, core.Reservation{ID: "r", Node: "node-2", Queue: "root", Resources: sized(1)}); err != nil {
		t.Fatal(err)
	}
	nodes, err := c.Nodes(ctx, here)
	wantEqual(t, nodes, err, []core.Node{
		{ID: "node-1", Capacity: sized(16), Allocated: sized(4), Allocations: 2}, {ID: "node-2", Capacity: sized(1), Reserved: sized(1)},
	})

	plans, err := c.Plan(ctx, "rm", strings.Replace(cappedQueues, "vcore: 4", "vcore: 3", 1))
	if err != nil || len(plans) != 1 || len(plans[0].OverLimit) != 1 || plans[0].OverLimit[0].Kind != core.KindQueue || plans[0].Partition.Name != "default" {
		t.Errorf("the plans are %+v, %v", plans, err)
	}
	plans, err = c.Plan(ctx, "", cappedQueues)
	wantEqual(t, plans, err, nil)
}

func TestRefusedQuestionsWrapTheirCause(t *testing.T) {
	c, _ := questioned(t)
	want := func(what string, cause error, ctx context.Context, in core.Partition) {
		t.Helper()
		_, whyErr := c.Why(ctx, in, "train", "")
		_, queuesErr := c.Queues(ctx, in)
		_, appsErr := c.Applications(ctx, in, core.ApplicationFilter{})
		_, nodesErr := c.Nodes(ctx, in)
		for i, err := range []error{whyErr, queuesErr, appsErr, nodesErr} {
			if !errors.Is(err, cause) {
				t.Errorf("%s: question %d gave %v", what, i, err)
			}
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	want("an ended context", context.Canceled, ended, core.Partition{})
	want("an unknown partition", core.ErrNotFound, t.Context(), core.Partition{Name: "other"})
	want("an unknown resource manager", core.ErrNotFound, t.Context(), core.Partition{RM: "other"})
	for _, names := range [][2]string{{"trian", ""}, {"train", "train/9"}} {
		if _, err := c.Why(t.Context(), core.Partition{}, names[0], names[1]); !errors.Is(err, core.ErrNotFound) {
			t.Errorf("why %q gave %v", names, err)
		}
	}
	if _, err := c.Plan(t.Context(), "", "partitions: 7"); !errors.Is(err, core.ErrInvalid) || !strings.Contains(err.Error(), "line 1") {
		t.Errorf("a bad file gave %v", err)
	}
	testcluster.Register(t, c, "second", cappedQueues)
	want("two resource managers", core.ErrInvalid, t.Context(), core.Partition{})
	c.Stop()
	want("a stopped core", core.ErrStopped, t.Context(), core.Partition{})
	want("a stopped core, by name", core.ErrStopped, t.Context(), core.Partition{RM: "rm"})
}
