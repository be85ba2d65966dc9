package line

import (
	"github.com/allot-scheduler/allot/internal/prefetch"
	"github.com/allot-scheduler/allot/pkg/sorter"
)

// Among many queues, a decision follows a chain of pointers that are all out of the cache: from
// the queue to its first lane, application, shape and ask. The queues that are next in order will
// most likely be served next. So each decision fetches one more link for each of them, and the
// whole chain is at hand by their turn. That makes a cluster of 1,000 busy queues half as fast again.

// link is a step along that chain. Its address lies in the link before.
type link int

const (
	toBranch link = iota
	toLane
	toPlace
	toApp
	toEntry
	toShape
	toAsk
	toSpec
)

const (
	// manySiblings is about as many as stay in the cache by themselves.
	manySiblings = 32
	// entryBytes covers an entry of an order, and the start of its client.
	entryBytes = 256
)

// scout runs before a decision for the first of some queues.
func scout(siblings *sorter.Order[*branch]) {
	if siblings.Len() < manySiblings {
		return
	}
	next := toSpec + 1 // nothing is left to fetch for the first
	siblings.Each(nil, func(e *sorter.Entry[*branch]) bool {
		if next <= toSpec {
			e.Client.fetch(next)
		}
		next--
		return next >= toBranch
	})
}

func (br *branch) fetch(l link) {
	switch {
	case l == toBranch:
		prefetch.Whole(br)
	case br.laneOrder.Len() == 0:
	case l == toLane:
		prefetch.Start(br.laneOrder.First(), entryBytes)
		prefetch.Whole(br.Queue)
	case l == toPlace:
		prefetch.Start(br.laneOrder.First().Client.apps.First(), entryBytes)
		prefetch.Whole(br.Queue.Queue)
		prefetch.Whole(br.Running.Tail)
		prefetch.Start(br.Usage, 1)
	default:
		br.laneOrder.First().Client.apps.First().Client.fetch(l)
	}
}

func (pl *place) fetch(l link) {
	switch app := pl.app; l {
	case toApp:
		prefetch.Whole(app)
	case toEntry:
		prefetch.Start(app.Shapes.First(), entryBytes)
		prefetch.Whole(app.Usage)
		prefetch.Whole(app.Account.User)
		prefetch.Start(app.Record, 128)
	case toShape:
		prefetch.Whole(app.Shapes.First().Client)
	case toAsk:
		prefetch.Whole(app.Shapes.First().Client.Head)
	default:
		app.Shapes.First().Client.Head.Prefetch()
	}
}
