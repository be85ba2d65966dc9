package view

import "time"

// ApplicationPage is a page of applications.
type ApplicationPage struct {
	Page[Application]
	// Counts is there only if it was asked for.
	Counts *ApplicationCounts `json:"counts,omitempty"`
}

// ApplicationCounts covers the applications that pass every filter but state, pending and blocker.
type ApplicationCounts struct {
	States map[string]int `json:"states"`
	// Waiting counts those with a pending ask.
	Waiting int       `json:"waiting"`
	Blocked []Blocked `json:"blocked"`
}

// RemovedState is that of an application which its resource manager has removed. Only its events are known.
const RemovedState = "Removed"

// ApplicationDetail is all that is known of one application. Its reason has the expected start.
type ApplicationDetail struct {
	Application
	Groups   []string  `json:"groups,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
	Peak     Amounts   `json:"peak,omitempty"`
	Blocked  []Blocked `json:"blocked"`
	Gang     *Gang     `json:"gang,omitempty"`
	Bookings []Booking `json:"bookings"`
	// Events has the latest that the core still keeps, newest first.
	Events []Event `json:"events"`
}

// Gang is the part of an application that starts whole.
type Gang struct {
	// Total and Hard are as declared. They and Placed are known while the application is active.
	Total Amounts `json:"total,omitempty"`
	Hard  bool    `json:"hard"`
	// Placed counts the placeholders on nodes.
	Placed     int         `json:"placed"`
	TaskGroups []TaskGroup `json:"taskGroups"`
}

// TaskGroup counts the placeholders of one part of a gang. Resources is for each.
type TaskGroup struct {
	Name      string  `json:"name"`
	Resources Amounts `json:"resources,omitempty"`
	Members   int     `json:"members"`
	Replaced  int     `json:"replaced"`
	TimedOut  int     `json:"timedOut"`
}

// Event is something that happened to an application, or to a run of its asks.
type Event struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
	// Asks counts the asks that it happened to, and Ask is the key of the last.
	Asks int    `json:"asks,omitempty"`
	Ask  string `json:"ask,omitempty"`
}

// Owner names an ask, and whose it is.
type Owner struct {
	Ask         string `json:"ask,omitempty"`
	Application string `json:"application,omitempty"`
	Queue       string `json:"queue,omitempty"`
	User        string `json:"user,omitempty"`
}

// Allocation is work on a node. Foreign work has no application, and no times.
type Allocation struct {
	Owner
	Node        string    `json:"node"`
	Resources   Amounts   `json:"resources,omitempty"`
	TaskGroup   string    `json:"taskGroup,omitempty"`
	Placeholder bool      `json:"placeholder"`
	Started     time.Time `json:"started,omitzero"`
	ExpectedEnd time.Time `json:"expectedEnd,omitzero"`
	// Declared says that ExpectedEnd is no estimate, and Leaving that it has been told to stop.
	Declared bool `json:"declared"`
	Leaving  bool `json:"leaving"`
}

// Booking is room and quota promised to a waiting ask or gang. Lists of them are by start.
type Booking struct {
	Owner
	Members   int     `json:"members"`
	Resources Amounts `json:"resources,omitempty"` // of all the members
	// Nodes is empty while it waits for a limit.
	Nodes []string  `json:"nodes"`
	Since time.Time `json:"since"`
	Start time.Time `json:"start"`
	// ExpectedEnd holds if it starts on time. Declared says that its run time is no estimate.
	ExpectedEnd time.Time `json:"expectedEnd"`
	Declared    bool      `json:"declared"`
}
