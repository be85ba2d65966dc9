package store

// Kind names one of the three collections in a Backend.
type Kind string

// The kinds of record.
const (
	Reservations Kind = "reservations"
	Suspensions  Kind = "suspensions"
	Usage        Kind = "usage"
)

// Format is the newest version of the records' contents. A Backend keeps it beside them,
// and refuses with ErrNewer what a later release has written.
const Format = 3

// MaxPiece is the most bytes in a record of usage, so that one fits a Kubernetes object.
const MaxPiece = 768 << 10

// Backend keeps named records where they outlast the process. A name has at most 60
// lower-case letters, digits and inner hyphens. Values are opaque bytes.
//
// Each call is atomic and is durable once it returns; nothing spans two records. Calls for
// Usage come from other goroutines than the rest, at the same time. Only one process may
// write at a time.
type Backend interface {
	// List passes each record of a kind whose name starts with prefix, in any order. It
	// stops at the first error. each does not keep the value.
	List(kind Kind, prefix string, each func(name string, value []byte) error) error
	// Put adds or replaces a record.
	Put(kind Kind, name string, value []byte) error
	// Delete drops a record, if it is there.
	Delete(kind Kind, name string) error
	Close() error
}
