package report

import (
	"encoding/json"
	"math/big"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// work is resources times nanoseconds, kept exactly, by resource ID.
type work struct {
	amounts []*big.Int
	// The rest is scratch space, so that adding allocates nothing.
	factor, time, product big.Int
}

func (w *work) of(id resource.ID) *big.Int {
	for len(w.amounts) <= int(id) {
		w.amounts = append(w.amounts, new(big.Int))
	}
	return w.amounts[id]
}

func (w *work) add(size resource.Vector, count int32, d time.Duration) {
	w.time.Mul(w.factor.SetInt64(int64(count)), w.product.SetInt64(int64(d)))
	for _, e := range size {
		sum := w.of(e.ID)
		sum.Add(sum, w.product.Mul(w.factor.SetInt64(e.Amount), &w.time))
	}
}

func (w *work) addAll(other *work) {
	for id, amount := range other.amounts {
		sum := w.of(resource.ID(id))
		sum.Add(sum, amount)
	}
}

// coreSeconds writes the amount with as many decimals as it has.
func (w *work) coreSeconds() json.Number {
	text := new(big.Rat).SetFrac(w.of(resource.VCore), big.NewInt(1e12)).FloatString(12)
	return json.Number(strings.TrimSuffix(strings.TrimRight(text, "0"), "."))
}

// hours counts vcore in cores.
func (w *work) hours(id resource.ID) float64 {
	unit := int64(time.Hour)
	if id == resource.VCore {
		unit *= 1000
	}
	return ratio(w.of(id), big.NewInt(unit))
}

func (w *work) partOf(whole *work, id resource.ID) float64 { return ratio(w.of(id), whole.of(id)) }

func ratio(part, whole *big.Int) float64 {
	if whole.Sign() == 0 {
		return 0
	}
	quotient, _ := new(big.Rat).SetFrac(part, whole).Float64()
	return quotient
}
