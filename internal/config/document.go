package config

import "gopkg.in/yaml.v3"

// Document is a queue file as written, except that every partition has a name and
// one root, which carries the partition's limits. It marshals to the YAML and
// JSON of YuniKorn's config route.
//
// The node fields of its parts locate problems. Checking clears them, so that a
// Config does not keep the syntax tree alive.
type Document struct {
	Partitions []*PartitionDoc `yaml:"partitions"`
	Checksum   string          `yaml:"checksum,omitempty" json:",omitempty"`
}

// PartitionDoc is a partition as written.
type PartitionDoc struct {
	Name              string            `yaml:"name"`
	Queues            []*QueueDoc       `yaml:"queues"`
	PlacementRules    []*RuleDoc        `yaml:"placementrules,omitempty" json:",omitempty"`
	Limits            []*LimitDoc       `yaml:"limits,omitempty" json:",omitempty"`
	Preemption        PreemptionDoc     `yaml:"preemption,omitempty"`
	NodeSortPolicy    NodeSortDoc       `yaml:"nodesortpolicy,omitempty"`
	UserGroupResolver ResolverDoc       `yaml:"usergroupresolver,omitempty"`
	Reservations      []*ReservationDoc `yaml:"reservations,omitempty" json:",omitempty"`
	node              *yaml.Node
}

// PreemptionDoc holds a partition's switches; nil means not written.
type PreemptionDoc struct {
	Enabled                *bool `yaml:"enabled,omitempty" json:",omitempty"`
	QuotaPreemptionEnabled *bool `yaml:"quotapreemptionenabled,omitempty" json:",omitempty"`
}

// NodeSortDoc is a node sort policy as written.
type NodeSortDoc struct {
	Type            string             `yaml:"type"`
	ResourceWeights map[string]float64 `yaml:"resourceweights,omitempty" json:",omitempty"`
	Spare           []string           `yaml:"spare,omitempty" json:",omitempty"`
}

// ResolverDoc names a group resolver.
type ResolverDoc struct {
	Type string `yaml:"type,omitempty" json:"type,omitempty"`
}

// QueueDoc is a queue as written.
type QueueDoc struct {
	Name            string            `yaml:"name"`
	Parent          bool              `yaml:"parent,omitempty" json:",omitempty"`
	Resources       ResourcesDoc      `yaml:"resources,omitempty"`
	MaxApplications uint64            `yaml:"maxapplications,omitempty" json:",omitempty"`
	Budget          *BudgetDoc        `yaml:"budget,omitempty" json:",omitempty"`
	Properties      map[string]string `yaml:"properties,omitempty" json:",omitempty"`
	AdminACL        string            `yaml:"adminacl,omitempty" json:",omitempty"`
	SubmitACL       string            `yaml:"submitacl,omitempty" json:",omitempty"`
	ChildTemplate   TemplateDoc       `yaml:"childtemplate,omitempty"`
	Queues          []*QueueDoc       `yaml:"queues,omitempty" json:",omitempty"`
	Limits          []*LimitDoc       `yaml:"limits,omitempty" json:",omitempty"`
	node            *yaml.Node
}

// ResourcesDoc holds quantities as written.
type ResourcesDoc struct {
	Guaranteed map[string]string `yaml:"guaranteed,omitempty" json:",omitempty"`
	Max        map[string]string `yaml:"max,omitempty" json:",omitempty"`
}

// TemplateDoc is a child template as written.
type TemplateDoc struct {
	MaxApplications uint64            `yaml:"maxapplications,omitempty" json:",omitempty"`
	Properties      map[string]string `yaml:"properties,omitempty" json:",omitempty"`
	Resources       ResourcesDoc      `yaml:"resources,omitempty"`
	Budget          *BudgetDoc        `yaml:"budget,omitempty" json:",omitempty"`
}

// LimitDoc is a user or group limit as written.
type LimitDoc struct {
	Limit           string            `yaml:"limit"`
	Users           []string          `yaml:"users,omitempty" json:",omitempty"`
	Groups          []string          `yaml:"groups,omitempty" json:",omitempty"`
	MaxResources    map[string]string `yaml:"maxresources,omitempty" json:",omitempty"`
	MaxApplications uint64            `yaml:"maxapplications,omitempty" json:",omitempty"`
	Budget          *BudgetDoc        `yaml:"budget,omitempty" json:",omitempty"`
	node            *yaml.Node
}

// BudgetDoc is a budget as written.
type BudgetDoc struct {
	Period string            `yaml:"period"`
	Hours  map[string]string `yaml:"hours"`
	Spent  string            `yaml:"spent,omitempty" json:",omitempty"`
}

// RuleDoc is a placement rule as written.
type RuleDoc struct {
	Name   string    `yaml:"name"`
	Create bool      `yaml:"create,omitempty" json:",omitempty"`
	Filter FilterDoc `yaml:"filter,omitempty"`
	Parent *RuleDoc  `yaml:"parent,omitempty" json:",omitempty"`
	Value  string    `yaml:"value,omitempty" json:",omitempty"`
	node   *yaml.Node
}

// FilterDoc is a rule's filter as written.
type FilterDoc struct {
	Type   string   `yaml:"type"`
	Users  []string `yaml:"users,omitempty" json:",omitempty"`
	Groups []string `yaml:"groups,omitempty" json:",omitempty"`
}

// ReservationDoc is a declared reservation as written.
type ReservationDoc struct {
	ID        string            `yaml:"id"`
	Node      string            `yaml:"node,omitempty" json:",omitempty"`
	Nodes     []string          `yaml:"nodes,omitempty" json:",omitempty"`
	Queue     string            `yaml:"queue,omitempty" json:",omitempty"`
	Resources map[string]string `yaml:"resources,omitempty" json:",omitempty"`
	From      string            `yaml:"from,omitempty" json:",omitempty"`
	Until     string            `yaml:"until,omitempty" json:",omitempty"`
	Labels    map[string]string `yaml:"labels,omitempty" json:",omitempty"`
	Refines   string            `yaml:"refines,omitempty" json:",omitempty"`
	node      *yaml.Node
}
