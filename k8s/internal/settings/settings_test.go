package settings

import (
	"maps"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
)

func TestMerge(t *testing.T) {
	keys, err := Merge(
		&v1.ConfigMap{Data: map[string]string{"queues.yaml": "old", "log.level": "warn"}},
		&v1.ConfigMap{BinaryData: map[string][]byte{"queues.yaml.gz": Pack("new"), "broken.gz": []byte("plain"), "huge.gz": Pack(strings.Repeat(" ", maxUnpacked+1))}},
	)
	if want := map[string]string{"queues.yaml": "new", "log.level": "warn"}; !maps.Equal(keys, want) {
		t.Errorf("got %.40q, want %q", keys, want)
	}
	if err == nil || !strings.Contains(err.Error(), "broken.gz") || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("the error is %v", err)
	}
}

func TestBadValueTakesTheDefault(t *testing.T) {
	s, err := Parse(map[string]string{"kubernetes.qps": "fast", "kubernetes.burst": " 50 ", "service.policyGroup": "mine"})
	if s.QPS != 1000 || s.Burst != 50 || s.QueueKey != "mine.yaml" || err == nil || !strings.Contains(err.Error(), "kubernetes.qps") {
		t.Errorf("got %+v, %v", s, err)
	}
}
