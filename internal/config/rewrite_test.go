package config

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

func plainWriter() Writer {
	s, _ := settings.Load(nil, nil)
	return Writer{Settings: &s}
}

func read(t testing.TB, files []Source) *graph.Graph {
	t.Helper()
	g, problems := Parse(Decode(files), Options{})
	if problems.Errors() > 0 {
		t.Fatalf("%v\n%v", problems, files)
	}
	return g
}

// rewriteAs edits a text as if in the editor: the graph becomes that of another text, whose vertices
// keep the places of those that were there.
func rewriteAs(t *testing.T, text, edited string) Written {
	t.Helper()
	files := []Source{{"p", text}}
	old, g := read(t, files), read(t, []Source{{"q", edited}})
	for _, v := range g.Vertices {
		if i := slices.IndexFunc(old.Vertices, func(o *graph.Vertex) bool { return o.ID == v.ID }); i >= 0 {
			v.Pos = old.Vertices[i].Pos
		}
	}
	written, err := plainWriter().Rewrite(g, files, Options{}.SyntaxOf(Decode(files)).Name)
	if err != nil {
		t.Fatal(err)
	}
	return written
}

// In these, «a»«b» is a text that is a before the edit and b after it.
var editsInPlace = []string{
	"input { stdin {} } # in\noutput { file { path => «'/a'»«\"/b\"» } } # out",
	"\uFEFF# top\r\ninput { stdin {} }\r\noutput {\r\n\tfile {\r\n\t\tpath => '/a' # why\r\n«»«\t\tcodec => line {\r\n\t\t\tformat => \"x\"\r\n\t\t}\r\n»\t}\r\n}",
	"filter {\n  mutate {\n    add_tag => [ 'a',  'b'«»«, \"c\"» ]\n    remove_tag => [«'a', »«»'b']\n    remove_field => ['a'«, 'b'»«»]\n  }\n}\n",
	"filter {\n  mutate {\n    add_tag => [\n      'a'«,»«» # first\n«      'b' # second\n»«»    ]\n    remove_tag => [\n      'a'«»«,» # first\n«»«      \"b\"\n»    ]\n  }\n}\n",
	"filter {\n  mutate {\n    rename => { a => b }\n    # more\n    rename => { c => «d»«\"e\"» }\n    add_tag => x\n    add_tag => y\n«»«    add_tag => \"z\"\n»  }\n}\n",
	"filter {\n  mutate { add_tag => «a»«[\"a\", \"b\"]» «remove_tag => b »«»}\n  drop {«»«\n    percentage => 5\n  »}\n}\n",
	"filter {\n  # one\n  if «[a]»«[b] > 1» { # two\n    drop {}\n  }«»« else if [c] {\n    json { }\n  }»\n«»«  kv { }\n»  # three\n}\n",
	"filter {\n  if [a] {\n«»«    kv { }\n»    # about drop\n    drop {}\n  } else {\n«»«    json { }\n»  }\n}\n",
	"filter {\n  if [a] {\n    drop {}\n  }«»« else {\n    json { }\n  }»\n«  kv {\n    # goes with it\n  }\n»«»}\n",
	"filter{aa{h=>{a=>1b=>'x'c=>«-2.5»«3»}}if[a]{bb{}}elseif[b]=~/#/{cc{}}else{}}",
	"input { stdin {} }\n«»«\nfilter {\n  kv { }\n}\n»\noutput { stdout {} }\n",
	"filter {\n  ruby {\n    code => '\n  a # no comment\n'\n«»«    init => \"b\n c\"\n»  }\n}\n",
	"graph:\n  a: {component: input-x, options: {port: «1»«2»«»«, host: \"b: c\"»}, to: «b»«[c]»}  # in\n  «b»«c»: {component: output-x}\n",
	"# top\ngraph:\n    a:\n        to: [b]\n        component: input-x\n«»«        options:\n          port: 1\n»    # about b\n    b:\n        component: output-x\n        options:\n            hosts:\n            - x # one\n«»«            - z\n»",
	"graph:\n  a:\n    component: input-x\n    options:\n      code: «x»«|-\n        y\n        z»\n      init: «x»«\"y\\nz\"» # why\n«      gone: 1 # with it\n»«»      codec:« json»«\n        line:\n          a: 1»\n    to: b\n  b: {component: output-x}",
	"x-all: &all {a: 1}\ngraph:\n  a: {component: input-x, options: {<<: *all, b: «2»«3»}, to: b}\n  b: {component: output-x, options: «*all»«{a: 2}»}\n",
	"{\"graph\": {\n \"a\": {\"component\": \"input-x\", \"to\": [\"b\"«»«, \"c\"»]},\n \"b\": {\"component\": \"output-x\"}«»«,\n \"c\": {\n  \"component\": \"output-y\"\n }»\n}}",
}

func sides(both string) (before, after string) {
	for i, piece := range strings.Split(strings.ReplaceAll(both, "»", "«"), "«") {
		if i%4 != 3 {
			before += piece
		}
		if i%4 != 1 {
			after += piece
		}
	}
	return before, after
}

func TestAnEditChangesOnlyItsPlace(t *testing.T) {
	for _, both := range editsInPlace {
		before, after := sides(both)
		if got := rewriteAs(t, before, before); got.Files[0].Text != before {
			t.Errorf("without an edit:\n%s\nbecame:\n%s", before, got.Files[0].Text)
		}
		if got := rewriteAs(t, before, after); got.Files[0].Text != after || !got.Patched {
			t.Errorf("got %q:\n%s\nwant:\n%s", got.Notes, got.Files[0].Text, after)
		}
	}
}

func TestAnEditThatCannotBeMadeInPlaceSaysSo(t *testing.T) {
	const text = "graph:\n  a: {component: input-x, options: &o {p: 1}, to: b} # in\n  b: {component: output-x, options: *o}\n"
	got := rewriteAs(t, text, strings.NewReplacer("&o {p: 1}", "{p: 2}", "*o", "{p: 1}").Replace(text))
	if out := got.Files[0].Text; got.Patched || len(got.Notes) != 1 || !strings.Contains(out, "a: # in") || !strings.Contains(out, "p: 1") {
		t.Errorf("got %+v", got)
	}
}

func TestAnEditChangesOnlyItsFile(t *testing.T) {
	files := []Source{{"1.conf", "input { stdin {} }\nfilter {\n  kv {}"}, {"2.conf", "# nothing\n"}, {"3.conf", "  json { source => a }\r\n}\r\n"}}
	g := read(t, files)
	g.Vertices[3].Options[0].Value.Text = "b"
	got, err := plainWriter().Rewrite(g, files, "conf")
	files[2].Text = "  json { source => \"b\" }\r\n}\r\n"
	if err != nil || !slices.Equal(got.Files, files) {
		t.Errorf("got %q, %v", got.Files, err)
	}
}

func TestAnOutputKeepsItsCommentsAsAShard(t *testing.T) {
	for _, text := range []string{
		"input { stdin {} }\noutput {\n  file {\n    # about path\n    path => '/a' # beside\n  }\n}\n",
		"graph:\n  in: {component: input-stdin, to: out}\n  out:\n    component: output-file\n    options:\n      # about path\n      path: /a # beside\n",
	} {
		files := []Source{{"p", text}}
		g := read(t, files)
		last := len(g.Vertices) - 1
		shard := g.Vertices[last]
		g.Vertices[last] = &graph.Vertex{ID: shard.ID, Component: graph.Sharded, Shards: []*graph.Vertex{shard}}
		shard.ID = "a"
		got, err := plainWriter().Rewrite(g, files, Options{}.SyntaxOf(files).Name)
		lines := strings.Split(got.Files[0].Text, "\n")
		i := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(line, "# beside") })
		if err != nil || !got.Patched || i < 1 || !strings.Contains(lines[i], "/a") || !strings.HasSuffix(lines[i-1], "# about path") {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

// translate converts as `sluice graph` does.
func translate(t testing.TB, files []Source, format string) []Source {
	t.Helper()
	written, err := plainWriter().Translate(read(t, files), files, format)
	if err != nil || len(written.Notes) > 0 {
		t.Fatalf("%v %v\n%v", err, written.Notes, files)
	}
	return written.Files
}

func TestCommentsStayWithWhatTheyAreAbout(t *testing.T) {
	const conf = `# The header

input {
  # About the input
  stdin { # Beside it
    id => "in"
    # type => "old"
  }
}

filter {
  if [a] == "#" { # Beside the if
    mutate {
      id => "m"
      rename => {
        # About b
        "b" => "x#"
        "a" => "y" # Beside a
      }
    }
    # drop { }
  }
}

output {
  stdout { }
}
`
	const yaml = `# The header

graph:
  # About the input
  in: # Beside it
    component: input-stdin
    to: [main-queue]
  # type => "old"
  main-queue:
    component: queue-memory
    to: [IF]
  IF: # Beside the if
    component: predicate-ifelse
    to:
      - ['[a] == "#"', [m]]
      - [__ELSE__, [OUT]]
  m:
    component: filter-mutate
    options:
      rename:
        a: "y" # Beside a
        # About b
        b: "x#"
    to: [OUT]
  # drop { }
  OUT:
    component: output-stdout
`
	files := []Source{{"p", conf}}
	g := read(t, files)
	want := strings.NewReplacer("IF", g.Vertices[2].ID, "OUT", g.Vertices[4].ID).Replace(yaml)
	if got := translate(t, files, "yaml")[0].Text; got != want {
		t.Errorf("got:\n%s", got)
	}
	if got, _ := plainWriter().Translate(g, files, "json"); len(got.Notes) != 1 {
		t.Errorf("JSON drops comments with the notes %q", got.Notes)
	}
}

func commentsOf(t testing.TB, files []Source) (texts []string) {
	t.Helper()
	o := open(files, Options{}).outline
	for _, c := range o.Comments() {
		texts = append(texts, strings.TrimSpace(o.Text[c.Start:c.End]))
	}
	slices.Sort(texts)
	return texts
}

// commented returns a random config with comments at random ends of lines.
func (g *generator) commented(t testing.TB) []Source {
	files := []Source{{"p", "input { " + g.plugin() + " }\nfilter {\n" + g.body(2) + "\n}\noutput {\n" + g.body(2) + "\naa {}\n}\n"}}
	if g.IntN(2) == 0 {
		files = translate(t, files, "conf")
	}
	d := open(files, Options{})
	var out strings.Builder
	literals := d.outline.Literals
	for i, c := range []byte(d.outline.Text) {
		for len(literals) > 0 && literals[0].End <= i {
			literals = literals[1:]
		}
		if c == '\n' && (len(literals) == 0 || i < literals[0].Start) {
			out.WriteString(g.pick("", "", fmt.Sprintf(" # it's %d {", i), fmt.Sprintf("\n # \"%d", i)))
		}
		out.WriteByte(c)
	}
	return []Source{{"p", out.String()}}
}

func TestEveryCommentSurvivesConversions(t *testing.T) {
	for seed := range uint64(80) {
		gen := generator{Rand: rand.New(rand.NewPCG(seed, 2))}
		files := gen.commented(t)
		want := commentsOf(t, files)
		for _, format := range []string{"yaml", "yaml", "conf", "conf"} {
			files = translate(t, files, format)
			if got := commentsOf(t, files); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %s: got %q, want %q\n%s", seed, format, got, want, files[0].Text)
			}
		}
	}
}

// edit makes one random change, and reports whether that may take comments with it.
func (g *generator) edit(in *graph.Graph) (removes bool) {
	written := slices.DeleteFunc(slices.Clone(in.Vertices), func(v *graph.Vertex) bool { return v.Implicit || v.Kind() == plugin.KindQueue })
	v := written[g.IntN(len(written))]
	g.ids++
	name := fmt.Sprint("new", g.ids)
	redirect := func(id string, targets []graph.Ref) {
		replace := func(edges []graph.Ref) (out []graph.Ref) {
			for _, edge := range edges {
				if edge.ID == id {
					out = append(out, targets...)
				} else {
					out = append(out, edge)
				}
			}
			return out
		}
		for _, other := range in.Vertices {
			other.To = replace(other.To)
			for i := range other.Arms {
				other.Arms[i].To = replace(other.Arms[i].To)
			}
		}
	}
	choice := g.IntN(8)
	switch {
	case len(v.Arms) > 0 && choice < 4:
		v.Arms[0].Condition = "[" + name + "]"
	case len(v.Arms) > 0:
		v.Arms = slices.Insert(v.Arms, g.IntN(len(v.Arms)), graph.Arm{Condition: "[" + name + "]"})
		for i := range v.Arms {
			if v.Arms[i].Condition == "["+name+"]" && v.Arms[len(v.Arms)-1].Condition == graph.Else {
				v.Arms[i].To = joinOf(in, v)
			}
		}
	case v.Kind() == plugin.KindFilter && choice == 0:
		in.Vertices = slices.DeleteFunc(in.Vertices, func(other *graph.Vertex) bool { return other == v })
		redirect(v.ID, v.To)
		return true
	case v.Kind() == plugin.KindFilter && choice == 1:
		added := &graph.Vertex{ID: name, Component: "filter-cc", To: v.To}
		v.To = []graph.Ref{{ID: name}}
		in.Vertices = slices.Insert(in.Vertices, slices.Index(in.Vertices, v)+1, added)
	case choice == 2:
		redirect(v.ID, []graph.Ref{{ID: name}})
		v.ID, v.Generated = name, false
	default:
		options := graph.Value{Kind: graph.Map, Entries: v.Options}
		removes = g.editValue(&options, name)
		v.Options = options.Entries
	}
	return removes
}

// joinOf returns where the arms of a predicate among filters meet again, or nothing among outputs.
func joinOf(in *graph.Graph, v *graph.Vertex) []graph.Ref {
	index := in.Index()
	seen := map[string]int{}
	var ways [][][]graph.Ref
	for _, arm := range v.Arms {
		if len(arm.To) == 0 {
			continue
		}
		var way [][]graph.Ref
		for edges := arm.To; len(edges) > 0; {
			way = append(way, edges)
			seen[edges[0].ID]++
			next := index[edges[0].ID]
			edges = next.To
			if n := len(next.Arms); n > 0 {
				edges = next.Arms[n-1].To
			}
		}
		ways = append(ways, way)
	}
	for _, way := range ways {
		for _, edges := range way {
			if seen[edges[0].ID] == len(ways) && len(ways) > 1 {
				return edges
			}
		}
	}
	return nil
}

func (g *generator) editValue(v *graph.Value, name string) (removes bool) {
	fresh := graph.Value{Kind: graph.String, Text: name + g.pick("", " x", `"`, "\ny", ": #", ",]")}
	if g.IntN(4) == 0 {
		fresh = graph.Value{Kind: graph.List, Items: []graph.Value{fresh, {Kind: graph.Number, Text: "7"}}}
	}
	size := len(v.Items) + len(v.Entries)
	choice, at := g.IntN(4), g.IntN(max(size, 1))
	switch {
	case v.Kind < graph.List:
		*v = fresh
	case v.Kind == graph.List && (choice == 0 || size == 0):
		v.Items = slices.Insert(v.Items, g.IntN(size+1), fresh)
	case choice == 0 || size == 0:
		v.Entries = append(v.Entries, graph.Entry{Key: name, Value: fresh})
	case v.Kind == graph.List && choice == 1:
		v.Items = slices.Delete(v.Items, at, at+1)
		return true
	case choice == 1:
		v.Entries = slices.Delete(v.Entries, at, at+1)
		return true
	case v.Kind == graph.List:
		return g.editValue(&v.Items[at], name)
	case v.Entries[at].Key == "codec" && len(v.Entries[at].Value.Entries) == 1:
		return g.editValue(&v.Entries[at].Value.Entries[0].Value, name)
	default:
		return g.editValue(&v.Entries[at].Value, name)
	}
	return false
}

// checkEdits makes random edits, and returns the files. They must say what the graph does.
func checkEdits(t *testing.T, gen *generator, files []Source, edits int) []Source {
	t.Helper()
	w, g, format := plainWriter(), read(t, files), Options{}.SyntaxOf(files).Name
	removes := false
	for range edits {
		removes = gen.edit(g) || removes
	}
	plain, err := Convert(g, format, w.Options, w.Settings, nil)
	if err != nil {
		return files // the syntax cannot express the edit
	}
	got, err := w.Rewrite(g, files, format)
	if err != nil || !got.Patched || len(got.Notes) > 0 {
		t.Fatalf("%v, %q:\n%.3000s\nwas to become:\n%.3000s", err, got.Notes, files[0].Text, plain)
	}
	if have, want := read(t, got.Files), read(t, []Source{{"p", string(plain)}}); !sameGraph(have, want) {
		t.Fatalf("got:\n%s\nwant:\n%s", meaning(have), meaning(want))
	}
	if !removes && !slices.Equal(commentsOf(t, got.Files), commentsOf(t, files)) {
		t.Fatalf("comments are lost:\n%.3000s\nbecame:\n%.3000s", files[0].Text, got.Files[0].Text)
	}
	return got.Files
}

func TestRandomEditsAreMadeInPlace(t *testing.T) {
	for seed := range uint64(80) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			gen := &generator{Rand: rand.New(rand.NewPCG(seed, 3))}
			files := gen.commented(t)
			json := []Source{{"p", export(t, read(t, files), "json", Options{})}}
			for _, one := range [][]Source{files, translate(t, files, "yaml"), json} {
				checkEdits(t, gen, one, 1+gen.IntN(5))
			}
		})
	}
}

func FuzzRewrite(f *testing.F) {
	for _, both := range editsInPlace {
		before, _ := sides(both)
		f.Add(before, uint64(1))
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		w, files := plainWriter(), []Source{{"p", text}}
		d := open(files, w.Options)
		if d == nil || d.graph.Check().Errors() > 0 || !slices.ContainsFunc(d.graph.Vertices, func(v *graph.Vertex) bool { return !v.Implicit && v.Kind() != plugin.KindQueue }) {
			return
		}
		w.ConcealFiles(files)
		gen := generator{Rand: rand.New(rand.NewPCG(seed, 4))}
		gen.edit(d.graph)
		for _, format := range []string{"yaml", "conf"} {
			plain, wanted, err := w.write(d.graph, format)
			if got, _ := w.Rewrite(d.graph, files, format); err == nil && wanted != nil && !w.same(open(got.Files, w.Options), wanted) {
				t.Fatalf("got %v, want %v", got, plain)
			}
		}
	})
}

func TestCommentsOfASyntaxThatIsOnlyRead(t *testing.T) {
	for _, text := range []string{
		"# Top\n[INPUT]\n    Name dummy\n    Tag a#b\n# Print them\n[OUTPUT]\n    Name stdout\n    Match *\n",
		"# Top\npipeline:\n  inputs:\n    - name: dummy\n      tag: 'a #b'\n  outputs:\n    # Print them\n    - name: stdout\n      match: '*'\n",
	} {
		files := []Source{{"p", text}}
		for _, got := range [][]Source{translate(t, files, "yaml"), plainWriter().ConcealFiles(files)} {
			_, below, _ := strings.Cut(got[0].Text, "# Print them\n")
			if !slices.Equal(commentsOf(t, got), []string{"# Print them", "# Top"}) || strings.Contains(below, "input-") || !strings.Contains(below, "output-stdout") {
				t.Errorf("got:\n%s", got[0].Text)
			}
		}
	}
}
