package state

import (
	"errors"
	"maps"
	"strconv"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/allot-scheduler/allot/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectRecords(t *testing.T, b *Backend, kind store.Kind, prefix string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	must(t, b.List(kind, prefix, func(name string, value []byte) error {
		got[name] = string(value)
		return nil
	}))
	if !maps.Equal(got, want) {
		t.Errorf("%s with the prefix %q: got %q, want %q", kind, prefix, got, want)
	}
}

func TestNextLeaderReadsWhatFormerCanNoLongerChange(t *testing.T) {
	configMaps := fake.NewClientset().CoreV1().ConfigMaps("yunikorn")
	former, err := Open(t.Context(), configMaps)
	must(t, err)
	must(t, errors.Join(
		former.Put(store.Usage, "day-1", []byte("old")),
		former.Put(store.Usage, "day-1", []byte("\x00\xff")),
		former.Put(store.Usage, "day-2", []byte("gone")),
		former.Put(store.Usage, "now", []byte("now")),
		former.Put(store.Suspensions, "day-1", []byte("apart")),
		former.Delete(store.Usage, "day-2"),
		former.Delete(store.Usage, "never"),
	))

	next, err := Open(t.Context(), configMaps)
	must(t, err)
	for _, err := range []error{former.Put(store.Usage, "day-1", nil), former.Delete(store.Usage, "now")} {
		if !errors.Is(err, ErrSuperseded) {
			t.Errorf("the former leader's write got %v", err)
		}
	}
	expectRecords(t, next, store.Usage, "", map[string]string{"day-1": "\x00\xff", "now": "now"})
	expectRecords(t, next, store.Usage, "day-", map[string]string{"day-1": "\x00\xff"})
	expectRecords(t, next, store.Suspensions, "", map[string]string{"day-1": "apart"})

	must(t, configMaps.Delete(t.Context(), headName, metav1.DeleteOptions{}))
	must(t, next.Put(store.Reservations, "1", []byte("after the head was deleted")))
}

func TestUnknownFormatIsRefusedAndKept(t *testing.T) {
	for format, want := range map[string]error{strconv.Itoa(store.Format + 1): store.ErrNewer, "three": store.ErrDamaged} {
		configMaps := fake.NewClientset(&v1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: headName}, Data: map[string]string{formatKey: format},
		}).CoreV1().ConfigMaps("yunikorn")
		if _, err := Open(t.Context(), configMaps); !errors.Is(err, want) {
			t.Errorf("format %s: got %v, want %v", format, err, want)
		}
		head, err := configMaps.Get(t.Context(), headName, metav1.GetOptions{})
		must(t, err)
		if head.Data[formatKey] != format {
			t.Errorf("format %s became %s", format, head.Data[formatKey])
		}
	}
}
