package config

import (
	"maps"
	"strings"
)

// maxInheritedProperties bounds the copies that inheritance makes, which could
// otherwise grow as the square of the file's size.
const maxInheritedProperties = 5_000_000

// level is a queue while its file is being checked.
type level struct {
	queue    *Queue
	doc      *QueueDoc
	where    position
	parent   *level
	depth    int // 1 for root
	children map[string]*level

	// max is as written: even when all zero, it bounds the numbers below it.
	max Quantities
	// promised is the queue's guarantee or, failing that, the sum of its children's.
	promised      Quantities
	bequest       Settings
	users, groups limitIndex
	// groupOrder lists the limited groups as written.
	groupOrder []string
	// reserved sums the declared reservations of the subtree that apply at one time.
	reserved Quantities
}

// treeBuilder checks each queue, with its ACLs, properties and limits, against those above it.
type treeBuilder struct {
	report  *report
	amounts *amountReader
	// innerRoot means that the walk has met a second queue named root. YuniKorn takes
	// that for the top of the tree, and from there on loses track of the limits above.
	innerRoot           bool
	inheritedProperties int
}

func (b *treeBuilder) buildQueue(d *QueueDoc, parent *level) *level {
	where := at(d.node)
	d.node = nil
	b.report.enter(d.Name)
	defer b.report.leave()

	q := &Queue{
		Name:      strings.ToLower(d.Name),
		Parent:    d.Parent || len(d.Queues) > 0,
		SubmitACL: b.acl("submitacl", d.SubmitACL, where),
		AdminACL:  b.acl("adminacl", d.AdminACL, where),
	}
	l := &level{queue: q, doc: d, where: where, parent: parent, depth: len(b.report.path)}
	q.MaxApps, q.Policy = d.MaxApplications, defaultPolicy
	if parent != nil {
		b.adopt(l, where)
		q.Properties, q.Policy = parent.bequest.Properties, parent.bequest.Policy
	}
	b.ownProperties(q, d.Properties, where.in("properties"))
	b.template(l, where.in("childtemplate"))

	resources := where.in("resources")
	guaranteed := b.amounts.quantities(d.Resources.Guaranteed, resources.in("guaranteed"))
	l.max = b.maximum(d.Resources.Max, resources.in("max"))
	q.Guaranteed, q.Max = guaranteed.unlessZero(), l.max.unlessZero()
	if excess := guaranteed.excess(l.max); excess != "" {
		b.report.errorf(resources.in("guaranteed"), "guaranteed exceeds the queue's max: %s", excess)
	}
	b.fitMaxima(l.max, parent, resources.in("max"), "max exceeds")
	q.Budget = b.budget(d.Budget, where.in("budget"))
	b.limits(l)

	if l.promised = q.Guaranteed; len(d.Queues) > 0 {
		sum := b.buildChildren(l)
		if excess := sum.excess(guaranteed); excess != "" {
			b.report.errorf(resources.in("guaranteed"), "the children's guarantees add up to more than the queue's own: %s", excess)
		}
		b.fitMaxima(sum, l, resources.in("max"), "the children's guarantees add up to more than")
		if l.promised == nil {
			l.promised = sum
		}
	}
	return l
}

// buildChildren returns the sum of what the children are promised.
func (b *treeBuilder) buildChildren(l *level) Quantities {
	if b.inherit(len(l.queue.Properties), at(l.doc.Queues[0].node)) {
		l.bequest = l.queue.bequest()
	}
	l.children = make(map[string]*level, len(l.doc.Queues))
	sum := Quantities{}
	for _, d := range l.doc.Queues {
		if b.report.overLimit {
			break
		}
		child := b.buildQueue(d, l)
		l.queue.Children = append(l.queue.Children, child.queue)
		sum.add(child.promised)
	}
	return sum
}

// adopt checks a queue's name and application count against its parent.
func (b *treeBuilder) adopt(l *level, where position) {
	q, parent := l.queue, l.parent
	switch {
	case l.doc.Name == "":
		b.report.errorf(where, "the queue needs a name")
	case !ValidQueueName(l.doc.Name):
		b.report.errorf(where.in("name"), "queue name %s must be %s", quoted(l.doc.Name), QueueNameRule)
	case parent.children[q.Name] != nil:
		b.report.errorf(where.in("name"), "queue name %s is used twice under one parent (letter case does not count)", quoted(l.doc.Name))
	case l.depth == 2 && q.Name == "@recovery@":
		b.report.warnf(where.in("name"), "this name is kept for recovered applications; no placement rule will use it")
	}
	parent.children[q.Name] = l
	b.innerRoot = b.innerRoot || l.doc.Name == rootName
	if most := parent.queue.MaxApps; most > 0 && q.MaxApps == 0 {
		b.report.errorf(where, "maxapplications is needed, because the parent sets it (to %d)", most)
	} else if most > 0 && q.MaxApps > most {
		b.report.errorf(where.in("maxapplications"), "maxapplications exceeds the parent's: %d > %d", q.MaxApps, most)
	}
}

// ownProperties lays a queue's properties over the inherited ones, which it shares
// with its siblings until then.
func (b *treeBuilder) ownProperties(q *Queue, own map[string]string, where position) {
	if len(own) == 0 || !b.inherit(len(q.Properties), where) {
		return
	}
	b.properties(own, where)
	all := make(map[string]string, len(q.Properties)+len(own))
	maps.Copy(all, q.Properties)
	maps.Copy(all, own)
	q.Properties, q.Policy = all, q.Policy.with(own)
}

func (b *treeBuilder) inherit(properties int, where position) (withinLimit bool) {
	if b.inheritedProperties += properties; b.inheritedProperties > maxInheritedProperties {
		b.report.pastLimit(where, "the queues inherit more than the limit of %d properties in all", maxInheritedProperties)
		return false
	}
	return true
}

func (b *treeBuilder) maximum(texts map[string]string, where position) Quantities {
	amounts := b.amounts.quantities(texts, where)
	if len(amounts) > 0 && len(amounts) == len(texts) && amounts.unlessZero() == nil {
		b.report.warnf(where, "a max of only zeros means no limit; a zero forbids its resource only beside a positive amount")
	}
	return amounts
}

// fitMaxima checks amounts against the max of from and of each queue above it.
func (b *treeBuilder) fitMaxima(amounts Quantities, from *level, where position, exceeds string) {
	for l := from; l != nil && len(amounts) > 0; l = l.parent {
		if excess := amounts.excess(l.max); excess != "" {
			b.report.errorf(where, "%s the max of %s: %s", exceeds, b.report.queuePath(l.depth), excess)
			return
		}
	}
}

func (b *treeBuilder) template(l *level, where position) {
	q, d := l.queue, l.doc.ChildTemplate
	written := d.MaxApplications > 0 || d.Budget != nil || hasValue(d.Properties) || hasValue(d.Resources.Max) || hasValue(d.Resources.Guaranteed)
	switch {
	case written && !q.Parent:
		b.report.warnf(where, "childtemplate has no effect on a leaf; add parent: true")
	case written:
		properties := maps.Clone(d.Properties)
		maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
		b.properties(properties, where.in("properties"))
		q.Template = &Settings{
			Guaranteed: b.amounts.quantities(d.Resources.Guaranteed, where.in("resources", "guaranteed")).unlessZero(),
			Max:        b.maximum(d.Resources.Max, where.in("resources", "max")).unlessZero(),
			MaxApps:    d.MaxApplications,
			Budget:     b.budget(d.Budget, where.in("budget")),
			Properties: properties,
			Policy:     DynamicPolicy(q.Policy, properties),
		}
	case q.Parent && l.parent != nil:
		q.Template = l.parent.queue.Template
	}
}

func hasValue(texts map[string]string) bool {
	for _, text := range texts {
		if text != "" {
			return true
		}
	}
	return false
}
