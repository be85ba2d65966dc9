package perf

import (
	"context"
	"errors"
	"sync"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"

	"github.com/allot-scheduler/allot/pkg/core"
)

func grpcWorkloads() []Workload {
	return []Workload{{Name: "grpc/limits-none", Network: true, run: noLimitHitOverGRPC}}
}

// noLimitHitOverGRPC is limits/none on an Allot of its own, behind a loopback
// socket. The client has gRPC's defaults, sends one ask to a message, and shares
// the process and its processors with the core.
func noLimitHitOverGRPC(r *run) Figures {
	c, err := core.Start(core.Options{GRPCAddr: "127.0.0.1:0"})
	if r.check(err); err != nil {
		return nil
	}
	defer c.Stop()
	connection, err := grpc.NewClient(c.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if r.check(err); err != nil {
		return nil
	}
	client := &grpcCore{connection: connection, report: r.check}
	client.ctx, client.cancel = context.WithCancel(context.Background())
	defer client.Stop()
	r.core = client
	return noLimitHit(r)
}

// grpcCore is the scheduler interface at the client's end of a connection.
type grpcCore struct {
	connection *grpc.ClientConn
	report     func(error)
	ctx        context.Context
	cancel     context.CancelFunc
	receivers  sync.WaitGroup

	allocations  si.Scheduler_UpdateAllocationClient
	applications si.Scheduler_UpdateApplicationClient
	nodes        si.Scheduler_UpdateNodeClient
	// unopened is why the streams are missing.
	unopened error
}

func (g *grpcCore) RegisterResourceManager(request *si.RegisterResourceManagerRequest, callback api.ResourceManagerCallback) (*si.RegisterResourceManagerResponse, error) {
	client := si.NewSchedulerClient(g.connection)
	var errs [4]error
	var response *si.RegisterResourceManagerResponse
	response, errs[0] = client.RegisterResourceManager(g.ctx, request)
	g.allocations, errs[1] = client.UpdateAllocation(g.ctx)
	g.applications, errs[2] = client.UpdateApplication(g.ctx)
	g.nodes, errs[3] = client.UpdateNode(g.ctx)
	if g.unopened = errors.Join(errs[:]...); g.unopened != nil {
		return nil, g.unopened
	}
	relay(g, g.allocations.Recv, callback.UpdateAllocation)
	relay(g, g.applications.Recv, callback.UpdateApplication)
	relay(g, g.nodes.Recv, callback.UpdateNode)
	return response, nil
}

func relay[Response any](g *grpcCore, receive func() (Response, error), deliver func(Response) error) {
	g.receivers.Go(func() {
		response, err := receive()
		for ; err == nil; response, err = receive() {
			g.report(deliver(response))
		}
		if g.ctx.Err() == nil {
			g.report(err)
		}
	})
}

func (g *grpcCore) UpdateAllocation(r *si.AllocationRequest) error { return g.send(g.allocations, r) }
func (g *grpcCore) UpdateApplication(r *si.ApplicationRequest) error {
	return g.send(g.applications, r)
}
func (g *grpcCore) UpdateNode(r *si.NodeRequest) error { return g.send(g.nodes, r) }

func (g *grpcCore) send(stream grpc.ClientStream, request proto.Message) error {
	if g.unopened != nil {
		return g.unopened
	}
	return stream.SendMsg(request)
}

func (*grpcCore) UpdateConfiguration(*si.UpdateConfigurationRequest) error {
	return errors.New("the gRPC service has no UpdateConfiguration")
}

func (g *grpcCore) Stop() {
	g.cancel()
	g.receivers.Wait()
	g.report(g.connection.Close())
}
