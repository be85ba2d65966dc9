package sorter

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func randomOrder(weights ...float64) (*Order[string], []Entry[string]) {
	order, entries := &Order[string]{}, make([]Entry[string], len(weights))
	order.Randomize(rand.New(rand.NewPCG(3, 0)))
	for i, weight := range weights {
		entries[i].Client = string(rune('a' + i))
		order.Put(&entries[i], Key{0, int64(i)}, wanting(1, 1), weight)
	}
	return order, entries
}

func TestDrawsAreWeightedAndWithoutReplacement(t *testing.T) {
	weights := []float64{1, 1, 2, 4}
	order, _ := randomOrder(weights...)
	const rounds = 60_000
	seen := map[string]float64{}
	for range rounds {
		seen[strings.Join(visited(order, &room{Vector: sized(1, 1)}), "")]++
	}
	if len(seen) != 24 {
		t.Fatalf("saw %d sequences, want the 24 permutations: %v", len(seen), seen)
	}
	var chiSquare float64
	for sequence, count := range seen {
		expected, left := float64(rounds), 8.0
		for _, client := range sequence {
			expected *= weights[client-'a'] / left
			left -= weights[client-'a']
		}
		chiSquare += (count - expected) * (count - expected) / expected
	}
	const critical = 49.73 // 23 degrees of freedom, p = 0.001
	if chiSquare > critical {
		t.Errorf("chi-square is %.1f: %v", chiSquare, seen)
	}
}

func TestDrawsKeepToTheFirstWordAndTheFilter(t *testing.T) {
	order, entries := randomOrder(1, 1, 1, 100)
	order.Put(&entries[0], Key{-1, 0}, wanting(9, 9), 1)
	order.Put(&entries[1], Key{-1, 1}, wanting(1, 1), 0.001)
	entries[2].Remove()
	for range 100 {
		if got := strings.Join(visited(order, &room{Vector: sized(1, 1)}), ""); got != "bd" {
			t.Fatalf("got %q, want bd", got)
		}
	}
}

func TestOneDrawLooksAtFewClients(t *testing.T) {
	weights := make([]float64, 10_000)
	for i := range weights {
		weights[i] = float64(1 + i%3)
	}
	order, _ := randomOrder(weights...)
	filter := &room{Vector: sized(1, 1)}
	order.Each(filter, func(*Entry[string]) bool { return false })
	if filter.shown > 50 {
		t.Errorf("one draw tested %d fronts", filter.shown)
	}
}
