package reference

// autoscalerChecks require that the autoscaler hears of the asks that more nodes would help.
type autoscalerChecks struct {
	m        *model
	log      *journal
	quota    *quotaRules
	backfill *backfillRules

	scan []*ask // that it has heard of in this call
}

// wantsNodes reports whether an ask is of the kind that the autoscaler hears of.
func (c *autoscalerChecks) wantsNodes(a *ask) bool {
	return a.stage == pending && a.RequiredNode == "" && a.hold != claim && !c.m.isHalted(a.app) && !c.m.awaitsSwap(a) && !a.isOverBudget()
}

func (c *autoscalerChecks) checkSignal(a *ask) {
	c.m.tally()
	c.log.reach(signalled)
	expect(a != nil && !a.signalled, "the autoscaler heard of an ask twice, or of one that is gone")
	expect(c.wantsNodes(a) && c.quota.fitTogether(a, c.scan) && c.quota.fitTogether(a.whole(), nil), "the autoscaler heard of %s, which more nodes would not help", a.Key)
	expect(c.m.mayBeAside(a) || !c.backfill.canRun(a, true), "the autoscaler heard of %s, which can run", a.Key)
	a.signalled, c.scan = true, append(c.scan, a)
}

func (c *autoscalerChecks) checkWithdrawal(a *ask) {
	c.m.tally()
	c.log.reach(withdrawn)
	expect(a != nil && a.signalled && a.stage == pending, "a need of nodes was withdrawn that did not stand")
	expect(c.m.isHalted(a.app) || a.isOverBudget() || !c.quota.allFit(a, c.m.pendingAsks()), "the need of %s was withdrawn, but it has quota", a.Key)
	a.signalled, c.scan = false, without(c.scan, a)
}

// checkNeedAtRest requires that the autoscaler knows of an ask if more nodes are
// sure to help it, and does not if they are sure not to.
func (c *autoscalerChecks) checkNeedAtRest(a *ask, waiting []*ask) {
	expect(a.signalled || !c.wantsNodes(a) || !c.quota.allFit(a, waiting), "the autoscaler has not heard of %s", a.Key)
	if a.signalled && !c.m.isProxied {
		expect(!c.m.isHalted(a.app) && (!a.isOverBudget() || a.hold != noHold || c.m.awaitsSwap(a)) && (!c.wantsNodes(a) || c.quota.fitTogether(a, nil)), "the need of %s stands, but more nodes would not help", a.Key)
	}
}
