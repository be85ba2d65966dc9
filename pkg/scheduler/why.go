package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Why says what keeps an ask waiting or, with no key, an application's first
// pending ask. It reports false if there is no such live application or ask.
func (s *Scheduler) Why(now time.Time, partition, app, key string) (msg.Reason, bool) {
	s.advance(now)
	p := s.partition(partition)
	if p == nil || p.apps[app] == nil {
		return msg.Reason{}, false
	}
	p.flush()
	a := p.apps[app].asks[key]
	if key == "" {
		a = p.apps[app].firstPending()
	}
	switch {
	case a == nil && key != "":
		return msg.Reason{}, false
	case a == nil:
		return msg.Reason{Blocker: msg.NothingPending, Text: "nothing is pending"}, true
	case a.state == allocated:
		return msg.Reason{Blocker: msg.NothingPending, Text: fmt.Sprintf("it is running on node `%s`", a.node.ID)}, true
	}
	return p.explain(a, p.blockageOf(a)), true
}

// firstPending returns the pending ask of highest priority and age, or nil.
func (app *app) firstPending() (first *ask) {
	if e := app.shapes.First(); e != nil {
		first = e.Client.head
	}
	for a := range app.aside.all() {
		if first == nil || a.spec.Priority > first.spec.Priority || a.spec.Priority == first.spec.Priority && a.olderThan(first) {
			first = a
		}
	}
	return first
}

func (p *partition) explain(a *ask, b blockage) msg.Reason {
	reason := msg.Reason{Blocker: b.kind, Text: p.sentence(a, b)}
	if b.queue != nil {
		reason.Queue = b.queue.Path
	} else if b.limit != nil {
		reason.Queue = b.limit.Queue
	}
	if b.kind == msg.Predicates {
		reason.Refusals = maps.Clone(a.extra.refusal.messages)
	}
	return reason
}

func (p *partition) sentence(a *ask, b blockage) string {
	app, size := a.app, a.size.Vector
	switch b.kind {
	case msg.Paused:
		return "the scheduler is paused until running work has been recovered"
	case msg.Suspended:
		if b.queue != nil {
			return fmt.Sprintf("queue `%s` is suspended; resume it to go on", b.queue.Path)
		}
		return fmt.Sprintf("application `%s` is suspended; resume it to go on", app.id)
	case msg.AwaitsSwap:
		if a.state == swapping {
			return fmt.Sprintf("it is replacing placeholder `%s` and starts when that has stopped", a.partner().spec.Key)
		}
		return fmt.Sprintf("it will replace a placeholder of task group `%s` once one is placed", a.spec.TaskGroup)
	case msg.AwaitsVictims:
		return fmt.Sprintf("room on node `%s` is kept for it; it starts when the preempted work has stopped", a.extra.hold.node.ID)
	case msg.QueueApps:
		return fmt.Sprintf("queue `%s` is at its maxapplications: %d of %d running; %s", b.queue.Path, b.queue.RunningApps, b.queue.MaxApps, oneMustEnd)
	case msg.UserApps, msg.GroupApps:
		return fmt.Sprintf("%s is at its maxapplications on `%s`: %d of %d running; %s", b.holder(), b.limit.Queue, b.limit.Apps, b.limit.MaxApps, oneMustEnd)
	case msg.UserLimit, msg.GroupLimit:
		return fmt.Sprintf("%s is at its limit on `%s`: %s", b.holder(), b.limit.Queue, p.usage(size, b.limit.Max, b.limit.Room, "limit"))
	case msg.QueueMax:
		return fmt.Sprintf("queue `%s` is at its max: %s", b.queue.Path, p.usage(size, b.queue.Max, b.queue.Room, "max"))
	case msg.RequiredNode:
		return p.requiredNodeSentence(a)
	case msg.NoNodes:
		return "the partition has no nodes; add one"
	case msg.TooLarge:
		return p.tooLargeSentence(size)
	case msg.Predicates:
		return refusalSentence(a.extra.refusal.messages)
	case msg.NodeRoom:
		return p.noRoomSentence(a)
	case msg.Withheld:
		return fmt.Sprintf("the room left in `%s` is withheld for idle guarantees (%s), and this needs %s; it starts when other work ends",
			b.queue.Path, p.names.Format(b.queue.withheld), p.names.Format(size))
	case msg.GangAdmission:
		if app.state == msg.Failing {
			return "its gang timed out, and the application is failing"
		}
		return fmt.Sprintf("its gang needs %s, which does not fit beside the %s that gangs already started still need; it starts when they are placed",
			p.names.Format(app.gang.total), p.names.Format(p.root.gangNeed.Vector()))
	case msg.Backoff:
		return fmt.Sprintf("%d or more of the application's asks found no node, so it is backed off until %s",
			app.queue.Policy.BackoffAsks, time.Unix(0, int64(app.backoff.at)).UTC().Format(time.RFC3339))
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

func (p *partition) amount(id resource.ID, amount int64) string {
	return resource.FormatAmount(p.names.Name(id), amount)
}

func (p *partition) usage(size, bounds resource.Vector, roomFor roomFunc, setting string) string {
	short := firstShort(size, roomFor)
	lift := "it starts when work there ends or the " + setting + " is raised"
	if !size.Within(bounds) {
		short = firstShort(size, bounds.Lookup)
		lift = "it cannot start unless the " + setting + " is raised"
	}
	bound := bounds.Get(short.ID)
	room, _ := roomFor(short.ID)
	return fmt.Sprintf("%s of %s %s in use, this needs %s; %s",
		p.amount(short.ID, resource.Sub(bound, room)), p.amount(short.ID, bound), p.names.Name(short.ID), p.amount(short.ID, short.Amount), lift)
}

func (p *partition) tooLargeSentence(size resource.Vector) string {
	const lift = "it cannot start unless a larger node joins or it asks for less"
	for _, e := range size {
		var largest int64
		for kind := range p.capacity.nodes {
			largest = max(largest, kind.Get(e.ID))
		}
		if e.Amount > largest {
			return fmt.Sprintf("it is larger than every node: it needs %s %s and the largest has %s; %s",
				p.amount(e.ID, e.Amount), p.names.Name(e.ID), p.amount(e.ID, largest), lift)
		}
	}
	return fmt.Sprintf("it is larger than every node: none has %s together; %s", p.names.Format(size), lift)
}

func (p *partition) noRoomSentence(a *ask) string {
	size := a.size.Vector
	if h := a.peek().hold; h != nil {
		lack := h.node.lackOnceClear(size, nil)
		return fmt.Sprintf("no node has room for %s; node `%s` is held for it and has yet to free %s", p.names.Format(size), h.node.ID, p.names.Format(lack))
	}
	detail := "the free room is in smaller pieces or held for other asks"
	if short := firstShort(size, p.spare); short.Amount > 0 {
		detail = fmt.Sprintf("%s of %s %s is free", p.amount(short.ID, p.index.Spare.Get(short.ID)), p.amount(short.ID, p.index.Total.Get(short.ID)), p.names.Name(short.ID))
		if idle := p.root.Idle.Get(short.ID); idle > 0 {
			detail += fmt.Sprintf(" outside the %s that is reserved", p.amount(short.ID, idle))
		}
	}
	return fmt.Sprintf("no schedulable node has room for %s: %s; it starts when work ends or a node joins", p.names.Format(size), detail)
}

func (p *partition) requiredNodeSentence(a *ask) string {
	name, size := a.spec.RequiredNode, p.names.Format(a.size.Vector)
	switch n := p.nodes[name]; {
	case n == nil:
		return fmt.Sprintf("it requires node `%s`, which is not registered", name)
	case a.state == awaitingNode:
		return fmt.Sprintf("it requires node `%s`, which can never offer %s beside its foreign and reserved room", name, size)
	}
	return fmt.Sprintf("it requires node `%s`, which has no room for %s and no work that it may preempt; it starts when work there ends", name, size)
}

func refusalSentence(messages map[string]int) string {
	if len(messages) == 0 {
		return "predicates refuse every node with room; it is retried every few seconds"
	}
	texts := slices.SortedFunc(maps.Keys(messages), func(a, b string) int { return cmp.Or(messages[b]-messages[a], cmp.Compare(a, b)) })
	for i, text := range texts {
		texts[i] = fmt.Sprintf("%s (%dx)", strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " "), messages[text])
	}
	return "predicates refuse every node with room: " + strings.Join(texts, ", ") + "; it is retried every few seconds"
}
