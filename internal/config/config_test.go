package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

func parse(t testing.TB, name, text string, o Options) *graph.Graph {
	t.Helper()
	g, problems := Parse([]Source{{name, text}}, o)
	if problems = append(problems, g.Check()...); problems.Errors() > 0 {
		t.Fatalf("%s\n%#v", text, problems)
	}
	return g
}

// show writes a value so that its kind can be seen.
func show(v graph.Value) string {
	var parts []string
	switch v.Kind {
	case graph.Null:
		return "null"
	case graph.String:
		return fmt.Sprintf("%q", v.Text)
	case graph.List:
		for _, item := range v.Items {
			parts = append(parts, show(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case graph.Map:
		for _, e := range v.Entries {
			parts = append(parts, e.Key+":"+show(e.Value))
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return v.Text
}

func optionsOf(v *graph.Vertex) string {
	return show(graph.Value{Kind: graph.Map, Entries: v.Options}.InRunOrder())
}

// meaning writes all that a graph means, a vertex to a line.
func meaning(g *graph.Graph) string {
	var out strings.Builder
	edges := func(to []graph.Ref) {
		for _, edge := range to {
			out.WriteString(" >" + edge.ID)
		}
	}
	for _, v := range g.Vertices {
		out.WriteString(v.ID + " " + v.Component)
		if len(v.Options) > 0 {
			out.WriteString(" " + optionsOf(v))
		}
		if v.Weight > 0 {
			fmt.Fprintf(&out, " *%d", v.Weight)
		}
		edges(v.To)
		for _, arm := range v.Arms {
			out.WriteString(" (" + arm.Condition + ")")
			edges(arm.To)
		}
		out.WriteString("\n" + meaning(&graph.Graph{Vertices: v.Shards}))
	}
	return out.String()
}

// wantProblems checks that parsing and Check find just one problem at each ¦ in the text.
func wantProblems(t *testing.T, name, marked string, o Options, want ...string) {
	t.Helper()
	at := plugin.Pos{File: name, Line: 1, Column: 1}
	parts := strings.Split(marked, "¦")
	g, problems := Parse([]Source{{name, strings.Join(parts, "")}}, o)
	problems = append(problems, g.Check()...).Sorted()
	ok := len(problems) == len(want)
	for i := 0; ok && i < len(want); i++ {
		p := problems[i]
		at = at.Advance(parts[i])
		ok = p.Pos == at && strings.Contains(string(p.Code)+": "+p.Message+"; "+p.Hint, want[i])
	}
	if !ok {
		var got strings.Builder
		Render(&got, problems, nil, false)
		t.Errorf("%s\nwant %q, got:\n%s", marked, want, &got)
	}
}

func TestRead(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"c/10.conf", "c/2.conf", "c/2.conf~", "c/Z", "c/.hidden", "c/sub/1.conf", "d/[x].conf", "empty/.keep"} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte("\uFEFF# a\r\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"c":               "c/10.conf c/2.conf c/Z",
		"c/*":             "c/10.conf c/2.conf c/Z",
		"c/**/*.conf":     "c/10.conf c/2.conf c/sub/1.conf",
		"{d,c}/{2,?x?}.*": "c/2.conf d/[x].conf",
		"d/[x].conf":      "d/[x].conf",
		"file://c/Z":      "c/Z",
	} {
		sources, problems := Read(path)
		var names []string
		for _, s := range sources {
			names = append(names, filepath.ToSlash(s.Name))
		}
		if strings.Join(names, " ") != want || len(problems) > 0 || sources[0].Text != "# a\n" {
			t.Errorf("%s: got %q, %#v", path, sources, problems)
		}
	}
	for path, want := range map[string]string{"c/2.cnf": `"2.conf"`, "empty": "directly in this folder", "c/*.yaml": "no files"} {
		if _, got := Read(path); len(got) != 1 || got[0].Code != plugin.CodeMissingFile || !strings.Contains(got[0].Message+got[0].Hint, want) {
			t.Errorf("%s: got %#v", path, got)
		}
	}
	if err := os.WriteFile("latin", []byte("\n# caf\xe9"), 0o644); err != nil {
		t.Fatal(err)
	}
	if sources, got := Read("latin"); len(sources) != 1 || len(got) != 1 || got[0].Code != plugin.CodeEncoding || got[0].Pos.String() != "latin:2:6" {
		t.Errorf("got %q, %#v", sources, got)
	}
}

func TestSeveralFiles(t *testing.T) {
	for _, c := range []struct {
		sources []Source
		want    []string
	}{
		{[]Source{{"a", "input { stdin {} }\nfilter { # no final newline"}, {"b", ""}, {"c", "\n drop {} }"}, {"d", "output { null {} }"}}, []string{"a:1:9", "a", "c:2:2", "d:1:10"}},
		{[]Source{{"a.yml", "graph: {in: {component: input-stdin, to: out}}"}, {"b.yaml", "# none"}, {"-e", `{"graph": {"out": {"component": "output-null"}}}`}}, []string{"a.yml:1:9", "-e:1:12"}},
	} {
		g, problems := Parse(c.sources, Options{})
		var got []string
		for _, v := range g.Vertices {
			got = append(got, v.Pos.String())
		}
		if problems = append(problems, g.Check()...); len(problems) > 0 || !slices.Equal(got, c.want) {
			t.Errorf("got %q, %#v", got, problems)
		}
	}
	g, problems := Parse([]Source{{"a.conf", "input { stdin {} }"}, {"b.yaml", "graph:"}}, Options{})
	if len(problems) != 1 || !strings.Contains(problems[0].Hint, "one syntax") || len(g.Check()) > 0 {
		t.Errorf("mixed syntaxes: %#v", problems)
	}
}

// fuzzParse checks that any text gives placed problems, or else a graph that survives export.
func fuzzParse(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		sources := []Source{{name, text}}
		g, problems := Parse(sources, Options{MaxAliasNodes: 1000})
		problems = append(problems, g.Check()...)
		Render(new(strings.Builder), problems, sources, true)
		for _, p := range problems {
			if p.File != name {
				t.Fatalf("no place: %#v", p)
			}
		}
		isInput := func(v *graph.Vertex) bool { return v.Kind() == plugin.KindInput }
		if problems.Errors() > 0 || !slices.ContainsFunc(g.Vertices, isInput) { // only a config may be a part of a pipeline
			return
		}
		for _, format := range []string{"yaml", "json"} {
			if back := parse(t, "x."+format, export(t, g, format, Options{}), Options{}); meaning(back) != meaning(g) {
				t.Fatalf("through %s:\n%s\nwant:\n%s", format, meaning(back), meaning(g))
			}
		}
		if conf, err := Export(g, "conf", Options{}); err == nil {
			parse(t, "x.conf", string(conf), Options{})
		}
	})
}
