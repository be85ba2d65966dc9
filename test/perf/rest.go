package perf

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/allot-scheduler/allot/pkg/core"
)

// Workloads in which clients read a cluster of 100,000 allocations over HTTP. The
// clients share the process, and so the processors and the collector, with the core.

// FetchTime is the median time that a client takes to get a whole reply.
const FetchTime Metric = "time per fetch"

const (
	nodesRoute = "/ws/v1/partition/default/nodes"
	appsRoute  = "/ws/v1/partition/default/applications/active"
)

func restWorkloads() []Workload {
	served := func(name string, do func(r *run, address string) Figures) Workload {
		return Workload{Name: "rest/" + name, Network: true, run: func(r *run) Figures {
			c, err := core.Start(core.Options{HTTPAddr: "127.0.0.1:0"})
			if r.check(err); err != nil {
				return nil
			}
			defer c.Stop()
			r.core = c
			return do(r, c.HTTPAddr())
		}}
	}
	fetching := func(route string, apps int) func(*run, string) Figures {
		return func(r *run, address string) Figures { return fetchInALoop(r, "http://"+address+route, apps) }
	}
	return []Workload{
		served("control", func(r *run, _ string) Figures { return r.pulse(r.fillForReaders(r.scaled(10_000))) }),
		served("nodes", fetching(nodesRoute, 10_000)),
		served("applications", fetching(appsRoute, 10_000)),
		served("one-application", fetching(appsRoute, 1)),
		served("stalled", stalledClients),
		served("idle", func(r *run, _ string) Figures { return restFor(r, time.Duration(r.scaled(10_000))*time.Millisecond) }),
	}
}

// fillForReaders starts twenty pods on each node, and plans those of the pulse.
func (r *run) fillForReaders(apps int) (pulses []podID) {
	nodes, size := r.startFiveQueues(r.looseLimit()), r.planSize(tinyPod())
	var started []podID
	for i := range apps {
		owner := r.planApp("root."+fiveQueues[i%len(fiveQueues)], userName(i%100))
		started = append(started, r.planPods(owner, 20*len(nodes)/apps, size)...)
	}
	pulses = r.planPods(r.planApp("root.b", "nobody"), r.scaled(3000), size)
	r.addAllApps()
	r.restore(started, nodes)
	return pulses
}

// pulse sends one ask, waits for it, ends it and rests a millisecond, over and
// over. Any longer pause of the loop therefore shows as the wait of some ask.
func (r *run) pulse(pods []podID) Figures {
	var waits []time.Duration
	r.begin()
	for i, id := range pods {
		r.ask([]podID{id})
		if r.await(placed, r.placedAhead+i+1); r.fault() != nil {
			return nil
		}
		_, p := r.placement(r.placedAhead + i)
		waits = append(waits, p.placedAt-p.sentAt)
		r.complete(id)
		time.Sleep(time.Millisecond)
	}
	r.end()
	r.expectPlaced(len(pods))
	return Figures{
		Allocations: float64(len(waits)),
		MedianWait:  percentile(waits, 50),
		TailWait:    percentile(waits, 99),
		Pause:       slices.Max(waits).Seconds(),
	}
}

func fetch(url string, read func(io.Reader) error) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return read(response.Body)
}

func fetchInALoop(r *run, url string, apps int) Figures {
	pulses := r.fillForReaders(r.scaled(apps))
	var holders []struct{ Allocations []struct{} }
	r.check(fetch(url, func(body io.Reader) error { return json.NewDecoder(body).Decode(&holders) }))
	listed := 0
	for _, holder := range holders {
		listed += len(holder.Allocations)
	}
	if listed != r.count(placed) {
		r.failf("%s lists %d allocations, want %d", url, listed, r.count(placed))
	}

	var (
		client sync.WaitGroup
		done   atomic.Bool
		times  []time.Duration
	)
	client.Go(func() {
		for len(times) == 0 || !done.Load() {
			started := r.now()
			r.check(fetch(url, func(body io.Reader) error {
				_, err := io.Copy(io.Discard, body)
				return err
			}))
			times = append(times, r.now()-started)
		}
	})
	figures := r.pulse(pulses)
	done.Store(true)
	client.Wait()
	if figures != nil {
		figures[FetchTime] = percentile(times, 50)
	}
	return figures
}

// stalledClients has thirty clients ask for everything and then read nothing.
func stalledClients(r *run, address string) Figures {
	pulses := r.fillForReaders(r.scaled(10_000))
	for _, route := range slices.Repeat([]string{nodesRoute, appsRoute, "/ws/v1/events/stream?count=100000"}, r.scaled(10)) {
		connection, err := net.Dial("tcp", address)
		if r.check(err); err != nil {
			return nil
		}
		defer connection.Close()
		_, err = fmt.Fprintf(connection, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", route, address)
		r.check(err)
	}
	time.Sleep(time.Duration(r.scaled(3000)) * time.Millisecond) // their sockets fill
	return r.pulse(pulses)
}
