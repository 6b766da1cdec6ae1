//go:build services

package ruby

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func BenchmarkChild(b *testing.B) { benchmark(b, Spec(), options(shortCode, forceChild)) }

// Code that passes its event around is sent all its fields.
func BenchmarkChildWholeEvent(b *testing.B) {
	benchmark(b, Spec(), options(shortCode+"; event", forceChild))
}

func TestChild(t *testing.T) {
	t.Setenv("TZ", "UTC")
	one := func(name, code, in, want string) plugintest.Case {
		return plugintest.One(name, options(code, forceChild), in, want)
	}
	plugintest.Filter(t, Spec(), append(sharedCases(t, true),
		one("in place", "event.get('[h][s]').upcase!; event.to_hash['t'] << '!'", `{"h":{"s":"a"},"t":"b"}`, `{"h":{"s":"A"},"t":"b!"}`),
		one("own output", `STDOUT.write(" "); system("printf ' '"); event.set('in', STDIN.read)`, `{}`, `{"in":""}`),
		one("named fields", "event.set('[a][c]', event.get('b')); event.tag('y')", `{"a":{"k":1},"b":2,"z":3,"tags":["x"]}`, `{"a":{"k":1,"c":2},"b":2,"z":3,"tags":["x","y"]}`),
		one("in place, by a symbol", "event.get('l').each(&:strip!)", `{"l":[" a"]}`, `{"l":["a"]}`),
		one("in place, by an index", "event.get('s')[0] += 'x'", `{"s":"ab"}`, `{"s":"axb"}`),
		one("in place, by assignment", "event.get('s')[0] = 'x'", `{"s":"ab"}`, `{"s":"xb"}`),
		one("alias", "e = event; event.set('b', e.get('a'))", `{"a":1}`, `{"a":1,"b":1}`),
		one("computed name", "event.set('b', event.get(event.get('k')))", `{"a":1,"k":"a"}`, `{"a":1,"k":"a","b":1}`),
		one("eval", `event.set('b', eval("event.get('a')"))`, `{"a":1}`, `{"a":1,"b":1}`),
		one("exit", "exit", `{}`, `{"tags":["_rubyexception"]}`),
		one("no such type", "event.set('a', Object.new)", `{}`, `{"tags":["_rubyexception"]}`),
		one("conversions", `event.set('a', [:s, {1 => Time.at(0)}, "\xE9".dup.force_encoding('ISO-8859-1')]); event.set('a', event.get('a').to_json)`,
			`{}`, `{"a":"[\"s\",{\"1\":\"1970-01-01T00:00:00.000Z\"},\"é\"]"}`),
		one("library", `require 'logstash/event'; event.set('a', [LogStash::Json.dump(LogStash::Json.load('[1.25]')), Base64.strict_encode64('a'), [1].to_set.size,
			LogStash::Timestamp.parse_iso8601('2020-01-31T01:00:00.1234+01:00').to_s, IPAddr.new('192.0.2.0/24').include?('192.0.2.1')])`,
			`{}`, `{"a":["[1.25]","YQ==",1,"2020-01-31T00:00:00.123400Z",true]}`),
		one("Ruby 3.1", `event.set('a', [1.is_a?(Fixnum), File.exists?('/'), LogStash::Util.deep_clone([event.timestamp]) == [event.timestamp]])`, `{}`, `{"a":[true,true,true]}`),
		one("errors show no field", `event['a'] rescue event.set('shown', $!.message.include?(event.get('[@metadata][key]')))`,
			`{"@metadata":{"key":"hunter2"}}`, `{"@metadata":{"key":"hunter2"},"shown":false}`),
		one("initialize", "event.send(:initialize, {'b' => 1, '@timestamp' => event.timestamp})", `{"a":1,"@metadata":{"m":1}}`, `{"b":1}`),
		one("as JRuby", `event.set('a', [Socket.sockaddr_in(80, '2001:db8::1')[4, 4].unpack1('H*'), Socket.unpack_sockaddr_in(Socket.sockaddr_in(80, '192.0.2.1')),
			URI.escape('a b'), URI.decode('a%20b'), BigDecimal.new('1.5').to_f, LogStash::Timestamp.at(0).time.iso8601])`,
			`{}`, `{"a":["20010db8",[80,"192.0.2.1"],"a%20b","a b",1.5,"1970-01-01T00:00:00Z"]}`),
	)...)
}

func worker(t *testing.T, options string) *plugintest.Worker {
	return plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options))
}

func TestValuesKeepTheirTypes(t *testing.T) {
	decimal, _ := event.Decimal("1.50")
	want := event.Array(decimal, event.Float(2), event.Int(-1<<63), event.Unix(-5, 123456789), event.String("\xff\x00"),
		plugintest.Value(t, `{"n":123456789012345678901234567890,"z":null}`))
	events := plugintest.Events(t, `{}`)
	events[0].Root().Set(nil, "a", want)
	worker(t, options("event.set('b', event.get('a'))", forceChild)).Run(events)
	if got, _ := events[0].Root().Get("b"); !event.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyTheEventAtFaultIsTagged(t *testing.T) {
	w := worker(t, options("case event.get('do') when 'crash' then Process.kill(:KILL, $$) when 'hang' then loop {} end; event.set('ok', @ok)",
		`,"init":"@ok = true","code_timeout":"1s"`))
	plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{}`, `{"do":"crash"}`, `{}`, `{"do":"hang"}`, `{}`)),
		`{"ok":true}`, `{"do":"crash","tags":["_rubyexception"]}`, `{"ok":true}`, `{"do":"hang","tags":["_rubyexception"]}`, `{"ok":true}`)
	if w.Failed != 2 || !strings.Contains(w.Err.Error(), "code_timeout") {
		t.Errorf("%+v", w)
	}
}

func TestWorkersShareState(t *testing.T) {
	for init, code := range map[string]string{"@n = 0": "@n += 1", "n = 0": "n += 1", "N = []": "N.push(1).size", "$n = 0": "$n += 1", "@@n = 0": "@@n += 1"} {
		in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), options("sleep 0.005; event.set('n', "+code+")", `,"init":"`+init+`"`))
		seen := make([]string, 8)
		var workers sync.WaitGroup
		for i := range seen {
			workers.Go(func() { seen[i] = plugintest.JSON(plugintest.NewWorker(t, in).Run(plugintest.Events(t, `{}`))[0]) })
		}
		workers.Wait()
		if slices.Sort(seen); len(slices.Compact(slices.Clone(seen))) != 8 || seen[7] != `{"n":8}` {
			t.Errorf("%s: %v", code, seen)
		}
	}
}

func TestFiltersShareClassVariablesAndMethods(t *testing.T) {
	var logged bytes.Buffer
	l := plugintest.NewLoader(t, Spec())
	l.Host.Log = slog.New(slog.NewTextHandler(&logged, nil))
	instances, problems := plugintest.Load(t, l,
		options("object_id; @@last = event.get('n')", `,"init":"def last = @@last"`),
		options("@calls = 1; event.set('n', last); logger.warn('seen', n: last); logger.debug('hidden')", ""))
	plugintest.WantProblem(t, problems, graph.CodeRubyRuntime, "one child process, since `last`")
	f := instances[1].Plugin.(*filter)
	if err := f.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	plugintest.NewWorker(t, instances[0]).Run(plugintest.Events(t, `{"n":5}`))
	plugintest.WantEvents(t, plugintest.NewWorker(t, instances[1]).Run(plugintest.Events(t, `{}`)), `{"n":5}`)
	if text := logged.String(); !strings.Contains(text, "level=WARN msg=seen") || strings.Contains(text, "hidden") {
		t.Errorf("log: %s", text)
	}
}

func TestSyntaxErrors(t *testing.T) {
	for options, want := range map[string]string{
		options("a = 1\nb = [1, 2)\nc = 3", ""):     "a.conf:11:10",
		options("a = = 1", ""):                      "a.conf:10:25",
		options("1", `,"init":"1\nif true"`):        "a.conf:11:",
		script(t, "def filter(e)\n  [e]]\nend", ""): "script.rb:2:6",
	} {
		problems := problemsAt(t, options)
		if len(problems) != 1 || problems[0].Code != plugin.CodeSyntax || !strings.Contains(problems[0].Pos.String(), want) {
			t.Errorf("%s: %+v, want %s", options, problems, want)
		}
	}
}

func TestLoadingRunsNoCode(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	problems := problemsAt(t, script(t, "BEGIN { File.write('"+marker+"', '') }", ""))
	if _, err := os.Stat(marker); err == nil || problems.Errors() > 0 {
		t.Errorf("the script ran, or was refused: %v", problems)
	}
}

func TestFailuresAtStart(t *testing.T) {
	for options, want := range map[string]string{
		options("1", `,"init":"require 'no_such_gem'"`):                     "no_such_gem",
		options("1", `,"init":"exit!(3)"`):                                  "exit status 3",
		script(t, "X = object_id", ""):                                      "does not define a filter",
		script(t, strings.Replace(splitter, "== 2", "== object_id", 1), ""): "script.rb:10: the test 'splits' failed: two events",
	} {
		in := loadtest.Of(plugintest.NewLoader(t, Spec())).Load(loadtest.Vertex(t, Spec(), options), new(plugin.Problems))
		if err := in.Plugin.(plugin.Starter).Start(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", options, err)
		}
	}
}

func TestAStopEndsTheWaitAndLeavesTheEventsAsTheyWere(t *testing.T) {
	reached := filepath.Join(t.TempDir(), "reached")
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec()),
		`{"code_timeout":3600,"code":"event.tag('seen'); if event.get('hang') then sleep 0.5; File.write('`+reached+`', ''); sleep end"}`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for _, err := os.Stat(reached); err != nil && ctx.Err() == nil; _, err = os.Stat(reached) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	b := load.NewRunner(new(event.Arena), false, 0)
	done, _ := b.Run(ctx, in.Plugin.(plugin.Filter), nil, plugintest.Events(t, `{}`, `{"hang":1}`))
	plugintest.WantEvents(t, done)
	plugintest.WantEvents(t, b.Unfinished(), `{}`, `{"hang":1}`)
}
