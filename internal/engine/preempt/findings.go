package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
)

// findings are what a hunt has learnt that holds for all asks of one size and priority.
type findings struct {
	since books.Instant
	// The census goes through the queues for the floor: the lowest grade that a victim
	// could have, or topGrade if there is none.
	census  queueWalk
	counted int
	floor   grade
	survey  *survey
	stock   *stock
	// followed are the broken gangs that the survey knows of.
	followed []*brokenGang
}

func (h *hunt) newFindings() *findings {
	f := &findings{since: h.books.Env.Now, census: queueWalk{h.right.scope}, floor: topGrade}
	if h.lastPrey != nil {
		f.census = append(f.census, h.lastPrey)
	}
	return f
}

// begin starts or takes over the findings.
func (h *hunt) begin() {
	if h.findings == nil {
		h.findings = h.newFindings()
	}
	f := h.findings
	if h.site.nodes != nil {
		h.survey, h.hopeful = newSurveyOf(h.books, h.site.nodes, f.floor != topGrade || len(f.census) > 0), false
		return
	}
	if f.survey == nil {
		f.survey, f.followed = h.newSurvey(), nil
	}
	h.survey, h.hopeful = f.survey, false
	h.survey.followClearing(h.member())
	h.broken.tidy()
	for _, g := range h.broken {
		if !slices.Contains(f.followed, g) {
			h.survey.followGang(g.members)
		}
	}
	f.followed = append(f.followed[:0], h.broken...)
}

// countQueue takes the census one queue further. It ends early at a victim of the lowest
// standing in the partition, unless offsets could put another queue's work below that.
func (h *hunt) countQueue() {
	f := h.findings
	h.books.Env.Stats.NodeChecks++
	f.counted++
	q := f.census.next()
	lowest, found := h.right.lowestIn(q)
	if !found || lowest.compare(f.floor) >= 0 {
		return
	}
	f.floor, h.lastPrey = lowest, q
	if overall, _ := h.right.gradeIn(q, h.books.Queues.Standings.LowestFrom(0).Value); overall == lowest && !lowest.needed && !h.books.Queues.UseOffsets() {
		f.census = nil
	}
}

// bequest returns the findings for the next ask of the same size and priority, or nil if
// they are cheap enough to make again. The nodes that refused this ask will come last.
func (h *hunt) bequest() *findings {
	f := h.findings
	if len(h.members) > 1 || f.counted <= window && f.survey.looked <= window && (f.stock == nil || len(f.stock.found.items) <= spareVictims) {
		return nil
	}
	f.survey.doubtRefusers()
	f.survey.leads.Push(h.plan.seats[0].node)
	for _, a := range h.sample.asks {
		f.stock.offer(&h.chooser, a)
	}
	return f
}
