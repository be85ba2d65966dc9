package config

import "slices"

// site is a queue, configured or dynamic, with all that decides which of its
// properties the scheduler reads.
type site struct {
	partition *Partition
	*Settings
	parent        *Settings // nil for root
	leaf, dynamic bool
	// guaranteed and drf hold if the queue or an ancestor has a guarantee, or sorts by dominant shares.
	guaranteed, drf bool
}

func (s site) child(settings *Settings, isParent bool) site {
	order := settings.Policy.AppOrder
	if isParent {
		order = settings.Policy.QueueOrder
	}
	return site{
		partition: s.partition, Settings: settings, parent: s.Settings, leaf: !isParent,
		guaranteed: s.guaranteed || settings.Guaranteed != nil, drf: s.drf || order == DRF || order == Usage,
	}
}

// dynamicLeaf takes the leaf to have a guarantee, which an application's tags can give it.
func (s site) dynamicLeaf(template *Settings) site {
	var properties map[string]string
	if template != nil {
		properties = template.Properties
	}
	leaf := s.child(&Settings{Guaranteed: Quantities{}, Policy: DynamicPolicy(s.Policy, properties)}, false)
	leaf.dynamic = true
	return leaf
}

// use says where the scheduler reads a property.
type use struct {
	at    func(s site) bool
	needs string
}

const onLeaves = "; a queue that a rule makes takes it from childtemplate, not from its parent"

var (
	belowRoot = use{func(s site) bool { return s.parent != nil }, "it ranks a queue among its siblings, and root has none"}
	onLeaf    = use{func(s site) bool { return s.leaf }, "it applies to leaves, and none inherits it from here" + onLeaves}
	overMax   = use{
		func(s site) bool {
			return s.partition.QuotaPreemption && !s.dynamic && (s.Max != nil || s.parent == nil)
		},
		"it needs a configured queue with a max, and quotapreemptionenabled: true under the partition's preemption",
	}
	preempting = use{
		func(s site) bool { return s.partition.Preemption || s.partition.QuotaPreemption },
		"preemption is disabled in this partition",
	}
)

// propertyUses lists the properties that are not read on every queue.
var propertyUses = map[string]use{
	"application.sort.policy":         onLeaf,
	"application.unschedasks.backoff": onLeaf,
	"priority.policy":                 belowRoot,
	"priority.offset":                 belowRoot,
	"preemption.quota.delay":          overMax,
	"quota.preemption.delay":          overMax,
	"preemption.policy":               preempting,
	"preemption.min.runtime":          preempting,
	"preemption.within":               {func(s site) bool { return s.leaf && s.partition.Preemption }, "it needs preemption enabled, and a leaf that inherits it"},
	"queue.sort.policy":               {func(s site) bool { return !s.leaf }, "it orders a parent's children; a leaf takes application.sort.policy"},
	"drf.exclude":                     {func(s site) bool { return s.drf || s.Policy.ReclaimShare }, "no queue that it applies to is sorted by drf or usage"},
	"preemption.reclaim":              {func(s site) bool { return s.partition.Preemption }, "preemption is disabled in this partition"},
	"guarantee.policy":                {func(s site) bool { return s.Guaranteed != nil }, "no queue that it applies to has guaranteed resources"},
	"weight": {
		func(s site) bool {
			return s.parent != nil && (s.parent.Policy.QueueOrder != Fair || s.Policy.ReclaimShare)
		},
		"it needs a parent whose queue.sort.policy is drf, random or usage; fair, the default, goes by guarantees",
	},
	"preemption.delay": {
		func(s site) bool {
			return s.leaf && (s.guaranteed || s.Policy.PreemptWithin || s.Policy.ReclaimShare) && s.partition.Preemption
		},
		"it needs preemption enabled, and a leaf with guaranteed resources on or above it, or with preemption.within: priority or preemption.reclaim: share" + onLeaves,
	},
	"application.unschedasks.backoff.delay": {
		func(s site) bool { return s.leaf && s.Policy.BackoffAsks > 0 },
		"it needs a leaf with application.unschedasks.backoff" + onLeaves,
	},
}

// propertySet has a bit for each of knownProperties.
type propertySet uint64

// These follow Settings.bequest and DynamicPolicy.
var (
	neverInherited       = propertiesNamed("weight", "priority.policy", "priority.offset")
	dynamicallyInherited = propertiesNamed("queue.sort.policy", "drf.exclude", "guarantee.policy", "preemption.min.runtime",
		"preemption.within", "preemption.reclaim", "usage.halflife", "runtime.default", "runtime.max", "originator.max.share")
)

func propertiesNamed(keys ...string) (set propertySet) {
	for i, p := range knownProperties {
		if slices.Contains(keys, p.key) {
			set |= 1 << i
		}
	}
	return set
}

// reads returns the properties that the scheduler reads on this very queue.
func (s site) reads() (set propertySet) {
	for i, p := range knownProperties {
		if use, limited := propertyUses[p.key]; !limited || use.at(s) {
			set |= 1 << i
		}
	}
	return set
}
