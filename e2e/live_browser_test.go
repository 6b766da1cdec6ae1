//go:build services && unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startPipelines runs configs, given as ids and texts in turn. Each is in the file ID.conf of the folder.
func startPipelines(t *testing.T, configs ...string) (s *site, folder string) {
	folder = t.TempDir()
	var listing string
	for i := 0; i < len(configs); i += 2 {
		path := filepath.Join(folder, configs[i]+".conf")
		rewrite(t, path, configs[i+1])
		listing += fmt.Sprintf("- {pipeline.id: %s, path.config: %q}\n", configs[i], path)
	}
	rewrite(t, filepath.Join(folder, "pipelines.yml"), listing)
	return startSite(t, "run", "--path.settings", folder, "--queue.health.window", "2s"), folder
}

func addressesAndHistory(browser context.Context, t *testing.T) {
	s, _ := startPipelines(t,
		"front", "input { stdin { id => keys } }\nfilter {\n mutate { id => first\n  add_tag => needle\n  add_field => { a => Needle } }\n}\noutput { null { id => sink } }",
		"back", "input { pipeline { address => a } }\nfilter {\n if [needle] { drop { id => bin } }\n"+strings.Repeat("mutate { add_tag => needle }\n", 12)+
			"}\noutput { http { url => 'http://127.0.0.1:"+sparePort(t)+"' http_method => post user => me password => xyzzy } }")
	p := s.open(browser, "")
	p.at("pipeline=front")

	p.click(".box[data-id=keys]", "")
	p.at("vertex=keys")
	const entries = `return String(navigation.entries().length)`
	before := p.await(entries)
	for _, next := range []string{"main-queue", "first", "sink"} {
		p.do(chromedp.KeyEvent(kb.ArrowDown))
		p.see(".numbers h2", next)
	}
	if after := p.await(entries); after != before {
		t.Errorf("arrow keys took the history from %s entries to %s", before, after)
	}

	p.fill("Find a vertex", "xyzzy")
	p.see(".results", "Nothing matches")
	p.fill("Find a vertex", "needle")
	p.see(".results", "15 hits")
	p.see(".results [role=option]", "front › firstfront.conf:5add_field => { a => Needle }")
	p.click(".results [role=option]", "back.conf:15")
	p.at("pipeline=back")
	p.see(".numbers", "back.conf:15")

	p.visit("pipeline=front&vertex=retired")
	p.see(".alerts", "has no vertex “retired”")
	p.visit("pipeline=retired&vertex=x")
	p.see(".missing", "There is no pipeline “retired”")
	p.at("pipeline=retired")
	p.back()
	p.see(".alerts", "has no vertex “retired”")
	p.back()
	p.see(".numbers", "back.conf:15")
}

func engineFreezesAndDies(browser context.Context, t *testing.T) {
	p := startSite(t, "run", "-e", "input { stdin {} } output { null {} }").open(browser, "view=trace")
	p.title("● main")
	p.signal(syscall.SIGSTOP)
	p.title("no answer")
	p.see(".alerts", "does not answer")
	p.signal(syscall.SIGCONT)
	p.title("● main")

	// A tab that is out of sight has only its title to say it with.
	p.await(`Object.defineProperty(document, "hidden", {value: true}); return String(document.dispatchEvent(new Event("visibilitychange")))`)
	p.fill("Sample lines", "a line")
	p.kill()
	p.title("no answer")
	p.click("button.primary", "Trace")
	p.see(".trace .notice.bad", "Sluice does not answer")
}

func sevenTabsTap(browser context.Context, t *testing.T) {
	s := startSite(t, "run", "-e", "input { stdin { id => in } } output { null {} }")
	var tabs []*page
	for range 7 {
		tab, closeTab := chromedp.NewContext(browser)
		t.Cleanup(closeTab)
		p := s.open(tab, "view=tap&vertex=in")
		p.see(".tap", "Waiting for events")
		tabs = append(tabs, p)
	}
	_, _ = io.WriteString(s.stdin, "a line\n")
	for _, p := range tabs {
		p.see(".samples", "a line")
	}
	last := tabs[len(tabs)-1]
	last.click(".samples summary", "")
	last.click("button", "Trace this line")
	last.see(".outcome", "reached")
}

func tapFiltersAndCopies(browser context.Context, t *testing.T) {
	config := func(tag string) string {
		return `input { stdin { id => in codec => json_lines } } filter { mutate { id => ` + tag + ` add_tag => x } } output { null { id => out } }`
	}
	s, folder := startPipelines(t, "main", config("old"))
	p := s.open(browser, "view=tap&vertex=in")
	p.repeat(strings.Repeat(`{"server":{"name":"web10"}}`+"\n", 500) + `{"server":{"name":"web1"},"load":1.0,"id":12345678901234567890}` + "\n")
	p.see(".samples summary", "server.name=web10")
	p.fill("Filter the samples", "server.name=web")
	p.see(".tap .notice", "Nothing matches")
	for _, filter := range []string{"server.name=web1", `[server][name] == "web1"`} {
		p.fill("Filter the samples", filter)
		p.see(".samples summary", "load=1.0 id=12345678901234567890")
		p.await(`return !find(".samples summary", "web10") && "none"`)
	}

	p.click("button", "Pause")
	p.click(".samples summary", "")
	p.see(".samples .json", ": 1.0,")
	p.await(`navigator.clipboard.writeText = async (text) => (window.copied = text); return "done"`)
	p.click(".samples button", "Copy")
	if copied := p.await(`return window.copied`); !strings.Contains(copied, `"load":1.0,"id":12345678901234567890`) {
		t.Errorf("the copy is %s", copied)
	}

	path := filepath.Join(folder, "main.conf")
	rewrite(t, path, config("new"))
	p.signal(syscall.SIGHUP)
	p.see(".box", "new")
	p.see(".samples .json", ": 1.0,")
	p.click(".tap button", "Resume")
	p.click(".tap button", "Clear")
	p.see(".samples summary", "web1")

	rewrite(t, path, "filter { grock {} }")
	p.signal(syscall.SIGHUP)
	p.see(".alerts", "The latest reload failed")
	rewrite(t, path, config("new"))
	p.signal(syscall.SIGHUP)
	p.await(`return !find(".alerts", "reload failed") && "cleared"`)
}

func traceATappedEvent(browser context.Context, t *testing.T) {
	port := sparePort(t)
	s, _ := startPipelines(t, "front", `input {
		pipeline { id => unused address => none type => other }
		stdin { id => keys codec => json_lines type => app add_field => { via => keys } }
		syslog { id => relay host => "127.0.0.1" port => `+port+` }
	} filter {
		if [type] == "app" and [level] == 5 and [via] == "keys" { mutate { id => wipe remove_field => [type, level, event, via] replace => { message => wiped } } }
		else { drop { id => bin } }
	} output { pipeline { id => onward send_to => back } }`,
		"back", `input { pipeline { address => back } } output { null { id => end } }`)
	p := s.open(browser, "pipeline=front&view=tap&vertex=onward")
	p.see(".tap", "Waiting for events")
	_, _ = io.WriteString(p.stdin, `{"level":5,"message":"as sent"}`+"\n")
	p.click(".samples summary", "wiped")
	p.click("button", "Trace this line")
	p.see(".tapped", "It came by the input keys")
	p.see("[data-vertex=wipe] .change", `"as sent" → "wiped"`)
	p.see(".outcome", "back › end")
	p.see(".box.dim[data-id=bin]", "")
	p.back()
	p.see(".samples .json", "wiped")

	p.click("nav a", "Trace")
	p.click("button", "Trace other lines")
	p.choose("The input that reads the lines", "keys")
	p.fill("Sample lines", "{broken")
	p.click("button.primary", "Trace")
	p.see(".outcome", "failed in keys")
	p.choose("The input that reads the lines", "relay")
	p.fill("Sample lines", "<34>Oct 11 22:14:15 gate su: denied")
	p.click("button.primary", "Trace")
	p.see(".steps [data-vertex=relay]", `[process][name]"su"`)
}

func slowTraceIsCancelled(browser context.Context, t *testing.T) {
	called, cancelled := make(chan bool, 1), make(chan bool, 1)
	lookup := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		called <- true
		<-r.Context().Done()
		cancelled <- true
	}))
	t.Cleanup(lookup.Close)
	p := startSite(t, "run", "-e", `input { stdin {} } filter { http { id => ask target_body => answer url => "`+lookup.URL+`" } } output { null {} }`).open(browser, "view=trace")
	p.see(".box", "ask")
	p.fill("Sample lines", "a line")
	p.click("button.primary", "Trace")
	p.click(".withheld button", "")
	p.until("the call", func() bool { return len(called) > 0 })
	if status, answer := p.call("trace", `{"lines":["another"]}`); status != http.StatusOK || len(cancelled) > 0 {
		t.Errorf("a second trace waited for the first, or gave %s", answer)
	}
	p.click(".working button", "Cancel")
	p.see(".trace", "The trace was cancelled")
	p.until("the end of the call", func() bool { return len(cancelled) > 0 })
}

func brokenPipelineShowsEverywhere(browser context.Context, t *testing.T) {
	s, _ := startPipelines(t, "good", `input { stdin { } } output { null { } }`, "bad", `input { pipeline { address => a } } filter { grock { } }`)
	p := s.open(browser, "pipeline=good")
	p.title("■ red · good")
	p.see("header .pill.bad", "red")
	p.fill("Find a vertex", "grock")
	p.see(".results [role=option]", "bad.conf:1")
	p.do(chromedp.KeyEvent(kb.Escape))
	p.click(".alerts .notice.bad a", "bad")
	p.see(".missing", "“bad” did not start")
	p.see(".notice.bad", `no filter named "grock"`)
}

func faultsOfOtherPipelinesAreRed(browser context.Context, t *testing.T) {
	s, _ := startPipelines(t, "good", `input { pipeline { address => a } } output { null { } }`,
		"cut", `input { tcp { id => dialler mode => client host => "127.0.0.1" port => `+sparePort(t)+` } } output { null { } }`,
		"refused", `input { stdin { } } `+refusingOutput(t))
	s.repeat("a line\n")
	p := s.open(browser, "pipeline=good")
	p.title("■ red · good")
	p.see(".alerts .notice.bad", "refused › ")
	p.click(".alerts .notice.bad a", "cut › dialler")
	p.see(".numbers .verdict.bad", "refused")
}

func slowShardBeyondALink(browser context.Context, t *testing.T) {
	shard := func(delay time.Duration) string {
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(delay) }))
		t.Cleanup(server.Close)
		return `http { url => "` + server.URL + `" http_method => post format => json_batch }`
	}
	s, _ := startPipelines(t, "front", `input { generator { } } output { pipeline { send_to => back } }`,
		"back", `input { pipeline { address => back } } output { sharded { id => store strategy => hash key => "%{[event][sequence]}"
			shards => { "quick" => `+shard(0)+` "slow" => `+shard(time.Second)+` } } }`)
	p := s.open(browser, "pipeline=front")
	p.click(".verdict a", "Show back › store/slow")
	p.see(".numbers h2", "store/slow")
	p.see(".tuning", "request")
	p.see(`.box[data-id="store/slow"]`, "bottleneck")
	p.click(".box[data-id=store]", "")
	p.await(`return /^\d(\.\d)? s$/.test(find('[data-shard="store/slow"]', "")?.querySelectorAll("td")[1].textContent) && "slow"`)
	p.kill()
}
