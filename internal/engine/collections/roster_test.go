package collections

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestARosterAgreesWithAListAtEverySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, values := range []int{fewItems, fewItems + 1, 10 * fewItems} {
		var roster Roster[int]
		var list []int
		for range 2000 {
			value := random.IntN(values)
			at := slices.Index(list, value)
			if roster.Has(value) != (at >= 0) {
				t.Fatalf("Has(%d) is wrong for %v", value, list)
			}
			if random.IntN(3) > 0 {
				if roster.Add(value); at < 0 {
					list = append(list, value)
				}
			} else if roster.Remove(value); at >= 0 {
				list[at] = list[len(list)-1]
				list = list[:len(list)-1]
			}
			if !slices.Equal(roster.Items, list) {
				t.Fatalf("the roster is %v, not %v", roster.Items, list)
			}
		}
		if taken := roster.Take(); !slices.Equal(taken, list) || roster.Len() > 0 || roster.Has(list[0]) {
			t.Errorf("Take gave %v of %v, and left %v", taken, list, roster.Items)
		}
	}
}
