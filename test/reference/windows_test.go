package reference

import (
	"time"
)

// window closes nodes for maintenance. Work that would not end in time stays off them.
type window struct {
	id          string
	nodes       []string
	from, until time.Time
}

var (
	placedBeforeWindow = newMilestone("work placed that ends before its node closes")
	keptByWindow       = newMilestone("work told that a maintenance window keeps it off")
)

// windowChecks keep work off the nodes that close before it would end.
type windowChecks struct {
	m    *model
	log  *journal
	room *roomRules
}

// checkOpen runs before an ask takes or claims room.
func (c *windowChecks) checkOpen(a *ask, n *node) {
	closed, _ := c.room.isClosed(n, a)
	expect(!closed, "%s went to %s, which closes before it would end", a.Key, n.id)
	c.log.reachIf(len(c.m.windowsOn(n)) > 0 && a.RequiredNode == "", placedBeforeWindow)
}
