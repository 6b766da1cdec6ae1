package config

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
)

func export(t testing.TB, g *graph.Graph, format string, o Options) string {
	t.Helper()
	text, err := Export(g, format, o)
	if err != nil {
		t.Fatalf("%s: %v\n%s", format, err, meaning(g))
	}
	return string(text)
}

// generator writes random configs.
type generator struct {
	*rand.Rand
	ids int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) several(most int, separator string, one func() string) string {
	parts := make([]string, g.IntN(most+1))
	for i := range parts {
		parts[i] = one()
	}
	return strings.Join(parts, separator)
}

func (g *generator) text() string {
	for {
		quote := g.pick(`"`, "'")
		text := quote + g.several(3, "", func() string {
			return g.pick("a", " ", "\n", "\t", "no", "null", "true", "1.10", "0644", "0o7", "7", "~", "<<", "- ", ": ", " #", "${V:d}", "%{[a][b]}", `\`, `\n`, `\"`, `\'`,
				`"`, "'", "{", "}", "[", ",", "&", "*", "!", "|", ">", "é", "😀", "“", "\u00a0", "\u2028", "\u0085", "\x7f", "---", "=>", "__ELSE__")
		}) + quote
		if cond.QuotedLen(text) == len(text) {
			return text
		}
	}
}

func (g *generator) value(depth int) string {
	switch g.IntN(3 + 2*min(depth, 1)) {
	case 0:
		return g.pick("word", "true", "0", "-12", "010", "1.50", "-0.0", "0.00000001", "123456789012345678901234", "100000000000000000000.0")
	case 3:
		return "[" + g.several(3, ", ", func() string { return g.value(depth - 1) }) + "]"
	case 4:
		seen := map[string]bool{}
		return "{" + g.several(3, " ", func() string {
			if key := g.text(); !seen[key] {
				seen[key] = true
				return key + " => " + g.value(depth-1)
			}
			return ""
		}) + "}"
	}
	return g.text()
}

func (g *generator) plugin() string {
	g.ids++
	return g.pick("aa", "bb") + " { " + g.pick("", "", fmt.Sprintf(`id => "id: %d"`, g.ids)) + " " +
		g.pick("", "", "", "codec => json", "codec => line { x => "+g.value(1)+" }") + " " + g.pick("", "o => "+g.value(3), "'an option' => "+g.value(1)) + " }"
}

func (g *generator) body(depth int) string {
	condition := func() string { return g.pick("[a]", "[b] == "+g.text(), "[a] # why\n  or [b] =~ /{\\//") }
	block := func() string { return " { " + g.body(depth-1) + " }" }
	return g.several(3, "\n", func() string {
		if depth == 0 || g.IntN(2) == 0 {
			return g.plugin()
		}
		return "if " + condition() + block() + g.several(2, "", func() string { return " else if " + condition() + block() }) +
			g.several(1, "", func() string { return " else" + block() })
	})
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(150) {
		gen := generator{Rand: rand.New(rand.NewPCG(seed, 1))}
		o := Options{SupportEscapes: seed%2 == 0}
		text := "input { " + gen.plugin() + gen.several(1, "", gen.plugin) + " } filter { " + gen.body(2) + " } output { " + gen.body(2) + " }"
		g := parse(t, "x.conf", text, o)
		want := meaning(g)
		for _, format := range []string{"yaml", "conf", "json", "conf"} {
			text = export(t, g, format, o)
			if g = parse(t, "x."+format, text, o); meaning(g) != want {
				t.Fatalf("seed %d, through %s:\n%s\ngot:\n%s\nwant:\n%s", seed, format, text, meaning(g), want)
			}
		}
	}
}

func TestExportConf(t *testing.T) {
	const want = `input {
  stdin {
    id => "in"
    codec => multiline {
      pattern => "^ "
    }
  }
}

filter {
  if [a] {
    mutate {
      add_field => { "k" => '${V} "q"' }
    }
  }
}

output {
  stdout { }
}
`
	if got := export(t, parse(t, "p", want, Options{}), "conf", Options{}); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestInexpressible(t *testing.T) {
	const start = "graph:\n  in: {component: input-x, to: v}\n  out: {component: output-x}\n  "
	for text, want := range map[string]string{
		`v: {component: queue-persisted, to: out}`:                                                `"v": the kind and options`,
		`v: {component: predicate-ifelse-ruby, to: [[x, out]]}`:                                   `"v": its conditions`,
		`v: {component: predicate-ifelse, to: [["[a] { } if [b]", out]]}`:                         `"v": one of its conditions`,
		`v: {component: filter-x, options: {a: "\"'"}, to: out}`:                                  `"v": its option a holds text with both`,
		`v: {component: filter-x, options: {a: 'C:\'}, to: out}`:                                  "ends in a backslash",
		`v: {component: filter-x, options: {a: [~]}, to: out}`:                                    "null",
		"v: {component: filter-x, to: q}\n  q: {component: queue-memory, to: out}":                `"q": a config has only one queue`,
		"v: {component: filter-x, to: out}\n  in2: {component: input-x, to: out}":                 `"in2": it leads elsewhere`,
		"v: {component: filter-x, to: [f, out]}\n  f: {component: filter-x, to: out}":             `"f": it is on a branch`,
		"v: {component: predicate-ifelse, to: [['[a]', f]]}\n  f: {component: filter-x, to: out}": `"v": it has no __ELSE__`,
		"v: {component: predicate-ifelse, to: [['[a]', out], ['[b]', out]]}":                      `"out": several branches share it`,
	} {
		if _, err := Export(parse(t, "p.yaml", start+text, Options{}), "conf", Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDiagramsKeepTextAsText(t *testing.T) {
	g := parse(t, "p.yaml", `graph:
  'a"]<b>\': {component: input-x, options: {password: hunter2}, to: end}
  end: {component: predicate-ifelse, to: [['[a] == "|&"', out]]}
  out: {component: output-sharded, shards: {s: {component: output-x, weight: 2}}}`, Options{})
	for format, want := range map[string]string{
		"dot": `digraph pipeline {
  node [shape=box]
  v0 [label="a\"]<b>\\\ninput-x", style=rounded]
  v1 [label="end\npredicate-ifelse", shape=hexagon]
  v2 [label="out\noutput-sharded", style=rounded]
  v3 [label="out/s\noutput-x", style=rounded]
  v2 -> v3 [label="weight 2"] [style=dashed]
  v0 -> v1
  v1 -> v2 [label="[a] == \"|&amp;\""]
}
`,
		"mermaid": `flowchart TD
  v0(["a#34;#93;#60;b#62;#92;<br>input-x"])
  v1{{"end<br>predicate-ifelse"}}
  v2(["out<br>output-sharded"])
  v3(["out/s<br>output-x"])
  v2 -.->|"weight 2"| v3
  v0 --> v1
  v1 -->|"#91;a#93; == #34;#124;#38;#34;"| v2
`,
	} {
		if got := export(t, g, format, Options{}); got != want {
			t.Errorf("%s:\n%s", format, got)
		}
	}
}
