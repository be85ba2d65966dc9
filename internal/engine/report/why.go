package report

import (
	"fmt"
	"maps"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Why says what keeps an ask waiting or, with no key, an application's first
// pending ask. It reports false if there is no such live application or ask.
func (p *Reporter) Why(appID, key string) (msg.Reason, bool) {
	app := p.books.Apps.ByID[appID]
	if app == nil {
		return msg.Reason{}, false
	}
	p.line.Flush()
	a := app.Asks[key]
	if key == "" {
		a = app.FirstPending()
	}
	switch {
	case a == nil && key != "":
		return msg.Reason{}, false
	case a == nil:
		return msg.Reason{Blocker: msg.NothingPending, Text: "nothing is pending"}, true
	case a.State == books.Allocated:
		return msg.Reason{Blocker: msg.NothingPending, Text: fmt.Sprintf("it is running on node `%s`", a.Node.ID)}, true
	}
	b := p.blockageOf(a)
	reason := p.explain(a, b)
	p.addExpectedStart(&reason, a.Lead(), b)
	return reason, true
}

func (p *Reporter) explain(a *books.Ask, b blockage) msg.Reason {
	reason := msg.Reason{Blocker: b.kind, Text: p.words.sentence(a, b)}
	if b.queue != nil {
		reason.Queue = b.queue.Path
	} else if b.limit != nil {
		reason.Queue = b.limit.Queue
	}
	if b.kind == msg.Predicates {
		reason.Refusals = maps.Clone(p.words.refusalsOf(a))
	}
	if k := b.booking; k != nil && k.Owner != nil {
		reason.Booking = k.Owner.Spec.Key
	} else if k != nil {
		reason.Booking = k.Name
	}
	return reason
}
