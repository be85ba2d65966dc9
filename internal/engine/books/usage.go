package books

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/usage"
)

// Usage ties a partition's queues and applications to its ledger of usage over time.
type Usage struct {
	books  *Books
	Ledger *usage.Ledger
}

// Second is the ledger's time: the wall clock, in whole Unix seconds.
func (e *Env) Second() int64 { return e.secondOf(e.Now) }

func (e *Env) secondOf(t Instant) int64 { return int64(t.Add(-e.Skew)) / int64(time.Second) }

// startOf is the inverse of secondOf.
func (e *Env) startOf(second int64) Instant { return Instant(second * int64(time.Second)).Add(e.Skew) }

// Attach takes on a ledger in place of the present one. Nothing may be running.
func (s *Usage) Attach(ledger *usage.Ledger) {
	if s.Ledger = ledger; s.books.Queues.Root != nil {
		s.reopen()
		s.books.Budgets.Recount()
	}
}

// Detach leaves the ledger as if every queue had been removed.
func (s *Usage) Detach() {
	s.books.Budgets.stop()
	s.books.Queues.Root.Walk(func(q *Queue) {
		for _, app := range q.Apps.Items {
			s.settle(app)
			app.Usage.Held.SubSum(&app.Used)
			app.Usage.Held.SubSum(&app.PlaceholderUsed)
			s.Ledger.Close(app.Usage)
		}
		s.Ledger.CloseQueue(q.Usage)
	})
}

// rankedBy returns the policy that orders a queue and its siblings.
func (q *Queue) rankedBy() *config.Policy { return &cmp.Or(q.Above, q).Policy }

func (s *Usage) openQueue(q *Queue) {
	var parent *usage.QueueAccount
	if q.Above != nil {
		parent = q.Above.Usage
	}
	q.Usage = s.Ledger.OpenQueue(q.Path, parent, &q.Used, q.rankedBy().HalfLife, s.books.Env.Second())
}

// open gives an application its account. That is for the group that limits charge it to,
// or else for its user's first.
func (s *Usage) open(app *App) {
	var group string
	if charged := app.Account.Group; charged != nil && charged.Name != config.Wildcard {
		group = charged.Name
	} else if len(app.Groups) > 0 {
		group = app.Groups[0]
	}
	app.Usage = s.Ledger.Open(app.Queue.Usage, app.User, group, app.Queue.Policy.HalfLife, s.books.Env.Second())
}

// reopen follows a reload, which can change half-lives and the groups that are charged.
func (s *Usage) reopen() {
	s.books.Queues.Root.Walk(func(q *Queue) {
		s.openQueue(q)
		for _, app := range q.Apps.Items {
			old := app.Usage
			if s.open(app); app.Usage != old {
				old.Settle(s.books.Env.Second())
				old.Held.SubSum(&app.Used)
				old.Held.SubSum(&app.PlaceholderUsed)
				s.settle(app)
				app.Usage.Held.AddSum(&app.Used)
				app.Usage.Held.AddSum(&app.PlaceholderUsed)
			}
			s.Ledger.Close(old)
		}
	})
}

// settle must come before an application's holdings change. It does nothing if they, or
// those of a neighbour, have changed in the same second.
func (s *Usage) settle(app *App) {
	now := s.books.Env.Second()
	app.Usage.Settle(now)
	app.Queue.Usage.Settle(now)
	for _, k := range app.budgets {
		k.Settle(now, k.held)
	}
}

// ChargeRecovered charges an allocation that was found running for the time that it ran unseen.
func (s *Usage) ChargeRecovered(a *Ask) {
	env, app := s.books.Env, a.App
	var started int64
	if a.Spec.Created != 0 {
		started = max(1, env.secondOf(a.Created))
	}
	if from := app.Usage.UnchargedSince(started, env.Second()); from < env.Second() {
		app.Usage.ChargePast(app.Queue.Usage, a.Size.Vector, from, env.Second())
		for _, k := range app.budgets {
			k.ChargePast(a.Size.Vector, from)
			k.review()
		}
	}
}

// QueueRank is lower for the sibling that has used less for its weight; see usage.Standing.
func (s *Usage) QueueRank(q *Queue) float64 {
	env := s.books.Env
	scale := usage.Scale{Names: env.Names, Total: &s.books.Nodes.Index.Total, Exclude: q.rankedBy().DRFExclude}
	return q.Usage.Standing(env.Second(), scale, q.Policy.Weight).Rank
}
