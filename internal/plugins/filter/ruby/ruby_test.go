package ruby

import (
	"strconv"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/plugins/filter/mutate"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func options(code, more string) string { return `{"code":` + strconv.Quote(code) + more + `}` }

// shortCases hold on both runtimes. more is added to each one's options.
func shortCases(more string) []plugintest.Case {
	const ok = `,"add_tag":"ok"`
	return []plugintest.Case{
		plugintest.One("set", options("event.set('[h][b]', event.remove('[h][a]') * 2)", ok+more), `{"h":{"a":2}}`, `{"h":{"b":4},"tags":["ok"]}`),
		plugintest.One("return", options("return if event.get('a'); event.set('b', 1)", ok+more), `{"a":1}`, `{"a":1,"tags":["ok"]}`),
		plugintest.One("copies", options("event.get('l').push(2); h = {}; event.set('h', h); h['k'] = 1", more), `{"l":[1]}`, `{"l":[1],"h":{}}`),
		plugintest.One("metadata", options("event.set('[@metadata][b]', event.remove('[@metadata][a]'))", more), `{"@metadata":{"a":1}}`, `{"@metadata":{"b":1}}`),
		plugintest.One("exception", options("event.set('a', 1); nil.length; event.set('b', 1)", ok+more), `{}`, `{"a":1,"tags":["_rubyexception"]}`),
		plugintest.One("own tag", options("1 / 0", `,"tag_on_exception":"t"`+more), `{}`, `{"tags":["t"]}`),
		{Name: "cancel", Options: options("event.cancel if event.get('n') < 0", more), In: []string{`{"n":-1}`, `{"n":1}`}, Want: []string{`{"n":1}`}},
	}
}

func TestBuiltIn(t *testing.T) {
	t.Setenv("PATH", "")
	plugintest.Filter(t, Spec(), shortCases("")...)
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options("1", "")), graph.CodeRubyRuntime, "in-process")
}

// problemsAt loads options whose values all start at line 10, column 20 of a config.
func problemsAt(t *testing.T, options string) (problems plugin.Problems) {
	v := loadtest.Vertex(t, Spec(), options)
	for i := range v.Options {
		v.Options[i].Value.Pos = plugin.Pos{File: "a.conf", Line: 10, Column: 20}
		v.Options[i].Value.Verbatim = true
	}
	loadtest.Of(plugintest.NewLoader(t, Spec())).Load(v, &problems)
	return problems
}

func TestWithoutRuby(t *testing.T) {
	t.Setenv("PATH", "")
	problems := problemsAt(t, options("a = 1\n  b = Time.now", ""))
	plugintest.WantProblem(t, problems, graph.CodeRubyRuntime, "`Time` needs a real Ruby")
	if problems.Errors() != 1 || problems[0].Pos.String() != "a.conf:11:7" {
		t.Errorf("%+v", problems)
	}
	plugintest.WantProblem(t, problemsAt(t, `{}`), plugin.CodeInvalidOption, "either code or path")
}

const (
	shortCode = "event.set('[http][method]', event.get('verb').downcase); event.set('status', event.remove('response').to_i)"
	logEvent  = `{"message":"203.0.113.9 - - [17/May/2015:10:05:03 +0000] \"GET /images/search.png HTTP/1.1\" 200 203023 \"http://example.com/talks/\" \"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_9_1) AppleWebKit/537.36\"",
		"host":"web-1","clientip":"203.0.113.9","ident":"-","auth":"-","timestamp":"17/May/2015:10:05:03 +0000","verb":"GET","request":"/images/search.png",
		"httpversion":"1.1","response":"200","bytes":203023,"referrer":"http://example.com/talks/","agent":"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_9_1)"}`
)

// benchmark times the filter alone, for each event of batches of 125.
func benchmark(b *testing.B, spec plugin.Spec, options string) {
	w := plugintest.NewWorker(b, plugintest.Start(b, plugintest.NewLoader(b, spec), options))
	model, events := plugintest.Events(b, logEvent)[0], make([]*event.Event, 125)
	b.ReportAllocs()
	b.ResetTimer()
	for done := 0; done < b.N; done += len(events) {
		b.StopTimer()
		for i := range events {
			events[i] = model.Clone(nil)
		}
		b.StartTimer()
		if w.Run(events); w.Failed > 0 || !events[0].Has(event.MustPath("[http][method]")) {
			b.Fatal(plugintest.JSON(events[0]), w.Err)
		}
	}
}

func BenchmarkBuiltIn(b *testing.B) { benchmark(b, Spec(), options(shortCode, "")) }

func BenchmarkTheSameWithMutate(b *testing.B) {
	benchmark(b, mutate.Spec(), `{"rename":{"response":"status"},"replace":{"[http][method]":"%{verb}"},"convert":{"status":"integer"},"lowercase":"[http][method]"}`)
}
