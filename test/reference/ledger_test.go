package reference

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/inspect"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/pkg/scheduler"
)

const secondsPerDay = 24 * 60 * 60

var (
	ledgerAgreed     = newMilestone("usage by queue, user and group agreed with the log of allocations")
	ledgerOverDays   = newMilestone("usage agreed over more than one day")
	ledgerOfGone     = newMilestone("usage agreed for a queue that is gone")
	decayAgreed      = newMilestone("decayed usage agreed with the log of allocations")
	chargedForUnseen = newMilestone("recovered work charged for the time that it ran unseen")
)

// payer is whom an application's work is charged to.
type payer struct{ queue, user, group string }

// payer has the group that limits charge, or else the user's first.
func (p *app) payer() payer {
	group := chargedGroup(p)
	if group == "" || group == config.Wildcard {
		group = p.groups[0]
	}
	return payer{p.queue.path, p.user, group}
}

func (p payer) isWithin(path string) bool { return strings.HasPrefix(p.queue+".", path+".") }

// charge is an entry in the log of allocations: size was held from one Unix second until another.
type charge struct {
	payer
	size        amounts
	from, until int64
	isUnseen    bool
}

// history is the log of allocations, from which all usage over time is recomputed.
type history struct {
	charges []*charge
	// lastEnd is when a payer's work last ended. Recovered work is not charged for time before that.
	lastEnd map[payer]int64
	// halfLife is that of the whole run, or 0 if there have been several.
	halfLife time.Duration
}

// total sums the resource-seconds within a span of the payers that match.
func (h *history) total(from, until int64, matches func(payer) bool) (sum amounts) {
	for _, c := range h.charges {
		if seconds := min(until, c.until) - max(from, c.from); seconds > 0 && matches(c.payer) {
			sum = sum.plus(c.size.times(seconds))
		}
	}
	return sum
}

// decayed is the integral of what was held, each second worth half as much after every half-life.
func (h *history) decayed(now int64, matches func(payer) bool) (sum [len(resourceNames)]float64) {
	for _, c := range h.charges {
		if matches(c.payer) {
			seconds := h.secondsLeftOf(c, now)
			for r, amount := range c.size {
				sum[r] += float64(amount) * seconds
			}
		}
	}
	return sum
}

func (h *history) secondsLeftOf(c *charge, now int64) float64 {
	rate := math.Ln2 / h.halfLife.Seconds()
	return -math.Expm1(-rate*float64(c.until-c.from)) / rate * math.Exp(-rate*float64(now-c.until))
}

// advance moves the clock, and logs what runs meanwhile.
func (e *editor) advance(to time.Time) {
	from, until := e.m.now.Unix(), to.Unix()
	if e.m.now = to; from == until {
		return
	}
	for _, a := range e.m.asks {
		if a.app == nil || a.stage != allocated {
			continue
		}
		if c, payer := a.charge, a.app.payer(); c != nil && c.payer == payer && c.size == a.size {
			c.until = until
		} else {
			a.charge = &charge{payer: payer, size: a.size, from: from, until: until}
			e.m.history.charges = append(e.m.history.charges, a.charge)
		}
	}
	e.m.countBudgets()
}

// forgetIfUnused follows the end of an application. A payer who was never charged leaves no record.
func (e *editor) forgetIfUnused(gone payer) {
	if !slices.ContainsFunc(e.m.apps, func(p *app) bool { return p.payer() == gone }) &&
		!slices.ContainsFunc(e.m.history.charges, func(c *charge) bool { return c.payer == gone }) {
		delete(e.m.history.lastEnd, gone)
	}
}

// noteEnd follows the end of an ask, or of its old size.
func (e *editor) noteEnd(a *ask) {
	if a.app != nil && a.stage == allocated {
		e.m.history.lastEnd[a.app.payer()] = e.m.now.Unix()
	}
}

// chargeUnseen follows an allocation that was never seen to wait.
func (e *editor) chargeUnseen(a *ask) {
	h, payer, now := &e.m.history, a.app.payer(), e.m.now.Unix()
	if from := max(a.created.Unix(), epoch.Unix(), h.lastEnd[payer]); a.Created != 0 && from < now {
		h.charges = append(h.charges, &charge{payer: payer, size: a.size, from: from, until: now, isUnseen: true})
		e.m.countBudgets()
	}
}

// ledgerChecks compare the scheduler's ledger with the log of allocations.
type ledgerChecks struct {
	engine engine
	m      *model
	log    *journal
}

// read fails on an error.
func read[T any](c *ledgerChecks, from func(context.Context, inspect.LedgerReader) (T, error)) (result T) {
	var err error
	now := c.m.now
	c.engine.operate(func(s *scheduler.Scheduler) {
		source := s.Inspect(func(_ context.Context, slice func(time.Time)) error { slice(now); return nil }, nil)
		result, err = from(context.Background(), inspect.LedgerOf(source))
	})
	expect(err == nil, "the ledger cannot be read: %v", err)
	return result
}

func secondsOf(used map[string]usage.Seconds) (all amounts) {
	for r, name := range resourceNames {
		all[r] = used[name].Big().Int64()
	}
	return all
}

func (c *ledgerChecks) checkAtRest() {
	if c.m.isProxied {
		return // its clock is read a moment after the model's
	}
	for _, by := range []usage.Kind{usage.Queue, usage.User, usage.Group} {
		c.checkDays(by)
	}
	if c.m.usageIsKnown() {
		c.checkDecay(usage.Queue)
		c.checkDecay(usage.User)
	}
	c.checkBudgets()
}

func (p payer) names(by usage.Kind) (names []string) {
	switch by {
	case usage.User:
		return []string{p.user}
	case usage.Group:
		return []string{p.group}
	}
	for i, letter := range p.queue + "." {
		if letter == '.' {
			names = append(names, p.queue[:i])
		}
	}
	return names
}

func (c *ledgerChecks) checkDays(by usage.Kind) {
	type cell struct {
		name string
		day  int64
	}
	due, given := map[cell]amounts{}, map[cell]amounts{}
	for _, charge := range c.m.history.charges {
		c.log.reachIf(charge.isUnseen, chargedForUnseen)
		for day := charge.from / secondsPerDay; day*secondsPerDay < charge.until; day++ {
			seconds := min(charge.until, (day+1)*secondsPerDay) - max(charge.from, day*secondsPerDay)
			for _, name := range charge.names(by) {
				due[cell{name, day}] = due[cell{name, day}].plus(charge.size.times(seconds))
			}
		}
	}
	maps.DeleteFunc(due, func(_ cell, used amounts) bool { return used.isZero() })
	rows := read(c, func(ctx context.Context, l inspect.LedgerReader) ([]usage.Row, error) {
		return l.Usage(ctx, "", usage.Query{By: by, Daily: true})
	})
	for _, row := range rows {
		given[cell{row.Name, row.Day.Unix() / secondsPerDay}] = secondsOf(row.Used)
		c.log.reachIf(row.Day != rows[0].Day, ledgerOverDays)
		c.log.reachIf(by == usage.Queue && c.m.queue(row.Name) == nil, ledgerOfGone)
	}
	expect(maps.Equal(given, due) && len(rows) == len(due), "usage by %s is %v, not %v", by, given, due)
	c.log.reachIf(len(rows) > 0, ledgerAgreed)
}

func (c *ledgerChecks) checkDecay(of usage.Kind) {
	shares := read(c, func(ctx context.Context, l inspect.LedgerReader) ([]usage.Share, error) { return l.Shares(ctx, "", of) })
	expect(of != usage.Queue || len(shares) == len(c.m.queues), "there are shares for %d queues, not %d", len(shares), len(c.m.queues))
	for _, share := range shares {
		due := c.m.history.decayed(c.m.now.Unix(), func(p payer) bool {
			return of == usage.Queue && p.isWithin(share.Name) || p.user == share.Name && p.queue == share.Queue
		})
		for r, name := range resourceNames {
			expect(math.Abs(share.Decayed[name]-due[r]) <= 1e-6*(1+due[r]), "%s in %s has %v %s seconds after decay, not %v", share.Name, share.Queue, share.Decayed[name], name, due[r])
		}
		c.log.reachIf(slices.Max(due[:]) > 0, decayAgreed)
	}
}

// usageIsKnown is false once the half-life has changed, or once a queue or user can have
// waited long enough to be forgiven some of its past.
func (m *model) usageIsKnown() bool {
	return !m.isProxied && m.now.Sub(epoch) < m.history.halfLife/8-time.Second
}
