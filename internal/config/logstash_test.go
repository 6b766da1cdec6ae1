package config

import (
	"fmt"
	"strings"
	"testing"
)

const sampleConf = `input { stdin { id => in codec => multiline { pattern => "^ " } } }
filter {
  if [a] == 1 { drop { id => one } }
  else if [b] { } # between
  else { if [c] { drop { id => two } } }
  mutate { id => "last" add_tag => ['x', 1.50] }
}
output {
  stdout { id => all }
  if [d] { null { id => some } }
}
`

func TestLowering(t *testing.T) {
	g := parse(t, "p", sampleConf, Options{})
	// The generated ids are spelled out: metric series depend on them.
	const want = `in input-stdin {codec:{multiline:{pattern:"^ "}}} >main-queue
main-queue queue-memory >ifelse-ac2e
ifelse-ac2e predicate-ifelse ([a] == 1) >one ([b]) >last (__ELSE__) >ifelse-03af
one filter-drop >last
ifelse-03af predicate-ifelse ([c]) >two (__ELSE__) >last
two filter-drop >last
last filter-mutate {add_tag:["x" 1.5]} >all >ifelse-aa8c
all output-stdout
ifelse-aa8c predicate-ifelse ([d]) >some
some output-null
`
	if got := meaning(g); got != want {
		t.Errorf("got:\n%s", got)
	}
	if queue := g.Vertices[1]; queue.Generated || queue.Pos.Line != 0 || !g.Vertices[2].Generated || g.Vertices[2].Arms[1].Pos.String() != "p:4:11" {
		t.Errorf("queue %+v, predicate %+v", queue, g.Vertices[2])
	}
}

func TestMissingSections(t *testing.T) {
	g := parse(t, "-e", "", Options{DefaultStdio: true})
	if in, out := g.Vertices[0], g.Vertices[2]; in.Component != "input-stdin" || optionsOf(in) != `{type:"stdin"}` || out.Component != "output-stdout" {
		t.Errorf("got:\n%s", meaning(g))
	}
	if g := parse(t, "p", "input { stdin {} }", Options{}); g.Vertices[2].Component != "output-null" {
		t.Errorf("got:\n%s", meaning(g))
	}
	wantProblems(t, "p", "input { ¦stdin {} } output { if [a] {} }", Options{}, "no output")
	wantProblems(t, "p", "output { ¦stdout {} }", Options{}, "no input")
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		`a => word "b" => 'say "x"' c-d => "x\"y\n" e => true`:             `{a:"word" b:"say \"x\"" c-d:"x\\\"y\\n" e:"true"}`,
		`a => 0644 b => -1.50 c => 1. d => 99999999999999999999`:           `{a:420 b:-1.5 c:1.0 d:99999999999999999999}`,
		`a => { 1 => [] key => { } "x"=>"y""z"=>2 }`:                       `{a:{1:[] x:"y" z:2 key:{}}}`,
		"a # x\n => # y\n [ # z\n 1 # w\n, 'l\n#m' ]":                      `{a:[1 "l\n#m"]}`,
		`codec => "json" { a => 1 a => 2 }`:                                `{codec:{json:{a:[1 2]}}}`,
		`a => 1 a => 1 b => 1 b => 2 b => 2`:                               `{a:1 b:[1 2 2]}`,
		`a => [1] a => [1, 2] b => 1 b => [2]`:                             `{a:[1 1 2] b:[1 [2]]}`,
		`a => {k => 1 l => 1} a => {k => 2 l => 1} a => {k => [2] m => 3}`: `{a:{k:[1 2 2] l:1 m:3}}`,
		`a => {k => {x => [1]}} a => {k => {x => [1, 2] y => 3}}`:          `{a:{k:{x:[1 2] y:3}}}`,
		`a => {k => 1} a => ["l", 2] b => [1] b => {k => 2}`:               `{a:{k:1} b:[1 ["k" 2]]}`,
	} {
		if got := optionsOf(parse(t, "p", "input { x { "+text+" } }", Options{}).Vertices[0]); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
	if got := optionsOf(parse(t, "p", `input { x { a => "\t\"\\n\d" } }`, Options{SupportEscapes: true}).Vertices[0]); got != `{a:"\t\"\\n\\d"}` {
		t.Errorf("with escapes: %s", got)
	}
}

func TestGeneratedIDs(t *testing.T) {
	id := func(before, options string) string {
		vertices := parse(t, "p", "input { stdin {} } output { "+before+" http { "+options+" } }", Options{}).Vertices
		return vertices[len(vertices)-1].ID
	}
	const options = `url => "https://u:one@host/a?t=1" password => "one" headers => ["Authorization", "one"]`
	base := id("", options)
	if got := id("stdout {}", "password => two\n headers => ['Authorization', 'two'] url => 'https://u:two@host/a?t=2'"); got != base {
		t.Errorf("layout, neighbours or secrets changed %s to %s", base, got)
	}
	if id("", strings.Replace(options, "host", "other", 1)) == base {
		t.Error("the id ignores the content")
	}
	if got := id("http { "+options+" } null { id => '"+base+"-2' }", options); got != base+"-3" {
		t.Errorf("the twin of %s is %s", base, got)
	}
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string][]string{
		`m { a => ¦“x” b => "y¦” }`:                           {"curly", "curly"},
		"m {¦\u00a0a =>\u00a01 }":                             {"non-breaking"},
		"m { a => ¦\"x }\nm { b => \"y\" }":                   {"never closed"},
		"m {\n  a => { 'k' => ¦\"%{x} }\n  b => \"y\"\n}":     {"never closed"},
		"m { a => ¦\"C:\\dir\\\" }":                           {"end in a backslash"},
		`m { a => [¦"x, "y"] }`:                               {"quote is missing"},
		"m { a ¦= 1\n b¦: 2\n c ¦'x' }":                       {"found =", "found :", "is missing"},
		"m { a => ¦${X}\n b => ¦host:9200\n c => ¦/var/x }":   {"inside quotes", "needs quotes", "needs quotes"},
		"m { a => 1¦, b => { k => 1¦, l => 2 } }":             {"white space alone", "white space alone"},
		"m { a => [1¦,]\n b => [1 ¦2] }":                      {"end with a comma", "a comma or ]"},
		"m { a => ¦[1\n b => 2 }":                             {"[ is never closed"},
		"m {\n a => ¦[1\n b ¦= 2\n c => [\n ¦x.y,\n z\n ]\n}": {"[ is never closed", "found =", "needs quotes"},
		"m { a => ¦['k' => 1] }":                              {"in braces"},
		"m { a => { k => 1 ¦k => 2 } }":                       {"twice"},
		"m { a =>\n ¦b => 1 }":                                {"value is missing"},
		"m { a => ¦08 }":                                      {"octal"},
		"m { codec => aa ¦codec => bb { } }":                  {"one codec"},
		"m { id => xx } m { id => ¦xx }":                      {"duplicate-id"},
		"m { id => ¦'main-queue' }":                           {"duplicate-id"},
		"  m ¦{\n    a => 1\n  n { b => 1 }":                  {"{ is never closed"},
		"  if [a] ¦{\n    m { }":                              {"{ is never closed"},
		"m {\n  ¦if [a] { b => 1 }\n}":                        {"inside a plugin"},
		"if [a] { } ¦elsif [b] ¦= 1 { m { a ¦= 1 } }":         {"else if", "not an operator", "found ="},
		"if [a] == ¦\"x {\n m { a => \"y\" }\n}":              {"never closed"},
		"m { } ¦else { m { } }":                               {"no if before"},
		"¦// note\nm { }":                                     {"start it with #"},
		"m { } }\n¦n { }":                                     {"outside any section"},
		"} ¦fliter { m { a ¦= 1 }":                            {`did you mean "filter"`, "found ="},
		"} input { ¦if [a] { stdin { } }":                     {"cannot hold conditions"},
		"} output { ¦sharded { }":                             {"needs shards"},
		"m { a => [[[¦[[1]]]]] }":                             {"limits.nesting"},
	} {
		wantProblems(t, "p", "input { stdin {} }\nfilter {\n"+text+"\n}\noutput { stdout {} }", Options{MaxNesting: 5}, want...)
	}
}

func BenchmarkParseEstate(b *testing.B) {
	var text strings.Builder
	text.WriteString("input { stdin {} }\nfilter {\n")
	for i := range 1000 {
		fmt.Fprintf(&text, `  # source %d
  if [type] == "t%[1]d" and "done" not in [tags] {
    grok {
      match => { "message" => "%%{IP:client} %%{WORD:verb} %[1]d" }
      tag_on_failure => ["a", "b"]
    }
    mutate {
      rename => {
        "a" => "[b][c]"
        "d" => "[e][f]"
      }
      add_tag => "done"
    }
  }

`, i)
	}
	text.WriteString("}\noutput { stdout {} }\n")
	b.ReportAllocs()
	for b.Loop() {
		parse(b, "p", text.String(), Options{})
	}
}

func FuzzLogstash(f *testing.F) {
	fuzzParse(f, "x.conf", sampleConf, "output { if [0] { } }", `input { a { b => { 1 => [c, "d\""] } b => [[e, 2]], f = “g” } } filter { if ![a] { } elsif ([b] in [1, 2]) { } }`)
}
