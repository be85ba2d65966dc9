package scheduler

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var seeds = flag.Uint64("seeds", 12, "how many random runs to make")

const queues = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: open
          - name: capped
            resources:
              max: {vcore: 5}
          - name: owner
            properties: {preemption.delay: 1s}
            resources:
              guaranteed: {vcore: 4}
`

func TestStartedGangKeepsItsRoomAcrossARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, queues)
		c.submit("older", "root.open", 1, func(pod *v1.Pod) { pod.Spec.NodeSelector = map[string]string{"zone": "b"} })
		c.addNode("n1", "a", 4)
		c.rest(time.Second)
		c.submit("gang", "root.open", 1, inTaskGroup(4))
		c.rest(time.Second)
		c.submit("older", "root.open", 3)
		restart := func() {
			c.stop()
			c.start()
			c.rest(5 * time.Minute)
		}
		restart()
		c.expect("older", 0, 4)

		// A seat that was taken is not kept again when its member has gone.
		c.submit("gang", "root.open", 2, inTaskGroup(4))
		c.rest(time.Second)
		c.expect("gang", 3, 0)
		members, _ := c.pods("gang")
		c.delete(members[1])
		restart()
		c.expect("older", 1, 3)

		// The last seat's time counts from the gang's start.
		restart()
		c.expect("older", 2, 2)
	})
}

func TestBacklogCostsOneStatusWriteForEachPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, queues)
		c.addNode("n1", "a", 64)
		c.submit("app", "root.capped", 105)
		c.rest(time.Minute)
		c.stop()
		c.start()
		c.rest(time.Minute)
		patches := 0
		for _, action := range c.kube.Actions() {
			if action.Matches("patch", "pods") {
				patches++
			}
		}
		if c.expect("app", 5, 100); patches != 100 {
			t.Errorf("100 waiting pods have had %d status writes", patches)
		}
	})
}

func TestVictimThatIsNotBoundWaitsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, queues)
		c.refused = "borrower" // a gang's members keep their room through several refusals
		c.addNode("n1", "a", 2)
		c.submit("borrower", "root.open", 2, inTaskGroup(2))
		c.rest(100 * time.Millisecond)
		c.submit("owner", "root.owner", 2)
		c.rest(4 * time.Second)
		c.expect("owner", 2, 0)
		c.expect("borrower", 0, 2)
	})
}

func apart(pod *v1.Pod) {
	pod.Labels["apart"] = "true"
	pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{
		{LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"apart": "true"}}, TopologyKey: v1.LabelHostname},
	}}}
}

func withPort(pod *v1.Pod) { pod.Spec.Containers[0].Ports = []v1.ContainerPort{{HostPort: 80}} }

func spread(pod *v1.Pod) {
	pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: v1.DoNotSchedule,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"applicationId": pod.Labels["applicationId"]}},
	}}
}

// A zone without room holds back the spreading over the others, until its node counts no more.
func TestChangeOfOneNodeOpensAnother(t *testing.T) {
	for change, patch := range map[string]string{
		"label": `{"metadata":{"labels":{"zone":"a"}}}`,
		"taint": `{"spec":{"taints":[{"key":"repair","effect":"NoSchedule"}]}}`,
	} {
		t.Run(change, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCluster(t, queues)
				c.addNode("roomy", "a", 8)
				c.addNode("small", "b", 1)
				c.rest(time.Second)
				c.submit("app", "root.open", 5, spread, func(pod *v1.Pod) {
					pod.Spec.TopologySpreadConstraints[0].NodeTaintsPolicy = new(v1.NodeInclusionPolicyHonor)
				})
				c.rest(time.Minute)
				c.expect("app", 3, 2)
				c.patchNode("small", patch)
				c.rest(time.Millisecond)
				c.expect("app", 5, 0)
			})
		})
	}
}

const nodeCount, nodeSize = 4, 3

// Under random changes, failing binds and restarts no rule is ever broken, and in the end every pod runs.
func TestRandomRuns(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, random := newCluster(t, queues), rand.New(rand.NewPCG(seed, 0))
				c.faults = rand.New(rand.NewPCG(seed, 1))
				for i := range nodeCount {
					c.addNode(fmt.Sprint("n", i), fmt.Sprint(i%2), nodeSize)
				}
				for step := range 60 {
					c.changeAtRandom(random, step)
					c.rest(time.Duration(random.IntN(4)*random.IntN(700)) * time.Millisecond)
					c.checkRules()
				}
				c.drain()
			})
		})
	}
}

func (c *cluster) cordon(node string, cordoned bool) {
	c.patchNode(node, fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, cordoned))
}

func (c *cluster) changeAtRandom(random *rand.Rand, step int) {
	app, queue, count := fmt.Sprint("app", step), []string{"root.open", "root.capped", "root.owner"}[random.IntN(3)], 1+random.IntN(3)
	plain, repelled := func(*v1.Pod) {}, func(pod *v1.Pod) { pod.Labels["apart"] = "true" }
	constraint := []func(*v1.Pod){plain, plain, repelled, apart, withPort, spread}[random.IntN(6)]
	bound, waiting := c.pods("app")
	node := random.IntN(nodeCount)
	switch action := random.IntN(16); {
	case action < 3:
		c.submit(app, queue, count, constraint)
	case action < 5:
		c.submit(app, queue, count, constraint, inTaskGroup(count+random.IntN(2)))
	case action < 6:
		c.submit(app, queue, count, constraint, func(pod *v1.Pod) {
			pod.Labels["kueue.x-k8s.io/pod-group-name"], pod.Annotations["kueue.x-k8s.io/pod-group-total-count"] = app, fmt.Sprint(count)
		})
	case action < 7 && len(bound) > 0: // one more member, or a replacement
		like := bound[random.IntN(len(bound))]
		c.submit(like.Labels["applicationId"], like.Labels["queue"], 1, func(pod *v1.Pod) {
			pod.Labels, pod.Annotations, pod.Spec, pod.Spec.NodeName = like.Labels, like.Annotations, like.Spec, ""
		})
	case action < 11 && len(bound) > 0:
		c.delete(bound[random.IntN(len(bound))])
	case action < 12 && len(waiting) > 0:
		c.delete(waiting[random.IntN(len(waiting))])
	case action < 14:
		c.cordon(fmt.Sprint("n", node), random.IntN(3) == 0)
	case action < 15:
		c.must(c.kube.CoreV1().Nodes().Delete(c.Context(), fmt.Sprint("n", node), metav1.DeleteOptions{}))
		c.rest(time.Second)
		// Pods of an absent node use no quota, so those under a max are collected before it returns.
		bound, _ = c.pods("app")
		c.delete(slices.DeleteFunc(bound, func(pod v1.Pod) bool {
			return pod.Spec.NodeName != fmt.Sprint("n", node) || pod.Labels["queue"] != "root.capped"
		})...)
		c.addNode(fmt.Sprint("n", node), fmt.Sprint(node%2), nodeSize)
	default:
		c.stop()
		c.start()
	}
}

func (c *cluster) checkRules() {
	c.Helper()
	bound, _ := c.pods("")
	counts := map[string]int{}
	atMost := func(limit int, what string) {
		c.Helper()
		if counts[what]++; counts[what] > limit {
			c.Fatalf("there are more than %d %s", limit, what)
		}
	}
	for _, pod := range bound {
		node := pod.Spec.NodeName
		if atMost(nodeSize, "pods on "+node); pod.Labels["queue"] == "root.capped" {
			atMost(5, "pods in root.capped")
		}
		if len(pod.Spec.Containers[0].Ports) > 0 {
			atMost(1, "users of the port on "+node)
		}
		if strings.HasPrefix(pod.Name, "tg-") {
			atMost(0, "stand-ins that are bound")
		}
		for _, other := range bound {
			if pod.Spec.Affinity != nil && other.Spec.NodeName == node && other.Labels["apart"] != "" {
				atMost(1, "pods that "+pod.Name+" repels on its node")
			}
		}
	}
}

// drain ends pods as they start, until none is left but in groups that have lost a member.
func (c *cluster) drain() {
	c.mu.Lock()
	c.faults = nil
	c.mu.Unlock()
	for i := range nodeCount {
		c.cordon(fmt.Sprint("n", i), false)
	}
	for {
		c.rest(30 * time.Second)
		c.checkRules()
		bound, waiting := c.pods("")
		if c.delete(bound...); len(bound) > 0 {
			continue
		}
		for _, pod := range waiting {
			if conditions := pod.Status.Conditions; len(conditions) == 0 || !strings.Contains(conditions[0].Message, "more pods") {
				c.Errorf("%s is stranded: %+v", pod.Name, conditions)
			}
		}
		return
	}
}
