package sim

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/msg"
)

func TestWorkWaitsOutALongMaintenanceWindow(t *testing.T) {
	r := texts{
		Config: queues("{name: a}"),
		Nodes:  fourCores,
		Jobs: "app,queue,user,submit,duration,runtime,vcore\n" +
			"short,a,ann,0,50,100,1\nlong,a,bob,0,50,2000,1\n",
		Actions: "time,action,id,node,from,until\n0,reserve,firmware,n,1000,90000\n",
	}.run(t)
	expect(t, "wait of the job that ends in time", group(t, r.Users, "ann").Wait.Max, 0)
	expect(t, "wait of the other", group(t, r.Users, "bob").Wait.Max, 90000)
	expectNeverRan(t, r, map[string]msg.Blocker{})
}

func TestNodesComeAndGo(t *testing.T) {
	const actions = "time,action,node,count,vcore\n"
	// Each job fills a node of twoNodes for 100 s. The third waits for one, and behind those that restart.
	jobs := fullHeader + "a,q,ann,0,100,1,,4\nb,q,bob,1,100,1,,4\nc,q,cat,2,100,1,,4\n"
	for rows, want := range map[string]struct{ wait, lost, seconds, offered float64 }{
		"":                                  {98, 0, 200, 8 * 200},
		"10,add,n,1,\n":                     {8, 0, 110, 8*110 + 4*100},
		"10,add,big,2,8\n":                  {8, 0, 110, 8*110 + 16*100},
		"10,drain,n,,\n150,undrain,n-2,,\n": {148, 0, 250, 8 * 250},
		"50,remove,n,1,\n60,add,n-2,,\n":    {98, 59, 200, 8*200 - 4*10},
		"50,remove,n-1 n-2,,\n70,add,n,,\n": {168, 70 + 69, 270, 8 * 250},
	} {
		r := texts{Nodes: twoNodes, Jobs: jobs, Actions: actions + rows}.run(t)
		expectNeverRan(t, r, map[string]msg.Blocker{})
		expect(t, rows+"wait", group(t, r.Users, "cat").Wait.Max, want.wait)
		expect(t, rows+"time lost", r.LostSeconds, want.lost)
		expect(t, rows+"seconds", r.Seconds, want.seconds)
		held, _ := r.CoreSeconds.Float64()
		expect(t, rows+"utilisation", r.Utilisation["vcore"], held/want.offered)
		expect(t, rows+"nodes, preemptions and notes", [3]int{r.Nodes, r.Preemptions, len(r.Notes)}, [3]int{2, 0, 0})
	}
}

func TestAGangRestartsWholeWhenANodeOfItsGoes(t *testing.T) {
	r := texts{
		Nodes: twoNodes, Jobs: fullHeader + "g,q,ann,0,100,2,yes,4\n",
		Actions: "time,action,node\n30,remove,n-1\n31,drain,n-1\n40,add,n-1\n41,add,n-1\n",
	}.run(t)
	expect(t, "lost", r.LostCoreSeconds, "240")
	expect(t, "seconds", r.Seconds, 140)
	expectText(t, r.String(), `the drain on line 3 of the actions was refused: node "n-1" has been removed`)
	expectText(t, r.String(), `the add on line 5 of the actions was refused: node "n-1" is there already`)
}

func TestGangsKeepToARack(t *testing.T) {
	const nodes = "node,count,vcore,Label:Rack\na,1,4,one\nb,2,4,two\n"
	for column, wait := range map[string]float64{"topology-required": 90, "Topology Preferred": 0} {
		// The first gang needs the larger rack, and leaves the second a core on each of its nodes.
		r := texts{
			Nodes: nodes,
			Jobs:  "app,queue,user,submit,duration,count,gang,vcore," + column + "\nfirst,q,ann,0,100,2,yes,3,rack\nsecond,q,bob,10,10,5,yes,1,rack\n",
		}.run(t)
		expectNeverRan(t, r, map[string]msg.Blocker{})
		expectWaits(t, r, map[string]float64{"bob": wait})
	}
}
