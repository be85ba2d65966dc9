package reference

// fillVast adds the nodes, has them all refuse a backlog, nearly fills them, and
// asks for some of the room back.
func (g *generator) fillVast() {
	for i := range vastNodes {
		g.pen.say("node n%d size=v4,m%d,p4,g1%s", i, 4+4*g.pen.IntN(2), g.pen.labels())
	}
	for _, text := range []string{"queue root.owed guaranteed=v40 delay=1s", "queue root.hog", "reload", "app stray queue=root.hog"} {
		g.pen.say("%s", text)
	}
	for range fewRefused + 8 {
		g.pen.say("ask %s app=stray size=v1 class=%d", g.pen.fresh("k"), emptyPool)
	}
	for _, text := range []string{"schedule", "wait 1s", "round", "remove stray"} {
		g.pen.say("%s", text)
	}
	for range 2 * poolCount {
		id := g.pen.fresh("a")
		g.pen.say("app %s queue=root.hog", id)
		for range vastNodes/(2*poolCount) + 1 {
			g.pen.say("ask %s app=%s size=v3%s%s", g.pen.fresh("k"), id, g.pen.class(id), g.pen.sometimes(preemption, 3, "optout", "originator"))
		}
		g.pen.say("schedule")
	}
	g.pen.filler = len(g.m.asks)
	id := g.pen.fresh("a")
	g.pen.say("app %s queue=root.owed", id)
	for range 4 {
		g.pen.say("ask %s app=%s size=v%d age=40s preempts%s", g.pen.fresh("k"), id, 2+g.pen.IntN(3), g.pen.class(id))
		g.pen.say("round")
	}
}
