//go:build services && unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestUIInABrowser(t *testing.T) {
	browser := startBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"a queue turns red": queueTurnsRed, "tap an edge, whose markup stays text": tapAnEdge, "trace": traceLines,
		"dead letters fill up":              deadLettersFillUp,
		"a trace calls out only on request": traceCallsOutOnRequest,
		"build, export and run":             buildAndExport, "a large graph, and a reload": largeGraph,
		"addresses, history and search":              addressesAndHistory,
		"the engine freezes and dies":                engineFreezesAndDies,
		"seven tabs tap":                             sevenTabsTap,
		"a tap filters, copies and outlasts reloads": tapFiltersAndCopies,
		"trace a tapped event":                       traceATappedEvent,
		"a slow trace is cancelled":                  slowTraceIsCancelled,
		"a broken pipeline shows everywhere":         brokenPipelineShowsEverywhere,
		"faults of other pipelines are red":          faultsOfOtherPipelinesAreRed,
		"a slow shard beyond a link":                 slowShardBeyondALink,
	} {
		t.Run(name, func(t *testing.T) { test(browser, t) })
	}
}

// repeat writes the text to standard input again and again, until the process ends.
func (s *site) repeat(text string) {
	go func() {
		for ; ; time.Sleep(20 * time.Millisecond) {
			if _, err := io.WriteString(s.stdin, text); err != nil {
				return
			}
		}
	}()
}

func deadLettersFillUp(browser context.Context, t *testing.T) {
	p := startSite(t, "run", "--path.data", t.TempDir(), "--dead_letter_queue.max_bytes=100kb", "-e", "input { stdin {} } "+refusingOutput(t)).open(browser, "")
	line := []byte(strings.Repeat("x", 60_000) + "\n")
	_, _ = p.stdin.Write(line)
	p.see(".notice.warn", "sluice dlq purge --all")
	_, _ = p.stdin.Write(line)
	p.see(".notice.bad", "dead letters cannot be stored")
	p.see(".pill.bad", "red")
}

func queueTurnsRed(browser context.Context, t *testing.T) {
	var down atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(collector.Close)
	p := startSite(t, "run", "--queue.health.window", "2s", "-e", `input { stdin {} } filter { mutate { id => innocent add_tag => a } }
		output { http { id => collector url => "`+collector.URL+`" http_method => post format => json_batch } }`).open(browser, "")
	p.see(".verdict", "green")
	down.Store(true)
	p.repeat(strings.Repeat("a line\n", 2000))
	p.see(".verdict", "red: blocked")
	p.see(".box.bad[data-id=main-queue]", "blocked")
	p.see(".box.bad[data-id=collector]", "failing")
	p.click(".verdict a", "Show collector")
	p.see(".numbers h2", "collector")
	p.see(".source", "http_method => post")
}

func tapAnEdge(browser context.Context, t *testing.T) {
	const markup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`
	p := startSite(t, "run", "-f", writeFile(t, "p.yaml", `graph:
  in: {component: input-stdin, to: route}
  route: {component: predicate-ifelse, to: [['"<img" in [message]', ["<b>odd</b>"]], [__ELSE__, [rest]]]}
  "<b>odd</b>": {component: output-null}
  rest: {component: output-null}`)).open(browser, "")
	p.repeat("ordinary\n" + markup + "\n")
	p.click(`[data-from=route][data-to*=odd]`, "")
	p.see(".tap h2", "route → <b>odd</b>")
	p.see(".samples details:nth-child(3)", markup)
	p.click("button", "Pause")
	if samples := p.see(".samples", markup); strings.Contains(samples, "ordinary") {
		t.Errorf("the tap shows events of another edge: %s", samples)
	}
	p.click(".samples summary", "")
	p.see(".samples .json", "<script>")
	p.click("button", "Trace this line")
	p.see(".steps", "reached <b>odd</b>")
	p.see(".steps .json", "<script>")
	if made := p.await(`return document.title + " " + document.querySelectorAll("main img, main script, h2 b, .pill b").length`); !strings.HasSuffix(made, "Sluice 0") {
		t.Errorf("markup took effect: the title and the number of its elements are %q", made)
	}
}

func traceLines(browser context.Context, t *testing.T) {
	const line = `203.0.113.9 - - [01/Mar/2024:10:05:09 +0100] "GET /weir.png HTTP/1.1" 404 196 "-" "curl/8.5.0"`
	p := startSite(t, "run", "-f", "../examples/apache/pipeline.yaml").open(browser, "view=trace")
	p.see(".box", "parse")
	p.fill("Sample lines", line)
	p.click("button", "Trace")
	p.see("[data-vertex=parse] .change", "[http][response][status_code]404")
	p.see("[data-vertex=by-status]", "Took else")
	p.see(".outcome", "reached print")
	p.see(".box.lit[data-id=browser]", "")
	p.see(".box.dim[data-id=flag]", "")

	p.fill("Sample lines", strings.Replace(line, "404", "lost", 1))
	p.click("button", "Trace")
	p.see(".outcome", "failed in parse")
	p.see(".miss pre", `HTTP/1.1" ▶lost 196`)
}

func traceCallsOutOnRequest(browser context.Context, t *testing.T) {
	config, calls := postingConfig(t)
	p := startSite(t, "run", "-e", config).open(browser, "view=trace")
	p.see(".box", "ticket")
	p.fill("Sample lines", "a test")
	for round := range int64(2) {
		p.click("button.primary", "Trace")
		p.see(".withheld", "Skipped ticket")
		if calls.Load() != round {
			t.Fatalf("%d calls before the user asked", calls.Load())
		}
		p.click(".withheld button", "")
		p.see("[data-vertex=ticket] .change", "filed")
	}
}

func buildAndExport(browser context.Context, t *testing.T) {
	p := startSite(t, "run", "-e", "input { stdin {} }").open(browser, "view=editor")
	add := func(component string) { p.click(".palette [value="+component+"]", "") }
	add("input-stdin")
	p.see(".problems", "error")
	add("filter-grok")
	p.click(`[aria-label="Add a pair to match"]`, "")
	p.fill("match key 1", "message")
	p.fill("match value 1", "%{WORD:animal} %{INTT:legs}")
	p.see("[data-option=match] .notice", "INTT")
	p.fill("match value 1", "%{WORD:animal} %{INT:legs:int}")
	add("output-stdout")
	p.choose("codec", "json_lines")
	p.see(".problems", "No problems")

	p.click(".box[data-id=grok]", "")
	add("filter-drop")
	p.see(".box[data-id=drop]", "")
	p.click(`[aria-label^=Undo]`, "")
	p.click("button", "Try lines")
	p.fill("Sample lines", "spider 8")
	p.click(".trace button", "Try")
	p.see("[data-vertex=grok] .change", "[legs]8")
	p.see(".outcome", "reached stdout")

	p.click("button", "Export")
	exports := map[string]string{"pipeline.yaml": p.see("dialog pre", "graph:")}
	p.click("button", ".conf")
	exports["pipeline.conf"] = p.see("dialog pre", "filter {")
	for name, text := range exports {
		if got := output(t, "spider 8\n", "run", "-f", writeFile(t, name, text), "--api.enabled=false"); !strings.Contains(got, `"animal":"spider","legs":8`) {
			t.Errorf("%s\ngave %s", text, got)
		}
	}

	p.click(`[aria-label=Close]`, "")
	p.click(".box[data-id=grok]", "")
	add("output-sharded")
	p.choose("Add a shard", "output-null")
	p.see(`.box[data-id="sharded/null"]`, "")
	p.click("button", "Export")
	p.see("dialog pre", "shards:")
	if _, running := p.call("graph", ""); strings.Contains(running, "grok") {
		t.Errorf("the running graph has changed: %s", running)
	}
}

func largeGraph(browser context.Context, t *testing.T) {
	var large strings.Builder
	for service := range 100 {
		fmt.Fprintf(&large, "if [service] == %d {\n", service)
		for step := range 19 {
			fmt.Fprintf(&large, "mutate { id => \"s%d-%d\" add_tag => a }\n", service, step)
		}
		large.WriteString("}\n")
	}
	path := writeFile(t, "large.conf", "input { stdin {} } filter {"+large.String()+"} output { null {} }")
	pipelines := writeFile(t, "pipelines.yml", fmt.Sprintf("- {pipeline.id: large, path.config: %q}\n"+
		"- {pipeline.id: other, config.string: 'input { pipeline { id => lonely address => a } } output { null {} }'}", path))
	p := startSite(t, "run", "--path.settings", filepath.Dir(pipelines)).open(browser, "pipeline=large")
	p.see(".box.group", "more vertices")
	p.fill("Find a vertex", "s61-7")
	p.do(chromedp.KeyEvent(kb.Enter))
	p.see(`.box[aria-selected=true]`, "s61-7")
	p.see(".surface:focus", "")
	p.do(chromedp.KeyEvent(kb.ArrowUp))
	p.see(".numbers h2", "s61-6")
	p.await(`return document.querySelectorAll(".box").length < 60 && "few"`)

	text, _ := os.ReadFile(path)
	rewrite(t, path, strings.Replace(string(text), `"s61-6" add_tag => a`, `"s61-6" add_tag => reloaded`, 1))
	p.signal(syscall.SIGHUP)
	p.see(".source", "reloaded")
	p.choose("Pipeline", "other")
	p.see(".box", "lonely")
}
