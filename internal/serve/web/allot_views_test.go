package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/view"
)

func names[T any](items []T, name func(T) string) string {
	var all []string
	for _, item := range items {
		all = append(all, name(item))
	}
	return strings.Join(all, " ")
}

func runsFor(runtime string) func(*si.Allocation) {
	return func(a *si.Allocation) { a.AllocationTags["allot-scheduler/runtime"] = runtime }
}

func TestApplicationsAreCountedUnderTheirFilter(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		c.busy()
		c.addApp("other", "root.open", "joanna")
		c.ask("other", 2, cores(64000))
		for query, want := range map[string]string{
			"user=ann":                     "job",
			"search=ann":                   "job other",
			"blocker=larger-than-any-node": "Huge other",
			"state=new,rejected":           "idle typo",
			"sort=newest&limit=2":          "other idle",
			"sort=pending&offset=1":        "other Huge idle",
			"limit=0":                      "",
		} {
			page := get[view.ApplicationPage](c, view.ApplicationsPath+"?"+query)
			wantEqual(c, query+": "+names(page.Items, func(a view.Application) string { return a.ID }), query+": "+want)
		}
		page := get[view.ApplicationPage](c, view.ApplicationsPath+"?user=bob&state=running&counts=true")
		wantEqual(c, page.Total, 0)
		wantEqual(c, page.Counts, &view.ApplicationCounts{
			States: map[string]int{"New": 1, "Accepted": 1, "Rejected": 1}, Waiting: 1, Blocked: []view.Blocked{{Blocker: msg.TooLarge, Asks: 1}},
		})
		c.wantRefusal(c.do("GET", view.ApplicationsPath+"?sort=size", ""), 400, "sort must be one of oldest, newest")
	})
}

func TestEveryPageOfALongListIsInOrder(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		const apps, each = 100, 7
		for i := range apps {
			c.addApp(fmt.Sprintf("%03d", i), "root.open", "bob")
		}
		for offset := 0; offset < apps; offset += each {
			page := get[view.ApplicationPage](c, fmt.Sprintf("%s?offset=%d&limit=%d", view.ApplicationsPath, offset, each))
			wantEqual(c, []int{page.Total, len(page.Items)}, []int{apps, min(each, apps-offset)})
			for i, app := range page.Items {
				wantEqual(c, app.ID, fmt.Sprintf("%03d", offset+i))
			}
		}
	})
}

func TestTheTreeIsFilteredSortedAndFolded(t *testing.T) {
	const file = `partitions: [{queues: [{name: root, submitacl: '*', queues: [
  {name: capped, resources: {max: {vcore: 2}}, queues: [{name: a}, {name: b}]},
  {name: owed, resources: {guaranteed: {vcore: 8}}}, {name: quiet, resources: {guaranteed: {vcore: 1}}}]}]}]`
	withCluster(t, file, func(c *cluster) {
		c.addNodes(1)
		c.addApp("a", "root.capped.a", "ann")
		c.ask("a", 5)
		c.addApp("owed", "root.owed", "bob")
		c.ask("owed", 6)
		for query, want := range map[string]string{
			"":                              "root root.capped root.capped.a root.capped.b root.owed root.quiet",
			"limit=5":                       "root root.capped root.owed root.quiet",
			"limit=5&open=root.capped":      "root root.capped root.capped.a root.capped.b root.owed",
			"close=root.capped":             "root root.capped root.owed root.quiet",
			"queue=root.capped":             "root.capped root.capped.a root.capped.b",
			"only=at-max":                   "root.capped root.capped.a",
			"only=below-guarantee":          "root.owed",
			"sort=below-guarantee&limit=1":  "root.owed",
			"sort=pending&only=pending":     "root root.owed root.capped root.capped.a",
			"search=QUIET":                  "root.quiet",
			"search=nothing&close=root.owe": "",
		} {
			tree := get[view.Tree](c, view.TreePath+"?"+query)
			wantEqual(c, query+": "+names(tree.Items, func(b view.Branch) string { return b.Path }), query+": "+want)
		}
		tree := get[view.Tree](c, view.TreePath+"?queue=root.capped.a")
		wantEqual(c, []int64{int64(tree.Top.PendingAsks), int64(tree.Top.BlockedAtMax), tree.Top.Ceiling["vcore"]}, []int64{3, 3, 2000})
		wantEqual(c, get[view.Tree](c, view.TreePath).Counts, map[string]int{"all": 6, "pending": 4, "at-max": 2, "below-guarantee": 1, "suspended": 0})
		c.wantRefusal(c.do("GET", view.TreePath+"?queue=root.owd", ""), 404, `did you mean "root.owed"?`)
	})
}

func TestAUserHasOneRow(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		c.busy()
		c.addApp("other", "root.open", "joanna")
		used := view.Amounts{"vcore": 2000, "memory": 2 << 30, "pods": 2}
		wantEqual(c, get[view.Page[view.Account]](c, view.UsersPath+"?name=ann").Items, []view.Account{{
			Kind: view.User, Name: "ann", Used: used, Pending: view.Amounts{"vcore": 3000, "memory": 3 << 30, "pods": 3},
			RunningApplications: 1, PendingAsks: 3, Share: 0.25,
			Limits: []view.Usage{{Kind: view.User, Name: "ann", Queue: "root.team", Used: used, Max: view.Amounts{"vcore": 2000}, RunningApplications: 1, Share: 1}},
		}})
		wantEqual(c, names(get[view.Page[view.Account]](c, view.UsersPath+"?sort=pending").Items, func(a view.Account) string { return a.Name }), "ann bob joanna")
	})
}

func TestANodeSaysForWhomItIsKept(t *testing.T) {
	const file = `partitions: [{queues: [{name: root, submitacl: '*', queues: [{name: open}, {name: team}]}], reservations: [
  {id: whole, node: node-1, queue: root.team, resources: {vcore: 4}},
  {id: firmware, node: node-1, from: '2100-01-01T00:00:00Z'}]}]`
	withCluster(t, file, func(c *cluster) {
		c.addNodes(2)
		c.addApp("first", "root.open", "ann")
		c.ask("first", 1, cores(3000), runsFor("1h"))
		c.addApp("large", "root.open", "bob")
		c.ask("large", 1, cores(4000), runsFor("2h"))
		c.addApp("small", "root.open", "ann")
		c.ask("small", 1, runsFor("3h"))

		reserved := get[view.NodeDetail](c, view.NodePath+"?node=node-1")
		wantEqual(c, reserved.Conditions, []view.Condition{view.NodeReserved})
		wantEqual(c, []float64{reserved.Share, float64(reserved.Reserved["vcore"])}, []float64{1, 4000})
		wantEqual(c, names(reserved.Claims, func(k view.Claim) string {
			return fmt.Sprint(k.Kind, ":", k.Reservation, ":", k.Queue, ":", k.Upcoming)
		}),
			"maintenance:firmware::true reserved:whole:root.team:false")

		running := get[view.Page[view.Allocation]](c, view.AllocationsPath+"?node=node-0").Items
		wantEqual(c, running, get[view.Page[view.Allocation]](c, view.AllocationsPath+"?application=first").Items)
		end := running[0].Started.Add(time.Hour)
		wantEqual(c, running[0].ExpectedEnd, end)

		owner := view.Owner{Ask: "large-0", Application: "large", Queue: "root.open", User: "bob"}
		page := get[view.NodePage](c, view.NodesPath+"?only=booked&counts=true")
		wantEqual(c, page.Counts.Conditions, map[view.Condition]int{view.NodeBooked: 1, view.NodeReserved: 1})
		wantEqual(c, page.Items[0].Claims, []view.Claim{{Kind: view.NodeBooked, Owner: owner, Resources: view.Amounts{"vcore": 4000, "memory": 1 << 30, "pods": 1}, From: end}})

		bookings := get[view.Page[view.Booking]](c, view.BookingsPath+"?search=node-0").Items
		wantEqual(c, []time.Time{bookings[0].Start, bookings[0].ExpectedEnd}, []time.Time{end, end.Add(2 * time.Hour)})
		large := get[view.ApplicationDetail](c, view.ApplicationPath+"?application=large")
		wantEqual(c, large.Bookings, bookings)
		wantEqual(c, large.Reason.ExpectedStart, end)
		c.wantRefusal(c.do("GET", view.NodePath+"?node=node-7", ""), 404, `there is no node "node-7"`)
		c.wantRefusal(c.do("GET", view.AllocationsPath, ""), 400, "either an application or a node")
	})
}

func TestNodesGroupByALabel(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		request := &si.NodeRequest{RmID: c.rm}
		for id, attributes := range map[string]map[string]string{
			"a1": {"rack": "a", "host": "a1"}, "a2": {"rack": "a", "host": "a2", inspect.CordonedAttribute: "true"}, "b1": {"rack": "b"}, "loose": nil,
		} {
			request.Nodes = append(request.Nodes, &si.NodeInfo{NodeID: id, Action: si.NodeInfo_CREATE, SchedulableResource: size(4000, 16, 110), Attributes: attributes})
		}
		c.must(c.proxy.UpdateNode(request))
		groups := get[view.Page[view.NodeGroup]](c, view.NodeGroupsPath+"?by=rack").Items
		wantEqual(c, names(groups, func(g view.NodeGroup) string { return fmt.Sprint(g.Value, ":", g.Nodes, ":", g.Capacity["vcore"]) }), ":1:4000 a:2:8000 b:1:4000")
		wantEqual(c, groups[1].Members, []view.GroupMember{{ID: "a1"}, {ID: "a2", Conditions: []view.Condition{view.NodeCordoned}}})
		wantEqual(c, get[view.NodePage](c, view.NodesPath+"?counts=true").Counts.Labels, []string{"rack"})
		for query, want := range map[string]string{"label=rack=a": "a1 a2", "label=rack=": "loose", "only=cordoned": "a2"} {
			wantEqual(c, names(get[view.NodePage](c, view.NodesPath+"?"+query).Items, func(n view.Node) string { return n.ID }), want)
		}
		c.wantRefusal(c.do("GET", view.NodesPath+"?label=rack", ""), 400, "KEY=VALUE")
	})
}

func TestAnApplicationCanBeFollowedToItsEnd(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		c.addNodes(1)
		c.addApp("job", "root.open", "ann")
		c.ask("job", 3)
		c.register("other", testQueues)
		c.addApp("job", "root.team.a/b", "bob")
		c.rm = "mycluster"
		read := func() (view.ApplicationDetail, string) {
			app := get[view.ApplicationDetail](c, view.ApplicationPath+"?rm=mycluster&application=job")
			return app, names(app.Events, func(e view.Event) string { return fmt.Sprint(e.Text, "/", e.Asks) })
		}
		app, story := read()
		if app.State != "Running" || !strings.Contains(story, "placed/") || !strings.HasSuffix(story, "submitted/0") {
			c.Errorf("%s: %s", app.State, story)
		}
		c.must(c.proxy.UpdateApplication(&si.ApplicationRequest{RmID: c.rm, Remove: []*si.RemoveApplicationRequest{{ApplicationID: "job"}}}))
		if app, story = read(); app.State != view.RemovedState || app.Queue != "root.open" || !strings.HasPrefix(story, "removed by its resource manager/0 ended/3") {
			c.Errorf("%s in %s: %s", app.State, app.Queue, story)
		}
		c.wantRefusal(c.do("GET", view.ApplicationPath+"?rm=other&application=jog", ""), 404, `did you mean "job"?`)
	})
}

func TestStatusAnswersWhileTheLoopIsStuck(t *testing.T) {
	withCluster(t, "", func(c *cluster) {
		wantEqual(c, get[view.Status](c, view.StatusPath).Partition, nil)
		for _, path := range []string{view.StatusPath, view.OverviewPath} {
			c.wantRefusal(c.do("GET", path+"?rm=nope", ""), 404, `no resource manager "nope"`)
		}
		c.register("mycluster", testQueues)
		c.addNodes(1)
		c.addApp("job", "root.open", "ann")
		status := get[view.Status](c, view.StatusPath)
		if status.Stopped != "" || status.SignedIn || status.Capacity["vcore"] != 4000 || !strings.Contains(status.ReadOnly, "without a token") {
			c.Errorf("%+v", status)
		}
		gate := make(chan struct{})
		defer close(gate)
		c.shim.gate.Store(&gate)
		c.ask("job", 1)
		c.pass(time.Minute)
		c.wantText(view.StatusPath, `"stopped":"the scheduling loop of`, `"name":"Scheduling loop"`)
	})
}

func TestWhyFindsAPodByItsTags(t *testing.T) {
	withCluster(t, testQueues, func(c *cluster) {
		for _, namespace := range []string{"dev", "prod"} {
			c.addApp(namespace, "root.open", "ann")
			c.ask(namespace, 1, func(a *si.Allocation) {
				a.AllocationTags = map[string]string{"kubernetes.io/meta/namespace": namespace, "kubernetes.io/meta/podName": "web"}
			})
		}
		why := get[view.Why](c, view.WhyPath+"?pod=prod/web")
		wantEqual(c, []string{why.Application.ID, why.Ask, string(why.Reason.Blocker)}, []string{"prod", "prod-0", "no-nodes"})
		c.wantRefusal(c.do("GET", view.WhyPath+"?pod=test/web", ""), 404, `no pod "web" of namespace "test"`)
		c.wantRefusal(c.do("GET", view.WhyPath+"?pod=web", ""), 400, "NAMESPACE/NAME")
	})
}
