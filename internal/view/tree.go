package view

// Tree is a page of the queues in one subtree.
type Tree struct {
	Page[Branch]
	// Top is the queue that the subtree starts at, and Properties are its own and inherited ones.
	Top        Branch            `json:"top"`
	Properties map[string]string `json:"properties,omitempty"`
	// Counts says how many queues each value of the parameter only would keep.
	Counts map[string]int `json:"counts"`
}

// Branch is a queue, and how it fares.
type Branch struct {
	Queue
	Children int `json:"children"`
	// Open says that its children follow it in the list.
	Open bool `json:"open"`
	// Ceiling is the least max on the way to root.
	Ceiling     Amounts `json:"ceiling,omitempty"`
	PendingAsks int     `json:"pendingAsks"`
	// BlockedAtMax counts the pending asks that a max or maxapplications holds back, its own or one above it.
	BlockedAtMax int `json:"blockedAtMax"`
	// BelowGuarantee lists the resources that it waits for while it holds less than its guarantee.
	BelowGuarantee []string `json:"belowGuarantee,omitempty"`
}

// Account is one user or group with an active application.
type Account struct {
	Kind    Kind    `json:"kind"`
	Name    string  `json:"name"`
	Used    Amounts `json:"used,omitempty"`
	Pending Amounts `json:"pending,omitempty"`

	RunningApplications int `json:"runningApplications"`
	PendingAsks         int `json:"pendingAsks"`
	// Share is the largest fraction of the partition that it holds of any resource.
	Share float64 `json:"share"`
	// Limits has a row for each queue on which a limit applies, the nearest to it first.
	Limits []Usage `json:"limits"`
}
