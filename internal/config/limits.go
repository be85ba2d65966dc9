package config

// limitIndex finds the entry that names a user, or a group, on one queue.
type limitIndex map[string]*Limit

// subject is what tells users from groups.
type subject struct {
	noun, key string
	valid     func(name string) bool
	index     func(l *level) limitIndex
}

var (
	userSubject  = subject{"user", "users", ValidUser, func(l *level) limitIndex { return l.users }}
	groupSubject = subject{"group", "groups", validGroup, func(l *level) limitIndex { return l.groups }}
)

func (b *treeBuilder) limits(l *level) {
	if len(l.doc.Limits) == 0 {
		return
	}
	l.users, l.groups = limitIndex{}, limitIndex{}
	l.queue.Limits = make([]Limit, len(l.doc.Limits))
	for i, d := range l.doc.Limits {
		if b.report.overLimit {
			return
		}
		where := at(d.node)
		d.node = nil
		limit := &l.queue.Limits[i]
		*limit = Limit{Users: d.Users, Groups: d.Groups, MaxApps: d.MaxApplications}
		limit.MaxResources = b.amounts.quantities(d.MaxResources, where.in("maxresources"))
		limit.Budget = b.budget(d.Budget, where.in("budget"))

		if len(d.Users)+len(d.Groups) == 0 {
			b.report.errorf(where, "a limit needs users or groups")
		}
		if len(d.MaxResources) == 0 && limit.MaxApps == 0 && d.Budget == nil {
			b.report.errorf(where, "a limit needs maxresources, a positive maxapplications or a budget")
		}
		if n := len(d.MaxResources); n > 0 && n == len(limit.MaxResources) && limit.MaxResources.unlessZero() == nil {
			b.report.errorf(where.in("maxresources"), "maxresources needs a positive amount")
		}
		if most := l.queue.MaxApps; most > 0 && limit.MaxApps > most {
			b.report.errorf(where.in("maxapplications"), "the limit's maxapplications exceeds the queue's: %d > %d", limit.MaxApps, most)
		}
		if excess := limit.MaxResources.excess(l.max); excess != "" {
			b.report.faultf(l.doc.Name == rootName, where.in("maxresources"), "maxresources exceeds the queue's max: %s", excess)
		}
		b.limitNames(l, limit, userSubject, d.Users, where)
		b.limitNames(l, limit, groupSubject, d.Groups, where)
	}
}

func (b *treeBuilder) limitNames(l *level, limit *Limit, s subject, names []string, where position) {
	index := s.index(l)
	// Names that share an entry above are compared with it once.
	compared := map[*Limit]bool{}
	for _, name := range names {
		switch {
		case b.report.overLimit:
			return
		case name != Wildcard && !s.valid(name):
			b.report.errorf(where.in(s.key, name), "%s is not a valid %s name", quoted(name), s.noun)
		case index[name] != nil:
			b.report.errorf(where.in(s.key, name), "%s %s is limited twice on this queue", s.noun, quoted(name))
		case index[Wildcard] != nil:
			b.report.errorf(where.in(s.key, name), `%s %s comes after "*", which must be last`, s.noun, quoted(name))
		case name == Wildcard && s.key == groupSubject.key && len(index) == 0:
			b.report.errorf(where.in(s.key, name), `group "*" needs a limit for a named group before it`)
		}
		index[name] = limit

		boundBy := Wildcard
		for above := l.parent; above != nil; above = above.parent {
			if s.index(above)[name] != nil {
				boundBy = name
				break
			}
		}
		for above := l.parent; above != nil; above = above.parent {
			if bound := s.index(above)[boundBy]; bound != nil && !compared[bound] {
				compared[bound] = true
				if !b.limitWithin(limit, bound, above, s.noun+" "+quoted(name), where) {
					break
				}
			}
		}
	}
}

func (b *treeBuilder) limitWithin(limit, bound *Limit, above *level, who string, where position) bool {
	before := b.report.errors + b.report.warnings
	if excess := limit.MaxResources.excess(bound.MaxResources); excess != "" {
		b.report.faultf(b.innerRoot, where.in("maxresources"), "maxresources of %s exceeds their limit on %s: %s", who, b.report.queuePath(above.depth), excess)
	}
	if onlyBudget := limit.Budget != nil && limit.MaxResources == nil; bound.MaxApps > 0 && limit.MaxApps == 0 && !onlyBudget {
		b.report.faultf(b.innerRoot, where, "%s needs maxapplications, because their limit on %s sets it (to %d)", who, b.report.queuePath(above.depth), bound.MaxApps)
	} else if bound.MaxApps > 0 && limit.MaxApps > bound.MaxApps {
		b.report.faultf(b.innerRoot, where.in("maxapplications"), "maxapplications of %s exceeds their limit on %s: %d > %d", who, b.report.queuePath(above.depth), limit.MaxApps, bound.MaxApps)
	}
	return b.report.errors+b.report.warnings == before
}
