package plugins

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/allot-scheduler/allot/k8s/internal/workload"
)

const (
	// Matching devices to claims is a search. After quickMatch it moves to the background,
	// where it may take longestMatch for each node.
	quickMatch   = 25 * time.Millisecond
	longestMatch = 10 * time.Second
)

var stillMatching = &Refusal{ByClaims, "node(s) are still being searched for its devices"}

// claimState is the cycle of volumes and devices for one pod.
type claimState struct {
	cycle
	// verdicts are by node, and nil for one that passes.
	verdicts map[string]*Refusal
	// background is set once a match has taken too long.
	background context.Context
	stop       context.CancelFunc
	// busy is held by a match in the background, which writes to the state.
	busy sync.Mutex
}

// ForgetClaims must follow every change of volumes or devices.
func (j *Judge) ForgetClaims() {
	for _, s := range j.claims {
		if s.stop != nil {
			s.stop()
		}
	}
	clear(j.claims)
}

func (j *Judge) claimsOf(pod *workload.Pod) *claimState {
	if s := j.claims[pod.UID]; s != nil {
		return s
	}
	if len(j.claims) >= maxShared {
		j.ForgetClaims()
	}
	var plugins []filter
	if pod.Volumes {
		plugins = []filter{j.restrictions, j.binding, j.zone}
		if j.options.VolumeLimits() {
			plugins = append(plugins, j.limits)
		}
	}
	if pod.Devices {
		plugins = append(plugins, j.devices)
	}
	s := &claimState{verdicts: map[string]*Refusal{}}
	switch {
	case pod.Volumes && !j.options.Volumes():
		s.refusal = &Refusal{ByClaims, "it has volumes, and the scheduler may not list storage resources; its log says which"}
	case pod.Devices && !j.options.Devices():
		s.refusal = &Refusal{ByClaims, "it has resource claims, and the scheduler cannot list resource.k8s.io/v1; its log says why"}
	default:
		s.cycle = j.begin(pod, plugins)
	}
	j.claims[pod.UID] = s
	return s
}

// Admit returns why no node at all can take a pod with claims, such as that one is missing, or "".
func (j *Judge) Admit(pod *workload.Pod) string {
	j.Build()
	delete(j.claims, pod.UID) // its record may have changed
	if refusal := j.claimsOf(pod).refusal; refusal != nil {
		return refusal.Message
	}
	return ""
}

func (j *Judge) filterClaims(s *claimState, node *framework.NodeInfo) *Refusal {
	if s.refusal != nil {
		return s.refusal
	}
	name := node.Node().Name
	verdict, known := s.verdicts[name]
	for i := 0; !known && verdict == nil && i < len(s.filters); i++ {
		if plugin := s.filters[i]; plugin == j.devices {
			verdict = j.matchDevices(s, node)
		} else {
			verdict = refusalOf(plugin.Filter(j.ctx, s.state, s.pod, node))
		}
	}
	s.verdicts[name] = verdict
	return verdict
}

func refusalOf(status *fwk.Status) *Refusal {
	if status.IsSuccess() {
		return nil
	}
	return &Refusal{ByClaims, status.Message()}
}

func (j *Judge) matchDevices(s *claimState, node *framework.NodeInfo) *Refusal {
	if s.background == nil {
		ctx, cancel := context.WithTimeout(j.ctx, quickMatch)
		defer cancel()
		if status := j.devices.Filter(ctx, s.state, s.pod, node); status.IsSuccess() || ctx.Err() == nil {
			return refusalOf(status)
		}
		s.background, s.stop = context.WithCancel(j.ctx)
	}
	name, bare := node.Node().Name, framework.NewNodeInfo()
	bare.SetNode(node.Node())
	go func() {
		j.matching <- struct{}{}
		defer func() { <-j.matching }()
		var verdict *Refusal
		s.busy.Lock()
		if s.background.Err() == nil {
			verdict = refusalOf(j.devices.Filter(s.background, s.state, s.pod, bare))
		}
		s.busy.Unlock()
		j.host.Later(func() {
			s.verdicts[name] = verdict // unread if the state is forgotten, and then the node is tried afresh
			j.host.Matched(s.pod.UID, name)
		})
	}()
	return stillMatching
}

// Claims are the volumes and devices that are reserved for a pod on a node.
type Claims struct {
	cycle
	node   string
	binder cache.Store
}

// Reserve keeps a pod's volumes and devices on a node from all later pods. Call it before Add.
func (j *Judge) Reserve(pod *workload.Pod, node string) (*Claims, error) {
	j.Build()
	s := j.claimsOf(pod)
	if refusal := j.filterClaims(s, j.view.infos[node]); refusal != nil {
		return nil, refusal
	}
	j.ForgetClaims()
	s.busy.Lock() // a match that has just been stopped ends at once
	defer s.busy.Unlock()
	c := &Claims{cycle: s.cycle, node: node, binder: j.binder}
	c.pod = pod.Object()
	c.pod.Spec.NodeName = node
	for _, plugin := range c.filters {
		if reserver, reserves := plugin.(framework.ReservePlugin); reserves {
			if status := reserver.Reserve(j.ctx, c.state, c.pod, node); !status.IsSuccess() {
				j.Unreserve(c)
				return nil, errors.New(status.Message())
			}
		}
	}
	return c, nil
}

// Unreserve is Undo for claims that were never prepared. It makes no request.
func (j *Judge) Unreserve(c *Claims) {
	ended, cancel := context.WithCancel(j.ctx)
	cancel()
	c.Undo(ended)
	j.ForgetClaims()
}

// Prepare binds the volumes and allocates the devices. Any goroutine may call it.
func (c *Claims) Prepare(ctx context.Context) error {
	// The store fails only for an object without metadata.
	_ = c.binder.Add(c.pod)
	defer func() { _ = c.binder.Delete(c.pod) }()
	for _, plugin := range c.filters {
		if preparer, prepares := plugin.(framework.PreBindPlugin); prepares {
			if status := preparer.PreBind(ctx, c.state, c.pod, c.node); !status.IsSuccess() {
				return errors.New(status.Message())
			}
		}
	}
	return nil
}

// Undo gives the claims up. Any goroutine may call it.
func (c *Claims) Undo(ctx context.Context) {
	for _, plugin := range slices.Backward(c.filters) {
		if reserver, reserves := plugin.(framework.ReservePlugin); reserves {
			reserver.Unreserve(ctx, c.state, c.pod, c.node)
		}
	}
}

// FreeStuckClaim deallocates, in the background, a claim that no other pod uses and that ties
// a waiting pod to nodes that cannot take it.
func (j *Judge) FreeStuckClaim(pod *workload.Pod, candidates []*v1.Node) {
	if !pod.Devices || !j.options.Devices() {
		return
	}
	go func() {
		j.matching <- struct{}{}
		defer func() { <-j.matching }()
		ctx, cancel := context.WithTimeout(j.ctx, longestMatch)
		defer cancel()
		object, state := pod.Object(), framework.NewCycleState()
		if _, status := j.devices.PreFilter(ctx, state, object, nil); !status.IsSuccess() {
			return
		}
		for _, node := range candidates {
			info := framework.NewNodeInfo()
			info.SetNode(node)
			j.devices.Filter(ctx, state, object, info) // it notes the claims that rule the node out
		}
		j.devices.(framework.PostFilterPlugin).PostFilter(ctx, state, object, nil)
	}()
}
