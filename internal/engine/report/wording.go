package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/engine/gang"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// wording puts blockages into sentences, with the numbers that the books have now.
type wording struct{ books *books.Books }

func (w wording) refusalsOf(a *books.Ask) map[string]int {
	if lead := a.Lead(); lead.Clashes() {
		return lead.App.Gang.Clash
	} else if lead.State == books.InLine {
		a = cmp.Or(refusedMember(w.books, lead), a)
	}
	return a.Refusals()
}

func (w wording) sentence(a *books.Ask, b blockage) string {
	if own := a.Lead().Booking(); own != nil {
		return w.cause(a, b) + "; " + ownBookingClause(own)
	}
	return w.cause(a, b)
}

func (w wording) cause(a *books.Ask, b blockage) string {
	d := a.Lead().Demand()
	app, size := a.App, d.Size.Vector
	switch b.kind {
	case msg.Paused:
		return "the scheduler is paused until running work has been recovered"
	case msg.Suspended:
		if b.queue != nil {
			return fmt.Sprintf("queue `%s` is suspended; resume it to go on", b.queue.Path)
		}
		return fmt.Sprintf("application `%s` is suspended; resume it to go on", app.ID)
	case msg.AwaitsSwap:
		if a.State == books.Swapping {
			return fmt.Sprintf("it is replacing placeholder `%s` and starts when that has stopped", a.Extra().Partner.Spec.Key)
		}
		return fmt.Sprintf("it will replace a placeholder of task group `%s` once one is placed", a.Spec.TaskGroup)
	case msg.AwaitsVictims:
		return fmt.Sprintf("room on node `%s` is kept for it; it starts when the preempted work has stopped", a.Extra().Hold.Node.ID)
	case msg.QueueApps:
		return fmt.Sprintf("queue `%s` is at its maxapplications: %d of %d running; %s", b.queue.Path, b.queue.RunningApps, b.queue.MaxApps, oneMustEnd)
	case msg.UserApps, msg.GroupApps:
		return fmt.Sprintf("%s is at its maxapplications on `%s`: %d of %d running; %s", b.holder(), b.limit.Queue, b.limit.Apps, b.limit.MaxApps, oneMustEnd)
	case msg.UserLimit, msg.GroupLimit:
		return fmt.Sprintf("%s is at its limit on `%s`: %s", b.holder(), b.limit.Queue, w.usage(size, b.limit.Max, b.limit.Room, "limit"))
	case msg.QueueMax:
		return fmt.Sprintf("queue `%s` is at its max: %s", b.queue.Path, w.usage(size, b.queue.Max, b.queue.Room, "max"))
	case msg.QueueBudget, msg.UserBudget, msg.GroupBudget:
		return w.budgetSentence(b)
	case msg.RequiredNode:
		return w.requiredNodeSentence(a)
	case msg.NoNodes:
		return "the partition has no nodes; add one"
	case msg.TooLarge:
		return w.tooLargeSentence(a.Size.Vector)
	case msg.Booked:
		return w.bookedSentence(a.Lead(), b)
	case msg.Originators:
		short := firstShort(size, b.queue.OriginatorRoom)
		room, _ := b.queue.OriginatorRoom(short.ID)
		used := b.queue.OriginatorsUse(short.ID)
		return fmt.Sprintf("originators in queue `%s` hold %s of the %s %s that originator.max.share leaves them, this needs %s; it starts when one ends",
			b.queue.Path, w.amount(short.ID, used), w.amount(short.ID, resource.Add(room, used)), w.books.Env.Names.Name(short.ID), w.amount(short.ID, short.Amount))
	case msg.Predicates:
		if d.Size.Parts != nil {
			return w.refusedGangSentence(a.Lead(), d.Size)
		}
		if a.Lead().State == books.InLine && w.books.Room.CouldEverAdmit(d.Size) {
			return refusalSentence(w.refusalsOf(a)) + "; it starts when work ends on the nodes that accept it"
		}
		if class := a.Class(); class != nil && class.HasScope() && a.Lead().State == books.InLine {
			return refusalSentence(w.refusalsOf(a)) + "; it starts when that changes or a node joins that accepts it"
		}
		return refusalSentence(w.refusalsOf(a)) + "; it is retried every few seconds"
	case msg.NodeRoom:
		return w.noRoomSentence(a.Lead(), d.Size)
	case msg.Withheld:
		return fmt.Sprintf("the room left in `%s` is withheld for idle guarantees (%s), and this needs %s; it starts when other work ends",
			b.queue.Path, w.books.Env.Names.Format(b.queue.Withheld), w.books.Env.Names.Format(size))
	case msg.GangAdmission:
		if app.State == msg.Failing {
			return "its gang timed out, and the application is failing"
		}
		return fmt.Sprintf("its gang declared %s, and not all of those placeholders have come; it goes on without the rest after %s of silence",
			w.books.Env.Names.Format(app.Gang.Total), gang.Silence)
	case msg.Backoff:
		return fmt.Sprintf("%d or more of the application's asks found no node, so it is backed off until %s",
			app.Queue.Policy.BackoffAsks, w.formatTime(app.Backoff.At))
	}
	return "nothing blocks it; it is waiting for its turn"
}

const oneMustEnd = "it starts when one ends or the limit is raised"

func (b blockage) holder() string {
	if b.limit.IsGroup {
		return "group `" + b.limit.Name + "`"
	}
	return "user `" + b.limit.Name + "`"
}

func (w wording) amount(id resource.ID, amount int64) string {
	return resource.FormatAmount(w.books.Env.Names.Name(id), amount)
}

func (w wording) usage(size, bounds resource.Vector, roomFor books.RoomFunc, setting string) string {
	short := firstShort(size, roomFor)
	lift := "it starts when work there ends or the " + setting + " is raised"
	if !size.Within(bounds) {
		short = firstShort(size, bounds.Lookup)
		lift = "it cannot start unless the " + setting + " is raised"
	}
	bound := bounds.Get(short.ID)
	room, _ := roomFor(short.ID)
	return fmt.Sprintf("%s of %s %s in use, this needs %s; %s",
		w.amount(short.ID, resource.Sub(bound, room)), w.amount(short.ID, bound), w.books.Env.Names.Name(short.ID), w.amount(short.ID, short.Amount), lift)
}

func (w wording) tooLargeSentence(size resource.Vector) string {
	const lift = "it cannot start unless a larger node joins or it asks for less"
	for _, e := range size {
		var largest int64
		for kind := range w.books.Nodes.Kinds {
			largest = max(largest, kind.Get(e.ID))
		}
		if e.Amount > largest {
			return fmt.Sprintf("it is larger than every node: it needs %s %s and the largest has %s; %s",
				w.amount(e.ID, e.Amount), w.books.Env.Names.Name(e.ID), w.amount(e.ID, largest), lift)
		}
	}
	return fmt.Sprintf("it is larger than every node: none has %s together; %s", w.books.Env.Names.Format(size), lift)
}

func (w wording) noRoomSentence(a *books.Ask, wanted *demand.Size) string {
	size := wanted.Vector
	if wanted.Together != "" {
		return w.noDomainSentence(a, wanted)
	}
	if wanted.Parts != nil && !w.books.Room.CouldEverAdmit(wanted) {
		return fmt.Sprintf("its gang of %d needs %s at once, more than the nodes that it may use could ever hold; it cannot start unless nodes join",
			len(a.Members()), w.books.Env.Names.Format(size))
	}
	detail := "the free room is in smaller pieces or held for other asks"
	if short := firstShort(size, w.books.Gate.Spare); short.Amount > 0 {
		detail = fmt.Sprintf("%s of %s %s is free", w.amount(short.ID, w.books.Nodes.Index.Spare.Get(short.ID)), w.amount(short.ID, w.books.Nodes.Index.Total.Get(short.ID)), w.books.Env.Names.Name(short.ID))
		if idle := w.books.Queues.Root.Idle.Get(short.ID); idle > 0 {
			detail += fmt.Sprintf(" outside the %s that is reserved", w.amount(short.ID, idle))
		}
	}
	if wanted.Parts != nil {
		return fmt.Sprintf("its gang of %d needs %s at once: %s; it starts when work ends or a node joins", len(a.Members()), w.books.Env.Names.Format(size), detail)
	}
	return fmt.Sprintf("no schedulable node has room for %s: %s; it starts when work ends or a node joins", w.books.Env.Names.Format(size), detail)
}

func (w wording) noDomainSentence(lead *books.Ask, size *demand.Size) string {
	lack := "none has that much room for it; it starts when work ends or a node joins"
	if !w.books.Room.CouldEverAdmit(size) {
		lack = "none could ever hold it; it cannot start unless nodes join"
	}
	return fmt.Sprintf("its gang of %d needs %s within one `%s`, and %s", len(lead.Members()), w.books.Env.Names.Format(size.Vector), size.Together, lack)
}

func (w wording) requiredNodeSentence(a *books.Ask) string {
	name, size := a.Spec.RequiredNode, w.books.Env.Names.Format(a.Size.Vector)
	switch n := w.books.Nodes.ByID[name]; {
	case n == nil:
		return fmt.Sprintf("it requires node `%s`, which is not registered", name)
	case a.State == books.AwaitingNode:
		return fmt.Sprintf("it requires node `%s`, which can never offer %s beside its foreign and reserved room", name, size)
	}
	return fmt.Sprintf("it requires node `%s`, which has no room for %s and no work that it may preempt; it starts when work there ends", name, size)
}

func (w wording) refusedGangSentence(lead *books.Ask, size *demand.Size) string {
	if lead.Clashes() {
		return fmt.Sprintf("its gang of %d has the room, but predicates refuse its members beside each other%s; it starts when that changes or a node joins",
			len(lead.Members()), listRefusals(w.refusalsOf(lead)))
	}
	lack, lift := "have too little room for it", "it starts when work ends on the nodes that accept it"
	if !w.books.Room.CouldEverAdmit(size) {
		lack, lift = "could never hold it", "it cannot start unless more nodes accept it"
	}
	return fmt.Sprintf("its gang of %d needs %s at once, and the nodes that accept it %s; predicates refuse the others%s; %s",
		len(lead.Members()), w.books.Env.Names.Format(size.Vector), lack, listRefusals(w.refusalsOf(lead)), lift)
}

func refusalSentence(messages map[string]int) string {
	return "predicates refuse every node with room" + listRefusals(messages)
}

func listRefusals(messages map[string]int) string {
	if len(messages) == 0 {
		return ""
	}
	texts := slices.SortedFunc(maps.Keys(messages), func(a, b string) int { return cmp.Or(messages[b]-messages[a], cmp.Compare(a, b)) })
	for i, text := range texts {
		texts[i] = fmt.Sprintf("%s (%dx)", strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " "), messages[text])
	}
	return ": " + strings.Join(texts, ", ")
}
