package workload

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/table"
)

// tresReader turns what Slurm calls trackable resources, which are totals for a job, into
// the size of one member under the names that the nodes use.
type tresReader struct {
	*loader
	// known holds what the first maxSizes requests came to.
	known map[tresRequest]tresResult
	// absent holds the resources that jobs had and no node has.
	absent map[string]bool
}

// tresRequest is the cells that say what a job held.
type tresRequest struct{ tres, gres, nodes, cpus, memory string }

type tresResult struct {
	size    resource.Vector
	nodes   int32
	rounded bool
}

const (
	gpuTRES      = "gres/gpu"
	gpuModelTRES = "gres/gpu:"
)

func newTRESReader(l *loader) *tresReader {
	return &tresReader{loader: l, known: map[tresRequest]tresResult{}, absent: map[string]bool{}}
}

func (t *tresReader) read(r *table.Row) (size resource.Vector, nodes int32, rounded bool) {
	request := tresRequest{
		tres:   cmp.Or(r.Text("AllocTRES"), r.Text("ReqTRES")),
		gres:   cmp.Or(r.Text("AllocGRES"), r.Text("ReqGRES")),
		nodes:  cmp.Or(r.Text("NNodes"), r.Text("AllocNodes")),
		cpus:   cmp.Or(r.Text("AllocCPUS"), r.Text("NCPUS"), r.Text("ReqCPUS")),
		memory: r.Text("ReqMem"),
	}
	result, found := t.known[request]
	if !found {
		if result = t.divide(r, request.totals(r)); len(t.known) < maxSizes {
			t.known[request] = result
		}
	}
	return result.size, result.nodes, result.rounded
}

// totals reads the list of resources, and takes what it lacks from the older columns.
func (q tresRequest) totals(r *table.Row) map[string]float64 {
	totals := map[string]float64{}
	for item := range strings.SplitSeq(strings.ToLower(q.tres), ",") {
		if name, value, _ := strings.Cut(strings.TrimSpace(item), "="); name != "" {
			totals[name] = slurmAmount(r, name, value)
		}
	}
	fill := func(name, value string, times float64) {
		if _, found := totals[name]; !found && value != "" {
			totals[name] = slurmAmount(r, name, value) * times
		}
	}
	fill("node", q.nodes, 1)
	fill("cpu", q.cpus, 1)
	totals["node"] = max(1, totals["node"])
	if each, found := strings.CutSuffix(q.memory, "n"); found {
		fill("mem", each, totals["node"])
	} else if each, found := strings.CutSuffix(q.memory, "c"); found {
		fill("mem", each, totals["cpu"])
	} else {
		fill("mem", strings.TrimSuffix(q.memory, "?"), 1)
	}
	for item := range strings.SplitSeq(strings.ToLower(q.gres), ",") { // such as gpu:2 or gpu:v100:2
		if i := strings.LastIndex(item, ":"); strings.HasPrefix(item, "gpu:") {
			fill("gres/"+item[:i], item[i+1:], 1)
		}
	}
	return totals
}

// slurmAmount reads a number whose suffix is a power of 1024. Memory without one is in MiB.
func slurmAmount(r *table.Row, name, text string) float64 {
	digits, power := strings.ToLower(text), 0
	if last := len(digits) - 1; last > 0 && strings.Contains("kmgtp", digits[last:]) {
		digits, power = digits[:last], 1+strings.Index("kmgtp", digits[last:])
	} else if name == "mem" {
		power = 2
	}
	n, err := strconv.ParseFloat(digits, 64)
	if n = math.Ldexp(n, 10*power); err != nil || !(n >= 0 && n < 1<<62) {
		r.Fail("%.40q is not an amount of %.40s, such as 8 or 32G", text, name)
		return 0
	}
	return n
}

// divide shares the totals evenly among the job's nodes.
func (t *tresReader) divide(r *table.Row, totals map[string]float64) (result tresResult) {
	nodes := totals["node"]
	if nodes != math.Trunc(nodes) || nodes > MaxNodes {
		r.Fail("the number of nodes, %v, is not a whole number up to %d", nodes, MaxNodes)
		return result
	}
	each := map[string]int64{}
	for name, total := range t.rename(r, totals) {
		if name == "vcore" || strings.HasSuffix(name, "-milli") {
			total *= 1000
		}
		if total >= 1<<62 {
			r.Fail("the amount of %s is too large", name)
		} else if total > 0 {
			each[name] = int64(math.Ceil(total / nodes))
			result.rounded = result.rounded || math.Mod(total, nodes) != 0 && name != "vcore" && name != "memory"
		}
	}
	var err error
	if result.size, err = t.Names.Vector(each); err != nil {
		r.Fail("%w", err)
	} else if len(each) == 0 {
		r.Fail("the job holds nothing that the nodes have; they need a column vcore for Slurm's CPUs")
	}
	result.nodes = int32(nodes)
	return result
}

// rename gives the totals the names of the nodes' columns, and drops those that have none.
func (t *tresReader) rename(r *table.Row, totals map[string]float64) map[string]float64 {
	renamed := t.gpus(r, totals)
	for name, total := range totals {
		if name == "node" || name == "billing" || name == "energy" || name == gpuTRES || strings.HasPrefix(name, gpuModelTRES) {
			continue
		}
		usual := cmp.Or(usualNames[name], name[strings.LastIndex(name, "/")+1:])
		if column := t.column(func(c string) bool { return c == usual }, func(c string) bool { return c == name || usualNames[c] == usual }); column != "" {
			renamed[column] = total
		} else if total > 0 {
			t.absent[name] = true
		}
	}
	return renamed
}

// gpus counts a model's GPUs under a column that is named for the model, if there is one,
// and all GPUs under the general column, unless the nodes of that model leave it empty.
func (t *tresReader) gpus(r *table.Row, totals map[string]float64) map[string]float64 {
	renamed := map[string]float64{}
	general := t.column(isGPU, func(c string) bool { return c == "gpu-milli" })
	var typed, elsewhere float64
	for name, total := range totals {
		model, found := strings.CutPrefix(name, gpuModelTRES)
		if !found {
			continue
		}
		typed += total
		if column := t.column(func(c string) bool { return c == model || namesModel(c, model) }); column != "" {
			if renamed[column] = total; !t.comesWith(column, general) {
				elsewhere += total
			}
		}
	}
	rest := max(totals[gpuTRES], typed) - elsewhere // the count of a model repeats the plain one
	other := t.column(func(c string) bool { return isGPU(c) && !strings.EqualFold(c, general) })
	switch {
	case rest <= 0:
	case general == "":
		t.absent[gpuTRES] = true
	case other != "":
		r.Fail("the job's GPUs may be %s or %s; give the nodes one column for GPUs, or name the columns for Slurm's GPU types", general, other)
	default:
		renamed[general] = rest
	}
	return renamed
}

// namesModel matches columns such as gpu:a100, gpu-a100 and nvidia.com/a100.
func namesModel(column, model string) bool {
	before, found := strings.CutSuffix(column, model)
	return found && strings.TrimRight(before, ":-_/") != before
}

// column returns the first of the nodes' resources that a test accepts in lower case,
// trying the tests in turn.
func (t *tresReader) column(tests ...func(string) bool) string {
	for _, test := range tests {
		for _, name := range t.offered {
			if test(strings.ToLower(name)) {
				return name
			}
		}
	}
	return ""
}

// comesWith reports whether each node that has one resource also has the other.
func (t *tresReader) comesWith(one, other string) bool {
	oneID, _ := t.Names.Lookup(one)
	otherID, known := t.Names.Lookup(other)
	return known && !slices.ContainsFunc(t.everyRow(), func(row nodeRow) bool {
		return row.capacity.Get(oneID) > 0 && row.capacity.Get(otherID) == 0
	})
}
