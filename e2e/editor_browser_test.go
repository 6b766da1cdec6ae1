//go:build services && unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestTheEditorInABrowser(t *testing.T) {
	browser := startBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"edits reach the export": editsReachTheExport, "random edits": randomEditsAgree, "the verdict": verdictIsChecks,
		"grok while typing": grokWhileTyping, "wrap, copy and arms": wrapCopyAndArms, "the stored draft": storedDraft,
		"keys": editorKeys, "narrow screens": narrowEditor,
	} {
		t.Run(name, func(t *testing.T) { test(browser, t) })
	}
}

const draftConfig = `# The header
input {
    file { id => logs path => '/var/log/a.log' }  # one file
}
filter {
    # Codes
    translate { id => codes source => message target => b dictionary => { "x" => 1 } }
    if [a] {
        mutate { id => first add_tag => one }
    } else if [b] {
        mutate { id => second add_tag => two }
    }
}
output {
    elasticsearch {
        id => search
        hosts => "localhost"  # the cluster
    }
}
`

// openEditor starts a Sluice, whose own port gives the page a store of its own.
func openEditor(browser context.Context, t *testing.T) *page {
	p := startSite(t, "run", "-e", "input { stdin {} }").open(browser, "view=editor")
	p.see(".welcome", "Draft a pipeline")
	return p
}

func (p *page) paste(config string) {
	p.t.Helper()
	p.click(".bar button", "Pasted config")
	p.fill("Config", config+" ")
	p.do(chromedp.KeyEvent(kb.Backspace))
	p.click("dialog button", "Open")
	p.await(`return !document.querySelector("dialog") && "closed"`)
}

func (p *page) press(label string) {
	p.t.Helper()
	p.click(fmt.Sprintf("[aria-label=%q]", label), "")
}

func (p *page) selectVertex(id string) {
	p.t.Helper()
	p.press("Fit the graph (0)")
	p.click(fmt.Sprintf(".editor .box[data-id=%q]", id), "")
}

// exported returns the export in a syntax, or for "" in the one that the dialog starts with.
func (p *page) exported(format string) string {
	p.t.Helper()
	p.click(".bar button", "Export")
	if format != "" {
		p.see("dialog pre", "")
		p.click("dialog button[value="+format+"]", "")
	}
	text := p.see("dialog pre", "")
	p.press("Close")
	return text
}

// wantExport checks that the export is draftConfig with some replacements, and no other change.
func (p *page) wantExport(oldAndNew ...string) {
	p.t.Helper()
	if got, want := p.exported(""), strings.NewReplacer(oldAndNew...).Replace(draftConfig); got != want {
		p.t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func (p *page) undoByKey() {
	p.t.Helper()
	p.do(chromedp.KeyEvent("z", chromedp.KeyModifiers(kb.ModifierCtrl)))
}

func editsReachTheExport(browser context.Context, t *testing.T) {
	p := openEditor(browser, t)
	p.paste(draftConfig)
	p.paste(draftConfig)
	p.wantExport()

	p.selectVertex("logs")
	p.fill("path 1", "/var/log/b.log")
	p.selectVertex("search")
	p.press("Add an item to hosts")
	p.fill("hosts 2", "other")
	p.selectVertex("codes")
	p.press("Add a pair to dictionary")
	p.fill("dictionary key 2", "y")
	p.fill("dictionary value 2", "404")
	p.press("Add a pair to dictionary")
	p.fill("dictionary key 3", "z")
	p.fill("dictionary value 3", "500")
	p.press("Change the type of dictionary value 3")
	p.await(`document.querySelector(".form details").open = true; return "open"`)
	p.press("Set fallback to empty")
	p.selectVertex("first")
	p.press("Remove the vertex")
	p.wantExport(`'/var/log/a.log'`, `"/var/log/b.log"`, `"localhost"`, `["localhost", "other"]`,
		`=> 1 } }`, `=> 1 "y" => 404 "z" => "500" } fallback => "" }`, "        mutate { id => first add_tag => one }\n", "")

	yaml := p.exported("yaml")
	for _, want := range []string{"# The header\n", "logs: # one file\n", "# Codes\n  codes:", "other] # the cluster\n", `"y": 404`, `fallback: ""`} {
		if !strings.Contains(yaml, want) {
			t.Errorf("no %q in:\n%s", want, yaml)
		}
	}
}

func randomEditsAgree(browser context.Context, t *testing.T) {
	script, err := os.ReadFile("testdata/random_edits.js")
	if err != nil {
		t.Fatal(err)
	}
	p := openEditor(browser, t)
	p.paste(draftConfig)
	for seed, config := range []string{draftConfig, p.exported("yaml")} {
		p.paste(config)
		p.await(fmt.Sprintf(`%s
			window.outcome = "";
			randomEdits(%d, 75).then((text) => (window.outcome = text), (error) => (window.outcome = error.stack));
			return "started"`, script, 7919*(seed+1)))
		if outcome := p.await("return window.outcome"); !strings.HasPrefix(outcome, "agreed") {
			t.Fatalf("seed %d: %s", seed, outcome)
		}
	}
}

func verdictIsChecks(browser context.Context, t *testing.T) {
	const wrong = `input { http_poller { id => poll urls => { a => "http://127.0.0.1:1" } schedule => { cron => "every day" } } }
output {
  sharded { id => keyless strategy => hash shards => { a => null {} } }
  sharded { id => few active => 5 shards => { a => null {} b => null {} c => null {} } }
  http { id => web url => "not a url" http_method => post }
  elasticsearch { id => search action => "upsrt" }
}`
	p := openEditor(browser, t)
	p.paste(wrong)
	p.see(".problems .summary", "5 errors")
	for _, id := range []string{"poll", "keyless", "few", "web", "search"} {
		p.see(".box.bad[data-id="+id+"]", "1 error")
	}
	p.click(".problems button", "few")
	p.see("[data-option=active] .notice", "more than the number of shards")

	p.paste(`input { stdin {} } filter { translate { id => words source => a dictionary_path => "/no/words.yml" } }
		output { http { id => web url => "${HOOK}" http_method => post } }`)
	p.see(".problems .summary", "2 not fully checked")
	p.see(".problems p", "since it reads /no/words.yml")
	p.see(".problems p", "since it needs the variable HOOK")
	p.see(".box[data-id=web]", "not checked")
	p.click(".bar button", "Export")
	p.see("dialog .notice", "Not all of the draft could be checked")
}

func grokWhileTyping(browser context.Context, t *testing.T) {
	p := openEditor(browser, t)
	p.click(".palette [value=filter-grok]", "")
	p.press("Add a pair to match")
	p.fill("match key 1", "[log][text]")
	p.fill("Lines to match", "spider 8\nsnake none")
	p.fill("match value 1", "%{WORD:animal} %{INT:legs:int}")
	p.see(".tried dl", `[animal]"spider"[legs]8`)
	p.see(".tried .miss", "snake ▶none")
	p.fill("match value 1", "%{WORD:animal} %{WORD:legs}")
	p.see(".tried dl", `[legs]"none"`)
	width, _ := strconv.Atoi(p.await(`return String(document.activeElement.offsetWidth)`))
	if width < 440 {
		t.Errorf("the pattern's box is %d px wide", width)
	}

	p.click(".bar button", "Nothing")
	p.click(".palette [value=input-stdin]", "")
	p.click(".palette [value=filter-kv]", "")
	p.click(".tabs button", "Try lines")
	p.fill("Sample lines", "a=b")
	p.click(".editor .trace button", "Try")
	p.see("[data-vertex=kv] .change", `[a]"b"`)
}

func wrapCopyAndArms(browser context.Context, t *testing.T) {
	p := openEditor(browser, t)
	p.paste(draftConfig)
	p.click(".editor .box.predicate", "")
	p.choose("Add a plugin to arm 2", "filter-kv")
	p.click(".editor .box.predicate", "")
	p.choose("Add a plugin to arm 3", "filter-drop")
	p.selectVertex("first")
	p.press("Copy the vertex")
	p.selectVertex("search")
	p.click("button", "Wrap in a sharded output")
	p.selectVertex("sharded/search")
	p.press("Copy the vertex")
	p.see(`.box[data-id="sharded/search-2"]`, "")
	p.see(".problems .summary", "No problems")
	got := strings.Join(strings.Fields(p.exported("")), " ")
	for _, want := range []string{
		`add_tag => one } mutate { id => "first-2" add_tag => "one" } } else if [b] { kv { id => "kv" } mutate { id => second`,
		`} else { drop { id => "drop" } }`,
		`shards => { "search" => elasticsearch { hosts => "localhost" # the cluster } "search-2" => elasticsearch { hosts => "localhost" } }`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func storedDraft(browser context.Context, t *testing.T) {
	config := `input { stdin {} } # kept
		# password => "xyzzy"
		output { http { id => web url => "http://127.0.0.1:` + sparePort(t) + `/xyzzy" http_method => post user => me password => "xyzzy" } }`
	s := startSite(t, "run", "-f", writeFile(t, "running.conf", config))
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	p := s.open(tab, "view=editor")
	p.click("button", "Copy the running graph")
	p.selectVertex("web")
	p.fill("user", "you")
	if stored := p.await(`return JSON.stringify([localStorage, sessionStorage])`); strings.Contains(stored, "xyzzy") || !strings.Contains(stored, "you") {
		t.Errorf("the browser stores %s", stored)
	}
	closeTab()

	p = s.open(browser, "view=editor")
	p.click(".bar button", "Nothing")
	p.click(".news button", "Undo")
	p.click(".bar button", "Export")
	p.see("dialog .notice.bad", "fill them in: url of web, password of web")
	p.see("dialog .notice.warn", "Some comments have <hidden>")
	text := p.see("dialog pre", "# kept")
	if !strings.Contains(text, `user => "you" password => "<hidden>"`) {
		t.Errorf("the export is %s", text)
	}
	said, err := command(t, "check", "-f", writeFile(t, "export.conf", text)).CombinedOutput()
	if err == nil || !strings.Contains(string(said), "password has <hidden>") {
		t.Errorf("check gave %v: %s", err, said)
	}
}

func editorKeys(browser context.Context, t *testing.T) {
	p := openEditor(browser, t)
	p.paste(draftConfig)
	p.selectVertex("logs")
	for _, focus := range []string{"[aria-label='path 1']", "[aria-label=Id]", "select[aria-label=mode]", ".palette input", "header a", "body"} {
		p.fill("path 1", "/changed")
		p.await(fmt.Sprintf(`document.activeElement.blur(); document.querySelector(%q).focus(); return "done"`, focus))
		p.undoByKey()
		p.await(`return find("[aria-label='path 1']", "").value === "/var/log/a.log" && "undone"`)
	}
	for _, label := range []string{"Connect to", "mode"} {
		p.await(fmt.Sprintf(`find("select[aria-label='%s']", "").focus(); return "done"`, label))
		p.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowRight + kb.End + "s"))
	}
	p.wantExport()

	p.await(`[...document.querySelectorAll("header button")].at(-1).focus(); return "done"`)
	for tabs := 0; p.await(`return String(document.activeElement.matches(".editor .surface"))`) != "true"; tabs++ {
		if tabs == 6 {
			t.Fatal("six Tabs from the header do not reach the graph")
		}
		p.do(chromedp.KeyEvent(kb.Tab))
	}
}

func narrowEditor(browser context.Context, t *testing.T) {
	const inView = `const box = find(".editor .box[data-id=%s]", "")?.getBoundingClientRect();
		const hit = (x, y) => document.elementFromPoint(x, y)?.closest(".box")?.dataset.id === %[1]q;
		return box && hit(box.left + 12, box.top + box.height / 2) && hit(box.right - 12, box.top + box.height / 2) &&
			document.documentElement.scrollWidth <= document.documentElement.clientWidth && "in view"`
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	p := openEditor(tab, t)
	for _, width := range []int64{375, 900} {
		p.do(chromedp.EmulateViewport(width, 700))
		p.paste(draftConfig)
		p.selectVertex("second")
		p.fill("Find a plugin to add", "kv")
		p.click(".palette [value=filter-kv]", "")
		p.await(fmt.Sprintf(inView, "kv"))
		p.press("Fit the graph (0)")
		p.click(".editor .box.predicate", "")
		p.click(`[aria-label="Condition 3"]`, "")
		p.choose("Add a plugin to arm 3", "filter-drop")
		p.await(fmt.Sprintf(inView, "drop"))
	}
}
