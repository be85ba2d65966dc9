// Package queues holds a partition's queue tree: settings, ledgers, headroom,
// placement rules and access. Allot's engine runs it, and [Load] gives any other program a tree.
package queues

import (
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Queue is one node of a Tree. The tree owns its settings. Its ledgers each cover the
// whole subtree, and change only through Charge, Release and CountApps.
type Queue struct {
	Name, Path string
	Parent     *Queue
	Depth      int
	// Leaf says whether new applications may be placed here. After a reload, a
	// leaf can still have children, and a parent applications.
	Leaf, Dynamic, Draining bool

	Guaranteed, Max resource.Vector // nil is unset
	MaxApps         uint64          // 0 is unlimited
	Budget          *config.Budget  // nil is none
	// Spent names the resources whose budget has run out. The engine keeps it.
	Spent      resource.Vector
	Policy     config.Policy
	Properties map[string]string
	Template   *config.Settings

	Used resource.Sum
	// Idle is reserved and not in use. Claimed is promised to asks that wait for
	// their victims. Leaving is the part of Used that has been told to stop.
	Idle, Claimed, Leaving resource.Sum
	RunningApps            uint64

	children            map[string]*Queue
	submitACL, adminACL config.ACL
	tagged              quotaTags
}

// Ledger names one of a queue's sums.
type Ledger uint8

// The ledgers, named like the fields that hold them.
const (
	Used Ledger = iota
	Idle
	Claimed
	Leaving
)

func (q *Queue) ledger(which Ledger) *resource.Sum {
	switch which {
	case Used:
		return &q.Used
	case Idle:
		return &q.Idle
	case Claimed:
		return &q.Claimed
	}
	return &q.Leaving
}

// Charge adds size to a ledger of this queue and of every ancestor. It checks no limit.
func (q *Queue) Charge(to Ledger, size resource.Vector) {
	for ; q != nil; q = q.Parent {
		q.ledger(to).Add(size)
	}
}

// Release undoes Charge.
func (q *Queue) Release(from Ledger, size resource.Vector) {
	for ; q != nil; q = q.Parent {
		q.ledger(from).Sub(size)
	}
}

// CountApps adds step, of either sign, to the running applications of this queue and
// of every ancestor.
func (q *Queue) CountApps(step int) {
	for ; q != nil; q = q.Parent {
		q.RunningApps += uint64(step)
	}
}

// Consumed is what counts against the guarantee and in the share.
func (q *Queue) Consumed(id resource.ID) int64 { return resource.Add(q.Used.Get(id), q.Idle.Get(id)) }

// Room is what this queue's own max leaves of a resource, if it limits it.
func (q *Queue) Room(id resource.ID) (room int64, limited bool) {
	bound, limited := q.Max.Lookup(id)
	if !limited {
		return 0, false
	}
	return resource.Sub(resource.Sub(bound, q.Consumed(id)), q.Claimed.Get(id)), true
}

// Admits reports whether this queue's own max has room for size.
func (q *Queue) Admits(size resource.Vector) bool {
	for _, e := range size {
		if room, limited := q.Room(e.ID); limited && e.Amount > room {
			return false
		}
	}
	return true
}

// CanRunApp reports whether this queue's own maxapplications admits one more.
func (q *Queue) CanRunApp() bool { return q.MaxApps == 0 || q.RunningApps < q.MaxApps }

// CommonAncestor returns the deepest queue whose subtree holds both queues.
func (q *Queue) CommonAncestor(other *Queue) *Queue {
	for q != other {
		if q.Depth > other.Depth {
			q = q.Parent
		} else {
			other = other.Parent
		}
	}
	return q
}
