package reference

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// draft is the queue file that the next reload applies, as the lines that set it.
type draft struct {
	partition        line
	queues, declared map[string]line
}

func newDraft() draft {
	return draft{partition: line{"partition"}, queues: map[string]line{}, declared: map[string]line{}}
}

func (d draft) clone() draft { return draft{d.partition, maps.Clone(d.queues), maps.Clone(d.declared)} }

// properties gives the short names that queue lines use.
var properties = map[string]string{
	"apps": "application.sort.policy", "queues": "queue.sort.policy", "priorities": "application.sort.priority",
	"weight": "weight", "exclude": "drf.exclude", "idle": "guarantee.policy",
	"priority": "priority.policy", "offset": "priority.offset",
	"preemption": "preemption.policy", "delay": "preemption.delay", "runtime": "preemption.min.runtime", "shed": "preemption.quota.delay",
	"within": "preemption.within", "reclaim": "preemption.reclaim",
	"backoff":  "application.unschedasks.backoff",
	"halflife": "usage.halflife",
	"expect":   "runtime.default", "longest": "runtime.max", "originators": "originator.max.share",
}

type object map[string]any

func (d draft) text() string {
	root := d.queue("root")
	root["submitacl"] = "*"
	nodeSort := object{"type": "fair"}
	if d.partition.has("binpacking") {
		nodeSort["type"] = "binpacking"
	}
	if d.partition.has("spare") {
		nodeSort["spare"] = []string{"gpu"}
	}
	if weights := d.partition.size("weights"); !weights.isZero() {
		nodeSort["resourceweights"] = weights.quantities()
	}
	reservations := []object{}
	for _, id := range slices.Sorted(maps.Keys(d.declared)) {
		r := d.declared[id].reservation()
		reservations = append(reservations, object{"id": id, "node": r.Node, "queue": r.Queue, "refines": r.Refines, "resources": quantities(d.declared[id].get("size"))})
	}
	text, err := json.Marshal(object{"partitions": []object{{
		"name": "default", "queues": []object{root}, "nodesortpolicy": nodeSort, "reservations": reservations,
		"placementrules": []object{{"name": "provided", "create": true}},
		"preemption":     object{"enabled": !d.partition.has("peaceful"), "quotapreemptionenabled": d.partition.has("shedding")},
	}}})
	if err != nil {
		panic(err)
	}
	return string(text)
}

// queue makes up the parents that no line has set.
func (d draft) queue(path string) object {
	l := d.queues[path]
	q := settings(l, "")
	q["name"] = path[strings.LastIndexByte(path, '.')+1:]
	if l.has("parent") {
		q["parent"] = true
	}
	if template := settings(l, "child."); len(template) > 0 {
		q["childtemplate"] = template
	}
	var limits, children []object
	for _, field := range l {
		// As in user:ann=v4/2, which is 4 vcore and 2 applications. A budget may follow a "+".
		key, value, _ := strings.Cut(field, "=")
		if kind, name, isLimit := strings.Cut(key, ":"); isLimit {
			value, hours, hasBudget := strings.Cut(value, "+")
			size, apps, _ := strings.Cut(value, "/")
			maxApps, _ := strconv.Atoi(apps)
			limit := object{kind + "s": []string{name}, "maxresources": quantities(size), "maxapplications": maxApps}
			if limits = append(limits, limit); hasBudget {
				limit["budget"] = budgetOf(hours)
			}
		}
	}
	names := map[string]bool{}
	for other := range d.queues {
		if below, isBelow := strings.CutPrefix(other, path+"."); isBelow {
			name, _, _ := strings.Cut(below, ".")
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		children = append(children, d.queue(path+"."+name))
	}
	if limits != nil {
		q["limits"] = limits
	}
	if children != nil {
		q["queues"] = children
	}
	return q
}

func settings(l line, prefix string) object {
	all, resources, set := object{}, object{}, object{}
	for _, field := range l {
		key, value, _ := strings.Cut(field, "=")
		switch key, isOurs := strings.CutPrefix(key, prefix); {
		case !isOurs:
		case key == "max" || key == "guaranteed":
			resources[key], all["resources"] = quantities(value), resources
		case key == "budget":
			all["budget"] = budgetOf(value)
		case key == "slots":
			all["maxapplications"], _ = strconv.Atoi(value)
		case properties[key] != "":
			set[properties[key]], all["properties"] = value, set
		}
	}
	return all
}

// budgetOf reads hours, a period and what happens then, as in v1/day/last.
func budgetOf(text string) object {
	hours, rest, _ := strings.Cut(text, "/")
	period, spent, _ := strings.Cut(rest, "/")
	return object{"hours": quantities(hours), "period": period, "spent": spent}
}

// quantities writes vcore in thousandths, the unit of transcripts.
func quantities(text string) object {
	written, b := object{}, parseBounds(text)
	for r, name := range resourceNames {
		if amount := strconv.FormatInt(b.amounts[r], 10); b.names[r] && name == "vcore" {
			written[name] = amount + "m"
		} else if b.names[r] {
			written[name] = amount
		}
	}
	return written
}
