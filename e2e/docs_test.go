package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	fence = regexp.MustCompile("(?s)```(logstash|yaml)\n(.*?)```")
	link  = regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
)

func eachPage(t *testing.T, visit func(t *testing.T, path, text string)) {
	manual, _ := filepath.Glob("../docs/*.md")
	reference, _ := filepath.Glob("../docs/reference/*.md")
	for _, path := range append(append(manual, reference...), "../README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			visit(t, path, string(text))
		})
	}
}

// An example may name files and variables of the reader's own; nothing else may be wrong with it.
func TestExamplesInTheDocsLoad(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, block := range fence.FindAllStringSubmatch(text, -1) {
			if block[1] == "yaml" && !strings.Contains("\n"+block[2], "\ngraph:") {
				continue
			}
			out, _ := command(t, "check", "--json", "-e", block[2]).Output() // the problems say why it failed
			var problems []struct{ Severity, Code, Message string }
			if err := json.Unmarshal(out, &problems); err != nil {
				t.Fatalf("%v in %s", err, out)
			}
			for _, p := range problems {
				if p.Severity == "error" && p.Code != "missing-file" && p.Code != "unset-variable" && p.Code != "ruby-runtime" {
					t.Errorf("%s\n%s", p.Message, block[2])
				}
			}
		}
	})
}

func TestLinksInTheDocsResolve(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	eachPage(t, func(t *testing.T, path, text string) {
		for _, target := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), target[1])); err != nil {
				t.Error(err)
			}
		}
	})
}
