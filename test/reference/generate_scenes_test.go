package reference

// sceneWriter opens a run with what random steps seldom line up: gangs on an idle cluster,
// a contest between two queues on a full one, and a queue that lives in its reserved room.
type sceneWriter struct {
	m   *model
	pen *pen
}

func (g *sceneWriter) gang(queue string, size amounts, members int, traits string) (id string) {
	id = g.pen.fresh("a")
	g.pen.say("app %s queue=%s gang=%v%s", id, queue, size.times(int64(members)), g.pen.topology(1))
	for ; members > 0 && g.m.app(id) != nil; members-- {
		g.pen.say("ask %s app=%s size=%v group=t placeholder%s", g.pen.fresh("p"), id, size, traits)
	}
	return id
}

// placeGangs submits a few, each of which has the cluster to itself.
func (g *sceneWriter) placeGangs() {
	g.pen.say("queue root.scene")
	g.pen.say("reload")
	for range 3 {
		traits := g.pen.sometimes(declaring, 1, "loner", "loner declared", "declared")
		id := g.gang("root.scene", amounts{1 + g.pen.Int64N(2)}, 2+g.pen.IntN(2)*g.pen.IntN(6), traits)
		g.pen.say("schedule")
		g.pen.say("remove %s", id)
	}
}

// dedicate has a queue whose max is all or nearly all reserved run small work without end,
// and then a large ask or gang.
func (g *sceneWriter) dedicate() {
	nodes, each := g.m.nodes[:min(1+g.pen.IntN(3), len(g.m.nodes))], 2+g.pen.Int64N(3)
	g.pen.say("queue root.own max=v%d", each*int64(len(nodes))+g.pen.Int64N(2))
	g.pen.say("reload")
	for _, n := range nodes {
		g.pen.say("reserve %s/root.own size=v%d", n.id, each)
	}
	small, large := g.pen.fresh("a"), g.pen.fresh("a")
	g.pen.say("app %s queue=root.own", small)
	g.pen.say("flow %s size=v1 lasts=%s", small, g.pen.pick("4s", "12s", "4s runtime=10s", "4s runtime=1s"))
	g.pen.say("run 9s")
	g.pen.say("app %s queue=root.own", large)
	key, kind := "", g.pen.sometimes(gangs, 2, "group=t placeholder")
	for range 1 + g.pen.IntN(len(nodes)) {
		key = g.pen.fresh("k")
		g.pen.say("ask %s app=%s size=v%d%s", key, large, each, kind)
	}
	g.pen.say("await %s", key)
	g.pen.say("flow off")
}

// fill takes nearly all the room with plain work, members of gangs and placeholders.
func (g *sceneWriter) fill(queue string) {
	for _, n := range g.m.nodes[:min(4, len(g.m.nodes))] {
		id := g.pen.fresh("a")
		g.pen.say("app %s queue=%s", id, queue)
		kind := g.pen.sometimes(gangs, 2, "group=w", "group=t placeholder")
		for room := n.capacity; room[0] >= 2; {
			size := amounts{2, 0, 0, min(1, room[3])}
			g.pen.say("ask %s app=%s size=%v on=%s%s%s", g.pen.fresh("k"), id, size, n.id, g.pen.pick(kind, kind, ""), g.pen.covered())
			room = room.minus(size)
		}
	}
}

// contest has a queue with little ask for room that another has taken.
func (g *sceneWriter) contest() {
	ground := "guaranteed=v8,g1"
	if g.pen.with(reclaiming) {
		ground = "reclaim=share" + g.pen.pick("", " weight=3")
	}
	g.pen.say("queue root.owed delay=1s %s", ground)
	g.pen.say("queue root.hog%s", g.pen.sometimes(reclaiming, 2, "reclaim=share", "guaranteed=v3"))
	g.pen.say("reload")
	g.fill("root.hog")
	id := g.pen.fresh("a")
	switch {
	case g.pen.with(gangs) && !g.pen.oneIn(4):
		g.gang("root.owed", amounts{2}, 2, " age=40s preempts"+g.pen.sometimes(declaring, 2, "loner", "loner declared"))
	case g.pen.oneIn(2):
		g.pen.say("app %s queue=root.owed", id)
		g.pen.say("ask %s app=%s size=v2 age=40s preempts", g.pen.fresh("k"), id)
	default: // it has more vcore than it is guaranteed, on a node of its own
		g.pen.say("node spare size=v12")
		g.pen.say("app %s queue=root.owed", id)
		g.pen.say("ask %s app=%s size=v9 on=spare", g.pen.fresh("k"), id)
		g.pen.say("ask %s app=%s size=%s age=40s preempts", g.pen.fresh("k"), id, g.pen.pick("g1", "v1,g1", "v1,g1"))
	}
	g.pen.say("rest")
}
