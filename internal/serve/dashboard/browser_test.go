package dashboard_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/allot-scheduler/allot/internal/testing/testcluster"
)

// tab is a page in a headless browser. A script error or a breach of the content
// security policy fails its test.
type tab struct {
	t   testing.TB
	ctx context.Context
}

// browser is started by the first test that needs it. Each test has a tab of its own.
var browser struct {
	ctx  context.Context
	stop func()
}

func TestMain(m *testing.M) {
	m.Run()
	if browser.stop != nil {
		browser.stop()
	}
}

func startBrowser(t testing.TB) {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	if path == "" {
		t.Skip("the dashboard's tests need chromium on PATH")
	}
	// chromedp adds --no-sandbox for root, and for no one else.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 800),
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	browser.stop = func() {
		closeBrowser()
		stop()
	}
	tab{t, ctx}.do()
	browser.ctx = ctx
}

func open(t testing.TB, url string) tab {
	t.Helper()
	if browser.ctx == nil {
		startBrowser(t)
	}
	ctx, closeTab := chromedp.NewContext(browser.ctx)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		watching.Wait()
	})
	p := tab{t, ctx}
	p.do()
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// The page reports failed requests itself, and the tests cause some.
			if !strings.HasPrefix(message.Text, "Failed to load resource") {
				t.Errorf("the console shows %s: %s", message.Type, message.Text)
			}
		}
	})
	p.do(chromedp.Navigate(url))
	return p
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.t.Fatal(err)
	}
}

func (p tab) run(script string) {
	p.t.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](script))
}

// await waits until the expression is true.
func (p tab) await(expression string) {
	p.t.Helper()
	testcluster.Eventually(p.t, func() error {
		if holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](expression)); err != nil || !holds {
			return fmt.Errorf("%s is false (error: %w)", expression, err)
		}
		return nil
	})
}

// shows waits until the element's visible text has every part. Any run of white space is one space.
func (p tab) shows(selector string, parts ...string) {
	p.t.Helper()
	script := fmt.Sprintf(`(e => e?.checkVisibility() ? e.innerText.replace(/\s+/g, " ") : "")(document.querySelector(%q))`, selector)
	testcluster.Eventually(p.t, func() error {
		text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](script))
		for _, part := range parts {
			if err == nil && !strings.Contains(text, part) {
				err = fmt.Errorf("%s lacks %q in: %s", selector, part, text)
			}
		}
		return err
	})
}

func (p tab) hasRows(section string, count int) {
	p.t.Helper()
	p.await(fmt.Sprintf(`document.querySelectorAll("%s tbody tr").length === %d`, section, count))
}

// press focuses an element and types, over any text that it has.
func (p tab) press(selector, keys string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(e => (e?.focus(), e?.select?.(), e === document.activeElement))(document.querySelector(%q))`, selector))
	p.do(chromedp.KeyEvent(keys))
}

// click clicks the first element that matches and whose text starts so.
func (p tab) click(selector, text string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(e => (e?.click(), e !== undefined))([...document.querySelectorAll(%q)].find(e => e.textContent.startsWith(%q)))`, selector, text))
}

// choose picks a value in a select.
func (p tab) choose(selector, value string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(e => e !== null && (e.value = %q, e.dispatchEvent(new Event("change"))))(document.querySelector(%q))`, value, selector))
}

// visit goes to an address as a link does, and waits until it is drawn.
func (p tab) visit(query string) {
	p.t.Helper()
	p.run(fmt.Sprintf(`history.pushState(null, "", %q); dispatchEvent(new PopStateEvent("popstate"))`, query))
	p.settle()
}

func (p tab) settle() {
	p.t.Helper()
	p.await(`document.querySelector("main").ariaBusy === "false"`)
}

// hurry brings on the next refresh, as coming back to the tab does.
func (p tab) hurry() {
	p.t.Helper()
	p.run(`document.dispatchEvent(new Event("visibilitychange"))`)
}

// redraw waits for a whole refresh.
func (p tab) redraw() {
	p.t.Helper()
	p.run(`document.querySelector("main").ariaBusy = true; dispatchEvent(new Event("outdated"))`)
	p.settle()
}

func (p tab) isAt(query string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`location.search === %q`, query))
}
