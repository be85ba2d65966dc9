package config

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: %s", what, diff)
	}
}

func TestEmptyTextGivesTheDefault(t *testing.T) {
	wantEqual(t, "partitions", mustParse(t, "").Partitions, []*Partition{{
		Name: "default", Preemption: true, NodeWeights: map[string]float64{"vcore": 1, "memory": 1},
		Rules: []*Rule{{Name: "tag", Value: "namespace", Create: true}},
		Root: &Queue{Name: "root", Parent: true, SubmitACL: ACL{Everyone: true}, Settings: Settings{Policy: Policy{
			HalfLife: DefaultHalfLife,
			AppOrder: FIFO, QueueOrder: Fair, SortByPriority: true, Weight: 1, OriginatorShare: 1, PreemptionDelay: 30 * time.Second, BackoffDelay: 30 * time.Second,
		}}},
	}})
}

func TestInheritance(t *testing.T) {
	a := mustParse(t, queueWith(`
  properties: {application.sort.policy: fair, priority.policy: fence, priority.offset: 5, preemption.policy: fence, weight: 2,
    queue.sort.policy: drf, drf.exclude: "pods, gpu", preemption.quota.delay: 1h, preemption.delay: 1s, colour: red},
  queues: [
    {name: plain},
    {name: own, properties: {preemption.policy: Disabled, quota.preemption.delay: 2h, preemption.delay: soon}, queues: [{name: below}]}]`,
	)).Partitions[0].Root.Children[0]

	want := defaultPolicy
	want.AppOrder, want.QueueOrder, want.DRFExclude = Fair, DRF, []string{"pods", "gpu"}
	want.QuotaPreemptionDelay, want.PreemptionDelay = time.Hour, time.Second
	wantEqual(t, "plain child", a.Children[0].Settings, Settings{Policy: want, Properties: map[string]string{
		"application.sort.policy": "fair", "priority.policy": "default", "priority.offset": "0", "preemption.policy": "default",
		"queue.sort.policy": "drf", "drf.exclude": "pods, gpu", "preemption.quota.delay": "1h", "preemption.delay": "1s", "colour": "red",
	}})

	own := want
	own.PriorityFence, own.PriorityOffset, own.PreemptionFence, own.Weight = true, 5, true, 2
	wantEqual(t, "parent", a.Policy, own)

	want.PreemptionDisabled, want.QuotaPreemptionDelay, want.PreemptionDelay = true, 2*time.Hour, 30*time.Second
	wantEqual(t, "grandchild", a.Children[1].Children[0].Policy, want)

	dynamic := defaultPolicy
	dynamic.QueueOrder, dynamic.DRFExclude, dynamic.Weight = DRF, []string{"pods", "gpu"}, 3
	wantEqual(t, "dynamic child", DynamicPolicy(a.Policy, map[string]string{"weight": "3"}), dynamic)
}

func TestTemplatesPassWholeToParents(t *testing.T) {
	queues := mustParse(t, rootWith(`
  childtemplate: {maxapplications: 3, properties: {weight: ""}, resources: {max: {vcore: 1, gpu: 0}, guaranteed: {gpu: 0}}},
  queues: [{name: heir, parent: true}, {name: own, parent: true, childtemplate: {maxapplications: 1}}, {name: leaf}]`,
	)).Partitions[0].Root.Children
	wantEqual(t, "heir", queues[0].Template, &Settings{MaxApps: 3, Max: Quantities{"vcore": 1000, "gpu": 0}, Properties: map[string]string{}, Policy: defaultPolicy})
	wantEqual(t, "own", queues[1].Template, &Settings{MaxApps: 1, Policy: defaultPolicy})
	wantEqual(t, "leaf", queues[2], &Queue{Name: "leaf", Settings: Settings{Policy: defaultPolicy}})
}

func TestMergeKeysYieldToOwnAndEarlierKeys(t *testing.T) {
	q := mustParse(t, queueWith("resources: {max: {<<: [{gpu: 1, pods: 1}, {pods: 2, <<: {pods: 3, memory: 3}}], gpu: 9}}")).Partitions[0].Root.Children[0]
	wantEqual(t, "max", q.Max, Quantities{"gpu": 9, "pods": 1, "memory": 3})
}

func TestPartitionLimitsBecomeRoots(t *testing.T) {
	root := mustParse(t, partitionWith("queues: [{name: a}], limits: [{users: [ann], maxresources: {vcore: 2}}]")).Partitions[0].Root
	wantEqual(t, "limits", root.Limits, []Limit{{Users: []string{"ann"}, MaxResources: Quantities{"vcore": 2000}}})
}

func TestRefinementTakesItsBasesNode(t *testing.T) {
	got := mustParse(t, reservationsWith("{id: r2, refines: r1, queue: root.eng.B, resources: {gpu: 1, pods: 0}, labels: {k: v}}")).Partitions[0].Reservations
	wantEqual(t, "refinement", got[1], Reservation{ID: "r2", Node: "n1", Queue: "root.eng.b", Refines: "r1", Resources: Quantities{"gpu": 1}, Labels: map[string]string{"k": "v"}})
}

func TestACLAdmits(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, " ": false, "*": true, " *": true, "bob *": true, "bob,ann": true, "Ann": false,
		" dev": true, "dev": false, " ann": false, "bob ops,dev": true, "bob,*": false,
	} {
		acl := mustParse(t, rootWith("submitacl: '"+text+"'")).Partitions[0].Root.SubmitACL
		wantEqual(t, quoted(text), acl.Admits("ann", []string{"staff", "dev"}), want)
	}
}

func TestValidUser(t *testing.T) {
	for name, want := range map[string]bool{
		"ann": true, "system:serviceaccount:a/b#c@d.e-1": true, "host$": true, "$": false, "a$b": false, "": false, "1a": false, "a b": false, "é": false,
	} {
		wantEqual(t, quoted(name), ValidUser(name), want)
	}
}

func TestChecksumLeavesOutAStatedOne(t *testing.T) {
	const text = "partitions: []\n"
	want := fmt.Sprintf("%X", sha256.Sum256([]byte(text+"\n")))
	for _, stated := range []string{"\n", "checksum: short\n", "checksum: " + strings.Repeat("A", 64) + "\n"} {
		wantEqual(t, quoted(stated), mustParse(t, text+stated).Checksum, want)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, queues := range []int{1000, 10_000, MaxQueues - 1} {
		text := "partitions:\n- queues:\n" + repeat(queues, "  - name: q%d\n    resources:\n      max: {vcore: 8, memory: 32Gi}\n    properties: {weight: 2}\n")
		b.Run(fmt.Sprint(queues), func(b *testing.B) {
			for b.Loop() {
				if _, err := Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestSpareResourcesAreASet(t *testing.T) {
	const text = "partitions:\n- queues: []\n  nodesortpolicy:\n    spare:\n    - gpu\n    - fpga\n    - gpu\n"
	cfg, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"fpga", "gpu"}, cfg.Partitions[0].Spare); diff != "" {
		t.Error(diff)
	}
	if _, err := Parse(text + "    - two words\n"); err == nil || !strings.Contains(err.Error(), "line 8") {
		t.Errorf("got %v, want an error on line 8", err)
	}
}
