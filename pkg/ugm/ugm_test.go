package ugm

import (
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
)

const limitedQueues = `
partitions:
  - queues:
      - name: root
        limits:
          - {users: [sue], maxresources: {vcore: 10, memory: 100}, maxapplications: 3}
          - {groups: [staff], maxresources: {vcore: 20}}
          - {groups: ["*"], maxresources: {vcore: 8}}
        queues:
          - name: a
            limits:
              - {users: [sue], maxresources: {vcore: 4}, maxapplications: 1}
              - {users: ["*"], maxresources: {vcore: 2}}
              - {groups: [lab, ops], maxresources: {vcore: 3}}
          - name: b
`

func newTestManager(t *testing.T) *Manager {
	file, err := config.Parse(limitedQueues)
	if err != nil {
		t.Fatal(err)
	}
	m, err := NewManager(file.Partitions[0].Root, resource.NewNames())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func cores(count int64) resource.Vector {
	return resource.Vector{{ID: resource.VCore, Amount: 1000 * count}}
}

func run(account Account, size resource.Vector) {
	for u := range account.Levels() {
		u.Used.Add(size)
		u.Apps++
	}
}

func TestHeadroomIsTheLeastOfEveryLevel(t *testing.T) {
	m := newTestManager(t)
	inA, inB := m.Open("root.a", "sue", []string{"staff"}), m.Open("root.b", "sue", []string{"staff"})
	memory := resource.Entry{ID: resource.Memory, Amount: 100}
	if got := inA.Headroom(); !got.Equal(append(cores(4), memory)) {
		t.Errorf("idle: %v", got)
	}
	run(inB, cores(7))
	if got := inA.Headroom(); !got.Equal(append(cores(3), memory)) || !inA.CanRunApp() {
		t.Errorf("with work in a sibling: %v", got)
	}
	run(inA, cores(1))
	if inA.CanRunApp() || !inB.CanRunApp() {
		t.Error("the leaf's maxapplications must bind in that leaf alone")
	}
}

func TestWildcards(t *testing.T) {
	m := newTestManager(t)
	ann, bob := m.Open("root.a", "ann", []string{"x"}), m.Open("root.a", "bob", []string{"y"})
	run(ann, cores(2))
	if got := bob.Headroom(); !got.Equal(cores(2)) {
		t.Errorf("each user has an allowance of their own: %v", got)
	}
	if got := m.Open("root.b", "cy", []string{"z"}).Headroom(); !got.Equal(cores(6)) {
		t.Errorf("unnamed groups share one pool: %v", got)
	}
}

func TestChargedGroupIsTheNearestAndFirstInTheFile(t *testing.T) {
	m := newTestManager(t)
	for queue, want := range map[string]string{"root.a": "lab", "root.b": "staff", "root.a.dynamic": "lab"} {
		if got := m.Open(queue, "ann", []string{"staff", "ops", "lab"}).Group.Name; got != want {
			t.Errorf("%s: charged to %s, want %s", queue, got, want)
		}
	}
}

func TestClosedAccountsLeaveNothing(t *testing.T) {
	m := newTestManager(t)
	first, second := m.Open("root.a", "sue", []string{"lab"}), m.Open("root.b", "sue", nil)
	m.Close(first)
	if left := len(slices.Collect(m.All())); left != 4 {
		t.Errorf("%d records for one account two levels deep", left)
	}
	m.Close(second)
	if left := slices.Collect(m.All()); len(left) != 0 {
		t.Errorf("left %v", left)
	}
}
