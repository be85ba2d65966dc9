package workload

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/table"
	"github.com/allot-scheduler/allot/internal/suggest"
)

var jobColumns = table.Schema{
	Required: []string{"app", "queue", "submit", "duration"},
	Optional: []string{"user", "groups", "count", "priority", "gang", "runtime", "start", "topology-required", "topology-preferred"},
}

func (l *loader) readCSVJobs(rows *table.Reader) error {
	resources, ignored, err := l.jobResources(rows)
	if err != nil {
		return err
	}
	firstRows, sizes, topologies := map[string]*Job{}, sizes{}, map[Topology]*Topology{}
	return rows.Each(func(r *table.Row) {
		if label, isTotal := r.TotalLabel(); isTotal && (r.Text("app") != label || r.Text("queue") == "" || r.Text("submit") == "") {
			l.note("left out the row %q on line %d of the jobs, as a sum of the others", label, r.Line)
			return
		} else if isTotal {
			l.note("the app %q on line %d counts like any other; remove the line if it is a sum", label, r.Line)
		}
		j := &Job{
			Line:         int32(r.Line),
			App:          strings.Clone(r.Required("app")),
			Owner:        l.owner(r.Text("queue"), r.Text("user"), r.Text("groups")),
			Submit:       l.submitTime(r, "submit"),
			Duration:     r.Span("duration"),
			Runtime:      runtimeOf(r),
			RecordedWait: Unknown,
			Count:        int32(r.Integer("count", 1, 1, MaxTasks)),
			Priority:     int32(r.Integer("priority", 0, math.MinInt32, math.MaxInt32)),
			Gang:         gangOf(r),
			Size:         sizes.share(sizeOf(r, resources)),
			Topology:     l.topologyOf(r, topologies),
		}
		if r.Text("start") != "" {
			j.RecordedWait = max(0, l.submitTime(r, "start")-j.Submit)
		}
		first, seen := firstRows[j.App]
		switch {
		case len(j.Size) == 0 && len(ignored) > 0:
			r.Fail("the job asks for nothing that the nodes have: they have %s, and no %s", strings.Join(l.offered, ", "), strings.Join(ignored, " or "))
		case len(j.Size) == 0:
			r.Fail("the job asks for nothing; it needs an amount in a resource column such as vcore")
		case j.Topology != nil && j.Gang == NoGang:
			r.Fail("a topology applies to gangs only; set gang to yes")
		case !seen:
			firstRows[j.App] = j
		case FullPath(j.Queue) != FullPath(first.Queue) || j.User != first.User || !slices.Equal(j.Groups, first.Groups):
			r.Fail("app %q has another queue, user or groups on line %d; rows with the same app are one application", j.App, first.Line)
		}
		l.Jobs = append(l.Jobs, j)
	})
}

// usualNames maps what people call a resource to the scheduler's name for it.
var usualNames = map[string]string{"cpu": "vcore", "cpus": "vcore", "cores": "vcore", "ncpus": "vcore", "mem": "memory", "ram": "memory"}

// jobResources keeps the columns that the nodes have too. Any other would stop every job
// that fills it, so it is ignored, unless it looks like a slip for a column of the nodes.
func (l *loader) jobResources(rows *table.Reader) (resources []resourceColumn, ignored []string, err error) {
	unasked := slices.Clone(l.offered)
	for _, column := range rows.Others {
		if !slices.Contains(l.offered, l.spellings.of(column)) {
			ignored = append(ignored, column)
			continue
		}
		c, err := l.resourceColumn(column)
		if err != nil {
			return nil, nil, err
		}
		resources, unasked = append(resources, c), slices.DeleteFunc(unasked, func(name string) bool { return name == c.name })
	}
	for _, column := range ignored {
		folded := strings.ToLower(column)
		for _, name := range unasked {
			if isGPU(name) && isGPU(folded) || usualNames[folded] == name || usualNames[name] == folded || isSlipFor(folded, name) {
				return nil, nil, fmt.Errorf("the jobs have a column %q and the nodes one named %q; if they are the same resource, give them one name", column, name)
			}
		}
		advice := ""
		if meant := suggest.Closest(column, jobColumns.Optional); meant != "" && meant[0] == folded[0] && !rows.Has(meant) {
			advice = fmt.Sprintf("; did you mean %q?", meant)
		}
		l.note("the column %q of the jobs is ignored, since no node has such a resource%s", column, advice)
	}
	return resources, ignored, nil
}

// isSlipFor leaves out short names, which differ by one letter as cpu and gpu do.
func isSlipFor(column, name string) bool {
	return len(name) > 3 && suggest.Closest(column, []string{name}) != ""
}

// isGPU reports whether a resource counts GPUs of any model, as gpu and nvidia.com/gpu do.
func isGPU(name string) bool {
	last := strings.ToLower(name[strings.LastIndex(name, "/")+1:])
	return last == "gpu" || last == "gpus"
}

// runtimeOf is zero if none is declared, which logs write as -1.
func runtimeOf(r *table.Row) time.Duration {
	text := r.Text("runtime")
	if n, _ := strconv.ParseFloat(text, 64); text == "" || n == -1 {
		return 0
	}
	return r.Span("runtime")
}

func gangOf(r *table.Row) GangStyle {
	switch text := r.Text("gang"); strings.ToLower(text) {
	case "true", "yes", "y", "1", "1.0", "hard":
		return HardGang
	case "soft":
		return SoftGang
	case "", "false", "no", "n", "0", "0.0":
	default:
		r.Fail("gang %.40q is not one of true, false, yes, no, 1, 0, hard and soft", text)
	}
	return NoGang
}

func (l *loader) topologyOf(r *table.Row, known map[Topology]*Topology) *Topology {
	t := Topology{r.Text("topology-required"), r.Text("topology-preferred")}
	if t == (Topology{}) || known[t] != nil {
		return known[t]
	}
	known[t] = &Topology{l.labelKey(r, t.Required), l.labelKey(r, t.Preferred)}
	return known[t]
}

// labelKey returns a label as the nodes spell it.
func (l *loader) labelKey(r *table.Row, key string) string {
	if key == "" {
		return ""
	}
	for _, row := range l.everyRow() {
		if _, found := row.labels[key]; found {
			return key
		}
		for _, spelt := range slices.Sorted(maps.Keys(row.labels)) {
			if strings.EqualFold(spelt, key) {
				return spelt
			}
		}
	}
	r.Fail("no node has the label %q; give the nodes a column %s%s", key, labelPrefix, key)
	return ""
}

// sizes lets jobs of one size share its vector. It knows the first maxSizes that it sees.
type sizes map[string]resource.Vector

const maxSizes = 1 << 16

func (s sizes) share(size resource.Vector) resource.Vector {
	key := make([]byte, 0, 64)
	for _, e := range size {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(e.ID)), e.Amount)
	}
	if shared, found := s[string(key)]; found {
		return shared
	}
	if len(s) < maxSizes {
		s[string(key)] = size
	}
	return size
}
