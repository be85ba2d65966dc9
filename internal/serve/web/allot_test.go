package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
)

func (c *cluster) busy() {
	c.addNodes(2)
	c.addApp("job", "root.team.a/b", "ann")
	c.ask("job", 5)
	c.addApp("Huge", "root.open", "bob")
	c.ask("Huge", 1, cores(64000))
	c.addApp("idle", "root.open", "bob")
	c.addApp("typo", "root.opne", "bob")
}

func wantEqual[T any](c *cluster, got, want T) {
	c.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOverview(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		c.busy()
		c.pass(2 * time.Second)
		o, brief := get[view.Overview](c, view.OverviewPath), get[view.Overview](c, view.OverviewPath+"?brief=true")
		wantEqual(c, []any{brief.Partition, brief.Blocked, len(brief.Queues.Items), len(brief.Usage.Items)}, []any{o.Partition, o.Blocked, 0, 0})
		p := o.Partition
		wantEqual(c, []int{p.Nodes, p.Applications, p.Allocations, p.PendingAsks, int(o.Counters.Allocated), len(o.History)}, []int{2, 3, 2, 4, 2, 2})
		wantEqual(c, o.Blocked, []view.Blocked{{Blocker: msg.UserLimit, Asks: 3}, {Blocker: msg.TooLarge, Asks: 1}})
		wantEqual(c, o.Utilization[2], view.Utilization{Resource: "vcore", Capacity: 8000, Used: 2000, Nodes: [10]int{2: 2}})
		wantEqual(c, o.Usage.Items[0], view.Usage{
			Kind: view.User, Name: "ann", Queue: "root.team", Share: 1, RunningApplications: 1,
			Used: view.Amounts{"vcore": 2000, "memory": 2 << 30, "pods": 2}, Max: view.Amounts{"vcore": 2000},
		})
		wantEqual(c, o.Queues.Items, get[[]view.Queue](c, view.QueuesPath))
	})
}

func TestTheOverviewOfALargeTreeKeepsItsUpperLevels(t *testing.T) {
	var file strings.Builder
	file.WriteString("partitions: [{queues: [{name: a-z}, {name: b}, {name: a, queues: [")
	for i := range 3 * view.OverviewQueues {
		fmt.Fprintf(&file, "{name: q%04d},", i)
	}
	withCluster(t, file.String()+"]}]}]", func(c *cluster) {
		queues := get[view.Overview](c, view.OverviewPath).Queues
		wantEqual(c, []int{queues.Total, len(queues.Items)}, []int{3*view.OverviewQueues + 4, view.OverviewQueues})
		var paths []string
		for _, i := range []int{0, 1, 2, view.OverviewQueues - 2, view.OverviewQueues - 1} {
			paths = append(paths, queues.Items[i].Path)
		}
		wantEqual(c, paths, []string{"root", "root.a", "root.a.q0000", "root.a-z", "root.b"})
	})
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		c.busy()
		for query, want := range map[string]string{
			"":                      "3: job/user-limit Huge/larger-than-any-node idle",
			"offset=1&limit=1":      "3: Huge/larger-than-any-node",
			"offset=99999999999999": "3:",
			"pending=true&user=bob": "1: Huge/larger-than-any-node",
			"queue=ROOT.team":       "1: job/user-limit",
			"search=hug":            "1: Huge/larger-than-any-node",
			"state=Rejected":        "1: typo/rejected",
			"state=all&offset=2":    "4: idle typo/rejected",
		} {
			page := get[view.Page[view.Application]](c, view.ApplicationsPath+"?"+query)
			got := fmt.Sprint(page.Total, ":")
			for _, app := range page.Items {
				if got += " " + app.ID; app.Reason != nil {
					got += "/" + string(app.Reason.Blocker)
				}
			}
			wantEqual(c, query+" "+got, query+" "+want)
		}
		c.addApp("more", "root.open", "bob")
		c.release("job", "job-0")
		c.ask("more", 1)
		nodes := get[view.Page[view.Node]](c, view.NodesPath+"?sort=share&limit=1")
		wantEqual(c, []float64{float64(nodes.Total), nodes.Items[0].Share, float64(nodes.Items[0].Allocations)}, []float64{2, 0.5, 2})
		wantEqual(c, get[view.Page[view.Usage]](c, view.UsagePath+"?kind=user&search=BO").Total, 1)
		wantEqual(c, get[view.Page[view.Usage]](c, view.UsagePath+"?kind=group").Total, 0)

		c.wantRefusal(c.do("GET", view.ApplicationsPath+"?limit=10001", ""), 400, "at most 10000")
		c.wantRefusal(c.do("GET", view.ApplicationsPath+"?state=gone", ""), 400, "state must be one of active, all")
		c.wantRefusal(c.do("GET", view.ApplicationsPath+"?queue=root.taem", ""), 404, `did you mean "root.team"?`)
		c.wantRefusal(c.do("GET", view.NodesPath+"?partition=gpu", ""), 404, `no partition "gpu"; the partitions are ["default"]`)
		c.wantRefusal(c.do("GET", view.ApplicationsPath+"?queue=team", ""), 404, `did you mean "root.team"?`)
	})
}

func TestWhy(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		c.busy()
		for query, want := range map[string]string{
			"job":           "user `ann` is at its limit on `root.team`: 2 of 2 vcore in use, this needs 1",
			"job&ask=job-4": "user `ann` is at its limit",
			"job&ask=job-0": "running on node `node-0`",
			"idle":          "nothing is pending",
			"typo":          "root.opne",
		} {
			if got := get[view.Why](c, view.WhyPath+"?application="+query).Reason.Text; !strings.Contains(got, want) {
				c.Errorf("why %s: %s", query, got)
			}
		}
		c.wantRefusal(c.do("GET", view.WhyPath, ""), 400, "needs an application")
		c.wantRefusal(c.do("GET", view.WhyPath+"?application=huge", ""), 404, `did you mean "Huge"?`)
		c.wantRefusal(c.do("GET", view.WhyPath+"?application=job&ask=x", ""), 404, `has no ask "x"`)
	})
}

func TestSeveralResourceManagers(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		c.register("other", "partitions: [{queues: []}, {name: gpu, queues: []}]")
		c.addNodes(3)
		for _, path := range []string{inDefault + "/nodes", view.NodesPath, "/ws/v1/config"} {
			c.wantRefusal(c.do("GET", path, ""), 409, `["mycluster" "other"]`)
		}
		wantEqual(c, len(get[[]struct{}](c, inDefault+"/nodes?rm=other")), 3)
		wantEqual(c, len(get[[]struct{}](c, inDefault+"/nodes?rm=mycluster")), 0)
		wantEqual(c, len(get[[]struct{}](c, "/ws/v1/partition/gpu/nodes")), 0)
		wantEqual(c, len(get[[]struct{}](c, "/ws/v1/partitions")), 3)
		wantEqual(c, get[view.Overview](c, view.OverviewPath).Partition.RM, "mycluster")
		c.wantRefusal(c.do("GET", view.NodesPath+"?rm=third", ""), 404, `no resource manager "third"`)
	})
}

func TestAStuckCallbackIsNamed(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		const stuck = "in the shim's Predicates callback"
		c.addNodes(1)
		c.addApp("job", "root.open", "ann")
		c.pass(time.Hour)
		get[view.Probe](c, view.ProbePath)

		gate := make(chan struct{})
		c.shim.gate.Store(&gate)
		c.ask("job", 1)
		c.wantRefusal(c.do("GET", view.QueuesPath, ""), 503, stuck)
		if reply := c.do("GET", view.ProbePath, ""); reply.Code != 503 || !strings.Contains(reply.Body.String(), stuck) {
			c.Errorf("the probe says %d %s", reply.Code, reply.Body)
		}
		began := time.Now()
		c.wantText("/ws/v1/scheduler/healthcheck", `"Healthy":false`, stuck)
		c.wantText("/ws/v1/metrics", `allot_loop_busy_seconds{rm="mycluster"} 1`)
		c.wantRefusal(c.do("GET", "/ws/v1/partitions", ""), 503, stuck)
		wantEqual(c, time.Since(began), 0)

		close(gate)
		c.pass(0)
		wantEqual(c, get[view.Probe](c, view.ProbePath).OK, true)
	})
}

func TestASlowCallbackIsNotStuck(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		c.addNodes(5)
		c.addApp("job", "root.open", "ann")
		gate := make(chan struct{})
		defer close(gate)
		c.shim.gate.Store(&gate)
		c.ask("job", 20)
		for range 15 {
			c.pass(3 * time.Second)
			gate <- struct{}{}
			get[view.Probe](c, view.ProbePath)
		}
	})
}

func TestARefusedConfigShowsInHealth(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		if c.configure("partitons: []", nil) == nil {
			c.Fatal("a bad file was applied")
		}
		c.wantText("/ws/v1/scheduler/healthcheck", `"Healthy":false`, "partitons")
		c.wantText(view.OverviewPath, `"problems":["Configuration: `)
		c.wantText("/ws/v1/config", "name: team")
		c.must(c.configure(testQueues, map[string]string{"log.level": "INFO"}))
		c.wantText("/ws/v1/scheduler/healthcheck", `"Healthy":true`)
		c.wantText("/ws/v1/config", "extra:\n    log.level: INFO\ndeadlockdetectionenabled: false")
	})
}
