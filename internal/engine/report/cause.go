package report

import (
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Blocker returns the kind of thing that keeps an ask waiting.
func (p *Reporter) Blocker(appID, key string) msg.Blocker {
	if a := p.pendingAsk(appID, key); a != nil {
		return p.blockageOf(a).kind
	}
	return msg.NothingPending
}

// Cause words what keeps an ask waiting. It is empty unless the ask is pending.
func (p *Reporter) Cause(appID, key string) string {
	if a := p.pendingAsk(appID, key); a != nil {
		return p.words.cause(a, p.blockageOf(a))
	}
	return ""
}

// pendingAsk also flushes the orders, as blockageOf needs.
func (p *Reporter) pendingAsk(appID, key string) *books.Ask {
	app := p.books.Apps.ByID[appID]
	if app == nil || app.Asks[key] == nil || app.Asks[key].State == books.Allocated {
		return nil
	}
	p.line.Flush()
	return app.Asks[key]
}
