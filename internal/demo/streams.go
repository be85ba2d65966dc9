package demo

import (
	_ "embed"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

//go:embed queues.yaml
var queueFile string

// ownQueues returns the demo's queue file, with its windows on the day after now.
func ownQueues(now time.Time) string {
	return strings.ReplaceAll(queueFile, "2000-01-01", now.UTC().AddDate(0, 0, 1).Format(time.DateOnly))
}

// stream is a source of similar jobs. Its counts and times are means.
type stream struct {
	name        string
	queue       string
	user, group string
	tags        map[string]string
	size        config.Quantities // of one task
	tasks       int
	gang        bool
	// declares says that its jobs tell their run time, which lets them backfill.
	declares    bool
	runs, every time.Duration
	// backlog is the most jobs alive at once. It is what bounds the demo's memory.
	backlog int

	live int
	next time.Time
}

func cores(n int64) config.Quantities {
	return config.Quantities{"vcore": n * oneCore, "memory": n * 4 * gi, "pods": 1}
}

// ownStreams overload each setting of queues.yaml a little.
func ownStreams() []*stream {
	const s = time.Second
	trainer := cores(4)
	trainer[gpu] = 1
	const notebooks = "root.research.notebooks"
	return []*stream{
		{name: "web", queue: "root.production", user: "deploy", group: "platform", size: cores(2), tasks: 6, runs: 40 * s, every: 20 * s, backlog: 2},
		// Bursts within the guarantee, on a cluster that batch work has filled: they preempt.
		{name: "checkout", queue: "root.production", user: "deploy", group: "platform", size: cores(8), tasks: 4, runs: 8 * s, every: 25 * s, backlog: 1},
		{name: "train", queue: "root.research.training", user: "trainer", group: "ml", size: trainer, tasks: 5, gang: true, declares: true, runs: 15 * s, every: 8 * s, backlog: 3},
		{name: "notebook", queue: notebooks, user: "analyst", group: "insights", size: cores(2), tasks: 1, runs: 15 * s, every: 2 * s, backlog: 5},
		{name: "genome", queue: notebooks, user: "student-1", group: "lab", size: cores(2), tasks: 1, runs: 12 * s, every: 2 * s, backlog: 3},
		{name: "protein", queue: notebooks, user: "student-2", group: "lab", size: cores(2), tasks: 1, runs: 12 * s, every: 2 * s, backlog: 3},
		{name: "test", queue: "root.ci", user: "ci", group: "platform", size: cores(1), tasks: 2, runs: 3 * s, every: s / 2, backlog: 6},
		{name: "lint", queue: "root.ci", user: "ci", group: "platform", size: cores(1), tasks: 1, runs: s / 4, every: s, backlog: 2},
		{name: "report", queue: "root.reports", user: "finance", group: "insights", size: cores(3), tasks: 2, runs: 8 * s, every: 2 * s, backlog: 4},
		{name: "etl", queue: "root.batch", user: "pipeline", group: "data", size: cores(3), tasks: 12, declares: true, runs: 30 * s, every: 3 * s, backlog: 5},
		{name: "render", queue: "root.batch", user: "studio", group: "media", size: cores(5), tasks: 4, runs: 25 * s, every: 4 * s, backlog: 3},
		{name: "thumbnails", queue: "root.batch", user: "studio", group: "media", size: config.Quantities{"vcore": oneCore / 4, "memory": gi / 2, "pods": 1}, tasks: 10, runs: s, every: s, backlog: 3},
		// A gang of whole nodes has to be booked, and the short jobs behind it backfill.
		{name: "climate", queue: "root.hpc", user: "modeller", group: "lab", size: cores(14), tasks: 3, gang: true, declares: true, runs: 20 * s, every: 15 * s, backlog: 2},
		{name: "mesh", queue: "root.hpc", user: "modeller", group: "lab", size: cores(2), tasks: 2, declares: true, runs: 4 * s, every: 2 * s, backlog: 3},
		{name: "sweep", queue: "root.batch", user: "guest", group: "visitors", size: cores(2), tasks: 3, runs: 10 * s, every: 5 * s, backlog: 1},
		{name: "whole-genome", queue: "root.batch", user: "student-1", group: "lab", size: cores(48), tasks: 1, runs: s, every: s, backlog: 1},
		{name: armOnly, queue: "root.batch", user: "ci", group: "platform", size: config.Quantities{"vcore": oneCore / 10, "memory": gi / 4, "pods": 1}, tasks: 1, runs: s, every: s, backlog: 1},
	}
}
