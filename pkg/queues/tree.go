package queues

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Tree is the queues of one partition.
type Tree struct {
	names  *resource.Names
	byPath map[string]*Queue
	rules  []*config.Rule
	// created is told of each new queue, parents first, once it has its settings.
	created func(*Queue)
}

// quotaTags are the settings of a dynamic leaf that came from an application's
// tags. They outlast a change of template.
type quotaTags struct {
	guaranteed, max resource.Vector
	maxApps         uint64
}

// NewTree returns a tree that has no queue until it is configured.
func NewTree(names *resource.Names, created func(*Queue)) *Tree {
	return &Tree{names: names, byPath: map[string]*Queue{}, created: created}
}

// Lookup returns the queue with a path, in any case, or nil.
func (t *Tree) Lookup(path string) *Queue { return t.byPath[strings.ToLower(path)] }

// Configure gives every queue the settings that a fresh start would. Configured
// queues that the partition no longer lists start to drain. The partition's
// resource names must be interned already.
func (t *Tree) Configure(partition *config.Partition) {
	t.rules = partition.Rules
	t.configure(nil, partition.Root)
}

func (t *Tree) configure(parent *Queue, listed *config.Queue) {
	q, fresh := t.ensure(parent, listed.Name)
	q.Leaf, q.Dynamic, q.Draining = !listed.Parent && len(listed.Children) == 0 && parent != nil, false, false
	q.submitACL, q.adminACL, q.Template, q.tagged = listed.SubmitACL, listed.AdminACL, listed.Template, quotaTags{}
	t.apply(q, &listed.Settings)
	if fresh {
		t.created(q)
	}
	for _, child := range q.children {
		child.Draining = !child.Dynamic
	}
	for _, child := range listed.Children {
		t.configure(q, child)
	}
	for _, child := range q.children {
		if child.Dynamic || child.Draining {
			t.configureUnlisted(child)
		}
	}
}

func (t *Tree) configureUnlisted(q *Queue) {
	if q.Dynamic {
		t.derive(q)
	} else {
		q.Draining = true
	}
	for _, child := range q.children {
		t.configureUnlisted(child)
	}
}

func (t *Tree) ensure(parent *Queue, name string) (q *Queue, fresh bool) {
	path := name
	if parent != nil {
		path = parent.Path + "." + name
	}
	if q = t.byPath[path]; q != nil {
		return q, false
	}
	q = &Queue{Name: name, Path: path, Parent: parent}
	t.byPath[path] = q
	if parent != nil {
		if parent.children == nil {
			parent.children = map[string]*Queue{}
		}
		parent.children[name], q.Depth = q, parent.Depth+1
	}
	return q, true
}

func (t *Tree) apply(q *Queue, settings *config.Settings) {
	// The names are interned, so neither conversion can fail.
	q.Guaranteed, _ = t.names.Vector(settings.Guaranteed)
	q.Max, _ = t.names.Vector(settings.Max)
	q.MaxApps, q.Budget, q.Properties, q.Policy = settings.MaxApps, settings.Budget, settings.Properties, settings.Policy
}

// derive gives a dynamic queue its settings: the nearest template, then its tags.
func (t *Tree) derive(q *Queue) {
	var settings config.Settings
	if !q.Leaf {
		q.Template = q.Parent.Template
	} else if q.Parent.Template != nil && q.Path != recoveryPath {
		settings = *q.Parent.Template
	}
	settings.Policy = config.DynamicPolicy(q.Parent.Policy, settings.Properties)
	t.apply(q, &settings)
	if q.tagged.max != nil || q.tagged.guaranteed != nil {
		q.Max, q.Guaranteed = q.tagged.max, q.tagged.guaranteed
	}
	if q.tagged.maxApps > 0 {
		q.MaxApps = q.tagged.maxApps
	}
}

// Place runs the placement rules and returns the application's leaf, creating
// it if a rule allows. A dynamic leaf takes on the application's quota tags.
func (t *Tree) Place(app *msg.AddApp, forced bool) (*Queue, error) {
	path, err := place(t.rules, app, forced, t)
	if err != nil {
		return nil, err
	}
	q := t.ensureDynamic(path, true)
	if !q.Dynamic {
		return q, nil
	}
	quota := q.tagged
	if app.MaxResources != nil || app.Guaranteed != nil {
		quota.max, quota.guaranteed = app.MaxResources, app.Guaranteed
	}
	if maxApps, err := strconv.ParseUint(app.Tag("namespace.resourcemaxapps"), 10, 64); err == nil && maxApps > 0 {
		quota.maxApps = maxApps
	}
	t.SetQuota(q, quota.guaranteed, quota.max, quota.maxApps)
	return q, nil
}

// SetQuota replaces what namespace tags have given a dynamic leaf, and reports whether that
// has changed anything. Nil and zero take that part away. Other queues take no tags.
func (t *Tree) SetQuota(q *Queue, guaranteed, most Size, maxApps uint64) bool {
	tagged := &q.tagged
	if !q.Dynamic || q.Path == recoveryPath || tagged.maxApps == maxApps && tagged.max.Equal(most) && tagged.guaranteed.Equal(guaranteed) {
		return false
	}
	tagged.max, tagged.guaranteed, tagged.maxApps = most, guaranteed, maxApps
	t.derive(q)
	return true
}

func (t *Tree) ensureDynamic(path string, leaf bool) *Queue {
	if q := t.byPath[path]; q != nil {
		return q
	}
	dot := strings.LastIndexByte(path, '.')
	q, _ := t.ensure(t.ensureDynamic(path[:dot], false), path[dot+1:])
	q.Dynamic, q.Leaf = true, leaf
	t.derive(q)
	t.created(q)
	return q
}

// Graft adds a dynamic or draining queue with the settings that it has in another
// tree, unless its parent is missing or its path is taken.
func (t *Tree) Graft(from *Queue) {
	parent := t.byPath[strings.TrimSuffix(from.Path, "."+from.Name)]
	if parent == nil || t.byPath[from.Path] != nil {
		return
	}
	q, _ := t.ensure(parent, from.Name)
	q.Leaf, q.Dynamic, q.Draining, q.tagged = from.Leaf, from.Dynamic, from.Draining, from.tagged
	q.Guaranteed, q.Max, q.MaxApps, q.Budget = from.Guaranteed, from.Max, from.MaxApps, from.Budget
	q.Policy, q.Properties, q.Template = from.Policy, from.Properties, from.Template
	t.created(q)
}

// Prune deletes a dynamic or draining queue that has no children, and reports
// whether it did. The caller knows that it has no applications.
func (t *Tree) Prune(q *Queue) bool {
	if !q.Dynamic && !q.Draining || len(q.children) > 0 || t.byPath[q.Path] != q {
		return false
	}
	delete(t.byPath, q.Path)
	delete(q.Parent.children, q.Name)
	return true
}

func (t *Tree) placementFacts(path string) (queueFacts, bool) {
	q := t.byPath[path]
	if q == nil {
		return queueFacts{}, false
	}
	return queueFacts{leaf: q.Leaf, draining: q.Draining, submitACL: q.submitACL, adminACL: q.adminACL}, true
}

func (t *Tree) childNames(path string) []string {
	if q := t.byPath[path]; q != nil {
		return slices.Sorted(maps.Keys(q.children))
	}
	return nil
}
