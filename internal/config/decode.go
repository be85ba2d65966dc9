package config

import (
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	defaultPartition = "default"
	rootName         = "root"
)

// docDecoder checks keys and kinds of value. What the values mean is checked afterwards,
// on the Document.
type docDecoder struct {
	report     *report
	values     *valueReader
	queueCount int
}

func (dec *docDecoder) decodeDocument(top *yaml.Node) *Document {
	r := dec.values.record(field{"top-level", top, top}, "partitions", "checksum")
	dec.values.text(r.get("checksum"))
	return &Document{Partitions: listOf(dec.values, r.get("partitions"), dec.decodePartition)}
}

func (dec *docDecoder) decodePartition(f field) *PartitionDoc {
	dec.report.partition = valueOf(f.value, "name")
	defer func() { dec.report.partition = "" }()
	r := dec.values.record(f, "name", "queues", "placementrules", "limits", "preemption", "nodesortpolicy", "usergroupresolver", "reservations")
	preemption := dec.values.record(r.get("preemption"), "enabled", "quotapreemptionenabled")
	nodeSort := dec.values.record(r.get("nodesortpolicy"), "type", "resourceweights", "spare")
	p := &PartitionDoc{
		Name:           dec.values.text(r.get("name")),
		Queues:         []*QueueDoc{dec.decodeRoot(r.get("queues"))},
		PlacementRules: listOf(dec.values, r.get("placementrules"), func(f field) *RuleDoc { return dec.decodeRule(f, 1) }),
		Limits:         listOf(dec.values, r.get("limits"), dec.decodeLimit),
		Preemption: PreemptionDoc{
			Enabled:                dec.values.optionalFlag(preemption.get("enabled")),
			QuotaPreemptionEnabled: dec.values.optionalFlag(preemption.get("quotapreemptionenabled")),
		},
		NodeSortPolicy: NodeSortDoc{
			Type:            dec.values.text(nodeSort.get("type")),
			ResourceWeights: mapOf(dec.values, nodeSort.get("resourceweights"), dec.values.number),
			Spare:           dec.values.textList(nodeSort.get("spare")),
		},
		UserGroupResolver: ResolverDoc{Type: dec.values.text(dec.values.record(r.get("usergroupresolver"), "type").get("type"))},
		Reservations:      listOf(dec.values, r.get("reservations"), dec.decodeReservation),
		node:              f.value,
	}
	if p.Name == "" || strings.EqualFold(p.Name, defaultPartition) {
		p.Name = defaultPartition
	}
	if isNull(r.get("queues").value) {
		dec.report.errorf(at(f.value), "the partition needs a queues list")
	}
	return p
}

// decodeRoot returns the one root that the list holds, or else a root above it.
func (dec *docDecoder) decodeRoot(f field) *QueueDoc {
	var top []field
	for item := range dec.values.items(f, yaml.MappingNode, "a list of mappings") {
		top = append(top, item)
	}
	if len(top) == 1 && strings.EqualFold(valueOf(top[0].value, "name"), rootName) {
		root := dec.decodeQueue(top[0])
		root.Parent = true
		return root
	}
	root := &QueueDoc{Name: rootName, Parent: true, node: f.key}
	dec.countQueue(root.node)
	dec.report.enter(rootName)
	defer dec.report.leave()
	for _, item := range top {
		root.Queues = append(root.Queues, dec.decodeQueue(item))
	}
	return root
}

func (dec *docDecoder) countQueue(n *yaml.Node) {
	if dec.queueCount++; dec.queueCount > MaxQueues {
		dec.report.pastLimit(at(n), "the file has more than the limit of %d queues", MaxQueues)
	}
}

func (dec *docDecoder) decodeQueue(f field) *QueueDoc {
	dec.report.enter(valueOf(f.value, "name"))
	defer dec.report.leave()
	dec.countQueue(f.value)
	if len(dec.report.path) > MaxDepth {
		dec.report.pastLimit(at(f.value), "queues nest deeper than the limit of %d levels", MaxDepth)
	}
	if dec.report.overLimit {
		return &QueueDoc{}
	}
	r := dec.values.record(f, "name", "parent", "resources", "maxapplications", "properties", "adminacl", "submitacl", "childtemplate", "queues", "limits", "budget")
	template := dec.values.record(r.get("childtemplate"), "maxapplications", "properties", "resources", "budget")
	return &QueueDoc{
		Name:            dec.values.text(r.get("name")),
		Parent:          dec.values.flag(r.get("parent")),
		Resources:       dec.decodeResources(r.get("resources")),
		MaxApplications: dec.values.count(r.get("maxapplications")),
		Properties:      dec.values.textMap(r.get("properties")),
		AdminACL:        dec.values.text(r.get("adminacl")),
		SubmitACL:       dec.values.text(r.get("submitacl")),
		ChildTemplate: TemplateDoc{
			MaxApplications: dec.values.count(template.get("maxapplications")),
			Properties:      dec.values.textMap(template.get("properties")),
			Resources:       dec.decodeResources(template.get("resources")),
			Budget:          dec.decodeBudget(template.get("budget")),
		},
		Budget: dec.decodeBudget(r.get("budget")),
		Queues: listOf(dec.values, r.get("queues"), dec.decodeQueue),
		Limits: listOf(dec.values, r.get("limits"), dec.decodeLimit),
		node:   f.value,
	}
}

func (dec *docDecoder) decodeResources(f field) ResourcesDoc {
	r := dec.values.record(f, "guaranteed", "max")
	return ResourcesDoc{Guaranteed: dec.values.textMap(r.get("guaranteed")), Max: dec.values.textMap(r.get("max"))}
}

func (dec *docDecoder) decodeLimit(f field) *LimitDoc {
	r := dec.values.record(f, "limit", "users", "groups", "maxresources", "maxapplications", "budget")
	return &LimitDoc{
		Limit:           dec.values.text(r.get("limit")),
		Users:           dec.values.textList(r.get("users")),
		Groups:          dec.values.textList(r.get("groups")),
		MaxResources:    dec.values.textMap(r.get("maxresources")),
		MaxApplications: dec.values.count(r.get("maxapplications")),
		Budget:          dec.decodeBudget(r.get("budget")),
		node:            f.value,
	}
}

func (dec *docDecoder) decodeBudget(f field) *BudgetDoc {
	if !dec.values.expect(f, yaml.MappingNode, "a mapping") {
		return nil
	}
	r := dec.values.record(f, "period", "hours", "spent")
	return &BudgetDoc{Period: dec.values.text(r.get("period")), Hours: dec.values.textMap(r.get("hours")), Spent: dec.values.text(r.get("spent"))}
}

func (dec *docDecoder) decodeRule(f field, depth int) *RuleDoc {
	if !dec.values.expect(f, yaml.MappingNode, "a mapping") {
		return nil
	}
	if depth > MaxDepth {
		dec.report.pastLimit(at(f.key), "parent rules nest deeper than the limit of %d levels", MaxDepth)
		return nil
	}
	r := dec.values.record(f, "name", "value", "create", "parent", "filter")
	filter := dec.values.record(r.get("filter"), "type", "users", "groups")
	return &RuleDoc{
		Name:   dec.values.text(r.get("name")),
		Value:  dec.values.text(r.get("value")),
		Create: dec.values.flag(r.get("create")),
		Parent: dec.decodeRule(r.get("parent"), depth+1),
		Filter: FilterDoc{
			Type:   dec.values.text(filter.get("type")),
			Users:  dec.values.textList(filter.get("users")),
			Groups: dec.values.textList(filter.get("groups")),
		},
		node: f.value,
	}
}

func (dec *docDecoder) decodeReservation(f field) *ReservationDoc {
	r := dec.values.record(f, "id", "node", "nodes", "queue", "resources", "from", "until", "labels", "refines")
	return &ReservationDoc{
		ID:        dec.values.text(r.get("id")),
		Node:      dec.values.text(r.get("node")),
		Nodes:     dec.values.textList(r.get("nodes")),
		From:      dec.values.text(r.get("from")),
		Until:     dec.values.text(r.get("until")),
		Queue:     dec.values.text(r.get("queue")),
		Resources: dec.values.textMap(r.get("resources")),
		Labels:    dec.values.textMap(r.get("labels")),
		Refines:   dec.values.text(r.get("refines")),
		node:      f.value,
	}
}
