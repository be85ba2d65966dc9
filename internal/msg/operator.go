package msg

import "errors"

// Refusals of an operator's request wrap one of these.
var (
	ErrInvalid  = errors.New("invalid request")
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
)

// Suspension names one application or one queue, never both.
type Suspension struct{ Partition, App, Queue string }
