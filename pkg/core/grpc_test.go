package core

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/allot-scheduler/allot/pkg/scheduler"
)

// remoteShim uses the proto and nothing more.
type remoteShim struct {
	si.SchedulerClient
	t  *testing.T
	id string
}

func dialCore(t *testing.T, c *Core, id string) remoteShim {
	connection, err := grpc.NewClient(c.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(1<<16))
	noError(t, err)
	t.Cleanup(func() { connection.Close() })
	return remoteShim{si.NewSchedulerClient(connection), t, id}
}

func (r remoteShim) register() error {
	_, err := r.RegisterResourceManager(r.t.Context(), &si.RegisterResourceManagerRequest{RmID: r.id})
	return err
}

// open registers, adds node n1 and application app, and opens the allocation stream.
func (r remoteShim) open(ctx context.Context, cores int64) si.Scheduler_UpdateAllocationClient {
	t := r.t
	noError(t, r.register())
	nodes, err := r.UpdateNode(t.Context())
	noError(t, err)
	noError(t, nodes.Send(nodeRequest(r.id, "n1", cores)))
	apps, err := r.UpdateApplication(t.Context())
	noError(t, err)
	noError(t, apps.Send(appRequest(r.id, "app", "root.web")))
	if answer, err := nodes.Recv(); len(answer.GetAccepted()) != 1 {
		t.Fatalf("node: %v, %v", answer, err)
	}
	if answer, err := apps.Recv(); len(answer.GetAccepted()) != 1 {
		t.Fatalf("application: %v, %v", answer, err)
	}
	allocations, err := r.UpdateAllocation(ctx)
	noError(t, err)
	return allocations
}

func (r remoteShim) asks(from, to int) *si.AllocationRequest {
	request, size := &si.AllocationRequest{RmID: r.id}, wireCores(1)
	for i := from; i < to; i++ {
		request.Allocations = append(request.Allocations, &si.Allocation{AllocationKey: fmt.Sprint(r.id, i), ApplicationID: "app", ResourcePerAlloc: size})
	}
	return request
}

// receive expects exactly the asks from..to-1, in order.
func (r remoteShim) receive(stream si.Scheduler_UpdateAllocationClient, from, to int) {
	r.t.Helper()
	for from < to {
		response, err := stream.Recv()
		noError(r.t, err)
		for _, a := range response.New {
			if a.AllocationKey != fmt.Sprint(r.id, from) || from == to {
				r.t.Fatalf("got %v, want number %d of %d", a, from, to)
			}
			from++
		}
	}
}

func inspectRemote(t *testing.T, c *Core, rmID string) (inputs, allocations uint64) {
	noError(t, c.proxy.Settle(t.Context(), rmID))
	noError(t, c.proxy.Operate(t.Context(), rmID, func(_ time.Time, s *scheduler.Scheduler) error {
		inputs, allocations = s.Stats().Inputs, s.Stats().Allocations
		return nil
	}))
	return inputs, allocations
}

func TestShimThatDoesNotReadHoldsOnlyItselfBack(t *testing.T) {
	const many = 60_000
	c := startCore(t, Options{Config: labQueues, GRPCAddr: "127.0.0.1:0"})
	slow, quick := dialCore(t, c, "slow"), dialCore(t, c, "quick")
	stalled := slow.open(t.Context(), many)
	noError(t, stalled.Send(slow.asks(0, many)))
	var placed uint64
	for previous, inputs := uint64(1), uint64(0); inputs < many || placed != previous; {
		previous = placed
		inputs, placed = inspectRemote(t, c, "slow")
	}
	if placed == 0 || placed == many {
		t.Errorf("%d of %d asks were placed for a shim that reads nothing", placed, many)
	}

	stream := quick.open(t.Context(), 2)
	noError(t, stream.Send(quick.asks(0, 3)))
	noError(t, stream.CloseSend())
	quick.receive(stream, 0, 2)
	if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want a clean end", err)
	}
	slow.receive(stalled, 0, many)
}

func TestShimRecoversFromABrokenStream(t *testing.T) {
	c := startCore(t, Options{Config: labQueues, GRPCAddr: "127.0.0.1:0"})
	shim := dialCore(t, c, "rm")
	ctx, drop := context.WithCancel(t.Context())
	stream := shim.open(ctx, 1)
	noError(t, stream.Send(shim.asks(0, 3)))
	shim.receive(stream, 0, 1)
	drop()

	stream, err := shim.UpdateAllocation(t.Context())
	noError(t, err)
	if _, err := stream.Recv(); status.Code(err) != codes.Aborted {
		t.Fatalf("got %v, want to be told to register again", err)
	}
	noError(t, c.UpdateNode(nodeRequest("rm", "n2", 8)))
	if _, placed := inspectRemote(t, c, "rm"); placed != 1 {
		t.Errorf("%d asks are placed, though the shim can hear of only 1", placed)
	}

	stream = shim.open(t.Context(), 3)
	replay := shim.asks(0, 3)
	replay.Allocations[0].NodeID = "n1"
	noError(t, stream.Send(replay))
	shim.receive(stream, 0, 3)
}

func TestRemoteAndEmbeddedShimsKeepTheirIDs(t *testing.T) {
	c := startCore(t, Options{GRPCAddr: "127.0.0.1:0"})
	inside := embed(t, c, "inside", "")
	if err := dialCore(t, c, "inside").register(); status.Code(err) != codes.AlreadyExists {
		t.Errorf("a remote shim took an embedded one's ID: %v", err)
	}
	noError(t, dialCore(t, c, "outside").register())
	if _, err := c.RegisterResourceManager(&si.RegisterResourceManagerRequest{RmID: "outside"}, inside); err == nil {
		t.Error("an embedded shim took a remote one's ID")
	}
}

func TestRemoteShimCannotChangeSharedSettings(t *testing.T) {
	inner, logs := observer.New(zap.InfoLevel)
	c := startCore(t, Options{GRPCAddr: "127.0.0.1:0", Logger: zap.New(inner)})
	_, ring := c.proxy.Backend()
	before := ring.Settings()
	_, err := dialCore(t, c, "rm").RegisterResourceManager(t.Context(), &si.RegisterResourceManagerRequest{
		RmID: "rm", ExtraConfig: map[string]string{"log.level": "fatal", "event.trackingEnabled": "false", "event.ringBufferCapacity": "1"},
	})
	noError(t, err)
	if after := ring.Settings(); after != before || logs.FilterMessage("shim connected").Len() != 1 {
		t.Errorf("event settings %+v, log %v", after, logs.All())
	}
}
