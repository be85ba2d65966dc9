package engine

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

func (r *rig) reserveCores(node int, queue string, count int64) {
	id := fmt.Sprint("n", node)
	r.must(r.Reserve(r.clock, "", config.Reservation{ID: id, Node: id, Queue: "root." + queue, Resources: config.Quantities{"vcore": 1000 * count}}))
}

func TestFreedReservedRoomWakesOneAsk(t *testing.T) {
	bound{fixed: 50}.holds(t, func(waiting int) int {
		r := newRig(t, "{name: owner}, {name: other}", 4, cores(1))
		for node := range 4 {
			r.reserveCores(node, "owner", 1)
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
			r.reserveCores(node, "owner", 1)
		}
		app := r.addApp("other", 0)
		return r.workPerRound(func() { r.submit(1, msg.Ask{App: app, Size: cores(1)}) })
	})
}

func TestFullReservationsCostTheirOwnerNothing(t *testing.T) {
	bound{fixed: 50}.holds(t, func(reservations int) int {
		r := newRig(t, "{name: owner}", reservations, cores(2))
		for node := range reservations {
			r.reserveCores(node, "owner", 1)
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

// Each node keeps a core idle that no waiting ask could use.
func TestRemnantsOfReservedRoomCostTheirOwnerNothing(t *testing.T) {
	bound{fixed: 100}.holds(t, func(nodes int) int {
		r := newRig(t, "{name: owner}", nodes, cores(3))
		for node := range nodes {
			r.reserveCores(node, "owner", 3)
		}
		r.submit(2*nodes, msg.Ask{App: r.addApp("owner", 0), Size: cores(2)})
		return r.workPerRound(r.endOldest)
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
			r.reserveCores(i, fmt.Sprint("q", i), 1)
			r.submit(1, msg.Ask{App: r.addApp(fmt.Sprint("q", i), 0), Size: cores(3)})
		}
		app := r.addApp("other", 0)
		return r.workPerRound(func() { r.submit(1, msg.Ask{App: app, Size: cores(1)}) })
	})
}

// The queue's max is all reserved, on some of the nodes. Whole-node asks and gangs wait
// ahead of a flow of small asks, and must run by their bookings. The cost is that of
// planning those, whose number has a limit.
func TestBookingReservedRoomIsApartFromTheCluster(t *testing.T) {
	for name, reservedOf := range map[string]func(nodes int) int{
		"on every node": func(nodes int) int { return nodes },
		"on a few":      func(int) int { return 8 },
	} {
		t.Run(name, func(t *testing.T) {
			lasting := func(runtime string) []msg.Tag { return []msg.Tag{{Key: "allot-scheduler/runtime", Value: runtime}} }
			bound{fixed: 3000}.holds(t, func(nodes int) int {
				reserved := reservedOf(nodes)
				r := newRig(t, fmt.Sprintf("{name: q, resources: {max: {vcore: %d}}}", 2*reserved), nodes, cores(3))
				for node := range reserved {
					r.reserveCores(node, "q", 2)
				}
				small := r.addApp("q", 0)
				r.submit(2*reserved, msg.Ask{App: small, Size: cores(1), Tags: lasting("2h")})
				r.run()
				random := rand.New(rand.NewPCG(1, 1))
				random.Shuffle(len(r.placed), reflect.Swapper(r.placed))
				gang, large := r.addApp("q", 4), r.addApp("q", 0)
				r.submit(2, msg.Ask{App: gang, Size: cores(2), TaskGroup: "workers", Placeholder: true})
				r.submit(nodes, msg.Ask{App: large, Size: cores(2), Tags: lasting("3h")})
				r.wait(time.Minute)
				ends, started := 2*reserved, map[string]bool{}
				work := r.effort(func() {
					for range ends {
						r.submit(1, msg.Ask{App: small, Size: cores(1), Tags: lasting("3h")})
						r.endOldest()
						r.wait(time.Second)
					}
				})
				for _, a := range r.placed {
					started[a.App] = true
				}
				if !started[large] || !started[gang] {
					t.Errorf("of %s and %s, these have started: %v", large, gang, started)
				}
				return work / ends
			})
		})
	}
}
