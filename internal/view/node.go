package view

import "time"

// Condition is something that keeps new work from a node, or from a part of it.
type Condition string

// The conditions. The first three close the node.
const (
	NodeDrained     Condition = "drained"
	NodeCordoned    Condition = "cordoned"
	NodeMaintenance Condition = "maintenance"
	NodeReserved    Condition = "reserved"
	NodeHeld        Condition = "held"
	NodeBooked      Condition = "booked"
)

// Conditions lists them all.
var Conditions = []Condition{NodeDrained, NodeCordoned, NodeMaintenance, NodeReserved, NodeHeld, NodeBooked}

// Claim is room on a node that is held or booked for an ask, reserved for a queue, or closed for maintenance.
type Claim struct {
	Kind Condition `json:"kind"`
	Owner
	Reservation string    `json:"reservation,omitempty"`
	Resources   Amounts   `json:"resources,omitempty"`
	From        time.Time `json:"from,omitzero"`
	Until       time.Time `json:"until,omitzero"`
	// Upcoming says that a reservation or maintenance window has yet to open. It is then no condition.
	Upcoming bool `json:"upcoming,omitempty"`
}

// NodePage is a page of nodes.
type NodePage struct {
	Page[Node]
	// Counts is there only if it was asked for.
	Counts *NodeCounts `json:"counts,omitempty"`
}

// NodeCounts covers the nodes that pass every filter but only.
type NodeCounts struct {
	All        int               `json:"all"`
	Conditions map[Condition]int `json:"conditions"`
	// Labels lists the attributes that are of use for grouping: some nodes share a value.
	Labels []string `json:"labels"`
}

// NodeDetail is one node with its attributes.
type NodeDetail struct {
	Node
	Attributes map[string]string `json:"attributes,omitempty"`
}

// GroupMembers is the most nodes that a NodeGroup lists.
const GroupMembers = 96

// NodeGroup sums up the nodes that have one value of an attribute. Lists of them are by value.
type NodeGroup struct {
	// Value is empty for the nodes without the attribute.
	Value    string  `json:"value"`
	Nodes    int     `json:"nodes"`
	Capacity Amounts `json:"capacity,omitempty"`
	// Used includes foreign work, and Reserved is idle.
	Used     Amounts `json:"used,omitempty"`
	Reserved Amounts `json:"reserved,omitempty"`
	// Members are its first nodes.
	Members []GroupMember `json:"members"`
}

// GroupMember is a part of a Node.
type GroupMember struct {
	ID         string      `json:"id"`
	Share      float64     `json:"share"`
	Conditions []Condition `json:"conditions,omitempty"`
}
