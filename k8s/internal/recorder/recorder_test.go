package recorder

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var pod = &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: "1"}}

// sink lists the calls that it gets.
type sink struct {
	calls   []string
	expired bool
}

func (s *sink) record(verb string, e *v1.Event) (*v1.Event, error) {
	s.calls = append(s.calls, fmt.Sprintf("%s %s x%d", verb, e.Message, e.Count))
	return e, nil
}

func (s *sink) Create(e *v1.Event) (*v1.Event, error) { return s.record("create", e) }
func (s *sink) Update(e *v1.Event) (*v1.Event, error) { return s.record("update", e) }

func (s *sink) Patch(e *v1.Event, _ []byte) (*v1.Event, error) {
	if s.expired {
		return nil, apierrors.NewNotFound(v1.Resource("events"), e.Name)
	}
	return s.record("patch", e)
}

func drain(t *testing.T, r *Recorder) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go r.Run(ctx)
	synctest.Wait()
}

func TestWrites(t *testing.T) {
	const queued = "%s is queued and waiting for allocation"
	for name, c := range map[string]struct {
		keepRoutine, expired bool
		formats, want        []string
	}{
		"a new reason is a new event": {formats: []string{"%s a", "%s b"}, want: []string{"create p a x1", "create p b x1"}},
		"a repeat is counted":         {formats: []string{"%s a", "%s a"}, want: []string{"create p a x1", "patch p a x2"}},
		"a repeat outlives its event": {expired: true, formats: []string{"%s a", "%s a"}, want: []string{"create p a x1", "create p a x2"}},
		"routine is left out":         {formats: []string{queued}},
		"routine on request":          {keepRoutine: true, formats: []string{queued}, want: []string{"create p is queued and waiting for allocation x1"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &sink{expired: c.expired}
				r := New(s, c.keepRoutine, zap.NewNop())
				for _, format := range c.formats {
					r.Eventf(pod, nil, v1.EventTypeNormal, "Informational", "", format, "p")
				}
				drain(t, r)
				if diff := cmp.Diff(c.want, s.calls); diff != "" {
					t.Error(diff)
				}
			})
		})
	}
}

func TestOverflowIsDroppedAndLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.WarnLevel)
		r := New(&sink{}, false, zap.New(core))
		r.queue = make(chan *note, 2)
		for range 5 {
			r.Eventf(pod, nil, v1.EventTypeNormal, "Informational", "", "waiting")
		}
		drain(t, r)
		if got := logs.FilterField(zap.Int64("count", 3)).Len(); got != 1 {
			t.Errorf("want one warning about 3 events, got %v", logs.All())
		}
	})
}

func TestALongWaitDoesNotSuppressScheduled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &sink{}
		r := New(s, false, zap.NewNop())
		for range 100 {
			r.Eventf(pod, nil, v1.EventTypeNormal, "Informational", "", "waiting")
		}
		r.Eventf(pod, nil, v1.EventTypeNormal, "Scheduled", "", "assigned")
		drain(t, r)
		if last := s.calls[len(s.calls)-1]; len(s.calls) > 50 || last != "create assigned x1" {
			t.Errorf("%d writes, the last %q", len(s.calls), last)
		}
	})
}
