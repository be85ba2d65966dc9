package books

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/engine/collections"
	"github.com/allot-scheduler/allot/internal/engine/nodes"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/pkg/queues"
	"github.com/allot-scheduler/allot/pkg/ugm"
)

// Books is one partition: a set of nodes, a queue tree and the work in it. Each part
// has the methods that change it.
type Books struct {
	Env     *Env
	Name    string
	Config  *config.Partition
	Created Instant

	Queues      Queues
	Apps        Apps
	Nodes       Nodes
	Backlog     Backlog
	Running     Running
	Holds       Holds
	Bookings    Bookings
	Classes     Classes
	Scopes      Scopes
	Levels      Levels
	Room        Room
	Pools       Pools
	Gangs       Gangs
	Suspensions Suspensions
	Usage       Usage
	Budgets     Budgets
	Gate        Gate
	Changes     Changes
	Headcount   Headcount

	sizes     demand.Sizes
	histories histories
	snapshots []*Snapshot // those being taken
}

// New returns books that have no queue until they are configured.
func New(env *Env, name string) *Books {
	b := &Books{Env: env, Name: name, Created: env.Now}
	b.Queues = Queues{books: b, Tree: queues.NewTree(env.Names, b.Queues.adopt), byTreeNode: map[*queues.Queue]*Queue{}}
	b.Apps = Apps{books: b, ByID: map[string]*App{}}
	b.Nodes = Nodes{books: b, Index: nodes.NewIndex(), ByID: map[string]*Node{}, Foreign: map[string]*Ask{}, Kinds: map[*demand.Size]int{}, Layout: 1}
	b.Bookings = Bookings{books: b, byBound: map[Bound][]*quota{}}
	b.Classes = Classes{books: b, byKey: map[string]*Class{}}
	b.Scopes = Scopes{books: b, byScope: map[scope]*Class{}, refused: map[*msg.Class][]*Class{}}
	b.Levels = Levels{books: b, byName: map[string]*Level{}}
	b.Room.books, b.Gangs.Sizes = b, map[*demand.Size]int{}
	b.Usage = Usage{books: b, Ledger: usage.NewLedger(env.Names, env.Second())}
	b.Budgets.books = b
	b.Backlog = Backlog{books: b, awaitingNode: map[string]*collections.Roster[*Ask]{}}
	b.Suspensions = Suspensions{books: b, apps: map[string]bool{}, queues: map[string]bool{}}
	b.Running.books, b.Holds.books, b.Pools.books, b.Gangs.books, b.Gate.books = b, b, b, b, b
	return b
}

// Configure takes on a queue file's settings, and charges the running work to the
// accounts that were made for it. It costs in proportion to the queues and
// applications; asks stay put.
func (b *Books) Configure(listed *config.Partition, accounts *ugm.Manager) {
	// A booking outlasts a reload, but its parts of limits belong to the old accounts.
	for _, k := range b.Bookings.Owned.Items {
		b.Bookings.dropQuotas(k)
		b.Bookings.markDue(k)
	}
	b.Config = listed
	b.Queues.Tree.Configure(listed)
	b.Queues.useOffsets, b.Queues.useShortest, b.Queues.useMaxRuntime = false, false, false
	b.Queues.Root.Walk(b.Queues.notePolicy)
	b.Nodes.Index.SetPolicy(b.nodePolicy())
	b.Apps.reopenAccounts(accounts)
	b.Usage.reopen()
	b.Budgets.Recount()
	b.Changes.Note(SettingsChanged)
}

func (b *Books) nodePolicy() nodes.Policy {
	policy := nodes.Policy{BinPacking: b.Config.BinPacking}
	for name, weight := range b.Config.NodeWeights {
		if id, _ := b.Env.Names.Lookup(name); weight > 0 {
			policy.Weights = append(policy.Weights, nodes.Weight{ID: id, Weight: weight})
		}
	}
	for _, name := range b.Config.Spare {
		id, _ := b.Env.Names.Lookup(name)
		policy.Spare = append(policy.Spare, id)
	}
	slices.SortFunc(policy.Weights, func(a, b nodes.Weight) int { return cmp.Compare(a.ID, b.ID) })
	return policy
}
