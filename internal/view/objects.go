package view

import (
	"time"

	"github.com/allot-scheduler/allot/internal/msg"
)

// Queue is one queue. Lists of them are in tree order: each parent, then its
// children's subtrees by name. Amounts and counts cover the subtree.
type Queue struct {
	Path  string `json:"path"`
	Depth int    `json:"depth"` // 0 for root
	Leaf  bool   `json:"leaf"`
	// Dynamic queues were made by a placement rule.
	Dynamic  bool `json:"dynamic"`
	Draining bool `json:"draining"`
	// Suspended is set on the queue that was named, not on its descendants.
	Suspended bool `json:"suspended"`
	// Policy orders a leaf's applications, or a parent's children.
	Policy   string  `json:"policy"`
	Weight   float64 `json:"weight"`
	Withhold bool    `json:"withhold"`

	Guaranteed Amounts `json:"guaranteed,omitempty"`
	// Max is the queue's own; on root it is the capacity of the partition.
	Max       Amounts `json:"max,omitempty"`
	Allocated Amounts `json:"allocated,omitempty"`
	Pending   Amounts `json:"pending,omitempty"`

	RunningApplications int    `json:"runningApplications"`
	MaxApplications     uint64 `json:"maxApplications"` // 0 is unlimited
}

// Kind tells users from groups.
type Kind string

// The kinds.
const (
	User  Kind = "user"
	Group Kind = "group"
)

// Usage is what one user or group holds within one queue's subtree. There is a
// row for root, and one for each queue on which a limit applies to them.
type Usage struct {
	Kind  Kind    `json:"kind"`
	Name  string  `json:"name"`
	Queue string  `json:"queue"`
	Used  Amounts `json:"used,omitempty"`
	Max   Amounts `json:"max,omitempty"`

	RunningApplications int    `json:"runningApplications"`
	MaxApplications     uint64 `json:"maxApplications"` // 0 is unlimited
	// Share is the largest fraction in use of any of the limits; 0 without one.
	Share float64 `json:"share"`
}

// Application is one application. Lists of them are oldest first.
type Application struct {
	ID        string    `json:"id"`
	Queue     string    `json:"queue"`
	User      string    `json:"user"`
	State     string    `json:"state"`
	Suspended bool      `json:"suspended"`
	Submitted time.Time `json:"submitted"`

	Allocated   Amounts `json:"allocated,omitempty"`
	Pending     Amounts `json:"pending,omitempty"`
	Allocations int     `json:"allocations"`
	PendingAsks int     `json:"pendingAsks"`
	// Reason is that of the first pending ask, or of the rejection.
	Reason *Reason `json:"reason,omitempty"`
}

// Reason answers "why is this pending?".
type Reason struct {
	Blocker msg.Blocker `json:"blocker"`
	Text    string      `json:"text"`
	// Queue is the queue whose setting blocks, if any.
	Queue string `json:"queue,omitempty"`
	// Refusals counts nodes by predicate message.
	Refusals map[string]int `json:"refusals,omitempty"`
	// Booking names the ask, reservation or maintenance window whose booking keeps it from free room.
	Booking string `json:"booking,omitempty"`
	// ExpectedStart is when it should have its room and quota, if that is known.
	ExpectedStart time.Time `json:"expectedStart,omitzero"`
}

// Rejected is the blocker of an application that was never admitted.
const Rejected msg.Blocker = "rejected"

// Why is the reason of one ask, or of an application's first pending ask.
type Why struct {
	Application Application `json:"application"`
	Ask         string      `json:"ask,omitempty"`
	Reason      Reason      `json:"reason"`
}

// Node is one node. Lists of them are ordered by ID.
type Node struct {
	ID        string  `json:"id"`
	Drained   bool    `json:"drained"`
	Capacity  Amounts `json:"capacity,omitempty"`
	Allocated Amounts `json:"allocated,omitempty"`
	// Occupied is taken by foreign work.
	Occupied    Amounts `json:"occupied,omitempty"`
	Available   Amounts `json:"available,omitempty"`
	Allocations int     `json:"allocations"`
	// Held nodes are kept or booked for a waiting ask.
	Held bool `json:"held"`
	// Share is the largest fraction of any resource that is in use or reserved.
	Share float64 `json:"share"`
	// Cordoned nodes get no new work from their resource manager.
	Cordoned bool `json:"cordoned"`
	// Reserved is the part of Available that is set aside for queues.
	Reserved Amounts `json:"reserved,omitempty"`
	// Conditions sums up the rest, in the order of the constants.
	Conditions []Condition `json:"conditions,omitempty"`
	// Claims says for whom it is kept, now or later.
	Claims []Claim `json:"claims,omitempty"`
}
