package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
)

const (
	taskGroupKey    = yunikorn + "task-group-name"
	taskGroupsKey   = yunikorn + "task-groups"
	parametersKey   = yunikorn + "schedulingPolicyParameters"
	volcanoGroupKey = "scheduling.k8s.io/group-name"
	volcanoTaskKey  = "volcano.sh/task-spec"
	kueueCountKey   = kueue + "pod-group-total-count"

	// MaxMembers bounds a gang, since one annotation can declare any number of them.
	MaxMembers = 50_000
	// DefaultGangTimeout applies where a gang gives none.
	DefaultGangTimeout = 15 * time.Minute
)

// GroupKind is one of the ways in which a pod names its gang.
type GroupKind uint8

// The kinds. The first two are PodGroup objects.
const (
	PluginsGroup GroupKind = iota + 1
	VolcanoGroup
	KueueGroup
)

// Group names a gang within a namespace.
type Group struct {
	Kind GroupKind
	Name string
}

// Membership is what a pod says about its gang. It has TaskGroups or a Group, never both.
type Membership struct {
	TaskGroups *TaskGroups
	Group      Group
	// Task is the pod's task group, or its task in a Volcano job.
	Task string
	// GroupSize is the size of a KueueGroup.
	GroupSize int
}

// TaskGroups is a gang as YuniKorn declares it.
type TaskGroups struct {
	Groups  []TaskGroup
	Hard    bool
	Timeout time.Duration
}

// TaskGroup describes members that need not exist yet.
type TaskGroup struct {
	Name                      string
	MinMember                 int
	MinResource               v1.ResourceList
	Labels, Annotations       map[string]string
	NodeSelector              map[string]string
	Tolerations               []v1.Toleration
	Affinity                  *v1.Affinity
	TopologySpreadConstraints []v1.TopologySpreadConstraint
	// Runtime is from the labels or annotations.
	Runtime string `json:"-"`
}

// Find returns a group by its name, or nil. g may be nil.
func (g *TaskGroups) Find(name string) *TaskGroup {
	if g != nil {
		if i := slices.IndexFunc(g.Groups, func(group TaskGroup) bool { return group.Name == name }); i >= 0 {
			return &g.Groups[i]
		}
	}
	return nil
}

func groupOf(labels, annotations map[string]string) Group {
	if name := labels["scheduling.x-k8s.io/pod-group"]; name != "" {
		return Group{PluginsGroup, name}
	}
	if name := annotations[volcanoGroupKey]; name != "" {
		return Group{VolcanoGroup, name}
	}
	if name := labels[kueue+"pod-group-name"]; name != "" {
		return Group{KueueGroup, name}
	}
	return Group{}
}

func (t *metaTable) parseMembership(m *Meta) error {
	annotations := m.annotations
	if m.Task = annotations[taskGroupKey]; annotations[taskGroupsKey] != "" {
		texts := [2]string{annotations[taskGroupsKey], annotations[parametersKey]}
		if t.taskGroups[texts] == nil {
			groups, err := parseTaskGroups(texts[0], texts[1])
			if err != nil {
				return err
			}
			t.taskGroups[texts] = groups
		}
		if m.TaskGroups = t.taskGroups[texts]; m.Task != "" && m.TaskGroups.Find(m.Task) == nil {
			return malformed(taskGroupKey, fmt.Errorf("%s has no group %.64q", taskGroupsKey, m.Task))
		}
	}
	if m.TaskGroups != nil || m.Task != "" {
		return nil
	}
	switch m.Group = groupOf(m.Labels, annotations); m.Group.Kind {
	case VolcanoGroup:
		m.Task = annotations[volcanoTaskKey]
	case KueueGroup:
		size, err := strconv.Atoi(strings.TrimSpace(annotations[kueueCountKey]))
		if err != nil || size < 1 || size > MaxMembers {
			return malformed(kueueCountKey, fmt.Errorf("%.64q is not a number from 1 to %d", annotations[kueueCountKey], MaxMembers))
		}
		m.GroupSize = size
	}
	return nil
}

func parseTaskGroups(text, parameters string) (*TaskGroups, error) {
	g := &TaskGroups{Timeout: DefaultGangTimeout}
	if err := json.Unmarshal([]byte(text), &g.Groups); err != nil {
		return nil, malformed(taskGroupsKey, err)
	}
	members, named := 0, map[string]bool{}
	for i := range g.Groups {
		group := &g.Groups[i]
		err := group.check()
		if members += group.MinMember; err == nil && members > MaxMembers {
			err = fmt.Errorf("it brings the gang to more than %d members", MaxMembers)
		}
		if named[group.Name] {
			err = errors.New("it is declared twice")
		}
		if named[group.Name] = true; err != nil {
			return nil, malformed(taskGroupsKey, fmt.Errorf("task group %.64s is rejected: %w", cmp.Or(group.Name, strconv.Itoa(i+1)), err))
		}
	}
	for parameter := range strings.FieldsSeq(parameters) {
		if err := g.set(parameter); err != nil {
			return nil, malformed(parametersKey, err)
		}
	}
	return g, nil
}

func (g *TaskGroup) check() (err error) {
	switch {
	case g.Name == "":
		return errors.New("it has no name")
	case g.MinMember < 1 || g.MinMember > MaxMembers:
		return fmt.Errorf("minMember is %d, not from 1 to %d", g.MinMember, MaxMembers)
	case g.MinResource == nil:
		return errors.New("it has no minResource")
	}
	for name, quantity := range g.MinResource {
		if quantity.Sign() < 0 {
			return fmt.Errorf("minResource has a negative amount of %s", name)
		}
	}
	g.Runtime, err = runtimeOf(g.Labels, g.Annotations)
	return err
}

// set ignores a parameter that it does not know, as YuniKorn does.
func (g *TaskGroups) set(parameter string) error {
	switch name, value, paired := strings.Cut(parameter, "="); {
	case !paired:
		return fmt.Errorf("%.64q is not NAME=VALUE", parameter)
	case name == "placeholderTimeoutInSeconds":
		seconds, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return fmt.Errorf("%s is %.64q, not a number of seconds", name, value)
		}
		g.Timeout = cmp.Or(time.Duration(seconds)*time.Second, DefaultGangTimeout)
	case name == "gangSchedulingStyle":
		if g.Hard = strings.EqualFold(value, "Hard"); !g.Hard && !strings.EqualFold(value, "Soft") {
			return fmt.Errorf("%s is %.64q, not Hard or Soft", name, value)
		}
	}
	return nil
}
