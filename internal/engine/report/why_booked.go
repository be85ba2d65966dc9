package report

import (
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
)

// wallTime undoes any setting of the machine's clock since the engine began.
func (w wording) wallTime(at books.Instant) time.Time { return at.Add(-w.books.Env.Skew).Time() }

func (w wording) formatTime(at books.Instant) string { return w.wallTime(at).Format(time.RFC3339) }

// addExpectedStart may cost a plan, so it is only done for one who asks.
func (p *Reporter) addExpectedStart(reason *msg.Reason, lead *books.Ask, b blockage) {
	switch b.kind {
	case msg.QueueBudget, msg.UserBudget, msg.GroupBudget:
		if status := p.books.Budgets.Behind(b.queue, b.limit); !status.RunsLast {
			reason.ExpectedStart = status.Renews
		}
		return
	case msg.NodeRoom, msg.QueueMax, msg.UserLimit, msg.GroupLimit, msg.Booked, msg.Predicates, msg.Withheld, msg.Originators:
	default:
		return
	}
	if lead.State != books.InLine || lead.Shape.Needs&demand.NodeRoom == 0 {
		return
	}
	start, known := p.calendar.ExpectedStart(lead)
	if k := b.booking; k != nil && k.Owner != nil {
		start = max(start, k.Start)
	}
	switch {
	case !known:
	case lead.Booking() != nil:
		reason.ExpectedStart, reason.Text = p.words.wallTime(start), reason.Text+", with an expected start of "+p.words.formatTime(start)
	case start > p.books.Env.Now:
		reason.ExpectedStart, reason.Text = p.words.wallTime(start), reason.Text+"; its earliest expected start is "+p.words.formatTime(start)
	}
}

func ownBookingClause(k *books.Booking) string {
	what := "its quota is"
	if stakes := k.Stakes.Items; len(stakes) == 1 {
		what = fmt.Sprintf("node `%s` is", stakes[0].Node.ID)
	} else if len(stakes) > 1 {
		what = fmt.Sprintf("%d nodes are", len(stakes))
	}
	return what + " booked for it"
}

// bookedSentence says who has the room that is free, and why the ask may not backfill.
func (w wording) bookedSentence(a *books.Ask, b blockage) string {
	k, term := b.booking, a.Term()
	room := "the free room"
	if b.queue != nil {
		room = fmt.Sprintf("the room left in queue `%s`", b.queue.Path)
	} else if b.limit != nil {
		room = fmt.Sprintf("the room left in the limit of %s on `%s`", b.holder(), b.limit.Queue)
	}
	owner, when := fmt.Sprintf("reservation `%s`", k.Name), " from "+w.formatTime(k.Start)
	switch {
	case k.Owner != nil && k.Owner.Spec.Placeholder:
		owner = fmt.Sprintf("the gang of application `%s`", k.Owner.App.ID)
	case k.Owner != nil:
		owner = fmt.Sprintf("`%s` of application `%s`", k.Owner.Spec.Key, k.Owner.App.ID)
	case k.For == nil:
		owner = fmt.Sprintf("maintenance window `%s`", k.Name)
	}
	if k.Owner == nil && k.Until != books.Never {
		when += " until " + w.formatTime(k.Until)
	}
	runtime, cause := term.End.Since(w.books.Env.Now), ""
	switch {
	case k.Start <= w.books.Env.Now:
	case term.Needs&demand.Guess == 0:
		cause = fmt.Sprintf(", and this declares a run time of %s", runtime)
	case term.End > k.Start:
		cause = fmt.Sprintf(", and this is expected to run for %s (declare allot-scheduler/runtime if it is shorter)", runtime)
	default:
		cause = ", and this may go first only if it declares allot-scheduler/runtime"
	}
	return room + " is booked for " + owner + when + cause
}
