package dashboard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
)

// BenchmarkViews times a click until its view is drawn. The cluster has 5,000 full nodes,
// 10,000 leaves, 10,000 users with a limit and a budget, and 100,000 applications of ten asks.
func BenchmarkViews(b *testing.B) {
	const teams, queuesEach, users, nodes, applications = 100, 100, 10_000, 5000, 100_000
	var file strings.Builder
	file.WriteString("partitions:\n- name: default\n  queues:\n  - name: root\n    submitacl: '*'\n")
	file.WriteString("    limits: [{users: ['*'], maxresources: {vcore: 50}, budget: {period: month, hours: {vcore: 100}}}]\n    queues:\n")
	for team := range teams {
		fmt.Fprintf(&file, "    - name: t%d\n      queues:\n", team)
		for queue := range queuesEach {
			fmt.Fprintf(&file, "      - {name: q%d, resources: {max: {vcore: %d}}}\n", queue, 4+queue%20)
		}
	}
	c := newCluster(b, file.String())
	for i := range nodes {
		c.AddNode(fmt.Sprint("node-", i), 16)
	}
	for i := range applications {
		queue := fmt.Sprintf("root.t%d.q%d", i%teams, i/teams%queuesEach)
		c.Submit(testcluster.Job{ID: fmt.Sprint("job-", i), Queue: queue, User: fmt.Sprint("u", i/7%users), Asks: 10, Cores: 1})
	}
	p := open(b, c.url)
	p.shows("#totals", "Allocations 80,000", "Pending asks 920,000")
	p.click("#pause", "Pause") // so that no refresh runs beside a click
	for _, view := range []string{
		"overview", "queues", "applications", "nodes", "users", "usage", "calendar",
		"queue&id=root.t3", "application&id=job-9000", "node&id=node-7", "user&id=u7",
	} {
		b.Run(view, func(b *testing.B) {
			p := tab{b, p.ctx}
			for b.Loop() {
				p.visit("?view=" + view)
			}
			p.await(`document.querySelector(".view") !== null`)
		})
	}
}
