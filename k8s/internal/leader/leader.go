// Package leader elects one replica through a Lease and points the Service at it.
//
// The Service selects a label that only the leader's pod carries. Readiness cannot do that
// job: a Deployment whose standbys are never ready never finishes a rolling update.
package leader

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	// LeaseName is the Lease in the scheduler's namespace.
	LeaseName = "allot-scheduler"
	// Label is "true" on the leader's pod and absent from the others.
	Label = "allot-scheduler/leader"

	// A leader cut off from the API server gives up within renewDeadline + retryPeriod, well
	// before a standby, which waits leaseDuration, may take over.
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = time.Second

	setLabel   = `{"metadata":{"labels":{"` + Label + `":"true"}}}`
	clearLabel = `{"metadata":{"labels":{"` + Label + `":null}}}`
)

// ErrLost says that another replica may be leading. The caller must exit at once.
var ErrLost = errors.New("lost the lease " + LeaseName)

// Replica is one candidate.
type Replica struct {
	client         kubernetes.Interface
	namespace, pod string
	lock           resourcelock.Interface
	log            *zap.Logger
}

// New returns the candidate that runs in the given pod. The client should serve nothing
// else, so that no burst of work delays a renewal.
func New(client kubernetes.Interface, namespace, pod string, log *zap.Logger) *Replica {
	return &Replica{client: client, namespace: namespace, pod: pod, log: log, lock: &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: LeaseName},
		Client:    client.CoordinationV1(),
		// The suffix tells a restarted container from the one before it.
		LockConfig: resourcelock.ResourceLockConfig{Identity: pod + "_" + string(uuid.NewUUID())},
	}}
}

// Run calls start once elected and keeps the lease until ctx ends, start fails or the
// lease is lost. It returns which of these happened.
func (r *Replica) Run(ctx context.Context, start func(context.Context) error) error {
	// A container that restarts finds its label still on the pod.
	if err := r.patch(ctx, r.pod, clearLabel); err != nil {
		return err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var elector *leaderelection.LeaderElector
	lead := func(leading context.Context) {
		r.log.Info("leading", zap.String("identity", r.lock.Identity()))
		// The elector alone would go on for renewDeadline after it has seen another holder.
		go wait.UntilWithContext(leading, func(context.Context) {
			if !elector.IsLeader() {
				stop(ErrLost)
			}
		}, retryPeriod/10)
		go r.takeTraffic(leading)
		if err := start(leading); err != nil && leading.Err() == nil {
			stop(err)
		}
	}
	// ReleaseOnCancel stays off: it would hand over before scheduling has stopped, and after a
	// failed renewal it keeps a deposed leader alive for as long as the release hangs.
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: r.lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: lead, OnStoppedLeading: func() { stop(ErrLost) }},
	})
	if err != nil {
		return err
	}
	elector.Run(running)
	return context.Cause(running)
}

// Release gives up the lease, if held, so that a standby need not wait for it to expire.
// Call it after Run, once scheduling has stopped.
func (r *Replica) Release(ctx context.Context) error {
	record, _, err := r.lock.Get(ctx)
	if err != nil || record.HolderIdentity != r.lock.Identity() {
		return err
	}
	record.HolderIdentity = ""
	if err := r.lock.Update(ctx, *record); err != nil {
		return err
	}
	r.log.Info("lease released")
	return nil
}

// takeTraffic moves the label to this replica's pod, trying until it succeeds.
func (r *Replica) takeTraffic(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, retryPeriod, true, func(ctx context.Context) (bool, error) {
		err := r.moveLabel(ctx)
		if err != nil {
			r.log.Warn("the Service does not reach the leader yet", zap.Error(err))
		}
		return err == nil, nil
	})
}

func (r *Replica) moveLabel(ctx context.Context) error {
	former, err := r.client.CoreV1().Pods(r.namespace).List(ctx, metav1.ListOptions{LabelSelector: Label})
	if err != nil {
		return err
	}
	for _, pod := range former.Items {
		if err := r.patch(ctx, pod.Name, clearLabel); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return r.patch(ctx, r.pod, setLabel)
}

func (r *Replica) patch(ctx context.Context, pod, patch string) error {
	_, err := r.client.CoreV1().Pods(r.namespace).Patch(ctx, pod, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	if err != nil {
		return fmt.Errorf("labelling pod %s/%s: %w", r.namespace, pod, err)
	}
	return nil
}
