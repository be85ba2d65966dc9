package perf

// The workloads of YUNIKORN-2201: queues a to e each hold 80 applications of 125
// tiny asks, all by one user, who is limited on root.a.

const (
	appsPerQueue = 80
	asksPerApp   = 125
)

var fiveQueues = []string{"a", "b", "c", "d", "e"}

func limitWorkloads() []Workload {
	return []Workload{
		{Name: "limits/none", run: noLimitHit},
		{Name: "limits/applications", run: applicationLimitHit},
		{Name: "limits/resources", run: resourceLimitHit},
		{Name: "limits/one-application", run: oneApplication},
	}
}

func noLimitHit(r *run) Figures {
	r.startFiveQueues(r.looseLimit())
	pods := r.planTinyPods()
	return r.burst(pods, len(pods))
}

func applicationLimitHit(r *run) Figures {
	onA := r.looseLimit()
	onA.MaxApps = r.scaled(20)
	r.startFiveQueues(onA)
	pods := r.planTinyPods()
	return r.burst(pods, len(pods)/5*4+onA.MaxApps*asksPerApp)
}

func resourceLimitHit(r *run) Figures {
	onA, allowed := r.looseLimit(), r.scaled(1000)
	onA.MaxResources["memory"] = int64(allowed) * megabytes
	r.startFiveQueues(onA)
	pods := r.planTinyPods()
	return r.burst(pods, len(pods)/5*4+allowed)
}

func oneApplication(r *run) Figures {
	r.startFiveQueues(r.looseLimit())
	pods := r.planPods(r.planApp("root.a", "nobody"), r.scaled(50_000), r.planSize(tinyPod()))
	return r.burst(pods, len(pods))
}

func tinyPod() quantities { return podOf(10, 1*megabytes) }

// looseLimit is checked for every ask in root.a, and never reached.
func (r *run) looseLimit() limit {
	return limit{
		Users:        []string{"nobody"},
		MaxApps:      r.scaled(100),
		MaxResources: quantities{"memory": 10_000 * gigabytes, "vcore": 100_000 * cores},
	}
}

func (r *run) registerFiveQueues(onA limit) {
	var root queue
	for _, name := range fiveQueues {
		root.Queues = append(root.Queues, queue{Name: name})
	}
	root.Queues[0].Limits = []limit{onA}
	r.register(root)
}

func (r *run) startFiveQueues(onA limit) []nodeID {
	r.registerFiveQueues(onA)
	return r.addStandardNodes()
}

// standardNodes is 5,000, scaled so that there are always ten asks to a node.
func (r *run) standardNodes() int { return len(fiveQueues) * r.scaled(appsPerQueue) * asksPerApp / 10 }

func (r *run) addStandardNodes() []nodeID {
	nodes := r.planNodes(r.standardNodes(), standardNode())
	r.addNodes(nodes)
	return nodes
}

// planFiveQueues plans the 400 applications, queue by queue, and asks size for
// each of their pods.
func (r *run) planFiveQueues(size func(appID) sizeID) []podID {
	var pods []podID
	for _, name := range fiveQueues {
		for range r.scaled(appsPerQueue) {
			owner := r.planApp("root."+name, "nobody")
			for range asksPerApp {
				pods = append(pods, r.planPods(owner, 1, size(owner))...)
			}
		}
	}
	return pods
}

func (r *run) planTinyPods() []podID {
	tiny := r.planSize(tinyPod())
	return r.planFiveQueues(func(appID) sizeID { return tiny })
}

// burst adds the planned applications, then measures from the first of the asks
// to the last of the want allocations.
func (r *run) burst(pods []podID, want int) Figures {
	r.addAllApps()
	asks := r.draft(pods)
	r.begin()
	r.send(asks)
	return r.finish(want)
}
