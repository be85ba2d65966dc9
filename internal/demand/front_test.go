package demand

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/resource"
)

// opposed returns demands that mostly trade cores for memory, so that fronts grow wide.
func opposed(random *rand.Rand, sizes *Sizes, count int) []Demand {
	demands := make([]Demand, count)
	for i := range demands {
		cores := 1 + random.Int64N(40)
		size := resource.Vector{{ID: resource.VCore, Amount: cores}, {ID: resource.Memory, Amount: 41 - cores + random.Int64N(4)}}
		demands[i] = Demand{Size: sizes.Acquire(size), Needs: Needs(random.IntN(4))}
	}
	return demands
}

func frontOf(demands []Demand) (front Front) {
	for _, d := range demands {
		front = front.With(d)
	}
	return front
}

func checkFront(t *testing.T, seed uint64, front Front, members []Demand) {
	t.Helper()
	if len(front) > maxFront {
		t.Fatalf("seed %d: the front has %d demands", seed, len(front))
	}
	for _, member := range members {
		if !slices.ContainsFunc(front, func(d Demand) bool { return d.noHarderThan(member) }) {
			t.Fatalf("seed %d: nothing on the front answers for %v", seed, member.Size.Vector)
		}
	}
	for i, d := range front {
		if slices.ContainsFunc(front[i+1:], func(other Demand) bool { return d.noHarderThan(other) || other.noHarderThan(d) }) {
			t.Fatalf("seed %d: %v makes another demand of the front needless, or the reverse", seed, d.Size.Vector)
		}
		if !d.Size.merged && !slices.Contains(members, d) {
			t.Fatalf("seed %d: %v is on the front, but is neither a member nor marked as merged", seed, d.Size.Vector)
		}
	}
}

func TestFrontAnswersForEveryMember(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		members := opposed(random, &Sizes{}, 1+random.IntN(60))
		half := len(members) / 2
		checkFront(t, seed, frontOf(members), members)
		checkFront(t, seed, frontOf(members[:half]).Merge(frontOf(members[half:])), members)
	}
}

func TestMergeOffersKeepsAFront(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		sizes, most, waived := &Sizes{}, 1+random.Int64N(40), Needs(random.IntN(4))
		own, inner := opposed(random, sizes, random.IntN(3)), frontOf(opposed(random, sizes, 30))
		offer := func(d Demand) (Demand, bool) {
			d.Needs &^= waived
			return d, d.Size.Get(resource.VCore) <= most
		}
		members := slices.Clone(own)
		for _, d := range inner {
			if d, offered := offer(d); offered {
				members = append(members, d)
			}
		}
		checkFront(t, seed, frontOf(own).MergeOffers(inner, offer), members)
	}
}
