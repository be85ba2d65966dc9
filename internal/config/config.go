// Package config reads and checks queue files. A Config that Parse returns can
// always be applied: inheritance is resolved, quantities are numbers and
// patterns are compiled. It is never changed afterwards, so it may be shared.
package config

import (
	"regexp"
	"time"
)

// Config is a checked queue file.
type Config struct {
	Checksum   string
	Partitions []*Partition
	// Document is the file as written, for showing it again.
	Document *Document
	// Warnings are the traps in the file, in line order.
	Warnings []Problem
}

// Quantities maps resource names to amounts: vcore in thousandths, memory in bytes.
type Quantities map[string]int64

// Partition is a set of nodes with its own queue tree.
type Partition struct {
	Name            string
	Root            *Queue  // carries the partition's limits
	Rules           []*Rule // never empty: the default is one provided rule
	Preemption      bool
	QuotaPreemption bool
	BinPacking      bool
	// NodeWeights is never empty: the default weighs vcore and memory alike.
	NodeWeights map[string]float64
	// Spare names, each once, the resources whose nodes are used last and packed.
	Spare        []string
	Resolver     string // "os", "ldap" or ""
	Reservations []Reservation
}

// Queue is a configured queue, with all that it inherits filled in.
type Queue struct {
	Name   string // one level, in lower case
	Parent bool
	Settings
	SubmitACL, AdminACL ACL
	// Template is a parent's own or nearest inherited one; nil if there is none.
	// A queue made from it takes its policy from DynamicPolicy.
	Template *Settings
	Limits   []Limit
	Children []*Queue
}

// Settings are what a queue has in common with a child template.
type Settings struct {
	// Guaranteed and Max are nil when unset or all zero; other zeros are kept.
	Guaranteed, Max Quantities
	MaxApps         uint64  // 0 is unlimited
	Budget          *Budget // nil is none
	Properties      map[string]string
	Policy          Policy // Properties, parsed
}

// Order names a way to sort applications or queues.
type Order string

// FIFO and Shortest apply to applications only.
const (
	FIFO     Order = "fifo"
	Fair     Order = "fair"
	DRF      Order = "drf"
	Random   Order = "random"
	Shortest Order = "shortest"
	Usage    Order = "usage"
)

// Policy holds a queue's properties as values, with defaults filled in.
type Policy struct {
	AppOrder, QueueOrder Order
	SortByPriority       bool // application.sort.priority
	PriorityFence        bool
	PriorityOffset       int32
	Weight               float64
	DRFExclude           []string
	Withhold             bool // guarantee.policy
	// HalfLife is that of the usage by which the queue ranks its children or its users.
	HalfLife time.Duration

	PreemptionFence, PreemptionDisabled bool
	PreemptionDelay                     time.Duration
	QuotaPreemptionDelay                time.Duration // 0 is off
	MinRuntime                          time.Duration
	PreemptWithin                       bool // preemption.within: priority
	ReclaimShare                        bool // preemption.reclaim: share

	// DefaultRuntime is expected of an ask that declares none, and MaxRuntime is the most
	// that any may run. 0 is unset.
	DefaultRuntime, MaxRuntime time.Duration
	// OriginatorShare is the part of the queue that originators may hold; 1 is all of it.
	OriginatorShare float64

	BackoffAsks  uint64 // 0 is off
	BackoffDelay time.Duration
}

// ACL lists who may submit. The zero value admits nobody.
type ACL struct {
	Everyone      bool
	Users, Groups []string
}

// Wildcard stands, in a limit, for every user or group that is not named.
const Wildcard = "*"

// Limit caps each of its users and groups within a queue's subtree.
type Limit struct {
	Users, Groups []string
	MaxResources  Quantities // nil is unlimited
	MaxApps       uint64     // 0 is unlimited
	Budget        *Budget    // nil is none
}

// Rule is a placement rule.
type Rule struct {
	Name   string // provided, user, tag or fixed; or test, which never matches
	Value  string // in lower case
	Create bool
	Parent *Rule
	Filter Filter
}

// Filter chooses the users whom a rule applies to. A list that is empty but not
// nil has lost all its names, and matches nobody.
type Filter struct {
	Deny                      bool
	Users, Groups             []string
	UserPattern, GroupPattern *regexp.Regexp
}
