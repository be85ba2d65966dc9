// Package events records what the scheduler did. The loop collects events in a
// Batch and hands them to a Ring, from which readers pull at their own pace.
package events

import "github.com/allot-scheduler/allot/internal/resource"

// Event is one change to one object. Time is in Unix nanoseconds.
type Event struct {
	Time   int64
	Type   Type
	Change Change
	Detail Detail

	Object, Reference, Message string
	Resource                   resource.Vector
}

// Batch collects the events of one slice of the loop.
type Batch struct{ Events []Event }

// Add appends an event.
func (b *Batch) Add(e Event) { b.Events = append(b.Events, e) }

// Reset empties the batch and keeps its storage.
func (b *Batch) Reset() { b.Events = b.Events[:0] }

// Type is the kind of object that an event is about. Types, changes and details
// are numbered as in the scheduler interface.
type Type uint8

// The types.
const (
	Request Type = iota + 1
	App
	Node
	Queue
	UserGroup
)

// Change says what was done to the object.
type Change uint8

// The changes.
const (
	None Change = iota
	Set
	Add
	Remove
)

// Detail says which part of the object changed, or why.
type Detail uint16

// The details.
const (
	NoDetail Detail = 0

	RequestCancel  Detail = 100
	RequestAlloc   Detail = 101
	RequestTimeout Detail = 102

	AppAlloc          Detail = 200
	AppRequest        Detail = 201
	AppReject         Detail = 202
	AppNew            Detail = 203
	AppAccepted       Detail = 204
	AppRunning        Detail = 206
	AppCompleting     Detail = 207
	AppCompleted      Detail = 208
	AppFailing        Detail = 209
	AppFailed         Detail = 210
	AppResuming       Detail = 211
	AppExpired        Detail = 212
	AppCannotRunQueue Detail = 213
	AppRunnableQueue  Detail = 214
	AppCannotRunQuota Detail = 215
	AppRunnableQuota  Detail = 216

	NodeDecommission Detail = 300
	NodeSchedulable  Detail = 302
	NodeAlloc        Detail = 303
	NodeCapacity     Detail = 304
	NodeOccupied     Detail = 305
	NodeReservation  Detail = 306

	QueueConfig     Detail = 400
	QueueDynamic    Detail = 401
	QueueType       Detail = 402
	QueueMax        Detail = 403
	QueueGuaranteed Detail = 404
	QueueApp        Detail = 405
	QueueAlloc      Detail = 406

	AllocCancel      Detail = 500
	AllocPreempt     Detail = 501
	AllocTimeout     Detail = 502
	AllocReplaced    Detail = 503
	AllocNodeRemoved Detail = 504

	UserLimit     Detail = 600
	GroupLimit    Detail = 601
	AppLink       Detail = 602
	UserResource  Detail = 603
	GroupResource Detail = 604
)
