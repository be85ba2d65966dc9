package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// settings is a queue or partition flattened to text, so that two can be compared.
// What is unset is empty.
type settings map[string]string

func (old settings) changesTo(updated settings) []view.Setting {
	both := settings{}
	maps.Copy(both, old)
	maps.Copy(both, updated)
	changes := []view.Setting{}
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if old[name] != updated[name] {
			changes = append(changes, view.Setting{Name: name, Old: old[name], New: updated[name]})
		}
	}
	return changes
}

func partitionSettings(p *config.Partition) settings {
	if p == nil {
		return nil
	}
	s := settings{
		"preemption.enabled":                strconv.FormatBool(p.Preemption),
		"preemption.quotapreemptionenabled": strconv.FormatBool(p.QuotaPreemption),
		"nodesortpolicy.type":               "fair",
		"usergroupresolver.type":            p.Resolver,
	}
	if p.BinPacking {
		s["nodesortpolicy.type"] = "binpacking"
	}
	if len(p.Spare) > 0 {
		s["nodesortpolicy.spare"] = strings.Join(p.Spare, ", ")
	}
	for name, weight := range p.NodeWeights {
		s["nodesortpolicy.resourceweights."+name] = fmt.Sprint(weight)
	}
	for i, rule := range p.Rules {
		s[fmt.Sprintf("placement rule %d", i+1)] = ruleText(rule)
	}
	for _, r := range p.Reservations {
		s["reservation "+r.ID] = reservationText(r)
	}
	return s
}

func reservationText(r config.Reservation) string {
	what, on := "maintenance", "on"
	if !r.IsMaintenance() {
		what = fmt.Sprintf("%s for %s", quantitiesText(r.Resources), r.Queue)
		if len(r.NodeIDs()) > 1 {
			on = "on each of"
		}
	}
	nodes := strings.Join(slices.Sorted(slices.Values(r.NodeIDs())), ",")
	return join(" ", what, labelled(on, nodes), r.Window.String(), labelled("out of", r.Refines), labelled("labelled", labelsText(r.Labels)))
}

func ruleText(rule *config.Rule) string {
	parts := []string{join(" ", rule.Name, rule.Value)}
	if rule.Create {
		parts = append(parts, "create")
	}
	f := &rule.Filter
	users, groups := strings.Join(f.Users, ","), strings.Join(f.Groups, ",")
	if f.UserPattern != nil {
		users = f.UserPattern.String()
	}
	if f.GroupPattern != nil {
		groups = f.GroupPattern.String()
	}
	if who := join(" ", labelled("users", users), labelled("groups", groups)); f.Deny {
		parts = append(parts, join(" ", "deny", who))
	} else {
		parts = append(parts, labelled("allow", who))
	}
	if rule.Parent != nil {
		parts = append(parts, "parent ("+ruleText(rule.Parent)+")")
	}
	return join(", ", parts...)
}

// configuredQueues flattens every queue of the partition, by path.
func configuredQueues(p *config.Partition) map[string]settings {
	queues := map[string]settings{}
	var walk func(path string, q *config.Queue)
	walk = func(path string, q *config.Queue) {
		queues[path] = queueSettings(q)
		for _, child := range q.Children {
			walk(path+"."+child.Name, child)
		}
	}
	if p != nil {
		walk(p.Root.Name, p.Root)
	}
	return queues
}

func queueSettings(q *config.Queue) settings {
	s := settings{"submitacl": aclText(q.SubmitACL), "adminacl": aclText(q.AdminACL)}
	if q.Parent {
		s["parent"] = "true"
	}
	s.add("", &q.Settings)
	if q.Template != nil {
		s.add("childtemplate.", q.Template)
	}
	for _, limit := range q.Limits {
		text := join(", ", quantitiesText(limit.MaxResources), labelled("maxapplications", countText(limit.MaxApps)), labelled("budget", budgetText(limit.Budget)))
		for _, user := range limit.Users {
			s["limit of user "+user] = text
		}
		for _, group := range limit.Groups {
			s["limit of group "+group] = text
		}
	}
	return s
}

func (s settings) add(prefix string, from *config.Settings) {
	s[prefix+"guaranteed"] = quantitiesText(from.Guaranteed)
	s[prefix+"max"] = quantitiesText(from.Max)
	s[prefix+"maxapplications"] = countText(from.MaxApps)
	s[prefix+"budget"] = budgetText(from.Budget)
	for key, value := range from.Properties {
		s[prefix+"properties."+key] = value
	}
}

func budgetText(budget *config.Budget) string {
	if budget == nil {
		return ""
	}
	then := "wait"
	if budget.RunsLast {
		then = "last"
	}
	return fmt.Sprintf("%s hours a %s, then %s", quantitiesText(budget.Hours), budget.Period, then)
}

func aclText(acl config.ACL) string {
	if acl.Everyone {
		return config.Wildcard
	}
	return strings.TrimRight(strings.Join(acl.Users, ",")+" "+strings.Join(acl.Groups, ","), " ")
}

func quantitiesText(amounts config.Quantities) string {
	var parts []string
	for _, name := range slices.SortedFunc(maps.Keys(amounts), vcoreFirst) {
		parts = append(parts, resource.FormatAmount(name, amounts[name])+" "+name)
	}
	return strings.Join(parts, ", ")
}

func vcoreFirst(a, b string) int {
	switch "vcore" {
	case a:
		return -1
	case b:
		return 1
	}
	return cmp.Compare(a, b)
}

func labelsText(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, ",")
}

func countText(count uint64) string {
	if count == 0 {
		return ""
	}
	return strconv.FormatUint(count, 10)
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + " " + text
}

// join leaves out the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
