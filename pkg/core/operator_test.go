package core

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"github.com/google/go-cmp/cmp"
)

func vcores(n int64) map[string]int64 { return map[string]int64{"vcore": n * 1000} }

func wantReservations(t *testing.T, c *Core, want ...ReservationStatus) {
	t.Helper()
	got, err := c.Reservations(t.Context(), Partition{})
	noError(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("reservations (-want +got):\n%s", diff)
	}
}

func wantSuspensions(t *testing.T, c *Core, want ...Suspension) {
	t.Helper()
	got, err := c.Suspensions(t.Context(), Partition{})
	noError(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("suspensions (-want +got):\n%s", diff)
	}
}

func TestReservationsComeBack(t *testing.T) {
	for _, how := range []string{"restart", "register again"} {
		t.Run(how, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, options := t.Context(), Options{Config: labQueues}
				if how == "restart" {
					options.StateDir = t.TempDir()
				}
				c := startCore(t, options)
				embed(t, c, "rm", "").node("n1", 8)
				lab := Reservation{ID: "lab", Node: "n1", Queue: "root.lab", Resources: vcores(7), Labels: map[string]string{"for": "paper"}}
				eval := Reservation{ID: "eval", Queue: "root.lab.eval", Resources: vcores(2), Refines: "lab"}
				noError(t, c.Reserve(ctx, Partition{}, lab))
				noError(t, c.Reserve(ctx, Partition{}, eval))
				noError(t, c.Reserve(ctx, Partition{}, Reservation{ID: "gone", Node: "n1", Queue: "root.web", Resources: vcores(1)}))
				noError(t, c.Unreserve(ctx, Partition{}, "lab", vcores(1)))
				noError(t, c.Unreserve(ctx, Partition{}, "gone", nil))
				lab.Resources, eval.Node = vcores(6), "n1"

				if how == "restart" {
					c.Stop()
					c = startCore(t, options)
				}
				rm := embed(t, c, "rm", "")
				const waiting = `node "n1" is not registered`
				wantReservations(t, c, ReservationStatus{Reservation: lab, Inactive: waiting}, ReservationStatus{Reservation: eval, Inactive: waiting})
				rm.job("outsider", "root.web", 3)
				rm.job("owner", "root.lab.train", 3)
				rm.node("n1", 8)
				rm.expect("owner")
				wantReservations(t, c,
					ReservationStatus{Reservation: lab, Used: vcores(3), Refined: vcores(2), Idle: vcores(1)},
					ReservationStatus{Reservation: eval, Idle: vcores(2)})
				noError(t, c.Unreserve(ctx, Partition{}, "lab", vcores(1)))
				rm.expect("outsider")

				other := embed(t, c, "other", "")
				other.node("n1", 8)
				other.job("all", "root.web", 8)
				other.expect("all")
			})
		})
	}
}

func TestSuspensionsComeBackAndEndWithTheirApplication(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, options := t.Context(), Options{Config: labQueues, StateDir: t.TempDir()}
		c := startCore(t, options)
		restart := func() *embedded {
			c.Stop()
			c = startCore(t, options)
			return embed(t, c, "rm", "")
		}
		rm := embed(t, c, "rm", "")
		rm.job("a", "root.web", 1)
		rm.job("b", "root.web", 1)
		for _, what := range []Suspension{{Application: "a"}, {Application: "b"}, {Queue: "root.Lab"}} {
			noError(t, c.Suspend(ctx, Partition{}, what))
		}

		rm = restart()
		rm.node("n1", 8)
		for name, queue := range map[string]string{"a": "root.web", "b": "root.web", "c": "root.lab.eval", "d": "root.web"} {
			rm.job(name, queue, 1)
		}
		rm.expect("d")
		noError(t, c.Resume(ctx, Partition{}, Suspension{Queue: "root.lab"}))
		rm.expect("c")
		noError(t, c.UpdateApplication(&si.ApplicationRequest{RmID: "rm", Remove: []*si.RemoveApplicationRequest{{ApplicationID: "a"}}}))
		synctest.Wait()

		restart()
		wantSuspensions(t, c, Suspension{Application: "b"})
	})
}

func TestRefusedRequestsChangeNothing(t *testing.T) {
	c, ctx := startCore(t, Options{Config: labQueues, StateDir: t.TempDir()}), t.Context()
	kept := Reservation{ID: "kept", Node: "n1", Queue: "root.lab", Resources: vcores(2)}
	reserve := func(change func(*Reservation)) error {
		r := kept
		r.ID = "new"
		change(&r)
		return c.Reserve(ctx, Partition{}, r)
	}
	want := func(err, kind error) {
		t.Helper()
		if err == nil || kind != nil && !errors.Is(err, kind) {
			t.Errorf("got %v, want a refusal of kind %v", err, kind)
		}
	}
	want(c.Reserve(ctx, Partition{}, kept), ErrNotFound)
	embed(t, c, "rm", "").node("n1", 4)
	noError(t, c.Reserve(ctx, Partition{}, kept))

	want(c.Reserve(ctx, Partition{}, kept), ErrConflict)
	want(c.Reserve(ctx, Partition{RM: "nobody"}, kept), ErrNotFound)
	want(c.Reserve(ctx, Partition{Name: "nowhere"}, kept), ErrNotFound)
	want(reserve(func(r *Reservation) { r.Resources = vcores(3) }), ErrConflict)
	want(reserve(func(r *Reservation) { r.Node = "n2" }), ErrNotFound)
	want(reserve(func(r *Reservation) { r.Resources = nil }), ErrInvalid)
	want(reserve(func(r *Reservation) { r.ID = "\xff" }), ErrInvalid)
	want(c.Unreserve(ctx, Partition{}, "kept", vcores(3)), ErrConflict)
	want(c.Unreserve(ctx, Partition{}, "kept", map[string]int64{}), ErrInvalid)
	want(c.Suspend(ctx, Partition{}, Suspension{}), ErrInvalid)
	want(c.Suspend(ctx, Partition{}, Suspension{Application: "nobody"}), ErrNotFound)
	_, err := c.Suspensions(ctx, Partition{Name: "nowhere"})
	want(err, ErrNotFound)

	noError(t, c.store.Close()) // every write fails from here on
	want(reserve(func(*Reservation) {}), nil)
	want(c.Unreserve(ctx, Partition{}, "kept", nil), nil)
	want(c.Unreserve(ctx, Partition{}, "kept", vcores(1)), nil)
	want(c.Suspend(ctx, Partition{}, Suspension{Queue: "root.web"}), nil)

	wantReservations(t, c, ReservationStatus{Reservation: kept, Idle: vcores(2)})
	wantSuspensions(t, c)
	two := startCore(t, Options{})
	embed(t, two, "rm", "")
	embed(t, two, "second", "")
	want(two.Unreserve(ctx, Partition{}, "kept", nil), ErrInvalid)
}

func TestAbandonedRequestNeverApplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, gate := startCore(t, Options{Config: labQueues}), make(chan struct{})
		_, err := c.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "rm"}, gatedShim{&embedded{}, gate})
		noError(t, err)
		noError(t, c.UpdateNode(nodeRequest("rm", "n1", 1)))
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := c.Suspend(ctx, Partition{}, Suspension{Queue: "root.web"}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v behind a stalled callback", err)
		}
		close(gate)
		wantSuspensions(t, c)
	})
}

type gatedShim struct {
	*embedded
	gate chan struct{}
}

func (g gatedShim) UpdateNode(*si.NodeResponse) error {
	<-g.gate
	return nil
}

// The test runs itself as a child that reserves without a pause, and kills it.
func TestReservationsSurviveKill(t *testing.T) {
	const childVariable, nodeCores = "ALLOT_TEST_STATE_DIR", 10_000
	if dir := os.Getenv(childVariable); dir != "" {
		c := startCore(t, Options{Config: labQueues, StateDir: dir})
		embed(t, c, "rm", "").node("n1", nodeCores)
		for i := range nodeCores {
			noError(t, c.Reserve(t.Context(), Partition{}, Reservation{ID: fmt.Sprint(i), Node: "n1", Queue: "root.lab", Resources: vcores(1)}))
			fmt.Println(i)
		}
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"="+dir)
	out, err := child.StdoutPipe()
	noError(t, err)
	noError(t, child.Start())
	confirmed := 0
	for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() == fmt.Sprint(confirmed); {
		if confirmed++; confirmed == 40 {
			noError(t, child.Process.Kill())
		}
	}
	if err := child.Wait(); confirmed < 40 || child.ProcessState.Exited() {
		t.Fatalf("the child ended by itself after %d reservations: %v", confirmed, err)
	}

	c := startCore(t, Options{Config: labQueues, StateDir: dir})
	embed(t, c, "rm", "").node("n1", nodeCores)
	list, err := c.Reservations(t.Context(), Partition{})
	noError(t, err)
	if len(list) < confirmed || len(list) > confirmed+1 {
		t.Errorf("%d reservations are back, of %d confirmed", len(list), confirmed)
	}
	for i, r := range list {
		if r.ID != fmt.Sprint(i) || r.Inactive != "" {
			t.Errorf("reservation %d is %+v", i, r)
		}
	}
}
