package config

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// partitionBuilder gives a Document its meaning. Its parts serve all the partitions, since
// the limits that they count towards are the whole file's.
type partitionBuilder struct {
	report       *report
	amounts      *amountReader
	tree         treeBuilder
	rules        ruleBuilder
	reservations reservationBuilder
	// sampling means that the text is only the start of the file, so that a check which
	// more text could satisfy must not fail.
	sampling bool
}

func newPartitionBuilder(r *report, sampling bool) *partitionBuilder {
	amounts := newAmountReader(r)
	return &partitionBuilder{
		report: r, amounts: amounts, sampling: sampling,
		tree:         treeBuilder{report: r, amounts: amounts},
		rules:        ruleBuilder{report: r},
		reservations: reservationBuilder{report: r, amounts: amounts},
	}
}

func (b *partitionBuilder) partitions(doc *Document, top position) []*Partition {
	if len(doc.Partitions) == 0 && b.report.errors == 0 {
		b.report.warnf(top, "the file has no partitions, so nothing can be scheduled")
	}
	var partitions []*Partition
	seen := map[string]bool{}
	for _, d := range doc.Partitions {
		if b.report.overLimit {
			break
		}
		b.report.partition, b.tree.innerRoot = d.Name, b.sampling
		name := strings.ToLower(d.Name)
		if seen[name] {
			b.report.errorf(at(d.node, "name"), "partition name %s is used twice (letter case does not count)", quoted(d.Name))
		}
		seen[name] = true
		partitions = append(partitions, b.buildPartition(d))
	}
	return partitions
}

func (b *partitionBuilder) buildPartition(d *PartitionDoc) *Partition {
	where := at(d.node)
	d.node = nil
	if b.sampling { // these name queues
		d.PlacementRules, d.Reservations = nil, nil
	}
	b.prepareRoot(d, where)
	root := b.tree.buildQueue(d.Queues[0], nil)
	p := &Partition{
		Name:            d.Name,
		Root:            root.queue,
		Rules:           b.rules.build(d.PlacementRules, root),
		Preemption:      d.Preemption.Enabled == nil || *d.Preemption.Enabled,
		QuotaPreemption: d.Preemption.QuotaPreemptionEnabled != nil && *d.Preemption.QuotaPreemptionEnabled,
		BinPacking:      b.binPacking(d.NodeSortPolicy.Type, where.in("nodesortpolicy", "type")),
		NodeWeights:     b.nodeWeights(d.NodeSortPolicy.ResourceWeights, where.in("nodesortpolicy", "resourceweights")),
		Spare:           b.spare(d.NodeSortPolicy.Spare, where.in("nodesortpolicy", "spare")),
		Resolver:        b.resolver(d.UserGroupResolver.Type, where.in("usergroupresolver", "type")),
		Reservations:    b.reservations.build(d.Reservations, root),
	}
	if b.report.errors == 0 && !b.report.overLimit {
		advise(b.report, p, root, where)
	}
	return p
}

// prepareRoot checks what is special about root, and gives it the partition's limits.
func (b *partitionBuilder) prepareRoot(d *PartitionDoc, partition position) {
	root := d.Queues[0]
	b.report.enter(rootName)
	defer b.report.leave()
	if root.Name != rootName {
		b.report.errorf(at(root.node, "name"), "the root queue must be spelt in lower case").like(root.Name, rootName)
	}
	if root.Resources.Max != nil || root.Resources.Guaranteed != nil {
		b.report.errorf(at(root.node, "resources"), "root cannot have max or guaranteed resources: its size is the cluster's")
		root.Resources = ResourcesDoc{}
	}
	if len(d.Limits) == 0 {
		return
	}
	if len(root.Limits) > 0 && !slices.EqualFunc(d.Limits, root.Limits, sameLimit) {
		b.report.errorf(partition.in("limits"), "the partition and its root both have limits, and they differ; keep one list")
		return
	}
	root.Limits = d.Limits
}

func sameLimit(a, b *LimitDoc) bool {
	return a.Limit == b.Limit && slices.Equal(a.Users, b.Users) && slices.Equal(a.Groups, b.Groups) &&
		maps.Equal(a.MaxResources, b.MaxResources) && a.MaxApplications == b.MaxApplications && reflect.DeepEqual(a.Budget, b.Budget)
}

func (b *partitionBuilder) binPacking(policy string, where position) bool {
	if policy != "" && policy != "fair" && policy != "binpacking" {
		b.report.errorf(where, "node sort type %s is neither fair nor binpacking", quoted(policy)).like(policy, "fair", "binpacking")
	}
	return policy == "binpacking"
}

func (b *partitionBuilder) nodeWeights(weights map[string]float64, where position) map[string]float64 {
	if len(weights) == 0 {
		return map[string]float64{"vcore": 1, "memory": 1}
	}
	for _, name := range sortedKeys(weights) {
		b.amounts.resourceName(name, where)
		if weight := weights[name]; weight < 0 {
			b.report.errorf(where.in(name), "the weight of %s cannot be negative", shown(name))
		} else if math.IsNaN(weight) || math.IsInf(weight, 1) {
			b.report.warnf(where.in(name), "the weight of %s is not finite, and counts as 0", shown(name))
			weights[name] = 0
		}
	}
	return weights
}

// spare returns the names in order, since the order of the list means nothing.
func (b *partitionBuilder) spare(listed []string, where position) []string {
	names := slices.Compact(slices.Sorted(slices.Values(listed)))
	for _, name := range names {
		if name == "" || strings.ContainsAny(name, ", \t") {
			b.report.errorf(where.in(name), "spare lists one resource name to an entry, such as nvidia.com/gpu, and %s is not one", quoted(name))
		} else if !b.amounts.resourceName(name, where) {
			break
		}
	}
	return names
}

func (b *partitionBuilder) resolver(kind string, where position) string {
	if kind == "" || kind == "os" || kind == "ldap" {
		return kind
	}
	b.report.warnf(where, "group resolver %s is neither os nor ldap, so no groups are looked up", quoted(kind)).like(kind, "os", "ldap")
	return ""
}
