//go:build services && unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// startBrowser starts the Chromium on the PATH, for as long as the test runs.
func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.WindowSize(1440, 1000), chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for flag := range strings.FieldsSeq(`headless disable-gpu disable-quic no-first-run disable-background-networking
		disable-component-update disable-sync disable-dev-shm-usage`) {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, cancel := chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// page is the browser's tab, on one site. It acts with the mouse and keys, and waits for what it needs.
type page struct {
	*site
	ctx context.Context
}

func (s *site) open(browser context.Context, place string) *page {
	s.t.Helper()
	p := &page{s, browser}
	p.do(chromedp.Navigate(s.url + "/ui/#" + place))
	return p
}

func (p *page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.t.Fatal(err)
	}
}

// await returns the text that a script gives, once that is not empty. The script may call
// find(selector, text), which gives the first such element on show.
func (p *page) await(script string) string {
	p.t.Helper()
	const find = `const find = (selector, text) => [...document.querySelectorAll(selector)].find((e) => e.checkVisibility() && e.textContent.includes(text));`
	for deadline := time.Now().Add(45 * time.Second); ; time.Sleep(25 * time.Millisecond) {
		text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("(() => {"+find+script+"})() || ''"))
		if text != "" {
			return text
		}
		if time.Now().After(deadline) {
			shown, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			p.t.Fatalf("gave up waiting for %s (%v). The page says:\n%.3000s\nThe log says:\n%s", script, err, shown, p.log())
		}
	}
}

// see waits for an element that holds the text, and returns all its text.
func (p *page) see(selector, text string) string {
	p.t.Helper()
	return p.await(fmt.Sprintf(`const e = find(%q, %q); return e && (e.textContent || " ")`, selector, text))
}

// click waits until the element can be hit and the editor is at rest, since a new layout moves things.
func (p *page) click(selector, text string) {
	p.t.Helper()
	across, down, _ := strings.Cut(p.await(fmt.Sprintf(`const e = find(%q, %q);
		if (!e || document.querySelector("[aria-busy=true]")) return "";
		if (!e.closest("svg")) e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
		return e.contains(document.elementFromPoint(x, y)) && x + " " + y`, selector, text)), " ")
	x, _ := strconv.ParseFloat(across, 64)
	y, _ := strconv.ParseFloat(down, 64)
	p.do(chromedp.MouseClickXY(x, y))
}

// fill types into the field with the label. All but the last character are pasted, which is quicker.
func (p *page) fill(label, text string) {
	p.t.Helper()
	p.click(fmt.Sprintf("[aria-label=%q]", label), "")
	p.await(fmt.Sprintf(`document.activeElement.value = %q; return "done"`, text[:len(text)-1]))
	p.do(chromedp.KeyEvent(text[len(text)-1:]))
}

// choose picks from the list with the label.
func (p *page) choose(label, value string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`const list = find('select[aria-label=%q]', "");
		list?.dispatchEvent(new Event("focus"));
		if (!list || (list.value = %q) !== list.value) return "";
		list.dispatchEvent(new Event("change"));
		return "done"`, label, value))
}

// visit follows a link to another place of the page.
func (p *page) visit(place string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`return location.hash = %q`, place))
}

func (p *page) back() {
	p.t.Helper()
	p.await(`history.back(); return "done"`)
}

// at waits until the address holds the text.
func (p *page) at(text string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`return location.hash.includes(%q) && "there"`, text))
}

// title waits until the tab's title holds the text.
func (p *page) title(text string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`return document.title.includes(%q) && "there"`, text))
}
