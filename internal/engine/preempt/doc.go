// Package preempt evicts running work, for one of five reasons:
//
//   - an ask's queue is under its guarantee (right.go)
//   - an ask's queue has less than its weighted share (reclaim.go)
//   - an ask has a higher priority than work in its own leaf (right.go)
//   - an ask requires a node that is full (required.go)
//   - a queue is over its max (overmax.go)
//
// Each reason is a warrant, which says who may be taken. One chooser serves them all: it
// picks, of the victims that a warrant allows, the set with the least toll (toll.go).
//
// The first three reasons need a search, called a hunt. Each queue with asks that may preempt
// has an asker, which starts hunts and gives them turns. A hunt surveys the nodes, has the
// chooser price each, and seats the ask, or each member of a gang, on the cheapest that
// predicates accept. Seats collect in a plan, which changes nothing. Only a plan that seats
// every member is proposed: the victims are then told to stop, and each member gets a claim,
// which keeps the room and the quota for it until they have. A gang with a topology is planned
// in one domain after another, and the best plan is proposed (sites.go).
//
// For example, an ask of 2 CPUs hunts on two full nodes. On n1 it would take one allocation
// of priority 50, and on n2 two of priority 1. The queues' tallies show that something of
// priority 1 runs, so the survey does not stop at n1. The toll on n2 is less, and the
// predicates agree, so those two are evicted and the ask claims n2.
//
// No search runs for long. Each works in turns, counts its work in the engine's statistics,
// and expects the books to have changed between one turn and the next.
package preempt
