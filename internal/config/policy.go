package config

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const defaultDelay = 30 * time.Second

// DefaultHalfLife is the default of usage.halflife.
const DefaultHalfLife = 7 * 24 * time.Hour

var defaultPolicy = Policy{
	AppOrder: FIFO, QueueOrder: Fair, SortByPriority: true, Weight: 1, OriginatorShare: 1,
	PreemptionDelay: defaultDelay, BackoffDelay: defaultDelay, HalfLife: DefaultHalfLife,
}

// property is a queue property that the scheduler understands.
type property struct {
	key string
	// words lists the values, if they are few; otherwise want describes them.
	words []string
	want  string
	// strict makes a bad value an error. YuniKorn's own properties only get a warning.
	strict bool
	// set stores the value or, if it is bad, the default.
	set func(p *Policy, value string) (ok bool)
}

// The properties apply in this order, so of the two spellings of the quota delay
// on one queue, YuniKorn 1.8's wins.
var knownProperties = []property{
	oneOf("application.sort.policy", exactCase, []string{"fifo", "fair", "drf", "random", "shortest", "usage", "stateaware"}, func(p *Policy, word string) {
		if p.AppOrder = Order(word); word == "stateaware" {
			p.AppOrder = FIFO
		}
	}),
	oneOf("queue.sort.policy", anyCase, []string{"fair", "drf", "random", "usage"}, func(p *Policy, word string) { p.QueueOrder = Order(word) }),
	oneOf("application.sort.priority", anyCase, []string{"enabled", "disabled"}, func(p *Policy, word string) { p.SortByPriority = word == "enabled" }),
	oneOf("priority.policy", anyCase, []string{"default", "fence"}, func(p *Policy, word string) { p.PriorityFence = word == "fence" }),
	oneOf("guarantee.policy", anyCase, []string{"lend", "withhold"}, func(p *Policy, word string) { p.Withhold = word == "withhold" }),
	oneOf("preemption.policy", anyCase, []string{"default", "fence", "disabled"}, func(p *Policy, word string) {
		p.PreemptionFence, p.PreemptionDisabled = word == "fence", word == "disabled"
	}),
	oneOf("preemption.within", anyCase, []string{"none", "priority"}, func(p *Policy, word string) { p.PreemptWithin = word == "priority" }),
	oneOf("preemption.reclaim", anyCase, []string{"guarantee", "share"}, func(p *Policy, word string) { p.ReclaimShare = word == "share" }),
	{key: "usage.halflife", want: "a duration of a second or more, in h, m or s, such as 168h for a week", strict: true, set: func(p *Policy, value string) bool {
		d, err := time.ParseDuration(value)
		return store(&p.HalfLife, d, DefaultHalfLife, err == nil && d >= time.Second)
	}},
	duration("runtime.default", 0, func(p *Policy) *time.Duration { return &p.DefaultRuntime }),
	duration("runtime.max", 0, func(p *Policy) *time.Duration { return &p.MaxRuntime }),
	{key: "originator.max.share", want: "a number from 0 to 1", set: func(p *Policy, value string) bool {
		share, err := strconv.ParseFloat(value, 64)
		return store(&p.OriginatorShare, share, 1, err == nil && share >= 0 && share <= 1)
	}},
	duration("preemption.delay", defaultDelay, func(p *Policy) *time.Duration { return &p.PreemptionDelay }),
	duration("quota.preemption.delay", 0, func(p *Policy) *time.Duration { return &p.QuotaPreemptionDelay }),
	duration("preemption.quota.delay", 0, func(p *Policy) *time.Duration { return &p.QuotaPreemptionDelay }),
	duration("preemption.min.runtime", 0, func(p *Policy) *time.Duration { return &p.MinRuntime }),
	duration("application.unschedasks.backoff.delay", defaultDelay, func(p *Policy) *time.Duration { return &p.BackoffDelay }),
	{key: "application.unschedasks.backoff", want: "a whole number of 0 or more", set: func(p *Policy, value string) bool {
		asks, err := strconv.ParseUint(value, 10, 64)
		return store(&p.BackoffAsks, asks, 0, err == nil)
	}},
	{key: "priority.offset", want: "a whole number that fits in 32 bits", set: func(p *Policy, value string) bool {
		offset, err := strconv.ParseInt(value, 10, 32)
		return store(&p.PriorityOffset, int32(offset), 0, err == nil)
	}},
	{key: "weight", want: "a positive number", set: func(p *Policy, value string) bool {
		weight, err := strconv.ParseFloat(value, 64)
		return store(&p.Weight, weight, 1, err == nil && weight > 0 && !math.IsInf(weight, 0))
	}},
	{key: "drf.exclude", set: func(p *Policy, value string) bool {
		p.DRFExclude = nil
		for name := range strings.SplitSeq(value, ",") {
			if name = strings.TrimSpace(name); name != "" {
				p.DRFExclude = append(p.DRFExclude, name)
			}
		}
		return true
	}},
}

func store[T any](field *T, value, fallback T, ok bool) bool {
	if *field = fallback; ok {
		*field = value
	}
	return ok
}

const exactCase, anyCase = true, false

// oneOf makes a property whose default is the first of its words.
func oneOf(key string, exact bool, words []string, set func(p *Policy, word string)) property {
	return property{key: key, words: words, want: "one of " + strings.Join(words, ", "), set: func(p *Policy, value string) bool {
		if !exact {
			value = strings.ToLower(value)
		}
		i := slices.Index(words, value)
		set(p, words[max(i, 0)])
		return i >= 0
	}}
}

func duration(key string, fallback time.Duration, field func(*Policy) *time.Duration) property {
	return property{key: key, want: "a positive duration with a unit, such as 30s or 2h", set: func(p *Policy, value string) bool {
		d, err := time.ParseDuration(value)
		return store(field(p), d, fallback, err == nil && (d > 0 || d == fallback))
	}}
}

func propertyNamed(key string) (property, bool) {
	for i := range knownProperties {
		if knownProperties[i].key == key {
			return knownProperties[i], true
		}
	}
	return property{}, false
}

// with returns p overridden by the given properties.
func (p Policy) with(properties map[string]string) Policy {
	for _, known := range knownProperties {
		if value, set := properties[known.key]; set {
			known.set(&p, value)
		}
	}
	return p
}

// DynamicPolicy returns the policy of a queue that a placement rule creates, from
// its template's properties (nil for none). As in YuniKorn it inherits none of
// YuniKorn's properties; it does inherit those that Allot adds, but for weight.
func DynamicPolicy(parent Policy, properties map[string]string) Policy {
	p := defaultPolicy
	p.QueueOrder, p.DRFExclude, p.Withhold, p.MinRuntime = parent.QueueOrder, parent.DRFExclude, parent.Withhold, parent.MinRuntime
	p.PreemptWithin, p.DefaultRuntime, p.MaxRuntime, p.OriginatorShare = parent.PreemptWithin, parent.DefaultRuntime, parent.MaxRuntime, parent.OriginatorShare
	p.ReclaimShare, p.HalfLife = parent.ReclaimShare, parent.HalfLife
	return p.with(properties)
}

// bequest returns the properties and policy that configured children start from.
func (s *Settings) bequest() Settings {
	properties, p := maps.Clone(s.Properties), s.Policy
	p.PriorityFence, p.PriorityOffset, p.PreemptionFence, p.Weight = false, 0, false, 1
	delete(properties, "weight")
	reset := func(key, value string) {
		if _, set := properties[key]; set {
			properties[key] = value
		}
	}
	reset("priority.policy", "default")
	reset("priority.offset", "0")
	if !p.PreemptionDisabled {
		reset("preemption.policy", "default")
	}
	return Settings{Properties: properties, Policy: p}
}

// properties warns of those that would not do what they say.
func (b *treeBuilder) properties(properties map[string]string, where position) {
	for _, key := range sortedKeys(properties) {
		known, ok := propertyNamed(key)
		value, policy := properties[key], Policy{}
		switch {
		case !ok && b.report.warnings >= maxListed:
			b.report.warnings++ // as warnf would, without the cost of wording it
		case !ok:
			keys := make([]string, len(knownProperties))
			for i, p := range knownProperties {
				keys[i] = p.key
			}
			b.report.warnf(where.in(key), "unknown property %s has no effect", quoted(key)).like(key, keys...)
		case known.set(&policy, value):
		case known.strict:
			b.report.errorf(where.in(key), "property %s must be %s, not %s", key, known.want, quoted(value))
		default:
			b.report.warnf(where.in(key), "property %s falls back to its default: %s is not %s", key, quoted(value), known.want).like(value, known.words...)
		}
		for _, name := range policy.DRFExclude {
			b.amounts.resourceName(name, where.in(key))
		}
	}
}
