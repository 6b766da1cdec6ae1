package email

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func render(t *testing.T, text string) string {
	m, _, err := parseMustache(text, "")
	if err != nil {
		return err.Error()
	}
	return string(m.append(nil, []event.Value{plugintest.Value(t, `{"m":"<b>","o":{"k":0},"list":[1,2],"none":[],"no":false}`)}))
}

func TestMustache(t *testing.T) {
	for text, want := range map[string]string{
		"{{ m }} {{{m}}} {{&m}} {{o.k}}{{o.x.y}}{{! m }}.":            "&lt;b&gt; <b> <b> 0.",
		"{{#list}}({{.}}{{#o}}{{k}}{{{m}}}{{/o}}){{/list}}":           "(10<b>)(20<b>)",
		"{{#none}}a{{/none}}{{#no}}b{{/no}}{{^x}}c{{/x}}{{^m}}{{/m}}": "c",
		"{{#m}}":  "the section m is never closed",
		"{{/m}}":  "the section m is closed, but not open",
		"{{m":     "the tag {{m is never closed",
		"{{> m}}": "the tag {{> m}} is not supported",
	} {
		if got := render(t, text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzMustache(f *testing.F) {
	f.Add("{{#o}}{{m}}{{/o}}{{^x}}{{.}}{{/x}}")
	f.Fuzz(func(t *testing.T, text string) {
		escapes := !strings.ContainsAny(text, "<&") && !strings.Contains(strings.Join(strings.Fields(text), ""), "{{{")
		if got := render(t, text[:min(len(text), 150)]); escapes && strings.Contains(got, "<") {
			t.Errorf("a field is not escaped in %q", got)
		}
	})
}
