package all

import (
	"regexp"
	"testing"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestNoSubstituteIsOfferedForAPluginThatExists(t *testing.T) {
	for _, spec := range Catalog() {
		if advice := load.Instead(spec.Kind, spec.Name); advice != "" {
			t.Errorf("%s is built in, so remove the advice %q", spec.Component(), advice)
		}
	}
}

func TestAMissingPluginIsNamedWithItsSubstitute(t *testing.T) {
	stdin, _ := Catalog().Find(plugin.KindInput, "stdin")
	for codec, want := range map[string]string{"edn_lines": `"edn_lines".*use the json or json_lines codec`, "jsonlines": `"jsonlines".*json_lines`} {
		problems := plugintest.Problems(t, plugintest.NewLoader(t, stdin, Catalog()...), `{"codec":"`+codec+`"}`)
		if len(problems) != 1 || !regexp.MustCompile(want).MatchString(problems[0].String()) {
			t.Errorf("%s: got %v", codec, problems)
		}
	}
}
