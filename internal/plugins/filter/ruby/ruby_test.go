package ruby

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/plugins/filter/mutate"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func options(code, more string) string { return `{"code":` + strconv.Quote(code) + more + `}` }

// forceChild has a method that the built-in evaluator lacks.
const forceChild = `,"init":"object_id"`

func script(t *testing.T, source, more string) string {
	path := filepath.Join(t.TempDir(), "script.rb")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return `{"path":` + strconv.Quote(path) + more + `}`
}

const splitter = "\ufeffSEPARATOR = ','\r\n" + `def register(params) = @field = params['field']
def filter(event)
  return nil if event.get('bad')
  event.get(@field).split(SEPARATOR).map { |v| v == 'self' ? event : LogStash::Event.new('v' => v, '@timestamp' => event.timestamp) }
end
test 'splits' do
  parameters { { 'field' => 'f' } }
  in_event { { 'f' => 'a,b' } }
  expect('two events') { |events| events.size == 2 }
end
`

// sharedCases hold on both runtimes.
func sharedCases(t *testing.T, inChild bool) []plugintest.Case {
	more, last := "", ""
	if inChild {
		more, last = forceChild, "object_id"
	}
	const ok = `,"add_tag":"ok"`
	return []plugintest.Case{
		plugintest.One("set", options("event.set('[h][b]', event.remove('[h][a]') * 2)", ok+more), `{"h":{"a":2}}`, `{"h":{"b":4},"tags":["ok"]}`),
		plugintest.One("return", options("return if event.get('a'); event.set('b', 1)", ok+more), `{"a":1}`, `{"a":1,"tags":["ok"]}`),
		plugintest.One("copies", options("event.get('l').push(2); h = {}; event.set('h', h); h['k'] = 1", more), `{"l":[1]}`, `{"l":[1],"h":{}}`),
		plugintest.One("metadata", options("event.set('[@metadata][b]', event.remove('[@metadata][a]'))", more), `{"@metadata":{"a":1}}`, `{"@metadata":{"b":1}}`),
		plugintest.One("exception", options("event.set('a', 1); nil.length; event.set('b', 1)", ok+more), `{}`, `{"a":1,"tags":["_rubyexception"]}`),
		plugintest.One("own tag", options("1 / 0", `,"tag_on_exception":"t"`+more), `{}`, `{"tags":["t"]}`),
		{Name: "cancel", Options: options("event.cancel if event.get('n') < 0", more), In: []string{`{"n":-1}`, `{"n":1}`}, Want: []string{`{"n":1}`}},
		plugintest.One("message", options("raise 'out of ink'", `,"tag_with_exception_message":true`+more), `{}`, `{"tags":["_rubyexception: out of ink","_rubyexception"]}`),
		{Name: "new events", Options: options("e = event.clone; new_event_block.call(e); e.set('twin', true); event.cancel if event.get('n') == 2", ok+more),
			In: []string{`{"n":1}`, `{"n":2}`}, Want: []string{`{"n":1,"tags":["ok"]}`, `{"n":1,"twin":true}`, `{"n":2,"twin":true}`}},
		{Name: "script", Options: script(t, splitter+last, `,"script_params":{"field":"m"}`),
			In:   []string{`{"m":"a,self"}`, `{"m":"b"}`, `{"m":""}`, `{"bad":1}`},
			Want: []string{`{"m":"a,self"}`, `{"v":"a"}`, `{"v":"b"}`, `{"bad":1,"tags":["_rubyexception"]}`}},
	}
}

func TestBuiltIn(t *testing.T) {
	t.Setenv("PATH", "")
	plugintest.Filter(t, Spec(), sharedCases(t, false)...)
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
	problems := problemsAt(t, options("a = 1\n  b = Thread.new", ""))
	plugintest.WantProblem(t, problems, graph.CodeRubyRuntime, "`Thread` needs a real Ruby")
	if problems.Errors() != 1 || problems[0].Pos.String() != "a.conf:11:7" {
		t.Errorf("%+v", problems)
	}
	plugintest.WantProblem(t, problemsAt(t, `{}`), plugin.CodeInvalidOption, "either code or path")
}

func TestAStartThatFailsIsAnErrorAtLoad(t *testing.T) {
	t.Setenv("PATH", "")
	for options, want := range map[string][2]string{
		options("1", `,"init":"@a = 1\n@b = Integer('x')"`):                         {"a.conf:11:6", "invalid value for Integer"},
		script(t, "X = 1", ""):                                                      {"script.rb:1:1", "does not define a filter"},
		script(t, strings.Replace(splitter, "== 2", "== 3", 1), ""):                 {"script.rb:10:3", "the test 'splits' failed: two events"},
		script(t, strings.Replace(splitter, "['field']", ".fetch('field')", 1), ""): {"script.rb:2:", `key not found: "field"`},
	} {
		problems := problemsAt(t, options)
		plugintest.WantProblem(t, problems, graph.CodeRubyRuntime, want[1])
		if len(problems) != 1 || problems.Errors() != 1 || !strings.Contains(problems[0].Pos.String(), want[0]) {
			t.Errorf("%s: %+v", options, problems)
		}
	}
}

func TestFiltersThatShareANameRunTogether(t *testing.T) {
	t.Setenv("PATH", "")
	instances, _ := plugintest.Load(t, plugintest.NewLoader(t, Spec()),
		options("event.set('n', last)", ""), options("@@last = event.get('n')", `,"init":"def last = @@last"`), options("@n = 1", ""))
	plugintest.NewWorker(t, instances[1]).Run(plugintest.Events(t, `{"n":5}`))
	plugintest.WantEvents(t, plugintest.NewWorker(t, instances[0]).Run(plugintest.Events(t, `{}`)), `{"n":5}`)

	_, problems := plugintest.Load(t, plugintest.NewLoader(t, Spec()), options("$seen = 1", ""), options("sleep $seen", ""), options("$other = 1", ""))
	plugintest.WantProblem(t, problems, graph.CodeRubyRuntime, "another filter that shares")
	if problems.Errors() != 2 {
		t.Errorf("%+v", problems)
	}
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
