package resource

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestSumIsExactAndReadsSaturate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	amounts := []int64{1, 7, 1 << 40, math.MaxInt64 - 1, math.MaxInt64}
	for _, id := range []ID{VCore, 300} {
		var sum, twin Sum
		want := new(big.Int)
		for step := range 5000 {
			v := Vector{{id, amounts[random.IntN(len(amounts))]}}
			if random.IntN(2) == 0 {
				sum.Add(v)
				want.Add(want, big.NewInt(v[0].Amount))
			} else {
				sum.Sub(v)
				want.Sub(want, big.NewInt(v[0].Amount))
			}
			clamped := want.Int64()
			if !want.IsInt64() {
				clamped = map[int]int64{1: math.MaxInt64, -1: math.MinInt64}[want.Sign()]
			}
			if got := sum.Get(id); got != clamped {
				t.Fatalf("step %d: read %d, the exact sum is %s", step, got, want)
			}
			twin.AddSum(&sum)
			if !twin.Equal(&sum) {
				t.Fatalf("step %d: a copy differs", step)
			}
			if twin.SubSum(&sum); !twin.IsZero() {
				t.Fatalf("step %d: a sum less itself is %v", step, twin.Vector())
			}
		}
	}
}

func TestAbsentDiffersFromZero(t *testing.T) {
	size := Vector{{VCore, 1}, {9, 1}}
	if !size.Within(Vector{{VCore, 1}}) || size.Within(Vector{{VCore, 1}, {9, 0}}) {
		t.Error("a limit must pass what it does not name, and forbid what it sets to zero")
	}
	if size.FitsIn(Vector{{VCore, 1}}) {
		t.Error("room that is not named must count as none")
	}
}

func TestVectorArithmetic(t *testing.T) {
	a, b := Vector{{0, 5}, {4, math.MaxInt64}}, Vector{{0, 7}, {2, 1}, {4, 2}}
	for name, c := range map[string]struct{ got, want Vector }{
		"plus":    {a.Plus(b), Vector{{0, 12}, {2, 1}, {4, math.MaxInt64}}},
		"minus":   {b.Minus(a), Vector{{0, 2}, {2, 1}}},
		"min":     {a.Min(b), Vector{{0, 5}, {4, 2}}},
		"max":     {a.Max(b), Vector{{0, 7}, {2, 1}, {4, math.MaxInt64}}},
		"tighter": {a.Tighter(b), Vector{{0, 5}, {2, 1}, {4, 2}}},
		"times":   {a.Times(3), Vector{{0, 15}, {4, math.MaxInt64}}},
	} {
		if !c.got.Equal(c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestNamesPastTheLimitAreRefusedWhole(t *testing.T) {
	names := NewNames()
	many := map[string]int64{}
	for i := range MaxNames {
		many[fmt.Sprint("r", i)] = 1
	}
	if _, err := names.Vector(many); !errors.Is(err, ErrTooManyNames) {
		t.Fatalf("got %v", err)
	}
	if _, known := names.Lookup("r0"); known {
		t.Error("a refused vector left a name behind")
	}
	v, err := names.Vector(map[string]int64{"gpu": 2, "memory": 3 << 30, "vcore": 1500})
	if got, want := names.Format(v), "1500m vcore, 3Gi memory, 2 gpu"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
