package page_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/allot-scheduler/allot/internal/sim"
	"github.com/allot-scheduler/allot/internal/sim/page"
	"github.com/allot-scheduler/allot/internal/sim/simtest"
	"github.com/allot-scheduler/allot/internal/sim/workload"
)

// draw parses the page as a browser would. It fails the test on any element that could run
// or load something, and on any position that is not a number.
func draw(t *testing.T, title string, in simtest.Texts, scale sim.Scale) (texts []string) {
	t.Helper()
	comparison, err := sim.Study{Window: workload.Always, Scale: scale}.Run(t.Context(), in.MustLoad(t))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := page.Write(&out, title, comparison); err != nil {
		t.Fatal(err)
	}
	document, err := html.Parse(strings.NewReader(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	allowed := strings.Fields(`html head meta title style body header main section details summary h1 h2 p b i span div ul li
		table thead tbody tr th td figure figcaption svg line text polyline polygon rect circle`)
	broken := regexp.MustCompile(`NaN|Inf|ZgotmplZ|e\+`)
	for n := range document.Descendants() {
		if n.Type == html.TextNode {
			texts = append(texts, strings.TrimSpace(n.Data))
		} else if n.Type == html.ElementNode && !slices.Contains(allowed, n.Data) {
			t.Errorf("the page has an element %s", n.Data)
		}
		for _, a := range n.Attr {
			if strings.HasPrefix(a.Key, "on") || a.Key == "src" || a.Key == "href" || broken.MatchString(a.Val) {
				t.Errorf("%s has %s=%q", n.Data, a.Key, a.Val)
			}
		}
	}
	return texts
}

func expectTexts(t *testing.T, texts []string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !slices.Contains(texts, text) {
			t.Errorf("the page lacks the text %q", text)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `</title><img src=x onload=a()>`
	in := simtest.Texts{
		Nodes: "node,vcore," + name + "\n" + name + ",1,1\n",
		Jobs: "app,queue,user,submit,start,duration,vcore," + name + "\nfirst,q,ann,0,5,60,1,1\n" +
			name + ",q,ann,0,5,60,1,1\nrefused," + name + "," + name + ",0,5,60,1,1\n",
	}
	expectTexts(t, draw(t, name, in, sim.Scale{}), name, "Utilisation of "+name, "Waits by size in "+name, "Backlog", "Spread of waits",
		"Each queue's share", "Longest waits", "node-room", "Never ran", "as recorded")
	expectTexts(t, draw(t, name, in, sim.Scale{Group: name, Counts: []int{0, 1, 2}}), name+"=1", name+"=1, open queues: 30s", "Jobs that never ran")
}

func TestRunsInWhichNothingHappensAreDrawn(t *testing.T) {
	for _, job := range []string{"instant,q,0,0,1", "huge,q,0,1,2", "dated,q,2026-01-01,0.001,1", "long,q,0,4e7,1", "months,q,2026-01-01,300d,1"} {
		in := simtest.Texts{Nodes: "node,vcore\nn,1\n", Jobs: "app,queue,submit,duration,vcore\n" + job + "\n"}
		expectTexts(t, draw(t, "jobs.csv", in, sim.Scale{}), "Utilisation of vcore")
	}
}
