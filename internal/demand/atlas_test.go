package demand

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/resource"
)

// job is a client of an atlas; lower ranks come first.
type job struct {
	Size
	rank int
}

// fitter seeks the first job that fits in room.
type fitter struct {
	room  resource.Vector
	best  *job
	looks int
}

func (*fitter) Before(a, b *job) bool   { return a.rank < b.rank }
func (f *fitter) Wants(first *job) bool { return f.best == nil || first.rank < f.best.rank }

func (f *fitter) AdmitsBound(d Demand) bool {
	f.looks++
	return d.Size.FitsIn(f.room)
}

func (f *fitter) Visit(j *job) bool {
	if f.looks++; j.FitsIn(f.room) && f.Wants(j) {
		f.best = j
	}
	return true
}

func TestAnAtlasFindsTheFirstThatFitsAndLooksAtLittleElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	sizeAt := func(slack int64) resource.Vector {
		cores, gpus := 1+random.Int64N(32_000), random.Int64N(5)
		return resource.Vector{{ID: resource.VCore, Amount: cores + slack}, {ID: resource.Memory, Amount: (32_001 - cores) << 20}, {ID: 7, Amount: gpus}}.Positive()
	}
	var atlas Atlas[*job]
	var pins []*Pin[*job]
	const steps = 12_000
	looks, searches := 0, 0
	for step := range steps {
		if len(pins) == 0 || random.IntN(steps) > step {
			j := &job{Size{Vector: sizeAt(0)}, random.Int()}
			if step%4 == 0 && len(pins) > 0 {
				j.Vector = pins[random.IntN(min(len(pins), 20))].Client.Vector
			}
			pins = append(pins, atlas.Add(j, Demand{Size: &j.Size}))
		} else {
			at := random.IntN(len(pins))
			atlas.Remove(pins[at])
			pins = slices.Delete(pins, at, at+1)
		}
		if step%20 != 0 {
			continue
		}
		// From next to nothing fits to a good part of all.
		room := sizeAt(random.Int64N(1 << (step / 20 % 15)))
		found, want := fitter{room: room}, fitter{room: room}
		for i, pin := range pins {
			if i%500 == 0 {
				pin.Client.rank = random.Int() >> 10
				pin.Reorder()
			}
			want.Visit(pin.Client)
		}
		if atlas.Seek(&found); found.best != want.best {
			t.Fatalf("step %d: found %v, want %v", step, found.best, want.best)
		}
		looks, searches = looks+found.looks, searches+1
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
