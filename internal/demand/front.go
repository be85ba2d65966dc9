// Package demand summarises waiting work. Whatever refuses a demand also refuses
// every larger one, so the smallest demands of a set answer for all of it: if
// none of them can run, the set is skipped without a look at its members.
package demand

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Needs are what a demand requires besides quota.
type Needs uint8

const (
	// NodeRoom is room on any node; an ask tied to one node sees to that itself.
	NodeRoom Needs = 1 << iota
	// AppSlot is a free place under maxapplications.
	AppSlot
	// Guess says that the run time is an estimate, which not every booking trusts.
	Guess
	// Doubt says that it is an estimate which no booking of an ask trusts.
	Doubt
	// OriginatorRoom is room in the share of a queue that originators may hold.
	OriginatorRoom
	// Leftover is a need that no ask starts with. A demand gains it on its way past a spent
	// budget whose work runs last, and may then take only room that nobody else wants.
	Leftover
)

// Demand is what it takes to run one ask, or one whole gang.
type Demand struct {
	Size *Size
	// Charge is the part of Size that no withheld guarantee covers; nil means all.
	Charge *Size
	Needs  Needs
	// Seconds is how long it should run.
	Seconds uint32
}

// Charged returns the part of the size that no withheld guarantee covers.
func (d Demand) Charged() resource.Vector {
	if d.Charge != nil {
		return d.Charge.Vector
	}
	return d.Size.Vector
}

// noHarderThan reports whether d can run wherever other can.
func (d Demand) noHarderThan(other Demand) bool {
	return d.Needs&^other.Needs == 0 && d.Seconds <= other.Seconds &&
		(d.Size == other.Size || d.Size.noHarderThan(other.Size)) &&
		(d.Charge == nil && other.Charge == nil || d.Charged().FitsIn(other.Charged()))
}

// Filter says whether any demand of a front could run. It must be monotone: if
// it admits a demand, it admits every easier one.
type Filter interface {
	Admits(front Front) bool
}

// Front holds the minimal demands of a set: each member of the set is at least as
// hard as one of them. Up to maxFront it is exact. Beyond that, neighbours merge
// into their common lower bound, which can cost a wasted look but never a missed one.
type Front []Demand

const (
	maxFront = 12
	// A front has one more place for each demand in another class, up to maxClassFront.
	// The bound of two classes fits on any node, and so skips nothing.
	maxClassFront = 64
)

// With adds d to the set, reusing the front's storage.
func (f Front) With(d Demand) Front {
	// Most demands that are added are there already, which shows without reading a size.
	if slices.Contains(f, d) || slices.ContainsFunc(f, func(known Demand) bool { return known.noHarderThan(d) }) {
		return f
	}
	kept := f[:0]
	for _, known := range f {
		if !d.noHarderThan(known) {
			kept = append(kept, known)
		}
	}
	if len(kept) < maxFront || len(kept) < min(maxFront+kept.otherClasses(d), maxClassFront) {
		return append(kept, d)
	}
	return kept.With(kept.nearest(d).lowerBound(d))
}

func (f Front) otherClasses(d Demand) (count int) {
	for _, known := range f {
		if known.Size.member().Size.Class != d.Size.member().Size.Class {
			count++
		}
	}
	return count
}

// Merge adds every demand of other.
func (f Front) Merge(other Front) Front {
	if len(f) == 0 {
		return append(f, other...)
	}
	for _, d := range other {
		f = f.With(d)
	}
	return f
}

// MergeOffers adds the demands of other as offer changes them, but for those that
// it turns down. Part of a front is a front, so nothing is compared while f has
// only demands of other, unchanged.
func (f Front) MergeOffers(other Front, offer func(Demand) (Demand, bool)) Front {
	isPart := len(f) == 0
	for _, d := range other {
		offered, ok := offer(d)
		if !ok {
			continue
		}
		if isPart = isPart && offered == d; isPart {
			f = append(f, d)
		} else {
			f = f.With(offered)
		}
	}
	return f
}

// IsExact reports whether every demand of the front is that of a member.
func (f Front) IsExact() bool {
	for _, d := range f {
		if d.Size.merged {
			return false
		}
	}
	return true
}

// nearest returns the demand that loses least by being merged with d.
func (f Front) nearest(d Demand) Demand {
	var best Demand
	var bestLoss float64
	for i, known := range f {
		loss := shrinkage(known.Size.Vector, d.Size.Vector) + shrinkage(d.Size.Vector, known.Size.Vector)
		if known.Needs != d.Needs {
			loss += 2
		}
		if known.Size.member().Size.Class != d.Size.member().Size.Class {
			loss += 4
		}
		if longer := max(known.Seconds, d.Seconds); longer > 0 {
			loss += 1 - float64(min(known.Seconds, d.Seconds))/float64(longer)
		}
		if i == 0 || loss < bestLoss {
			best, bestLoss = known, loss
		}
	}
	return best
}

// shrinkage sums the fractions of v that exceed bound.
func shrinkage(v, bound resource.Vector) float64 {
	var sum float64
	for _, e := range v {
		sum += float64(max(0, e.Amount-bound.Get(e.ID))) / float64(e.Amount)
	}
	return sum
}

func (d Demand) lowerBound(other Demand) Demand {
	bound := Demand{Size: d.Size.lowerBound(other.Size), Needs: d.Needs & other.Needs, Seconds: min(d.Seconds, other.Seconds)}
	if d.Charge != nil || other.Charge != nil {
		bound.Charge = &Size{Vector: d.Charged().Min(other.Charged())}
	}
	return bound
}
