// Package scheduler is the state machine behind one resource manager: its
// applications, asks and nodes, and the runs that match them. It has no lock,
// goroutine or clock; time and the random seed are inputs, and the same inputs give
// the same decisions. It is Allot's engine; programs that embed Allot use package core.
//
// Waiting work is kept in order at four levels: queues, lanes, applications and
// shapes. Each level offers the one above only its smallest demands, less those
// that its own limit refuses, so a search never enters blocked work and a freed
// slot wakes nothing but the path to it. docs/architecture.md has the whole picture.
package scheduler
