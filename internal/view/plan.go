package view

// Plan says what a queue file would do to one resource manager's partitions,
// compared with leaving things as they are.
type Plan struct {
	RM string `json:"rm"`
	// Warnings are about the file itself, and name the line.
	Warnings []string `json:"warnings"`
	// Partitions lists only those that would change in some way.
	Partitions []PartitionPlan `json:"partitions"`
}

// Action is what a queue file does to a partition or a queue.
type Action string

// The actions.
const (
	Added   Action = "added"
	Changed Action = "changed"
	// Drained queues have left the file, and go once their applications end.
	Drained Action = "drained"
	Removed Action = "removed"
)

// PartitionPlan is the part of a plan that concerns one partition.
type PartitionPlan struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Settings are the partition's own.
	Settings []Setting     `json:"settings"`
	Queues   []QueueChange `json:"queues"`
	// OverLimit lists who would hold more than a new or changed limit allows.
	OverLimit []Excess `json:"overLimit"`
	// Starts lists pending asks that would be placed, predicates permitting.
	Starts []Effect `json:"starts"`
	// Stops lists pending asks that a limit would newly keep from running.
	Stops []Effect `json:"stops"`
	// Preemptible lists running work that would newly be open to preemption.
	Preemptible []Effect `json:"preemptible"`
}

// QueueChange is what happens to one queue.
type QueueChange struct {
	Path     string    `json:"path"`
	Action   Action    `json:"action"`
	Settings []Setting `json:"settings"`
}

// Setting is one value that differs, written as in a queue file; empty is unset.
type Setting struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// QueueKind is the Kind of an Excess that is a queue's own.
const QueueKind Kind = "queue"

// Excess is a queue, user or group that would be over a limit.
type Excess struct {
	Kind  Kind   `json:"kind"`
	Name  string `json:"name"`
	Queue string `json:"queue"`
	// Text is a sentence with the numbers.
	Text string `json:"text"`
}

// Effect is what happens to some of one application's asks or allocations.
type Effect struct {
	Application string  `json:"application"`
	Queue       string  `json:"queue"`
	User        string  `json:"user"`
	Count       int     `json:"count"`
	Resources   Amounts `json:"resources,omitempty"`
	// Text gives the cause, for Stops and Preemptible.
	Text string `json:"text,omitempty"`
}
