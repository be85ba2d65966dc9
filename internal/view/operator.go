package view

import (
	"context"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Operator carries out the requests that change state. rm is always the ID of a
// registered resource manager. Refusals wrap msg.ErrInvalid, msg.ErrNotFound or
// msg.ErrConflict.
type Operator interface {
	Reserve(ctx context.Context, rm, partition string, r config.Reservation) error
	// Unreserve gives back the amounts, or with nil the whole reservation.
	Unreserve(ctx context.Context, rm, partition, id string, amounts config.Quantities) error
	Suspend(ctx context.Context, rm string, what msg.Suspension, suspended bool) error
	// Durable reports whether changes outlive a restart.
	Durable() bool
}

// Reserve asks for an amount on one node to be set aside for a queue.
type Reserve struct {
	ID        string            `json:"id"`
	Node      string            `json:"node"`
	Queue     string            `json:"queue"`
	Resources Amounts           `json:"resources"`
	Labels    map[string]string `json:"labels,omitempty"`
	// Refines is the ID of the reservation that this one is carved from.
	Refines string `json:"refines,omitempty"`
}

// Unreserve gives back part of a reservation, or without Resources all of it.
type Unreserve struct {
	ID        string  `json:"id"`
	Resources Amounts `json:"resources,omitempty"`
}

// Reservation is a reservation and its state. Lists of them are ordered by ID.
type Reservation struct {
	Reserve
	// Used, Refined and Idle add up to Resources while it is attached.
	Used    Amounts `json:"used,omitempty"`
	Refined Amounts `json:"refined,omitempty"`
	Idle    Amounts `json:"idle,omitempty"`
	// Declared ones come from the queue file.
	Declared bool `json:"declared"`
	// Attached is false while the reservation holds no room, and Inactive says why.
	Attached bool   `json:"attached"`
	Inactive string `json:"inactive,omitempty"`
}

// Suspension names one application or one queue, never both.
type Suspension struct {
	Application string `json:"application,omitempty"`
	Queue       string `json:"queue,omitempty"`
}
