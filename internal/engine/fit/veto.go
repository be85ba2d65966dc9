package fit

import (
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
)

// Nothing says when a predicate may change its mind, so refusals are retried by the clock.
const (
	firstRetryDelay = 100 * time.Millisecond
	lastRetryDelay  = 1600 * time.Millisecond
)

func nextDelay(last time.Duration) time.Duration {
	return min(max(2*last, firstRetryDelay), lastRetryDelay)
}

// Finder runs a partition's trials, and tracks the asks that predicates have turned down.
type Finder struct {
	books *books.Books
	retry func(*books.Ask)

	candidates        nodes.Search
	skipped, doubtful nodes.Set
	shortlist         []string
	kept              [maxKeptMemos]keptMemo
	oldestKept        int
	lenders           [maxLenders]lender
	oldestLender      int
	// sampled moves on with each node that is asked as a sample.
	sampled int
}

// New returns a finder that calls retry when a vetoed ask is due for another trial.
func New(b *books.Books, retry func(*books.Ask)) *Finder { return &Finder{books: b, retry: retry} }

// Veto sets the ask aside until its retry.
func (t *Trial) Veto() {
	t.books.Backlog.Veto(t.Ask)
	t.RetryLater()
}

// RetryLater records a failed trial and makes sure that another is coming.
func (t *Trial) RetryLater() {
	a, env, retry := t.Ask, t.books.Env, t.finder.retry
	veto := a.Edit().Veto
	if veto == nil {
		veto = &books.Veto{}
		a.Edit().Veto = veto
	}
	if t.messages != nil {
		a.Edit().Refusals = t.messages
	}
	if !veto.Retry.Armed() {
		veto.Delay = nextDelay(veto.Delay)
		env.Retries.Arm(&veto.Retry, env.Now.Add(veto.Delay), func() { retry(a) })
	}
}
