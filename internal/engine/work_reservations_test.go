package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

func (r *rig) reserveCore(node int, queue string) {
	id := fmt.Sprint("n", node)
	r.must(r.Reserve(r.clock, "", config.Reservation{ID: id, Node: id, Queue: "root." + queue, Resources: config.Quantities{"vcore": 1000}}))
}

func TestFreedReservedRoomWakesOneAsk(t *testing.T) {
	bound{fixed: 50}.holds(t, func(waiting int) int {
		r := newRig(t, "{name: owner}, {name: other}", 4, cores(1))
		for node := range 4 {
			r.reserveCore(node, "owner")
		}
		for range waiting {
			r.submit(1, msg.Ask{App: r.addApp("other", 0), Size: cores(1)})
			r.submit(1, msg.Ask{App: r.addApp("owner", 0), Size: cores(1)})
		}
		return r.workPerRound(r.endOldest)
	})
}

func TestIdleReservationsCostOtherQueuesNothing(t *testing.T) {
	bound{fixed: 50}.holds(t, func(reservations int) int {
		r := newRig(t, "{name: owner}, {name: other}", reservations, cores(2))
		for node := range reservations {
			r.reserveCore(node, "owner")
		}
		app := r.addApp("other", 0)
		return r.workPerRound(func() { r.submit(1, msg.Ask{App: app, Size: cores(1)}) })
	})
}

func TestFullReservationsCostTheirOwnerNothing(t *testing.T) {
	bound{fixed: 50}.holds(t, func(reservations int) int {
		r := newRig(t, "{name: owner}", reservations, cores(2))
		for node := range reservations {
			r.reserveCore(node, "owner")
		}
		app := r.addApp("owner", 0)
		r.submit(reservations, msg.Ask{App: app, Size: cores(1)})
		r.run()
		if idle := r.partitions[0].books.Queues.At("root.owner").IdlePools.Len(); idle > 0 {
			t.Errorf("a search would look at %d reservations", idle)
		}
		return r.workPerRound(func() { r.submit(1, msg.Ask{App: app, Size: cores(1)}) })
	})
}

// This cost grows with the backlog: after any change, every queue that has both
// waiting work and idle reserved room is searched again.
func TestAChangeLooksAtEachOwnerThatCannotUseItsRoom(t *testing.T) {
	bound{fixed: 50, each: 2}.holds(t, func(owners int) int {
		var queues strings.Builder
		for i := range owners {
			fmt.Fprintf(&queues, "{name: q%d}, ", i)
		}
		r := newRig(t, queues.String()+"{name: other}", owners, cores(2))
		for i := range owners {
			r.reserveCore(i, fmt.Sprint("q", i))
			r.submit(1, msg.Ask{App: r.addApp(fmt.Sprint("q", i), 0), Size: cores(3)})
		}
		app := r.addApp("other", 0)
		return r.workPerRound(func() { r.submit(1, msg.Ask{App: app, Size: cores(1)}) })
	})
}
