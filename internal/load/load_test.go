package load_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

type options struct {
	Name     string                           `opt:"name" alias:"title" default:"x"`
	Mode     string                           `opt:"mode" enum:"fast,safe"`
	Count    int                              `opt:"count" min:"1"`
	On       *bool                            `opt:"on"`
	Wait     time.Duration                    `opt:"wait" unit:"ms"`
	Size     plugin.Size                      `opt:"size"`
	Hosts    []string                         `opt:"hosts"`
	Pairs    plugin.Map[string, []string]     `opt:"pairs"`
	Source   event.Path                       `opt:"source"`
	File     plugin.File                      `opt:"file"`
	Password plugin.Secret                    `opt:"password"`
	Codec    plugin.Codec                     `opt:"codec"`
	Codecs   plugin.Map[string, plugin.Codec] `opt:"codecs"`
	Heap     struct{}                         `opt:"heap" ignored:"there is no JVM"`
	Proxy    struct{}                         `opt:"proxy" refused:"connect directly"`
}

type filterFunc func(*plugin.Batch) error

func (f filterFunc) Process(_ context.Context, b *plugin.Batch) error { return f(b) }

func spec(seen *options, process filterFunc) plugin.Spec {
	return plugin.DefineFilter("probe", "", func(o options, _ *plugin.Env) (plugin.Filter, error) {
		*seen = o
		return process, nil
	})
}

func loader(t *testing.T, seen *options) *plugintest.Loader {
	l := plugintest.NewLoader(t, spec(seen, nil))
	loadtest.Of(l).Host.Variables = func(name string) (string, bool) {
		value, ok := map[string]string{"N": "7", "HOSTS": `["a:1", "b:2"]`, "TOKEN": "hunter2", "FIELD": "[a][b]", "LITERAL": "a${N}"}[name]
		return value, ok
	}
	return l
}

func TestCoercions(t *testing.T) {
	var o options
	plugintest.Start(t, loader(t, &o), `{"title":["${NONE:a}-${N}"],"count":"${N}","on":"false","wait":250,"size":"1.5 KiB",
		"hosts":"${HOSTS}","pairs":["k","1","j",2,"k","3"],"source":"${FIELD}","password":"${TOKEN}"}`)
	got := fmt.Sprintln(o.Name, o.Count, *o.On, o.Wait, o.Size, o.Hosts, o.Pairs, o.Source.Keys(), o.Password)
	if want := "a-7 7 false 250ms 1536 [a:1 b:2] [{k [1 3]} {j [2]}] [a b] <hidden>\n"; got != want || o.Password != "hunter2" {
		t.Errorf("got %s", got)
	}
}

func TestEveryBadOptionIsReportedInOnePass(t *testing.T) {
	problems := plugintest.Problems(t, loader(t, new(options)), `{"namee":1,"mode":"fsat","count":0,"on":"${TOKEN}","wait":"soon",
		"size":"${UNSET}","pairs":["k"],"source":"a[0]","file":"/no/such/file","heap":1,"proxy":1,"name":"a","title":"b"}`)
	for text, code := range map[string]plugin.Code{
		`did you mean "name"`: graph.CodeUnknownOption, `did you mean "fast"`: plugin.CodeInvalidOption,
		"at least 1": plugin.CodeInvalidOption, "true or false": plugin.CodeInvalidOption, "a time such as": plugin.CodeInvalidOption,
		"UNSET": graph.CodeUnsetVariable, "in pairs": plugin.CodeInvalidOption, "field reference": plugin.CodeInvalidOption,
		"/no/such/file": plugin.CodeMissingFile, "no JVM": plugin.CodeIgnored, "connect directly": plugin.CodeUnsupported, "twice": plugin.CodeInvalidOption,
	} {
		plugintest.WantProblem(t, problems, code, text)
	}
	if strings.Contains(fmt.Sprint(problems), "hunter2") {
		t.Errorf("a variable's value is shown: %v", problems)
	}
}

// nullCodec has the options of the probe.
type nullCodec struct {
	plugin.Codec
	options
}

func TestVariablesInCodecsAreExpandedOnceAndNotShown(t *testing.T) {
	var o options
	l := loader(t, &o)
	loadtest.Of(l).Catalog = append(loadtest.Of(l).Catalog, plugin.DefineCodec("null", "", func(o options, _ *plugin.Env) (plugin.Codec, error) { return nullCodec{options: o}, nil }))
	for shape, key := range map[string]string{`{"codec":%s}`: "", `{"codecs":{"k":%s}}`: "k", `{"codecs":["k${N}",%s]}`: "k7"} {
		plugintest.Start(t, l, fmt.Sprintf(shape, `{"null":{"name":"${LITERAL}","hosts":"${HOSTS}"}}`))
		built := append(o.Codecs, plugin.Pair[string, plugin.Codec]{Value: o.Codec})[0]
		if got := built.Value.(nullCodec); built.Key != key || got.Name != "a${N}" || len(got.Hosts) != 2 {
			t.Errorf("%s: the codec for %q has %q and %q", shape, built.Key, got.Name, got.Hosts)
		}
		for codec, want := range map[string]string{`{"null":{"count":"${TOKEN}"}}`: "a whole number", `"${TOKEN}"`: "${TOKEN}"} {
			if got := fmt.Sprint(plugintest.Problems(t, l, fmt.Sprintf(shape, codec))); strings.Contains(got, "hunter2") || !strings.Contains(got, want) {
				t.Errorf("%s: %s", shape, got)
			}
		}
	}
}

func TestAFailingFilterCostsOnlyTheEventsAtFault(t *testing.T) {
	in := []string{`{"n":1}`, `{"bad":1}`, `{"n":3}`}
	bad := func(e *event.Event) bool { return e.Has(event.MustPath("bad")) }
	for name, c := range map[string]struct {
		process filterFunc
		last    string
	}{
		"a panic while gathering keys": {func(b *plugin.Batch) error {
			for _, e := range b.Peek() {
				if bad(e) {
					panic("bug")
				}
			}
			for e := range b.All() {
				b.Matched(e)
			}
			return nil
		}, `{"n":3,"tags":["ok"]}`},
		"an error after the first event": {func(b *plugin.Batch) error {
			for e := range b.All() {
				b.Matched(e)
				break
			}
			return errors.New("gone")
		}, `{"n":3,"tags":["_filterfailure"]}`},
	} {
		plugintest.Filter(t, spec(new(options), c.process), plugintest.Case{Name: name, Options: `{"add_tag":"ok"}`, In: in,
			Want: []string{`{"n":1,"tags":["ok"]}`, `{"bad":1,"tags":["_filterfailure"]}`, c.last}})
	}
}

func FuzzScalars(f *testing.F) {
	f.Add("1.5 gb")
	f.Add("90 minutes")
	f.Add("${A:${B}} ${")
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := load.ParseSize(text); err == nil && size < 0 {
			t.Errorf("%q is %d bytes", text, size)
		}
		if d, err := load.ParseDuration(text, time.Second); err == nil && d < 0 && !strings.Contains(text, "-") {
			t.Errorf("%q is %s", text, d)
		}
		if expanded, err := graph.Variables(nil).Expand(text); err == nil && len(expanded) > len(text) {
			t.Errorf("with no variables, %q grew to %q", text, expanded)
		}
	})
}
