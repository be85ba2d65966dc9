package dashboard_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/testing/testcluster"
)

func TestFindingAndSharing(t *testing.T) {
	c := newCluster(t, queueFile)
	c.node("cpu-1", amounts{"vcore": 12_000, "memory": 12 << 30, "pods": 110}, map[string]string{"rack": "a"})
	c.node("gpu-1", amounts{"pods": 110, gpu: 12, "z.io/fpga": 2}, map[string]string{"rack": "a", inspect.CordonedAttribute: "true"})
	c.Submit(testcluster.Job{ID: "train", Queue: "root.research.notebooks", User: "joanna", Asks: 5, Cores: 1})
	c.Submit(testcluster.Job{ID: "report", Queue: "root.batch", User: "bob", Asks: 3, Cores: 1})
	c.job("render", "root.batch", "ann", 5, amounts{gpu: 1}, "")
	c.job("synth", "root.batch", "cy", 2, amounts{"z.io/fpga": 1}, "")
	c.job("huge", "root.planning", "cy", 1, amounts{"vcore": 64_000}, "")
	c.Submit(testcluster.Job{ID: "typo", Queue: "root.bacth", User: "ann"})

	p := open(t, c.url)
	p.shows("#totals", "Applications 5 3 waiting", "Allocations 13", "Pending asks 3", "Nodes 2")
	p.shows("#utilization", "50% vcore 6 of 12", "42% nvidia.com/gpu 5 of 12")
	// A resource without a column shows when it is the scarce one.
	p.shows("#queues", "research at max 4 / 4 2 guaranteed", "planning below guarantee", "2 / 2 z.io/fpga")

	p.click("#blocked a", "user limit")
	p.isAt("?view=applications&state=waiting&blocker=user-limit")
	p.hasRows("#applications", 1)
	p.click("#applications .wide a", "bob")
	p.shows("#limits", "in root.batch 2 / 2 vcore")
	p.await(`document.querySelector(".chips").textContent === "user limit 1" && document.title === "bob · default · Allot"`)
	p.run(`history.back()`)
	p.shows(".chips [aria-current]", "user limit")

	p.visit("?view=applications")
	p.press("[name=search]", "ann")
	p.hasRows("#applications", 3)
	p.click(".exact", "Only user ann")
	p.hasRows("#applications", 1)
	p.click(".tabs a", "Waiting")
	p.isAt("?view=applications&user=ann&state=waiting")
	p.do(chromedp.Reload())
	p.shows("#applications", "user: ann", "None here, but 1 active, 1 running, 1 rejected.")

	p.visit("?view=users")
	p.shows("#users", "ann 42% 1 0 5 nvidia.com/gpu no limit", "bob 17% 1 1 2 vcore, 2Gi memory in root.batch 2 / 2 vcore cy")
	p.hasRows("#users", 4)

	p.visit("?view=queues")
	p.click(".tabs a", "Blocked at max")
	p.shows("#queues tbody", "root.research at max", "root.research.notebooks at max")
	p.hasRows("#queues", 2)
	p.visit("?view=queues&sort=below-guarantee")
	p.shows("#queues tbody tr", "root.planning below guarantee")
	p.click("#queues tbody th a", "root.planning")
	p.shows("#budgets", "0 / 500 vcore hours")
	p.shows("#applications", "huge", "larger than any node")

	p.visit("?view=usage")
	p.shows("#budgets", "root.planning", "each month")

	p.visit("?view=nodes")
	p.choose("[name=by]", "rack")
	p.shows(".cards", "a 2 nodes", "5 / 12 nvidia.com/gpu")
	p.click(".tile.closed", "")
	p.shows("main", "gpu-1 cordoned", "render render/0 root.batch ann")

	// Another partition starts afresh, and the way back has the GPUs again.
	p.visit("?view=queues&resource=pods")
	p.shows("#queues thead", "pods")
	p.choose("#partition", "?view=queues&rm=rm&partition=spare")
	p.shows("#queues", "idle")
	p.await(`document.querySelector("#queues td a").search === "?view=applications&queue=root&rm=rm&partition=spare"`)
	p.choose("#partition", "?view=queues&rm=rm&partition=default")
	p.shows("#queues thead", gpu)

	for query, want := range map[string]string{
		"?rm=nope": `No resource manager "nope" is registered. default (rm)`, "?view=node&id=cpu-2": `did you mean "cpu-1"?`,
		"?view=nodes&sort=size": "Sort must be one of", "?view=constructor": `no view "constructor"`, "?view=queue": "needs the id",
	} {
		p.visit(query)
		p.shows(".notice", want)
	}
}

func TestFollowingAGang(t *testing.T) {
	c := newCluster(t, queueFile)
	c.node("node-1", amounts{"vcore": 12_000}, nil)
	c.job("first", "root.batch", "ann", 1, amounts{"vcore": 11_960}, "")
	p := open(t, c.url+"?view=nodes")
	p.shows("#nodes", "11.96 / 12")

	c.job("gang", "root.batch", "cy", 2, amounts{"vcore": 6000}, "workers")
	p.visit("?view=calendar")
	p.shows("#bookings", "gang gang of 2 in 5", "on node-1", "for 1h")
	p.click("#bookings a", "node-1")
	p.shows("#claims", "booked gang cy in root.batch")
	p.click("#claims a", "gang")
	p.shows("#standing", "its gang of 2 needs 12 vcore", "Expected start", "Booked node-1")
	p.shows("#gang", "workers 6 vcore 2 0 0")

	c.release("first")
	p.hurry()
	p.shows("#allocations", "node-1 gang/1 placeholder")
	c.Remove("gang")
	p.hurry()
	p.shows("main", "gang removed", "root.batch", "removed by its resource manager", "2 asks: placed")

	// The first has no work left, and is no longer a headline.
	p.visit("?")
	p.shows("#totals", "Applications 0")
	p.visit("?view=applications&state=finished")
	p.shows("#applications tbody", "first")
}

func TestNamesStayTextAndFitAnyScreen(t *testing.T) {
	const markup = `<img src=x onerror="document.title='ran'"><b id="made">&amp;?a=b#%2C`
	long := strings.Repeat("w", 60)
	c := newCluster(t, queueFile)
	testcluster.Register(t, c.core, "rm"+markup, "partitions: [{name: far, queues: [{name: root}]}]")
	app, node := testcluster.Picky+markup, long+markup
	c.node(node, amounts{"vcore": 8000, "memory": 8 << 30, "constructor": 1}, map[string]string{markup: markup})
	c.Submit(testcluster.Job{ID: app, Queue: "root.batch", User: long, Asks: 1, Cores: 1})
	c.Submit(testcluster.Job{ID: "stray", Queue: "root." + markup, User: markup})

	p := open(t, c.url+"?view=applications")
	p.shows("#partition", "rm"+markup)
	p.click("#applications a", app)
	p.shows("#standing", "1 node: "+app+"/0")
	p.visit("?view=applications&state=rejected")
	p.shows("#applications", "stray", markup)

	const fits = `document.documentElement.scrollWidth <= innerWidth &&
		[...document.querySelectorAll("td, tbody th, dd, #totals span, .chips")].every(e => e.scrollWidth <= e.clientWidth + 1 && e.getBoundingClientRect().right <= innerWidth) &&
		document.images.length === 1 && !document.getElementById("made") && document.querySelector(".view") !== null`
	for _, view := range []string{
		"", "queues", "queue&id=root.batch", "applications", "application&id=" + url.QueryEscape(app), "nodes", "nodes&by=" + url.QueryEscape(markup),
		"node&id=" + url.QueryEscape(node), "users", "user&id=" + long, "usage", "calendar", "plan",
	} {
		p.visit("?view=" + view)
		for _, width := range []int64{390, 768, 1280} {
			p.do(chromedp.EmulateViewport(width, 740))
			p.await(fmt.Sprintf(`/* %s */ innerWidth === %d && %s`, view, width, fits))
		}
	}
}

func TestLongListsStayStill(t *testing.T) {
	const teams, queuesEach, applications = 60, 20, 1000
	file := strings.Builder{}
	file.WriteString("partitions:\n- name: default\n  queues:\n  - name: root\n    submitacl: '*'\n    queues:\n")
	for team := range teams {
		fmt.Fprintf(&file, "    - name: team%02d\n      queues:\n", team)
		for queue := range queuesEach {
			fmt.Fprintf(&file, "      - name: q%02d\n", queue)
		}
	}
	c := newCluster(t, file.String())
	c.AddNode("small", 1)
	for i := range applications {
		queue := fmt.Sprintf("root.team%02d.q%02d", i%teams, i/teams%queuesEach)
		c.Submit(testcluster.Job{ID: fmt.Sprintf("job-%03d", i), Queue: queue, User: "ada", Asks: 1, Cores: 2})
	}

	p := open(t, c.url+"?view=queues")
	p.shows("#queues .pager", "1–50 of 61")
	p.press("#queues tr:nth-child(2) .fold", " ")
	p.shows("#queues .pager", "of 81")
	p.isAt("?view=queues&open=root.team00")
	p.await(`document.querySelectorAll("*").length < 3000 && document.activeElement.ariaExpanded === "true"`)
	p.press("[name=search]", "TEAM59.q19")
	p.hasRows("#queues", 1)
	p.run(`history.back()`)
	p.await(`document.querySelector("[name=search]").value === "" && document.querySelectorAll("#queues tbody tr").length === 50`)

	p.visit("?view=applications")
	p.press(".pager .last", kb.Enter)
	p.shows("#applications", "976–1,000 of 1,000", "job-999")

	// When the row with the focus goes, the next one gets it, and the panel keeps its height.
	p.run(`document.querySelector("#applications tbody tr:nth-child(5) a").focus(); window.height = document.querySelector("#applications").offsetHeight`)
	c.Remove("job-979")
	p.hurry()
	p.shows("#applications", "976–999 of 999")
	p.await(`document.activeElement.textContent === "job-980" && document.querySelector("#applications").offsetHeight === height`)

	// The last page goes when its rows do.
	for i := range 24 {
		c.Remove(fmt.Sprintf("job-%03d", i))
	}
	p.hurry()
	p.shows("#applications", "951–975 of 975")

	// A pause reads nothing. A search during it does, and then shows the time of that.
	p.run(`window.reads = 0; const fetch = window.fetch; window.fetch = (...given) => (reads++, fetch(...given)); document.querySelector("#pause").click()`)
	p.shows("#status", "Paused")
	p.hurry()
	p.await(`reads === 0`)
	p.run(`window.pausedAt = document.querySelector("#status time").dateTime`)
	p.press("[name=search]", "job-47")
	p.hasRows("#applications", 10)
	p.await(`document.body.dataset.state === "Paused" && document.querySelector("#status time").dateTime > pausedAt`)
}
