package config

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/graph"
)

func TestHiddenValuesAreRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		`output { http { password => "<hidden>" } }`:                                        true,
		`output { http { url => "https://example.com/<hidden>" } }`:                         true,
		`input { x { codec => y { z => ["<hidden>"] } } }`:                                  true,
		`output { sharded { shards => { a => http { headers => { k => "<hidden>" } } } } }`: true,
		`filter { http { url => "http://<hidden>@example.com" } }`:                          true,
		`filter { mutate { add_field => { token => "<hidden>" } } }`:                        true,
		`filter { mutate { add_field => { token => "${NONE:<hidden>}" } } }`:                false,
		`filter { mutate { replace => { card => "<hidden>" } } }`:                           false,
		`filter { mutate { gsub => [message, "password=\S+", "password=<hidden>"] } }`:      false,
	} {
		_, problems := Parse([]Source{{"p", text}}, Options{})
		if got := problems.Errors() == 1 && problems[len(problems)-1].Code == graph.CodeHiddenValue; got != refused {
			t.Errorf("%s: %v", text, problems)
		}
	}
}

func TestConcealedFilesAreAConfigWithoutSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"input { stdin {} } # kept\noutput { http {\n\t# password => 'xyzzy'\n\tpassword => xyzzy url => 'http://h/xyzzy' } }": "" +
			"input { stdin {} } # kept\noutput { http {\n\t# password => '<hidden>'\n\tpassword => \"<hidden>\" url => \"http://h/<hidden>\" } }",
		"graph:\n  a: {component: input-x, options: {password: xyzzy, user: me}, to: b} # kept\n  b: {component: output-x}\n": "" +
			"graph:\n  a: {component: input-x, options: {password: \"<hidden>\", user: me}, to: b} # kept\n  b: {component: output-x}\n",
		"x-p: &p xyzzy\ngraph:\n  a: {component: input-x, options: {password: *p}, to: b} # kept\n  b: {component: output-x}\n":  "",
		"x-old: {token: xyzzy}\ngraph:\n  a: {component: input-x, to: b} # kept\n  b: {component: output-x}\n":                   "",
		"input { x { token => xyzzy token => xyzzy } } # kept\noutput { x { h => { 'token' => xyzzy \"token\" => xyzzy2 } } }":   "",
		"input { x { } } # kept\noutput { x { headers => { a => b } headers => ['token', 'xyzzy'] } }":                           "",
		"input { x { } } # kept\noutput { x { headers => { token => xyzzy token2 => xyzzy } headers => { token => xyzzy } } }":   "",
		"input { x { } } # kept\noutput { sharded { shards => { a => x { password => xyzzy } b => x { password => xyzzy } } } }": "",
	} {
		files := plainWriter().ConcealFiles([]Source{{"p", text}})
		if len(files) != 1 || open(files, Options{}) == nil {
			t.Errorf("%s\ngave %v", text, files)
		} else if got := files[0].Text; strings.Contains(got, "xyzzy") || !strings.Contains(got, "# kept") || want != "" && got != want {
			t.Errorf("%s\ngave:\n%s", text, got)
		}
	}
}
