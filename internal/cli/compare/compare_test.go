package compare

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/internal/trial"
)

func jobOf(text string, lines ...string) Job {
	s, _ := settings.Load(nil, nil)
	s.ECS = "disabled"
	g, _ := config.Parse([]config.Source{{Name: "test.conf", Text: text}}, config.Options{})
	return Job{Graph: g, Config: trial.Config{Settings: s, Catalog: all.Catalog()}, Samples: Samples{Lines: lines}}
}

func filtering(filters string, lines ...string) Job {
	return jobOf("input { stdin { } } filter { "+filters+" } output { stdout { } }", lines...)
}

// then is what Logstash added to each event, on another day and machine.
const then = `"@timestamp":"2024-05-06T07:08:09.123456Z","@version":"1","host":"there"`

func against(t *testing.T, j Job, expected ...string) *Report {
	t.Helper()
	path := filepath.Join(t.TempDir(), "expected.json")
	if err := os.WriteFile(path, []byte(strings.Join(expected, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := j.WithFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// want checks the counts and the fields that differ.
func want(t *testing.T, r *Report, summary string) {
	t.Helper()
	got := fmt.Sprintf("=%d ~%d -%d +%d", r.Equal, r.Differing, r.Missing.Count, r.Unexpected.Count)
	for _, g := range r.Fields {
		got += fmt.Sprintf(" %s:%d", g.Field, g.Count)
	}
	if got != summary || r.Agree != strings.HasSuffix(summary, "~0 -0 +0") {
		t.Errorf("got %s, want %s\n%s", got, summary, r.Describe(false))
	}
}

const parsing = `dissect { id => cut mapping => { message => "%{id} %{n}" } } mutate { id => number convert => { n => integer } }`

func requests(count int) (lines, expected []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("r%d %d", i, i%7))
		expected = append(expected, fmt.Sprintf(`{%s,"message":"r%d %d","n":%d,"id":"r%d"}`, then, i, i%7, i%7, i))
	}
	return lines, expected
}

func shuffle(lines []string) {
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
}

func TestOneDifferenceIsFoundInAHundredThousandEvents(t *testing.T) {
	lines, expected := requests(100_000)
	expected[61_803] = strings.Replace(expected[61_803], `"n":0`, `"n":0.0`, 1)
	shuffle(expected)
	r := against(t, filtering(parsing, lines...), expected...)
	want(t, r, "=99999 ~1 -0 +0 [n]:1")
	g := r.Fields[0]
	if e := g.Example; e.Sample != 61_804 || string(e.Expected) != "0.0" || string(e.Got) != "0" || g.Writer.Vertex != "number" {
		t.Errorf("%+v", g)
	}
}

func TestEventsArePairedWhenCountsAndOrderDiffer(t *testing.T) {
	lines, expected := requests(300)
	for i := 100; i < 300; i++ {
		expected[i] = strings.Replace(expected[i], `"n"`, `"new":true,"n"`, 1)
	}
	expected = append(expected[2:], expected[50]) // two are missing, and one is there twice
	shuffle(expected)
	r := against(t, filtering(parsing, lines...), expected...)
	want(t, r, "=98 ~200 -1 +2 [new]:200")
	if !r.Missing.Examples[0].Repeat {
		t.Errorf("%+v", r.Missing.Examples[0])
	}
}

func TestSplitEventsFindTheirOwnPartners(t *testing.T) {
	part := func(word, upper string) string {
		return fmt.Sprintf(`{%s,"message":"a,b,c","word":%q,"upper":%q}`, then, word, upper)
	}
	j := filtering(`split { terminator => "," target => word } mutate { copy => { word => upper } } mutate { uppercase => upper }`, "a,b,c")
	r := against(t, j, part("c", "C"), part("b", "b"), part("a", "A"), part("d", "D"))
	want(t, r, "=2 ~1 -1 +0 [upper]:1")
}

func TestEventsWhoseTextDiffersArePairedByTheRest(t *testing.T) {
	j := filtering(`dissect { mapping => { message => "%{id} %{who}" } }`, "1 Zo\u00eb")
	r := against(t, j, `{`+then+`,"message":"1 Zoe\u0308","id":"1","who":"Zoe\u0308"}`)
	if want(t, r, "=0 ~1 -0 +0 [message]:1 [who]:1"); !strings.Contains(r.Describe(false), "accents are encoded differently") {
		t.Error(r.Describe(false))
	}
}

func TestIdenticalLinesAreAllPaired(t *testing.T) {
	r := against(t, filtering("", slices.Repeat([]string{"x"}, 500)...), slices.Repeat([]string{`{` + then + `,"message":"x","a":1}`}, 500)...)
	want(t, r, "=0 ~500 -0 +0 [a]:500")
}

func TestAFailedParseAndADropAreExplained(t *testing.T) {
	j := filtering(`if [message] == "b" { drop { id => away } } grok { id => parse match => { message => "%{INT:p}" } }`, "a", "b")
	r := against(t, j, `{`+then+`,"message":"a","p":1,"q":2,"r":3,"s":4}`, `{`+then+`,"message":"b"}`)
	want(t, r, "=0 ~1 -1 +0 [p]:1 [q]:1 [r]:1 [s]:1 [tags]:1")
	if r.Fields[0].Failed.Vertex != "parse" || r.Missing.Examples[0].Dropped.Vertex != "away" {
		t.Error(r.Describe(false))
	}
}

func TestWhatDependsOnTheClockOrHostIsLeftOutForThatEventOnly(t *testing.T) {
	const filters = `mutate { add_field => { index => "logs-%{+YYYY.MM}" by => "at %{host}" } } uuid { target => id }
		date { id => when match => [message, ISO8601] tag_on_failure => [] }`
	made := func(message, stamp string) string {
		return fmt.Sprintf(`{"@timestamp":%q,"@version":"1","host":"there","message":%q,"index":"logs-2024.05","by":"at there","id":"1"}`, stamp, message)
	}
	const dated, odd, clock = "2020-01-02T03:04:05Z", "2 Jan 2020 03:04:05", "2024-05-06T07:08:09.123456Z"
	r := against(t, filtering(filters, dated, "none"), made("none", clock), made(dated, "2020-01-02T03:04:05.000Z"))
	want(t, r, "=2 ~0 -0 +0")
	if got := fmt.Sprint(r.LeftOut); got != "[{[@timestamp] 1} {[by] 2} {[host] 2} {[id] 2} {[index] 2}]" {
		t.Error(got)
	}
	r = against(t, filtering(filters, dated, "none"), made("none", clock), made(dated, "2020-01-02T04:04:05.000Z"))
	if want(t, r, "=1 ~1 -0 +0 [@timestamp]:1"); r.Fields[0].Writer.Vertex != "when" {
		t.Error(r.Describe(false))
	}
	// Only Logstash could read this date.
	want(t, against(t, filtering(filters, odd, "none"), made("none", clock), made(odd, "2020-01-02T03:04:05.000Z")), "=1 ~1 -0 +0 [@timestamp]:1")
	// A field that is left out must still exist.
	want(t, against(t, filtering(filters, "none"), strings.Replace(made("none", clock), `,"id":"1"`, "", 1)), "=0 ~1 -0 +0 [id]:1")
}

func TestAConditionOnTheSourceHidesNothing(t *testing.T) {
	j := jobOf(`input { file { path => "/var/log/a" } } filter { if [path] == "/var/log/a" { mutate { add_field => { a => 1 } } } } output { stdout { } }`, "x")
	want(t, against(t, j, `{`+then+`,"message":"x","path":"/tmp/a","a":"2"}`), "=0 ~1 -0 +0 [a]:1")
}

func TestTheFieldsOfAStandInInputAreLeftOut(t *testing.T) {
	j := jobOf(`input { tcp { port => 1 } } output { stdout { } }`, "x")
	want(t, against(t, j, `{`+then+`,"message":"x","path":"/tmp/a"}`), "=1 ~0 -0 +0")
}

func TestSeveralOutputs(t *testing.T) {
	j := jobOf(`input { stdin { } } output { stdout { } file { path => "/no/such" } }`, "x", "y")
	x, y := `{`+then+`,"message":"x"}`, `{`+then+`,"message":"y"}`
	want(t, against(t, j, x, y), "=2 ~0 -0 +0")
	want(t, against(t, j, x, y, x, y), "=4 ~0 -0 +0")
	j.Outputs = []string{"file"}
	want(t, against(t, j, x, y, x, y), "=2 ~0 -2 +0")
}

func TestIgnoreCoversWhatIsBelowAField(t *testing.T) {
	j := filtering("", "x")
	j.Ignore = []event.Path{event.MustPath("a")}
	want(t, against(t, j, `{`+then+`,"message":"x","a":{"b":1},"ab":1}`), "=0 ~1 -0 +0 [ab]:1")
}

func BenchmarkAHundredThousandEventsThatAllDiffer(b *testing.B) {
	lines, expected := requests(100_000)
	shuffle(expected)
	path := filepath.Join(b.TempDir(), "expected.json")
	if err := os.WriteFile(path, []byte(strings.Join(expected, "\n")), 0o600); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if r, err := filtering(parsing+" mutate { add_tag => a }", lines...).WithFile(path); err != nil || r.Differing != len(lines) {
			b.Fatal(r, err)
		}
	}
}
