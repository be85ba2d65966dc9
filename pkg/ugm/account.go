package ugm

import (
	"iter"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Usage is what one user or group has in one queue's subtree. Only its Account
// changes it.
type Usage struct {
	Name, Queue string
	IsGroup     bool
	Max         resource.Vector // nil is unlimited
	MaxApps     uint64          // 0 is unlimited
	Budget      *config.Budget  // nil is none
	// Spent names the resources whose budget has run out. The engine keeps it.
	Spent resource.Vector

	Used resource.Sum
	// Claimed is promised to asks that wait for their victims to stop.
	Claimed resource.Sum
	Apps    uint64

	parent  *Usage
	limited []*Usage // the records with a limit, from this one up
	holders int      // accounts and child records
}

// Room is what the limit of this one level leaves of a resource, if it limits it.
func (u *Usage) Room(id resource.ID) (room int64, limited bool) {
	bound, limited := u.Max.Lookup(id)
	if !limited {
		return 0, false
	}
	return resource.Sub(resource.Sub(bound, u.Used.Get(id)), u.Claimed.Get(id)), true
}

// Admits reports whether this one level has room for size and, if asked, for one
// more application.
func (u *Usage) Admits(size resource.Vector, newApp bool) bool {
	if newApp && u.MaxApps > 0 && u.Apps >= u.MaxApps {
		return false
	}
	for _, e := range size {
		if room, limited := u.Room(e.ID); limited && e.Amount > room {
			return false
		}
	}
	return true
}

// Account ties an application to its user's and its group's usage in its queue.
// Either may be nil. No method costs more than the depth of the queue.
type Account struct{ User, Group *Usage }

// Limits yields the records that have a limit: the user's from the queue up, and
// then the group's.
func (a Account) Limits() iter.Seq[*Usage] {
	return func(yield func(*Usage) bool) {
		for _, start := range [...]*Usage{a.User, a.Group} {
			if start == nil {
				continue
			}
			for _, u := range start.limited {
				if !yield(u) {
					return
				}
			}
		}
	}
}

// Refuser returns the first record that does not admit size and, if asked, one
// more application. It returns nil if all do.
func (a Account) Refuser(size resource.Vector, newApp bool) *Usage {
	for u := range a.Limits() {
		if !u.Admits(size, newApp) {
			return u
		}
	}
	return nil
}

// CanRunApp reports whether one more application may start.
func (a Account) CanRunApp() bool { return a.Refuser(nil, true) == nil }

// Headroom returns the least room that any limit leaves. A resource that it does
// not name is unlimited; one that is over its limit is negative.
func (a Account) Headroom() resource.Vector {
	// Small enough to be inlined, so that the engine's vector stays on its stack.
	return a.tighten(make(resource.Vector, 0, 4))
}

func (a Account) tighten(headroom resource.Vector) resource.Vector {
	for u := range a.Limits() {
		at := 0
		for _, e := range u.Max {
			e.Amount = resource.Sub(resource.Sub(e.Amount, u.Used.Get(e.ID)), u.Claimed.Get(e.ID))
			for at < len(headroom) && headroom[at].ID < e.ID {
				at++
			}
			if at < len(headroom) && headroom[at].ID == e.ID {
				headroom[at].Amount = min(headroom[at].Amount, e.Amount)
			} else {
				headroom = append(headroom, e)
				copy(headroom[at+1:], headroom[at:])
				headroom[at] = e
			}
		}
	}
	if len(headroom) == 0 {
		return nil
	}
	return headroom
}

// Limited reports whether any limit applies to the account.
func (a Account) Limited() bool {
	return a.User != nil && len(a.User.limited) > 0 || a.Group != nil && len(a.Group.limited) > 0
}

// Charge counts size as used at every level. It checks no limit.
func (a Account) Charge(size resource.Vector) {
	for u := range a.Levels() {
		u.Used.Add(size)
	}
}

// ChargeSum is Charge for a sum, which may be beyond the range of a vector.
func (a Account) ChargeSum(used *resource.Sum) {
	for u := range a.Levels() {
		u.Used.AddSum(used)
	}
}

// Release undoes Charge.
func (a Account) Release(size resource.Vector) {
	for u := range a.Levels() {
		u.Used.Sub(size)
	}
}

// Claim takes size out of the headroom for work that is about to run.
func (a Account) Claim(size resource.Vector) {
	for u := range a.Levels() {
		u.Claimed.Add(size)
	}
}

// Unclaim undoes Claim.
func (a Account) Unclaim(size resource.Vector) {
	for u := range a.Levels() {
		u.Claimed.Sub(size)
	}
}

// CountApps adds step, of either sign, to the running applications at every level.
func (a Account) CountApps(step int) {
	for u := range a.Levels() {
		u.Apps += uint64(step)
	}
}

// Levels yields every record that the account charges.
func (a Account) Levels() iter.Seq[*Usage] {
	return func(yield func(*Usage) bool) {
		for _, u := range [...]*Usage{a.User, a.Group} {
			for ; u != nil; u = u.parent {
				if !yield(u) {
					return
				}
			}
		}
	}
}
