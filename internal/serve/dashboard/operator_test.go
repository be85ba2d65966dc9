package dashboard_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/allot-scheduler/allot/internal/serve/listen"
	"github.com/allot-scheduler/allot/internal/testing/testcluster"
	"github.com/allot-scheduler/allot/pkg/core"
)

func TestOperating(t *testing.T) {
	c := newCluster(t, queueFile)
	c.AddNode("node-1", 12)
	c.AddNode("node-2", 4)
	c.Submit(testcluster.Job{ID: "report", Queue: "root.batch", User: "bob", Asks: 1, Cores: 8})

	// An action asks for the token first, and does nothing unless it is confirmed.
	p := open(t, c.url+"?view=queue&id=root.batch")
	p.click("[name=suspend]", "Suspend")
	p.press("[name=token]", "wrong"+kb.Enter)
	p.shows("dialog", "did not accept that token")
	p.press("[name=token]", token+kb.Enter)
	p.shows("dialog", "Suspend queue root.batch?")
	p.click("[name=cancel]", "Cancel")
	p.shows("#session", "Sign out")
	p.click("[name=suspend]", "Suspend")
	p.click("[name=confirm]", "Suspend")
	p.shows("#applications", "queue root.batch is suspended")
	p.visit("?view=calendar")
	p.click("#suspensions button", "Resume")
	p.click("[name=confirm]", "Resume")
	p.await(`document.querySelector("#suspensions") === null`)

	p.visit("?view=node&id=node-2")
	p.click("[name=reserve]", "Reserve")
	p.press("[name=id]", "launch")
	p.press("[name=queue]", "root.planning")
	p.press("[name='amount vcore']", "4x"+kb.Enter)
	p.shows("dialog", "“4x” is not an amount of vcore")
	p.press("[name='amount vcore']", "4.5"+kb.Enter)
	p.shows("dialog", "Reserve launch?", "On each 4.5 vcore")
	p.click("[name=confirm]", "Reserve")
	p.shows("dialog .complaint", "node-2")
	p.click("[name=cancel]", "Back")
	p.press("[name='amount vcore']", "4000m"+kb.Enter)
	p.click("[name=confirm]", "Reserve")
	p.shows("#use", "0 / 4 vcore 4 reserved")
	p.visit("?view=nodes")
	p.shows("#nodes tbody tr:last-child", "4 reserved", "reserved root.planning")
	p.await(`document.querySelector("#nodes tr:last-child .bar .reserved").style.width === "100%"`)

	p.visit("?view=calendar")
	p.click("[name=maintenance]", "Plan")
	p.press("[name=id]", "firmware")
	p.run(`document.querySelector("[name=from]").value = "2200-01-01T10:00"`)
	p.press("[name=nodes]", "node-1, node-2"+kb.Enter)
	p.click("[name=confirm]", "Close nodes")
	p.shows("#windows", "firmware upcoming maintenance on node-1, node-2")
	p.click("#windows a", "launch")
	p.click("[name=unreserve]", "Unreserve")
	p.click("[name=confirm]", "Unreserve")
	p.shows("#reservation", "no such reservation")

	p.visit("?view=plan")
	for file, want := range map[string]string{
		"partitons: []": "Line 1",
		strings.Replace(queueFile, "maxresources: {vcore: 2}", "maxresources: {vcore: 8}", 1): "Would start 1 Application Asks What report bob in root.batch",
	} {
		p.run(fmt.Sprintf(`(e => (e.value = %q, e.dispatchEvent(new Event("input"))))(document.querySelector("textarea"))`, file))
		p.click("[name=plan]", "Show")
		p.shows("main", want)
		p.redraw()
		p.shows("main", want)
	}

	p.click("#session", "Sign out")
	p.shows("#session", "Sign in")
	p.await(`sessionStorage.length === 0`)
}

// The guard that a core puts on an address beyond loopback stands in a proxy here,
// which also moves the core under a prefix.
func TestACoreThatWantsItsTokenForReading(t *testing.T) {
	c := newCluster(t, queueFile)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.core.HTTPAddr()})
	guarded := listen.Policy{Token: token}.Guard(&net.TCPAddr{IP: net.IPv4zero}, proxy)
	front := httptest.NewServer(http.StripPrefix("/scheduler", guarded))
	t.Cleanup(front.Close)

	p := open(t, front.URL+"/scheduler/?view=queue&id=root.research")
	p.shows(".notice", "This core needs its token")
	p.press("[name=token]", "wrong"+kb.Enter)
	p.shows(".notice", "did not accept that token")
	p.redraw()
	p.shows(".notice", "did not accept that token")
	p.press("[name=token]", token+kb.Enter)
	p.shows("#queues", "notebooks")
	p.click("#session", "Sign out")
	p.shows(".notice", "This core needs its token")
	p.await(`!document.body.textContent.includes("notebooks")`)
}

func TestWhenTheShimAndThenTheCoreGo(t *testing.T) {
	c := testcluster.Start(t, core.Options{GRPCAddr: "127.0.0.1:0"})
	address := c.HTTPAddr()
	p := open(t, "http://"+address)
	p.do(chromedp.EmulateViewport(390, 600))
	p.shows(".notice", "No partition yet")

	connection, err := grpc.NewClient(c.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	registration := &si.RegisterResourceManagerRequest{RmID: "remote", PolicyGroup: "queues", Config: queueFile}
	if _, err := si.NewSchedulerClient(connection).RegisterResourceManager(t.Context(), registration); err != nil {
		t.Fatal(err)
	}
	p.hurry()
	p.shows("#status", "Live")
	p.shows("main", "Nothing is waiting.")

	connection.Close()
	p.hurry()
	p.shows("#alerts", `Scheduling has stopped: the resource manager "remote" has disconnected`)
	p.shows("#status", "Stopped")
	p.run(`fetch("ws/v1/scheduler/healthcheck").then(reply => reply.json()).then(health => window.healthy = health.Healthy); scrollTo(0, 1e6)`)
	p.await(`window.healthy === false && document.querySelectorAll("#alerts p").length === 1`)

	c.Stop()
	p.hurry()
	p.shows("#alerts", "The connection to the core is lost. These figures are from")
	p.shows("#queues", "notebooks")
	p.await(`scrollY > 0 && (box => box.top >= 0 && box.bottom < innerHeight / 2)(document.querySelector("#alerts").getBoundingClientRect())`)

	// A resource manager's mistake is a warning, and scheduling goes on.
	c = testcluster.Start(t, core.Options{HTTPAddr: address})
	testcluster.Register(t, c, "rm", queueFile)
	stray := &si.Allocation{AllocationKey: "stray", ApplicationID: "unknown", ResourcePerAlloc: amounts{"vcore": 1}.wire()}
	if err := c.UpdateAllocation(&si.AllocationRequest{RmID: "rm", Allocations: []*si.Allocation{stray}}); err != nil {
		t.Fatal(err)
	}
	p.shows("#alerts .warn", "1 ask was")
	p.shows("#status", "Live")
}
