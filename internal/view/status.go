package view

import "time"

// Status says whether a partition is being scheduled. It costs the same at any size, and
// answers while a loop is stuck.
type Status struct {
	Time time.Time `json:"time"`
	// Partitions and Partition are as in Overview.
	Partitions []PartitionName `json:"partitions"`
	Partition  *PartitionName  `json:"partition"`
	// Capacity, Allocated and Pending are absent while the loop is stuck.
	Capacity  Amounts `json:"capacity,omitempty"`
	Allocated Amounts `json:"allocated,omitempty"`
	Pending   Amounts `json:"pending,omitempty"`
	// Stopped says why nothing is being scheduled in the partition, if that is so.
	Stopped string `json:"stopped,omitempty"`
	// Failing lists the health checks of the whole core that fail.
	Failing []FailingCheck `json:"failing"`
	// SignedIn says that the request carried the core's token.
	SignedIn bool `json:"signedIn"`
	// ReadOnly says why not even the token can change state, if that is so.
	ReadOnly string `json:"readOnly,omitempty"`
}

// FailingCheck is a health check that fails, and why.
type FailingCheck struct {
	Name string `json:"name"`
	Text string `json:"text"`
}
