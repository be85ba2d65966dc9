package perf

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

// Each cliff takes away something that makes the common case fast. Most are
// limits/none with one change; the others come with a control of their own.

func cliffWorkloads() []Workload {
	return []Workload{
		{Name: "cliff/sizes", run: distinctSizes},
		{Name: "cliff/turnover-control", run: func(r *run) Figures { return turnover(r, equalSize, nil) }},
		{Name: "cliff/turnover-sizes", run: func(r *run) Figures { return turnover(r, opposedSize, nil) }},
		{Name: "cliff/turnover-sizes-quota", run: func(r *run) Figures {
			return turnover(r, opposedSize, standardNode().times(r.scaled(500)))
		}},
		{Name: "cliff/refused-new", run: func(r *run) Figures { return refusedEverywhere(r, 0) }},
		{Name: "cliff/refused-old", run: func(r *run) Figures { return refusedEverywhere(r, settleTime) }},
		{Name: "cliff/lopsided-nodes", run: lopsidedNodes},
		{Name: "cliff/names-everywhere", run: namesEverywhere},
		{Name: "cliff/names-scattered", run: namesScattered},
		{Name: "cliff/wildcard-users", run: wildcardUsers},
		{Name: "cliff/reload-control", run: manyQueues},
		{Name: "cliff/reload", run: reloadUnderLoad},
		{Name: "cliff/short-applications", run: shortApplications},
	}
}

// distinctSizes gives each of 50,000 asks a size of its own. All of them fit.
func distinctSizes(r *run) Figures {
	r.startFiveQueues(r.looseLimit())
	random := seeded()
	pods := r.planFiveQueues(func(appID) sizeID {
		unique := int64(len(r.pods))
		return r.planSize(podOf(10+random.Int64N(1000), (1+random.Int64N(1000))*megabytes+unique))
	})
	return r.burst(pods, len(pods))
}

// opposedSize trades cores for memory as its position goes from 0 to 1, so no
// size is smaller than another, and the least of each resource says nothing
// about whether any ask fits.
func opposedSize(position float64) quantities {
	return podOf(int64((1+8*position)*cores), int64((9-8*position)*gigabytes))
}

func equalSize(float64) quantities { return opposedSize(0.5) }

// turnover submits 50,000 asks, of which the nodes, or the queues' max, hold less
// than a third. It then ends the oldest pod, lets the core see that, and repeats
// until every ask has run.
func turnover(r *run, size func(position float64) quantities, queueMax quantities) Figures {
	var root queue
	for _, name := range fiveQueues {
		root.Queues = append(root.Queues, queue{Name: name, Resources: queueResources{Max: queueMax}})
	}
	r.register(root)
	r.addStandardNodes()
	random := seeded()
	pods := r.planFiveQueues(func(appID) sizeID { return r.planSize(size(random.Float64())) })
	r.addAllApps()

	asks := r.draft(pods)
	r.begin()
	r.send(asks)
	for oldest := 0; r.count(placed) < len(pods); oldest++ {
		r.barrier()
		if r.await(placed, oldest+1); r.fault() != nil {
			break
		}
		id, _ := r.placement(oldest)
		r.complete(id)
	}
	return r.finish(len(pods))
}

// refusedEverywhere puts 10,000 asks that no node admits ahead of the fresh
// work, by headStart. They have the same queues and size.
func refusedEverywhere(r *run, headStart time.Duration) Figures {
	apps := r.scaled(80)
	r.admits = func(p podID, _ nodeID) bool { return int(p) >= apps*asksPerApp }
	r.startFiveQueues(r.looseLimit())
	size := r.planSize(tinyPod())
	var refused []podID
	for i := range apps {
		owner := r.planApp("root."+fiveQueues[i%len(fiveQueues)], "somebody")
		refused = append(refused, r.planPods(owner, asksPerApp, size)...)
	}
	fresh := r.planTinyPods()
	r.addAllApps()
	refusedAsks, freshAsks := r.draft(refused), r.draft(fresh)
	r.begin()
	r.send(refusedAsks)
	time.Sleep(headStart)
	r.began = r.now()
	r.send(freshAsks)
	return r.finish(len(fresh))
}

// lopsidedNodes fills nine nodes in ten, in turn, with cores or with memory. They
// are only half used, so they sort ahead of the tenth, which alone has room for both.
func lopsidedNodes(r *run) Figures {
	nodes := r.startFiveQueues(r.looseLimit())
	owner := r.planApp("root.e", "somebody")
	roomy := r.planSize(podOf(10*cores, 10*gigabytes))
	lopsided := []sizeID{r.planSize(podOf(16*cores, 1*gigabytes)), r.planSize(podOf(1*cores, 16*gigabytes))}
	var filler []podID
	for i := range nodes {
		size := lopsided[i%2]
		if i%10 == 0 {
			size = roomy
		}
		filler = append(filler, r.planPods(owner, 1, size)...)
	}
	r.addAllApps()
	r.restore(filler, nodes)
	pods := r.planTinyPods()
	return r.burst(pods, len(pods))
}

// deviceNames and the three common resources make 300 names.
const deviceNames = 297

func deviceName(i int) string { return fmt.Sprintf("example.com/device-%d", i) }

// addDeviceNodes gives each node the next perNode of the devices.
func (r *run) addDeviceNodes(devices, perNode int) {
	var nodes []nodeID
	for i := range r.standardNodes() {
		capacity := standardNode()
		for j := range perNode {
			capacity[deviceName((i*perNode+j)%devices)] = 110
		}
		nodes = append(nodes, r.planNodes(1, capacity)...)
	}
	r.addNodes(nodes)
}

// namesEverywhere has all 300 resources on every node. The asks use three.
func namesEverywhere(r *run) Figures {
	r.registerFiveQueues(r.looseLimit())
	r.addDeviceNodes(deviceNames, deviceNames)
	pods := r.planTinyPods()
	return r.burst(pods, len(pods))
}

// namesScattered has six devices on each node, so each is on one node in fifty.
// Every fifth application needs one of them.
func namesScattered(r *run) Figures {
	r.registerFiveQueues(r.looseLimit())
	devices := r.scaled(deviceNames)
	r.addDeviceNodes(devices, 6)
	pods := r.planFiveQueues(func(owner appID) sizeID {
		size := tinyPod()
		if owner%5 == 0 {
			size[deviceName(int(owner)%devices)] = 1
		}
		return r.planSize(size)
	})
	return r.burst(pods, len(pods))
}

// wildcardUsers has 10,000 users, who each ask for one pod more than the
// wildcard limit lets them run.
func wildcardUsers(r *run) Figures {
	const allowed = 5
	r.register(queue{
		Queues: leaves(5, queue{}),
		Limits: []limit{{Users: []string{"*"}, MaxApps: 10, MaxResources: tinyPod().times(allowed)}},
	})
	r.addStandardNodes()
	size, users := r.planSize(tinyPod()), r.scaled(10_000)
	var pods []podID
	for i := range users {
		pods = append(pods, r.planPods(r.planApp(leafPath(i%5), userName(i)), allowed+1, size)...)
	}
	return r.burst(pods, users*allowed)
}

// wideTree has 100 parents of 100 leaves. Every leaf has a max of maxPods.
func (r *run) wideTree(maxPods int) queue {
	leaf := queue{Resources: queueResources{Max: tinyPod().times(maxPods)}}
	return queue{Queues: leaves(r.scaled(100), queue{Queues: leaves(100, leaf)})}
}

// planWideTree gives each leaf an application of 50 asks.
func (r *run) planWideTree() []podID {
	root := r.wideTree(100)
	r.register(root)
	r.addNodes(r.planNodes(50*len(root.Queues), standardNode()))
	size := r.planSize(tinyPod())
	var pods []podID
	for i, parent := range root.Queues {
		for _, leaf := range parent.Queues {
			pods = append(pods, r.planPods(r.planApp(leafPath(i)+"."+leaf.Name, userName(i)), 50, size)...)
		}
	}
	r.addAllApps()
	return pods
}

func manyQueues(r *run) Figures {
	pods := r.planWideTree()
	return r.burst(pods, len(pods))
}

// reloadUnderLoad changes the max of all 10,000 queues, over and over, while
// their half a million asks are placed.
func reloadUnderLoad(r *run) Figures {
	pods := r.planWideTree()
	files := []string{r.queueFile(r.wideTree(200)), r.queueFile(r.wideTree(300))}
	var (
		reloader sync.WaitGroup
		done     atomic.Bool
		times    []time.Duration
	)
	asks := r.draft(pods)
	r.begin()
	reloader.Go(func() {
		for len(times) == 0 || !done.Load() {
			started := r.now()
			r.check(r.core.UpdateConfiguration(&si.UpdateConfigurationRequest{
				RmID: rmID, PolicyGroup: "queues", Config: files[len(times)%len(files)],
			}))
			times = append(times, r.now()-started)
			time.Sleep(100 * time.Millisecond)
		}
	})
	r.send(asks)
	r.await(placed, len(pods))
	done.Store(true)
	reloader.Wait()
	figures := r.finish(len(pods))
	figures[ReloadTime] = percentile(times, 50)
	return figures
}

// shortApplications runs a million applications of one pod, 10,000 at a time, and
// like the real shim leaves it to the core to end them. It reads the heap after
// each half, once all have completed, which takes a core 30 seconds.
func shortApplications(r *run) Figures {
	const waves = 100
	r.startFiveQueues(r.looseLimit())
	size, perWave := r.planSize(tinyPod()), r.scaled(10_000)
	var pods []podID
	for i := range waves * perWave {
		owner := r.planApp("root."+fiveQueues[i%len(fiveQueues)], userName(i/10))
		pods = append(pods, r.planPods(owner, 1, size)...)
	}

	r.begin()
	before := liveHeap()
	var busy time.Duration
	runHalf := func(first int) float64 {
		started, last := r.now(), first+len(pods)/2
		for next := first; next < last && r.fault() == nil; next += perWave {
			wave := pods[next : next+perWave]
			r.addApps(perWave)
			r.ask(wave)
			r.await(placed, next+perWave)
			r.complete(wave...)
		}
		r.barrier()
		busy += r.now() - started
		r.await(appsCompleted, last)
		time.Sleep(settleTime)
		return liveHeap() - before
	}
	halfway, atEnd := runHalf(0), runHalf(len(pods)/2)
	runtime.KeepAlive(pods)
	figures := r.finish(len(pods))
	delete(figures, Pause)
	figures[Rate] = float64(len(pods)) / busy.Seconds()
	figures[HeapHalfway], figures[HeapAtEnd] = halfway, atEnd
	return figures
}
