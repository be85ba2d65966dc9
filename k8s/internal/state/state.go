// Package state keeps the core's reservations, suspensions and history of usage in the API
// server, one ConfigMap for each record, so that the next leader finds them.
package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/allot-scheduler/allot/internal/store"
)

const (
	// Label is on every ConfigMap of the state, and gives its kind.
	Label = "allot-scheduler/state"
	// headName is the ConfigMap that gives the records' format, and who may write them.
	headName             = "allot-state"
	formatKey, writerKey = "format", "writer"
	valueKey             = "value"

	// A reservation is written on the scheduling loop, which must not wait long.
	writeTimeout = 5 * time.Second
	// A page of the largest records is some 50 MiB.
	pageSize    = 64
	pageTimeout = time.Minute
)

// ErrSuperseded refuses a write after another process has opened the state.
var ErrSuperseded = errors.New("another scheduler has taken over the stored state")

// Backend is a store.Backend in one namespace.
type Backend struct {
	configMaps corev1.ConfigMapInterface
	writer     string
}

var _ store.Backend = (*Backend)(nil)

// Open makes this process the state's only writer, so call it once the lease is won. If the
// account may not write ConfigMaps, the error satisfies apierrors.IsForbidden.
func Open(ctx context.Context, configMaps corev1.ConfigMapInterface) (*Backend, error) {
	b := &Backend{configMaps, rand.Text()}
	head, err := configMaps.Get(ctx, headName, metav1.GetOptions{})
	if err == nil {
		format, err := strconv.Atoi(head.Data[formatKey])
		if err != nil {
			return nil, fmt.Errorf("ConfigMap %s %w: its format is %q", headName, store.ErrDamaged, head.Data[formatKey])
		}
		if format > store.Format {
			return nil, fmt.Errorf("ConfigMap %s %w: its format is %d, and this one reads up to %d", headName, store.ErrNewer, format, store.Format)
		}
	} else if !apierrors.IsNotFound(err) {
		return nil, err
	}
	if err := b.claim(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Backend) claim(ctx context.Context) error {
	return b.save(ctx, &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: headName, Labels: map[string]string{Label: "head"}},
		Data:       map[string]string{formatKey: strconv.Itoa(store.Format), writerKey: b.writer},
	})
}

func (b *Backend) save(ctx context.Context, configMap *v1.ConfigMap) error {
	_, err := b.configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = b.configMaps.Create(ctx, configMap, metav1.CreateOptions{})
	}
	return err
}

func objectName(kind store.Kind, name string) string { return "allot-" + string(kind) + "-" + name }

// List reads from etcd, not from a cache, so it has all that the former leader wrote.
func (b *Backend) List(kind store.Kind, prefix string, each func(name string, value []byte) error) error {
	options := metav1.ListOptions{LabelSelector: Label + "=" + string(kind), Limit: pageSize}
	for {
		ctx, cancel := context.WithTimeout(context.Background(), pageTimeout)
		page, err := b.configMaps.List(ctx, options)
		cancel()
		if err != nil {
			return fmt.Errorf("listing the ConfigMaps of %s: %w", kind, err)
		}
		for _, configMap := range page.Items {
			name, ok := strings.CutPrefix(configMap.Name, objectName(kind, ""))
			if !ok || !strings.HasPrefix(name, prefix) {
				continue
			}
			if err := each(name, configMap.BinaryData[valueKey]); err != nil {
				return fmt.Errorf("ConfigMap %s: %w", configMap.Name, err)
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return nil
		}
	}
}

// Put adds or replaces a record.
func (b *Backend) Put(kind store.Kind, name string, value []byte) error {
	name = objectName(kind, name)
	return b.write(name, func(ctx context.Context) error {
		return b.save(ctx, &v1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{Label: string(kind)}},
			BinaryData: map[string][]byte{valueKey: value},
		})
	})
}

// Delete drops a record, if it is there.
func (b *Backend) Delete(kind store.Kind, name string) error {
	name = objectName(kind, name)
	return b.write(name, func(ctx context.Context) error {
		if err := b.configMaps.Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
}

// write checks the head first. A leader that was frozen past its lease wakes with its timers
// due, and would otherwise put old usage over its successor's.
func (b *Backend) write(name string, change func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
	defer cancel()
	head, err := b.configMaps.Get(ctx, headName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		err = b.claim(ctx)
	case err == nil && head.Data[writerKey] != b.writer:
		err = ErrSuperseded
	}
	if err == nil {
		err = change(ctx)
	}
	if err != nil {
		return fmt.Errorf("writing ConfigMap %s: %w", name, err)
	}
	return nil
}

// Close has nothing to release.
func (b *Backend) Close() error { return nil }
