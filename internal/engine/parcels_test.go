package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// forgetful uses the filters that have the trait Forgets, where they can with options that they
// remember things for.
const forgetful = `
	json { source => "message" skip_on_invalid_json => true }
	grok { match => { "text" => ["%{IP:ip} %{INT:pri} \[%{HTTPDATE:when}\] %{NOTSPACE:zone} %{NOTSPACE:[site][name]} %{QS:agent} %{GREEDYDATA:rest}", "%{WORD:word}"] } }
	if [zone] == "UTC" and [pri] =~ /7$/ { drop {} }
	date { match => ["when", "dd/MMM/yyyy:HH:mm:ss"] timezone => "%{zone}" target => "at" }
	useragent { source => "agent" target => "browser" }
	kv { source => "rest" target => "pairs" }
	dissect { mapping => { "ip" => "%{a}.%{b}.%{c}" } }
	mutate { gsub => ["rest", "%{a}", "<%{b}>"] copy => { "pairs" => "again" } uppercase => ["word"] add_field => { "k.%{a}" => "%{zone}" } }
	de_dot { nested => true }
	cidr { address => ["%{ip}"] network => ["%{a}.0.0.0/9"] add_tag => ["low"] }
	fingerprint { source => "ip" method => "MD5" }
	json_encode { source => "pairs" target => "encoded" }
	syslog_pri { syslog_pri_field_name => "pri" }
	tld { source => "[site][name]" }
	translate { source => "zone" target => "where" regex => true dictionary => { "^E" => "west" } fallback => "%{ip}" }
	truncate { fields => ["message"] length_bytes => 300 }
	urldecode { field => "rest" }
	uuid { target => "[@metadata][id]" }
	if [list] { split { field => "list" } }
	if [a] == "3" { clone { clones => ["twin"] } }
	mutate { remove_field => ["@timestamp"] }
`

// mixedLog returns lines of all the kinds that a decoder must treat with care.
func mixedLog(random *rand.Rand, lines int) string {
	var log strings.Builder
	pick := func(some ...string) string { return some[random.IntN(len(some))] }
	for n := range lines {
		text := fmt.Sprintf(`%d.%d.1.2 %d [%02d/May/2015:10:05:%02d] %s www.h%d.co.uk \"Mozilla/5.0 Firefox/%d.0\" x=%d%%20 y=é%d`,
			random.IntN(5), random.IntN(256), random.IntN(100), 1+random.IntN(2), random.IntN(3), pick("UTC", "Europe/Paris", "Europe/Malta"), n%50, random.IntN(40), n%5, n)
		object := fmt.Sprintf(`{"n":%d,"text":"%s","o":{"p":[%d,{"q":"%d"}]}%s}`, n, text, n%2, n%3, pick("", "", `,"list":["u","v"]`))
		switch kind := random.IntN(200); {
		case n/1000 == 3:
			object = pick("", "", "", "{}")
		case kind == 0:
			object = "[" + object + "," + object + "]"
		case kind == 1:
			object = pick("", " ", "\ufeff"+object, "\xff"+object, "\x00\x00"+object, object[:20])
		case n%2500 == 7:
			object = `{"long":"` + strings.Repeat("long ", 30_000+random.IntN(80_000)) + `"}`
		}
		log.WriteString(object + pick("\n", "\n", "\r\n"))
	}
	return log.String() + "the last line has no end"
}

// widest is a filter that notes the size of the largest batch.
type widest struct{ events *atomic.Int64 }

func (f widest) Process(_ context.Context, b *plugin.Batch) error {
	if n := int64(len(b.Peek())); n > f.events.Load() {
		f.events.Store(n)
	}
	return nil
}

// keeper is an output that keeps events, which it may, since it lacks the trait Forgets.
type keeper chan []*event.Event

func (keeper) Policy() plugin.Policy { return plugin.Policy{Local: true} }

func (k keeper) Send(_ context.Context, events []*event.Event, _ *plugin.Results) error {
	k <- slices.Clone(events)
	return nil
}

// fragile is a codec of lines with a bug: it panics, halfway through its event, at one with "boom".
type fragile struct {
	plugin.Codec
	frames *framing.Format
}

func newFragile(o framing.LineOptions, env *plugin.Env) (plugin.Codec, error) {
	return fragile{frames: o.Format(env).Independent()}, nil
}

func (c fragile) NewDecoder() plugin.Decoder {
	return c.frames.Lines(func(b *event.Batch, f framing.Frame) {
		e := b.New()
		if strings.Contains(f.Text, "boom") {
			panic("a bug")
		}
		e.Root().Set(&b.Arena, "message", event.String(f.Text))
	})
}

// flakyCluster is an Elasticsearch that refuses every seventh bulk request, and appends the documents
// of the others to a file.
func flakyCluster(t *testing.T, path string) (url string) {
	var mu sync.Mutex
	var requests int
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if len(body) > 0 {
			requests++
		}
		if len(body) > 0 && requests%7 == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			t.Error(err)
		}
		defer file.Close()
		for item := range slices.Chunk(slices.Collect(bytes.Lines(body)), 2) {
			_, _ = file.Write(item[1])
		}
		w.Header().Set("X-Elastic-Product", "Elasticsearch")
		fmt.Fprint(w, `{"errors":false,"version":{"number":"8.15.0"}}`)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// runLog returns the sorted lines that a config makes of a log, with parcels or in the plain way.
func runLog(t *testing.T, text, log string, parcels bool) []string {
	t.Helper()
	dir := t.TempDir()
	out := filepath.Join(dir, "out")
	var largest atomic.Int64
	kept := make(keeper, 1<<14)
	catalog, err := all.With([]plugin.Spec{
		plugin.DefineFilter("widest", "Measures.\n", func(struct{}, *plugin.Env) (plugin.Filter, error) { return widest{&largest}, nil }).With(plugin.Forgets),
		plugin.DefineOutput("keeper", "Keeps.\n", func(struct{}, *plugin.Env) (plugin.Output, error) { return kept, nil }),
		plugin.DefineCodec("fragile", "Panics.\n", newFragile),
	})
	if err != nil {
		t.Fatal(err)
	}
	entries := []graph.Entry{{Key: "path.data", Value: graph.Value{Kind: graph.String, Text: dir}}, {Key: "pipeline.workers", Value: graph.Value{Kind: graph.String, Text: "3"}}}
	s, _ := settings.Load(entries, nil)
	text = strings.NewReplacer("$LOG", log, "$OUT", out, "$CLUSTER", flakyCluster(t, out), "filter {", "filter { widest {}").Replace(text)
	g, problems := config.Parse([]config.Source{{Name: "test.conf", Text: text}}, config.Options{MaxNesting: 50})
	in, err := os.Open(log)
	if err != nil || problems.Errors() > 0 {
		t.Fatal(err, problems)
	}
	defer in.Close()
	memory := budget.New(4 << 30)
	p, problems := Build(g, s, catalog, load.Host{Host: plugin.Host{Stdin: in, Log: slog.New(slog.DiscardHandler)}, Process: load.Process{Budget: memory}})
	if p == nil {
		t.Fatalf("%+v", problems)
	}
	st := p.Stages[0]
	st.quickEvent = 0
	if parcels {
		st.quickEvent = time.Hour
		st.Queue.Base().Quick.Store(true)
	}
	if st.forgets == strings.Contains(text, "keeper") {
		t.Errorf("forgets is %t", st.forgets)
	}
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	if err := p.Run(); err != nil {
		t.Fatal(err)
	}
	if parcels != (largest.Load() > int64(st.BatchSize)) {
		t.Errorf("the largest batch had %d events", largest.Load())
	}
	if stats, held := st.Queue.Stats(), memory.Report().Held; stats.Backlog != 0 || stats.Acked != p.Totals().In || held != 0 {
		t.Errorf("%d events came in; at the end the queue has %+v, and %d bytes are charged", p.Totals().In, stats, held)
	}
	written, _ := os.ReadFile(out)
	for close(kept); len(kept) > 0; {
		for _, e := range <-kept {
			written = append(e.AppendJSON(written), '\n')
		}
	}
	return slices.Sorted(strings.Lines(string(written)))
}

const (
	fromFile  = `file { path => "$LOG" mode => read exit_after_read => true file_completed_action => log file_completed_log_path => "$OUT.done" `
	toFile    = `file { path => "$OUT" }`
	toCluster = `elasticsearch { hosts => ["$CLUSTER"] index => "logs" compression_level => 0 manage_template => false ilm_enabled => false
		retry_initial_interval => 0.01 retry_max_interval => 0.01 }`
)

func TestParcelsAndReusedMemoryChangeNoEvent(t *testing.T) {
	log := filepath.Join(t.TempDir(), "in.log")
	const lines = 9000
	if err := os.WriteFile(log, []byte("\ufeff"+mixedLog(rand.New(rand.NewPCG(5, 6)), lines)), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, ends := range map[string][2]string{
		"stdin, lines":      {`stdin { add_field => { "from" => "%{message}" } }`, toFile},
		"stdin, JSON":       {`stdin { codec => json_lines tags => ["t"] }`, toFile},
		"file, lines":       {fromFile + `}`, toFile},
		"file, JSON":        {fromFile + `codec => json }`, toFile},
		"two outputs":       {`stdin {}`, toFile + toFile},
		"elasticsearch":     {`stdin { codec => json_lines }`, toCluster},
		"one that may keep": {`stdin {}`, `keeper {}`},
	} {
		t.Run(name, func(t *testing.T) {
			text := "input {" + ends[0] + "} filter {" + forgetful + "} output {" + ends[1] + "}"
			want, got := runLog(t, text, log, false), runLog(t, text, log, true)
			if len(got) != len(want) || len(want) < lines {
				t.Fatalf("got %d events, and in the plain way %d", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("got\n%.2000s\nand in the plain way\n%.2000s", got[i], want[i])
				}
			}
		})
	}
}

func TestOnlyALocalOutputThatEndsItsEventsGetsLargeParts(t *testing.T) {
	s, _ := settings.Load([]graph.Entry{{Key: "path.data", Value: graph.Value{Kind: graph.String, Text: t.TempDir()}}}, nil)
	const text = `input { stdin {} } output { null { id => "local" } pipeline { id => "relay" send_to => "a" } tcp { id => "remote" host => "127.0.0.1" port => 1 } }`
	g, _ := config.Parse([]config.Source{{Name: "test.conf", Text: text}}, config.Options{MaxNesting: 50})
	p, problems := Build(g, s, all.Catalog(), load.Host{Host: plugin.Host{Stdin: strings.NewReader(""), Log: slog.New(slog.DiscardHandler)}, Process: load.Process{Budget: budget.New(1 << 30)}})
	if p == nil {
		t.Fatalf("%+v", problems)
	}
	if err := errors.Join(p.Start(), p.Run()); err != nil {
		t.Fatal(err)
	}
	st := p.Stages[0]
	st.Queue.Base().Quick.Store(true)
	got := map[string]int{}
	for _, n := range p.Nodes {
		if n.kind == plugin.KindOutput {
			got[n.ID] = st.partSize(n)
		}
	}
	if want := map[string]int{"local": queue.MaxQuickEvents, "relay": 125, "remote": 125}; !maps.Equal(got, want) {
		t.Errorf("the parts are %v, want %v", got, want)
	}
}

func TestADecoderThatPanicsOnAWorkerLosesNoLine(t *testing.T) {
	var text strings.Builder
	var want []string
	for n := range 9000 {
		line, result := fmt.Sprintf("%050d", n), fmt.Sprintf("%050d in\n", n)
		if n == 4000 || n == 4001 || n == 6000 {
			line, result = line+" boom \xff\r", line+` boom \xFF _inputfailure,in`+"\n"
		}
		text.WriteString(line + "\n")
		want = append(want, result)
	}
	log := filepath.Join(t.TempDir(), "in.log")
	if err := os.WriteFile(log, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, input := range []string{"stdin {", fromFile} {
		got := runLog(t, "input {"+input+`codec => fragile tags => ["in"] } } filter {}
			output { file { path => "$OUT" codec => line { format => "%{message} %{tags}" } } }`, log, true)
		if len(got) != len(want) {
			t.Fatalf("%s got %d lines of %d", input, len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("%s got %q, want %q", input, got[i], want[i])
			}
		}
	}
}

func TestAnInputThatPanicsOnAWorkerLosesNoEvent(t *testing.T) {
	r := newRig(t, 0)
	p, problems := r.build(`
	in: {component: input-numbers, to: [out]}
	out: {component: output-record}`)
	if p == nil {
		t.Fatalf("%+v", problems)
	}
	p.Stages[0].Queue.Base().Quick.Store(true)
	p.node("in").Input = inputFunc(func(_ context.Context, sink plugin.Sink) error {
		return sink.(load.ParcelSink).PushParcel(load.Parcel{Lines: 1, Open: func(b *event.Batch) {
			b.New()
			panic("a bug")
		}})
	})
	if err := errors.Join(p.Start(), p.Run()); err != nil {
		t.Fatal(err)
	}
	r.want("out", "0 "+plugin.InputFailureTag)
	if got := p.Totals(); got.In != 1 || p.node("in").Counters.Failed.Load() != 1 || r.memory.Report().Held != 0 {
		t.Errorf("the totals are %+v, with %d failures and %+v", got, p.node("in").Counters.Failed.Load(), r.memory.Report())
	}
}

func TestEveryFilterThatForgetsIsTried(t *testing.T) {
	for _, spec := range all.Catalog() {
		needsDatabase := spec.Name == "geoip"
		if spec.Kind == plugin.KindFilter && spec.Traits.Has(plugin.Forgets) && !needsDatabase && !strings.Contains(forgetful, spec.Name+" {") {
			t.Errorf("add %s to forgetful", spec.Name)
		}
	}
}
