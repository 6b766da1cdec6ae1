package config

import "testing"

func TestTheTextDecidesTheSyntaxBeforeTheName(t *testing.T) {
	for source, want := range map[Source]string{
		{"a.conf", "input {}"}: "conf", {"a", "input {}"}: "conf", {"a.conf", "{ stdin {} }"}: "conf",
		{"a.YML", "other: 1"}: "yaml", {"a.conf", "# note\ngraph:"}: "yaml", {"-e", "---"}: "yaml",
		{"a.yml", "# note\ninput # why\n{ stdin {} }"}: "conf", {"a.json", "filter{}"}: "conf", {"a.yml", "input: {}"}: "yaml",
		{"a.json", "[]"}: "json", {"-e", " {}"}: "json", {"a.conf", `{"graph": {}}`}: "json",
	} {
		if got := syntaxOf(source).Name; got != want {
			t.Errorf("%q is %s, want %s", source, got, want)
		}
	}
}

func TestEverySyntaxReadsWhatItWrites(t *testing.T) {
	g, _ := Parse([]Source{{"a.conf", "input { stdin { id => in } } output { stdout { id => out } }"}}, Options{})
	for _, s := range Syntaxes() {
		if !s.Writable() {
			continue
		}
		text, err := Export(g, s.Name, Options{})
		written := Source{"pipeline" + s.Endings[0], string(text)}
		again, problems := Parse([]Source{written}, Options{})
		if err != nil || len(problems) > 0 || syntaxOf(written).Name != s.Name || again.Index()["out"] == nil {
			t.Errorf("%s: %v, %v, from\n%s", s.Name, err, problems, text)
		}
	}
}

func TestTheGraphSaysWhatNobodyWrote(t *testing.T) {
	g, _ := Parse([]Source{{"-e", `filter { ruby { code => "a" init => "b\n" } }`}}, Options{DefaultStdio: true, SupportEscapes: true})
	for _, v := range g.Vertices {
		if v.Implicit == (v.Name() == "ruby") {
			t.Errorf("%s: Implicit is %v", v.ID, v.Implicit)
		}
		if v.Name() == "ruby" && (!v.Options[0].Value.Verbatim || v.Options[1].Value.Verbatim) {
			t.Errorf("only code is verbatim: %+v", v.Options)
		}
	}
}
