//go:build unix

package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
)

// The large workload has the shape of the configs that parse all of a company's logs: hundreds of
// conditionals, of which an event meets few, and long runs of mutate on wide events.
const (
	largeKinds   = 200 // of event, each with a section of its own
	largeFields  = 160 // that the config knows, of which a line has a quarter
	largeDaemons = 24
	largeGroups  = 12 // the objects that the fields are sorted into
	// largeShare is how many lines of the other workloads cost about as much as one of these.
	largeShare = 10
)

// large times that workload, on generated lines.
func (b *bench) large() error {
	lines := max(b.lines/largeShare, 1)
	j := job{config: b.path("large.conf"), input: b.path("large.log"), events: lines, want: lines}
	if err := create(j.config, func(w io.Writer) error { writeLargeConfig(w); return nil }); err != nil {
		return err
	}
	if err := create(j.input, func(w io.Writer) error { writeLargeLines(w, lines); return nil }); err != nil {
		return err
	}
	_, err := b.table("A large config", b.besideBaseline(j)...)
	return err
}

func largeField(i int) string {
	stems := []string{"src", "dst", "user", "rule", "session", "app", "file", "policy"}
	endings := []string{"name", "id", "count", "zone", "state"}
	return fmt.Sprintf("%s_%s%d", stems[i%len(stems)], endings[i%len(endings)], i/40)
}

// largeTarget returns where a field ends up.
func largeTarget(i int) string { return fmt.Sprintf("[group%d][%s]", i%largeGroups, largeField(i)) }

func writeLargeLines(w io.Writer, lines int) {
	rnd := rand.New(rand.NewPCG(1, 2))
	for n := range lines {
		kind := min(int(rnd.ExpFloat64()*30), largeKinds-1) * 37 % largeKinds
		fmt.Fprintf(w, "2026-03-01T%02d:%02d:%02dZ gw%d suite/daemon%d: kind=%d client=10.%d.%d.%d server=203.0.113.%d",
			n/3600%24, n/60%60, n%60, rnd.IntN(9), kind%largeDaemons, kind, rnd.IntN(4), rnd.IntN(256), rnd.IntN(256), rnd.IntN(256))
		for i := kind % 4; i < largeFields; i += 4 {
			fmt.Fprintf(w, " %s=%s%d", largeField(i), []string{"Alpha-", "", "", "x"}[i%5%4], rnd.IntN(5000))
		}
		fmt.Fprintf(w, " note=\"step %d of job%d took %d ms\"\n", kind%8, rnd.IntN(100), rnd.IntN(900))
	}
}

// listOf joins the items for the numbers from start to below end, in steps.
func listOf(start, end, step int, separator string, item func(int) string) string {
	var items []string
	for i := start; i < end; i += step {
		items = append(items, item(i))
	}
	return strings.Join(items, separator)
}

func writeLargeConfig(w io.Writer) {
	fmt.Fprint(w, `input { stdin {} }
output { file { path => "${OUT}" } }
filter {
grok { match => { "message" => "^%{TIMESTAMP_ISO8601:time} %{HOSTNAME:gateway} %{NOTSPACE:program}: %{GREEDYDATA:pairs}" } }
date { match => ["time", "ISO8601"] remove_field => ["time"] }
kv { source => "pairs" remove_field => ["pairs"] }
mutate { convert => { "kind" => "integer" } }
`)
	fmt.Fprintln(w, listOf(0, largeDaemons, 1, " else ", func(i int) string {
		return fmt.Sprintf(`if [program] =~ /^suite.*\/daemon%d$/ { mutate { add_field => { "[service][name]" => "daemon %[1]d on %%{gateway}" } } }`, i)
	}))
	fmt.Fprintf(w, "mutate { lowercase => [%s] }\n", listOf(0, largeFields, 5, ", ", func(i int) string { return `"` + largeField(i) + `"` }))
	fmt.Fprintf(w, "mutate { convert => { %s } }\n", listOf(2, largeFields, 5, " ", func(i int) string { return `"` + largeField(i) + `" => "integer"` }))
	move := func(i int) string { return fmt.Sprintf("%q => %q", largeField(i), largeTarget(i)) }
	for kind := range largeKinds {
		fmt.Fprintf(w, "if [kind] == %d { mutate { rename => { %s } add_tag => [\"kind%[1]d\"] } }\n", kind, listOf(kind%16, largeFields, 16, " ", move))
	}
	fmt.Fprintf(w, "mutate { copy => { %s } }\n", listOf(0, largeFields, 3, " ", move))
	for i := 0; i < largeFields; i += 4 {
		fmt.Fprintf(w, "if %s { mutate { add_field => { \"[related][names]\" => \"%%{%[1]s}\" } } }\n", largeTarget(i+i/4%4))
	}
	for _, side := range []string{"client", "server"} {
		fmt.Fprintf(w, "cidr { address => [\"%%{%s}\"] network => [\"10.0.0.0/8\", \"192.168.0.0/16\"] add_tag => [\"%[1]s_private\"] }\n", side)
	}
	fmt.Fprintf(w, "translate { source => \"kind\" target => \"[service][action]\" dictionary => { %s } }\n",
		listOf(0, largeKinds, 1, " ", func(i int) string { return fmt.Sprintf(`"%d" => "action %[1]d"`, i) }))
	fmt.Fprintf(w, "translate { source => \"note\" target => \"[service][team]\" regex => true dictionary => [%s] }\n",
		listOf(0, 60, 1, ", ", func(i int) string { return fmt.Sprintf(`"job%d ", "team %[1]d"`, i) }))
	fmt.Fprintf(w, "grok { match => { \"note\" => [%s] } }\n}\n", listOf(0, 8, 1, ", ", func(i int) string {
		return fmt.Sprintf(`"step %d of %%{WORD:[job][name]} took %%{INT:[job][millis]:int} ms"`, i)
	}))
}
