package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// evictionsPerTurn bounds a turn of shedding, beside its effort.
const evictionsPerTurn = 64

// overQuota is the warrant of a queue that is over its max. It covers all work in the queue,
// as far as every guarantee survives in the resources that are in excess.
type overQuota struct{}

func (overQuota) grade(a *books.Ask) (grade, bool) { return forcedGrade(a), true }

func (overQuota) spares(v *victim, exceeded resource.Vector, earlier *losses) bool {
	for q := v.ask.App.Queue; q != nil; q = q.Above {
		if !earlier.keepsAll(q, exceeded, v) {
			return false
		}
	}
	return true
}

// excessOf is how far q will be over its max once all that is leaving has left.
func excessOf(q *books.Queue) (over resource.Vector) {
	for _, e := range q.Max {
		if amount := resource.Sub(remains(q, e.ID), e.Amount); amount > 0 {
			over = append(over, resource.Entry{ID: e.ID, Amount: amount})
		}
	}
	return over
}

// shedder cuts back the queues that have been over their max for too long, one at a time.
type shedder struct {
	*common
	over map[*books.Queue]*overMax
	// due have waited out their delay. The first is shedding its portions, last first.
	due      collections.FIFO[*overMax]
	portions []*portion
	timer    books.Timer
	// stillOver could not shed enough, as the books stood at change stillOverSince.
	stillOver      collections.Roster[*books.Queue]
	stillOverSince uint64
}

// overMax is a queue that is over its max.
type overMax struct {
	queue *books.Queue
	since books.Instant
	timer books.Timer
	due   bool
}

// portion is a part of an excess, and the subtree that is to give it up.
type portion struct {
	queue *books.Queue
	// amount is all that may be taken, and left what is yet to be. With isRest, they are
	// whatever the other portions have left over, and any leaf may give it.
	amount, left resource.Vector
	isRest       bool
	stock        *stock
	chooser      chooser
}

// watch keeps the timer of a queue. It runs from when the queue went over its max, however
// it got there, so a new delay shifts the deadline.
func (s *shedder) watch(q *books.Queue) {
	delay := q.Policy.QuotaPreemptionDelay
	if delay <= 0 || !s.books.Config.QuotaPreemption || q.Dynamic || q.Pruned || len(excessOf(q)) == 0 {
		s.forget(q)
		return
	}
	over := s.over[q]
	switch {
	case over == nil && s.stillOver.Has(q) && s.stillOverSince == s.changes:
		return // it has shed all that it can, until rewatch finds a change
	case over == nil:
		over = &overMax{queue: q, since: s.books.Env.Now}
	case over.timer.At == over.since.Add(delay):
		return
	default:
		s.forget(q)
		over = &overMax{queue: q, since: over.since}
	}
	s.over[q] = over
	s.books.Env.Timeouts.Arm(&over.timer, over.since.Add(delay), func() {
		s.fallDue(over)
		s.takeTurn()
	})
}

func (s *shedder) forget(q *books.Queue) {
	if over := s.over[q]; over != nil {
		over.timer.Stop()
		delete(s.over, q)
	}
}

// rewatch gives queues that could not shed enough another turn after a change: work
// elsewhere can lift the guarantee of an ancestor that stood in the way.
func (s *shedder) rewatch() {
	if s.stillOver.Len() > 0 && s.stillOverSince != s.changes {
		for _, q := range s.stillOver.Take() {
			s.watch(q)
		}
	}
}

// fallDue lines a queue up, behind any ancestor that is due too.
func (s *shedder) fallDue(over *overMax) {
	for q := over.queue.Above; q != nil; q = q.Above {
		if above := s.over[q]; above != nil && !above.due && above.timer.At <= s.books.Env.Now {
			s.fallDue(above)
		}
	}
	over.timer.Stop()
	over.due = true
	s.due.Push(over)
}

func (s *shedder) takeTurn() {
	env := s.books.Env
	effortLimit, evictionLimit := env.Effort()+turnEffort, env.Stats.Preemptions+evictionsPerTurn
	for len(s.due) > 0 {
		if s.isBusy() || env.Effort() >= effortLimit || env.Stats.Preemptions >= evictionLimit {
			env.Hunts.Arm(&s.timer, env.Now, s.takeTurn)
			return
		}
		over := s.due[0]
		q := over.queue
		switch {
		case s.over[q] != over:
			s.due.Pop()
			s.portions = nil
		case s.portions == nil:
			s.portions = []*portion{{queue: q, isRest: true}, {queue: q, amount: excessOf(q)}}
		case len(s.portions) > 0:
			s.shedNext(q)
		default:
			if s.forget(q); s.stillOver.Len() == 0 {
				s.stillOverSince = s.changes
			}
			s.stillOver.Add(q)
		}
	}
	s.timer.Stop()
}

// shedNext takes one step with the last portion. It skips a victim that is larger than
// all of the portion.
func (s *shedder) shedNext(over *books.Queue) {
	s.books.Env.Stats.NodeChecks++
	last := len(s.portions) - 1
	p := s.portions[last]
	if p.stock == nil {
		if p.isRest {
			p.amount = excessOf(over)
		} else if p.queue.Children.Len() > 0 {
			s.portions = append(s.portions[:last], split(p)...)
			return
		}
		p.chooser = chooser{common: s.common, warrant: overQuota{}, prefer: smallerFirst}
		p.left, p.stock = p.amount, newStock(p.queue, smallerFirst)
	}
	v, more := p.stock.step(&p.chooser, p.amount, grade{}, &s.noLosses, func(*books.Queue) bool { return true })
	if !more || len(p.left) == 0 {
		s.portions = s.portions[:last]
		return
	}
	if v == nil || !v.size.Within(p.amount) || !v.size.Overlaps(p.left.Min(excessOf(over))) || !p.chooser.warrant.spares(v, p.left, &s.noLosses) {
		return
	}
	if one := []victim{*v}; p.chooser.listPlaceholders(one) {
		p.left = p.left.Minus(v.size)
		s.evict(books.Proposal{Evict: appendAsks(nil, one), Why: msg.Preempted, Message: "Preempted by quota change enforcement in " + over.Path})
	}
}

// split divides a portion among the children, in proportion to what each has beyond its
// guarantee. It returns the first child's last.
func split(whole *portion) (parts []*portion) {
	children := whole.queue.Children.Items
	amounts := make([]resource.Vector, len(children))
	for _, e := range whole.amount {
		beyond := func(child *books.Queue) float64 {
			return float64(max(0, resource.Sub(remains(child, e.ID), child.Guaranteed.Get(e.ID))))
		}
		var total float64
		for _, child := range children {
			total += beyond(child)
		}
		for i, child := range children {
			if share := float64(e.Amount) * beyond(child) / total; share >= 1 {
				amounts[i] = append(amounts[i], resource.Entry{ID: e.ID, Amount: int64(min(share, 1<<62))})
			}
		}
	}
	for i, child := range slices.Backward(children) {
		if len(amounts[i]) > 0 {
			parts = append(parts, &portion{queue: child, amount: amounts[i]})
		}
	}
	return parts
}
