package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
)

// HeldBack is the blocker of work that its resource manager keeps from the engine.
const HeldBack msg.Blocker = "held-back"

// ErrNoApp is wrapped, beside msg.ErrNotFound, when Explain does not know the application.
var ErrNoApp = errors.New("there is no application")

// PodReader is a Reader that can also ask its resource manager about pods.
type PodReader interface {
	// FindPod returns the application and the key of the ask that stands for a pod. Its
	// error is errors.ErrUnsupported if the resource manager keeps no such index.
	FindPod(ctx context.Context, namespace, name string) (app, key string, found bool, err error)
	// HeldBack says why a pod, or with an empty key any of an application's, has not been
	// given to the engine. The text is empty if it has.
	HeldBack(ctx context.Context, app, key string) (text string, err error)
}

// Explain says why an ask is pending or, with an empty key, an application's first pending
// ask. It also answers for an application that has ended or was rejected. The application
// is nil if only the resource manager knows it.
func Explain(ctx context.Context, r Reader, partition, id, key string) (app *App, reason msg.Reason, err error) {
	err = r.Apps(ctx, partition, AppQuery{Stages: AnyStage, IDs: []string{id}, Detail: WithReason}, func(found *App) error {
		app = found
		return nil
	})
	if pods, ok := r.(PodReader); ok && err == nil {
		reason.Text, err = pods.HeldBack(ctx, id, key)
	}
	switch {
	case err != nil:
		return nil, reason, err
	case reason.Text != "":
		return app, msg.Reason{Blocker: HeldBack, Text: reason.Text}, nil
	case app == nil:
		return nil, reason, fmt.Errorf("%w: %w %q in partition %q", msg.ErrNotFound, ErrNoApp, id, partition)
	case app.State == msg.Rejected:
		return app, msg.Reason{Blocker: view.Rejected, Text: app.Message}, nil
	}
	reason, found, err := r.Why(ctx, partition, id, key)
	switch {
	case err != nil || found:
		return app, reason, err
	case key != "":
		return nil, reason, fmt.Errorf("%w: application %q has no ask %q", msg.ErrNotFound, id, key)
	}
	return app, msg.Reason{Blocker: msg.NothingPending, Text: "nothing is pending: the application is " + strings.ToLower(app.State.String())}, nil
}

// The tags with which Kubernetes shims name an ask's pod.
const (
	namespaceTag = "kubernetes.io/meta/namespace"
	podNameTag   = "kubernetes.io/meta/podName"
)

// FindPod returns the application and ask of a Kubernetes pod. Where the resource manager
// has no index of pods, it reads every ask. Of two pods with one name it takes the newer.
func FindPod(ctx context.Context, r Reader, partition, namespace, name string) (app, key string, err error) {
	var found bool
	err = errors.ErrUnsupported
	if pods, ok := r.(PodReader); ok {
		app, key, found, err = pods.FindPod(ctx, namespace, name)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		var newest uint64
		err = r.Apps(ctx, partition, AppQuery{Stages: Active, Detail: WithAsks}, func(owner *App) error {
			for _, ask := range owner.Asks {
				if tags := ask.Spec.Tags; ask.Seq >= newest &&
					slices.Contains(tags, msg.Tag{Key: podNameTag, Value: name}) && slices.Contains(tags, msg.Tag{Key: namespaceTag, Value: namespace}) {
					app, key, found, newest = owner.ID, ask.Spec.Key, true, ask.Seq
				}
			}
			return nil
		})
	}
	if err == nil && !found {
		err = fmt.Errorf("%w: no pod %q of namespace %q waits or runs here; it may have ended, or have another scheduler", msg.ErrNotFound, name, namespace)
	}
	return app, key, err
}
