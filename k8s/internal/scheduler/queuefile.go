package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"go.uber.org/zap"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/loop"
	"github.com/allot-scheduler/allot/k8s/internal/mirror"
	"github.com/allot-scheduler/allot/k8s/internal/settings"
	"github.com/allot-scheduler/allot/k8s/internal/writer"
)

// LastGood is the ConfigMap in which the leader keeps the queue file that is in force.
const LastGood = "allot-last-good-queues"

// queueFile gives the core its queues, and sees to it that a bad edit never stops scheduling.
type queueFile struct {
	options  Options
	settings settings.Settings
	store    cache.Store
	// edited has a token if either ConfigMap may have changed.
	edited chan struct{}
	// seen is the last sound file that this replica has seen. It serves where LastGood may not be written.
	seen atomic.Pointer[string]
}

func newQueueFile(options Options, parsed settings.Settings, configMaps cache.SharedIndexInformer) *queueFile {
	q := &queueFile{options: options, settings: parsed, store: configMaps.GetStore(), edited: make(chan struct{}, 1)}
	mirror.Follow(configMaps, func(old, now *v1.ConfigMap) {
		if name := cmp.Or(now, old).Name; name != settings.Defaults && name != settings.Configs {
			return
		}
		if text, err := q.read(); err == nil && text != "" {
			q.seen.Store(&text)
		}
		select {
		case q.edited <- struct{}{}:
		default:
		}
	})
	return q
}

func (q *queueFile) configMap(name string) *v1.ConfigMap {
	stored, _, _ := q.store.GetByKey(q.options.Namespace + "/" + name) // this store never fails
	configMap, _ := stored.(*v1.ConfigMap)
	return configMap
}

func (q *queueFile) keys() (map[string]string, error) {
	return settings.Merge(q.configMap(settings.Defaults), q.configMap(settings.Configs))
}

// read returns the present file, and what is wrong with it.
func (q *queueFile) read() (string, error) {
	keys, err := q.keys()
	if err != nil {
		return "", err
	}
	text := keys[q.settings.QueueKey]
	parsed, err := config.Parse(text)
	if err == nil && !slices.ContainsFunc(parsed.Partitions, func(p *config.Partition) bool { return p.Name == "default" }) {
		err = errors.New("it has no partition named default, which is the one that pods use")
	}
	return text, err
}

func (q *queueFile) extra() map[string]string {
	keys, _ := q.keys() // read reports the error
	return settings.Extra(keys)
}

func (q *queueFile) lastGood() (text string, found bool) {
	if keys, err := settings.Merge(nil, q.configMap(LastGood)); err == nil {
		text, found = keys[q.settings.QueueKey]
	}
	if seen := q.seen.Load(); !found && seen != nil {
		return *seen, true
	}
	return text, found
}

// lead registers with the present file or else the last good one, and then follows edits.
func (q *queueFile) lead(ctx context.Context, registry *loop.Registry, registration loop.Registration, w *writer.Writer, applied func()) error {
	text, refusal := q.read()
	registration.Config, registration.Extra = text, q.extra()
	if refusal == nil {
		refusal = registry.Register(registration)
	}
	if refusal != nil {
		var found bool
		if registration.Config, found = q.lastGood(); !found {
			return fmt.Errorf("the queue file is invalid, and there is no earlier one: %w", refusal)
		}
		if err := registry.Register(registration); err != nil {
			return fmt.Errorf("the queue file is invalid: %w; so is the last good one: %w", refusal, err)
		}
	}
	manager, err := registry.Manager(registration.ID)
	if err != nil {
		return err
	}
	go func() {
		for q.conclude(manager, w, text, refusal); q.settings.HotRefresh; q.conclude(manager, w, text, refusal) {
			select {
			case <-ctx.Done():
				return
			case <-q.edited:
			}
			if text, refusal = q.read(); refusal == nil {
				refusal = manager.Configure(text, q.extra())
			}
			if refusal == nil {
				applied()
			}
		}
	}()
	return nil
}

// conclude keeps a file that was applied, or tells why it was not.
func (q *queueFile) conclude(manager *loop.Manager, w *writer.Writer, text string, refusal error) {
	if refusal == nil {
		w.Keep("the last good queue file", func(ctx context.Context) error { return q.keep(ctx, text) })
		return
	}
	manager.RefuseFile(refusal, q.extra())
	if edited := cmp.Or(q.configMap(settings.Configs), q.configMap(settings.Defaults)); edited != nil {
		about := v1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: edited.Namespace, Name: edited.Name, UID: edited.UID}
		w.Event(about, v1.EventTypeWarning, "InvalidQueues", "The queue file is refused, and the last good one stays in force: "+refusal.Error())
	}
}

func (q *queueFile) keep(ctx context.Context, text string) error {
	if kept, err := settings.Merge(nil, q.configMap(LastGood)); err == nil && len(kept) == 1 && kept[q.settings.QueueKey] == text {
		return nil
	}
	client := q.options.Kube.CoreV1().ConfigMaps(q.options.Namespace)
	configMap := &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: LastGood},
		BinaryData: map[string][]byte{q.settings.QueueKey + ".gz": settings.Pack(text)},
	}
	_, err := client.Update(ctx, configMap, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = client.Create(ctx, configMap, metav1.CreateOptions{})
	}
	if err == nil {
		q.options.Logger.Info("queue file kept as the last good one", zap.String("configMap", LastGood))
	}
	return err
}
