package config

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// render shows a problem at the ¦ in the text.
func render(marked string) string {
	before, after, _ := strings.Cut(marked, "¦")
	var problems plugin.Problems
	problems.Errorf(plugin.CodeSyntax, plugin.Pos{File: "p", Line: 1, Column: 1}.Advance(before), "wrong").Hintf("fix it")
	var out strings.Builder
	Render(&out, problems, []Source{{"p", before + after}}, false)
	return out.String()
}

func TestRender(t *testing.T) {
	long := strings.Repeat("a", 200)
	for text, want := range map[string]string{
		"x\n\t日本 ¦y\x1b":             "p:2:5: error: wrong\n  2 | \t日本 y\uFFFD\n    | \t     ^\n",
		`password => "hunter2" ¦y`:   "p:1:23: error: wrong\n  1 | password => \"***\" y\n    |                   ^\n",
		`password => ¦"${PASSWORD}"`: "p:1:13: error: wrong\n  1 | password => \"${PASSWORD}\"\n    |             ^\n",
		"ab¦":                        "p:1:3: error: wrong\n  1 | ab\n    |   ^\n",
		long + "¦!" + long:           "p:1:201: error: wrong\n  1 | ..." + long[:60] + "!" + long[:59] + "...\n    | " + strings.Repeat(" ", 63) + "^\n",
	} {
		if got := render(text); got != want+"  hint: fix it\n" {
			t.Errorf("got:\n%swant:\n%s", got, want)
		}
	}
}

func TestRenderMasksSecrets(t *testing.T) {
	for _, text := range []string{
		`¦password => hunter2`, `¦ssl_key_passphrase = 'hunter2'`, `¦password "hunter2"`, `¦password => "a"hunter2"`, `¦password => "hunter2`,
		`¦password => “hunter2”`, "password =>\n  ¦\"hunter2\"", `¦password => "${P:hunter2}"`, `¦password => ${P:hunter2}`,
		`¦{"api_key": "hunter2"}`, `¦{secret: a hunter2}`, "  token: |\n    a\n    ¦hunter2\n", `¦headers => ["Authorization", "Basic hunter2"]`,
		`¦"X-Api-Key" => "hunter2"`, `¦hosts => ["https://me:hunter2@host"]`, `¦url => "https://host/?token=hunter2"`,
		"key: &anchor ¦hunter2", "password => \"a\n¦hunter2\"",
	} {
		if got := render(text); strings.Contains(got, "hunter") || !strings.Contains(got, "***") {
			t.Errorf("%s shows as:\n%s", text, got)
		}
	}
}

func TestProblemsHideWhatThePagesHide(t *testing.T) {
	type options struct {
		Pin plugin.Secret `opt:"pin"`
	}
	catalog := load.Catalog{plugin.DefineOutput("door", "", func(options, *plugin.Env) (plugin.Output, error) { return nil, nil })}
	for _, text := range []string{
		`output { door { pin => "hunter2" } }`, `graph: {a: {component: output-door, options: {pin: hunter2}}}`,
		`output { door { url => "https://host/hooks/hunter2" } }`, `output { door { url => 'https://host?hunter2' oops`,
	} {
		var problems plugin.Problems
		quoted := regexp.MustCompile(`[^ "']*hunter2`).FindString(text)
		problems.Errorf(plugin.CodeInvalidOption, plugin.Pos{File: "p", Line: 1, Column: 1}, "%q is wrong", quoted)
		problems, sources := ConcealProblems(problems, []Source{{"p", text}}, catalog)
		var out strings.Builder
		Render(&out, problems, sources, false)
		if got := out.String(); strings.Contains(got, "hunter") || !strings.Contains(got, "***") || !strings.Contains(got, Hidden) {
			t.Errorf("%s shows as:\n%s", text, got)
		}
	}
}
