package queues

import (
	"maps"
	"strings"
	"testing"
)

const nested = `partitions:
- name: gpu
  queues:
  - name: root
    queues:
    - name: a
      resources: {max: {vcore: 10, memory: 100}}
      queues:
      - {name: x, resources: {max: {vcore: 4, memory: 100, disk: 0}}}
      - {name: y}
`

func TestHeadroomIsTheLeastOnTheWayUp(t *testing.T) {
	tree, err := Load(nested, "gpu")
	if err != nil {
		t.Fatal(err)
	}
	size, err := tree.Size(map[string]int64{"vcore": 1000, "memory": 130, "disk": 0})
	if err != nil {
		t.Fatal(err)
	}
	tree.Lookup("root.a.y").Charge(Used, size)
	x := tree.Lookup("root.a.x")
	if got, want := tree.Amounts(x.Headroom()), map[string]int64{"vcore": 4000, "memory": -30, "disk": 0}; !maps.Equal(got, want) {
		t.Errorf("the headroom is %v, want %v", got, want)
	}
	// To ask for none of a resource is never refused, even where it is over its max.
	if none, _ := tree.Size(map[string]int64{"vcore": 1, "memory": 0}); x.Refuser(none, true) != nil {
		t.Error("a size within the headroom was refused")
	}
	if got := tree.Lookup("root").Headroom(); got != nil {
		t.Errorf("the root is limited to %v", got)
	}
	if _, err := tree.Size(map[string]int64{"vcore": -1}); err == nil {
		t.Error("a negative size was taken")
	}
}

func TestLoadNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{nested: `its partitions are ["gpu"]`, strings.Replace(nested, "10,", "ten,", 1): "line 7"} {
		if _, err := Load(text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
