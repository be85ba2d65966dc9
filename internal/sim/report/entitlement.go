package report

import (
	"math"
	"math/big"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
)

// claim is what a queue's settings say about its part of the cluster.
type claim struct {
	path                    string
	weight, guarantee, most float64
}

func (c claim) at(level float64) float64 { return min(max(level*c.weight, c.guarantee), c.most) }

// entitle divides the cluster among the queues that have work, level by level. A queue that
// placement refused all jobs for has none.
func (m *measure) entitle(queues, parents []Group) {
	declared := map[string]*config.Queue{}
	m.QueueFile.Walk(func(q *config.Queue, path string) { declared[path] = q })
	children, groups := map[string][]string{}, map[string][]*Group{}
	for _, list := range [][]Group{parents, queues} {
		for i := range list {
			if g := &list[i]; g.Completed > 0 || g.Share > 0 {
				if groups[g.Name] = append(groups[g.Name], g); len(groups[g.Name]) == 1 {
					children[parentOf(g.Name)] = append(children[parentOf(g.Name)], g.Name)
				}
			}
		}
	}
	// above is the nearest queue that the file declares, whose order and template apply below it.
	var descend func(path string, above *config.Queue, whole float64)
	descend = func(path string, above *config.Queue, whole float64) {
		if declared[path] != nil {
			above = declared[path]
		}
		var claims []claim
		for _, child := range children[path] {
			settings := above.Template
			if declared[child] != nil {
				settings = &declared[child].Settings
			}
			claims = append(claims, m.claimOf(child, settings))
		}
		if above.Policy.QueueOrder == config.Fair {
			weighByGuarantee(claims)
		}
		for i, part := range divide(whole, claims) {
			for _, g := range groups[claims[i].path] {
				g.Entitlement = &part
			}
			descend(claims[i].path, above, part)
		}
	}
	descend("root", nil, 1)
}

// claimOf measures a guarantee as a share is, by its largest part of any resource. A max
// stops the queue at its smallest.
func (m *measure) claimOf(path string, settings *config.Settings) claim {
	c := claim{path: path, weight: 1, most: 1}
	if settings == nil {
		return c
	}
	c.weight = settings.Policy.Weight
	for _, id := range m.resources {
		capacity := ratio(m.offered.of(id), big.NewInt(int64(m.span.Length())))
		if capacity == 0 {
			continue
		}
		name := m.Workload.Names.Name(id)
		c.guarantee = max(c.guarantee, float64(settings.Guaranteed[name])/capacity)
		if most, limited := settings.Max[name]; limited && most > 0 {
			c.most = min(c.most, float64(most)/capacity)
		}
	}
	return c
}

// weighByGuarantee follows the fair order, which knows no weights.
func weighByGuarantee(claims []claim) {
	alike := slices.ContainsFunc(claims, func(c claim) bool { return c.guarantee == 0 })
	for i := range claims {
		if claims[i].weight = claims[i].guarantee; alike {
			claims[i].weight = 1
		}
	}
}

// divide raises all claims together, each by its weight and between its guarantee and its
// max, until they add up to whole. Guarantees that exceed it shrink alike.
func divide(whole float64, claims []claim) []float64 {
	sumAt := func(level float64) (sum float64) {
		for _, c := range claims {
			sum += c.at(level)
		}
		return sum
	}
	var low, high float64
	for _, c := range claims {
		high = max(high, 1/c.weight)
	}
	for range 100 {
		if middle := (low + high) / 2; sumAt(middle) <= whole {
			low = middle
		} else {
			high = middle
		}
	}
	parts, sum := make([]float64, len(claims)), sumAt(low)
	for i, c := range claims {
		if parts[i] = c.at(low); sum > whole {
			parts[i] *= whole / sum
		}
		parts[i] = math.Round(parts[i]*1e9) / 1e9 // the search leaves the last digits wrong
	}
	return parts
}
