package demand

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/resource"
)

func TestAnAtlasFindsAllThatFitsAndLooksAtLittleElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	sizeAt := func(slack int64) resource.Vector {
		cores, gpus := 1+random.Int64N(32_000), random.Int64N(5)
		return resource.Vector{{ID: resource.VCore, Amount: cores + slack}, {ID: resource.Memory, Amount: (32_001 - cores) << 20}, {ID: 7, Amount: gpus}}.Positive()
	}
	var atlas Atlas[*Size]
	var pins []*Pin[*Size]
	const steps = 12_000
	looks, searches := 0, 0
	for step := range steps {
		if len(pins) == 0 || random.IntN(steps) > step {
			size := &Size{Vector: sizeAt(0)}
			if step%4 == 0 && len(pins) > 0 {
				size.Vector = pins[random.IntN(min(len(pins), 20))].Client.Vector
			}
			pins = append(pins, atlas.Add(size, Demand{Size: size}))
		} else {
			at := random.IntN(len(pins))
			atlas.Remove(pins[at])
			pins = slices.Delete(pins, at, at+1)
		}
		if step%20 != 0 {
			continue
		}
		room, missing := sizeAt(20), 0
		for _, pin := range pins {
			if pin.Client.FitsIn(room) {
				missing++
			}
		}
		searches++
		atlas.Each(func(d Demand) bool { looks++; return d.Size.FitsIn(room) }, func(size *Size) bool {
			if looks++; size.FitsIn(room) {
				missing--
			}
			return true
		})
		if missing != 0 {
			t.Fatalf("step %d: %d sizes that fit were not found", step, missing)
		}
	}
	if looks/searches > 150 {
		t.Errorf("a search among about 2,000 sizes takes %d looks, want at most 150", looks/searches)
	}
	for _, pin := range pins {
		atlas.Remove(pin)
	}
	if !atlas.IsEmpty() {
		t.Error("the atlas is not empty without its demands")
	}
}
