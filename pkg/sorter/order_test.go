package sorter

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/demand"
	"github.com/allot-scheduler/allot/internal/resource"
)

// room admits the demands that fit, and counts the fronts that it is shown.
type room struct {
	resource.Vector
	shown int
}

func (r *room) Admits(front demand.Front) bool {
	r.shown++
	return slices.ContainsFunc(front, func(d demand.Demand) bool { return d.Size.FitsIn(r.Vector) })
}

func sized(cpu, memory int64) resource.Vector {
	return resource.Vector{{ID: resource.VCore, Amount: cpu}, {ID: resource.Memory, Amount: memory}}
}

func wanting(cpu, memory int64) demand.Front {
	return demand.Front{{Size: &demand.Size{Vector: sized(cpu, memory)}}}
}

func visited[T any](o *Order[T], filter demand.Filter) (clients []T) {
	o.Each(filter, func(e *Entry[T]) bool {
		clients = append(clients, e.Client)
		return true
	})
	return clients
}

// The sizes are anti-correlated, so that fronts overflow and must merge.
func TestOrderAgreesWithSortingAndFiltering(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 0))
	var order Order[int]
	entries := make([]Entry[int], 120)
	keys, fronts := map[int]Key{}, map[int]demand.Front{}
	for step := range 4000 {
		i := random.IntN(len(entries))
		if entries[i].Client = i; random.IntN(4) == 0 {
			entries[i].Remove()
			delete(keys, i)
		} else {
			cpu := 1 + random.Int64N(60)
			keys[i], fronts[i] = Key{random.Int64N(9), int64(i)}, wanting(cpu, 61-cpu+random.Int64N(3))
			order.Put(&entries[i], keys[i], fronts[i], 1)
		}
		filter := &room{Vector: sized(random.Int64N(62), random.Int64N(62))}
		var want []int
		for client := range keys {
			if filter.Admits(fronts[client]) {
				want = append(want, client)
			}
		}
		slices.SortFunc(want, func(a, b int) int { return slices.Compare(keys[a], keys[b]) })
		if got := visited(&order, filter); !slices.Equal(got, want) || order.Len() != len(keys) {
			t.Fatalf("step %d: got %v, want %v", step, got, want)
		}
	}
}

func TestBlockedClientsAreSkippedInBulk(t *testing.T) {
	const blocked = 20_000
	var order Order[int]
	entries := make([]Entry[int], blocked+1)
	for i := range blocked {
		order.Put(&entries[i], Key{int64(i)}, [...]demand.Front{wanting(9, 1), wanting(1, 9)}[i%2], 1)
	}
	entries[blocked].Client = 1
	order.Put(&entries[blocked], Key{blocked}, wanting(2, 2), 1)
	filter := &room{Vector: sized(8, 8)}
	if got := visited(&order, filter); !slices.Equal(got, []int{1}) || filter.shown > 100 {
		t.Errorf("found %v after %d tests", got, filter.shown)
	}
}
