package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

func TestConcealHidesSecretsInOptionsAndSource(t *testing.T) {
	type options struct {
		Pin plugin.Secret `opt:"pin" alias:"code"`
		Key string        `opt:"key"`
	}
	catalog := load.Catalog{plugin.DefineOutput("vault", "", func(options, *plugin.Env) (plugin.Output, error) { return nil, nil })}
	conf := func(options string) string {
		return "input { stdin {} }\noutput { vault { " + options + "\n note => kept } }"
	}
	yaml := func(options string) string {
		return "graph:\n  out:\n    component: output-vault\n    options:\n      " + options + "\n      note: kept\n"
	}
	for _, text := range []string{
		conf(`pin => "xyzzy"`), conf(`code => 'xyzzy'`), conf(`pin => xyzzy`), conf("pin => \"é\nxyzzy\""), conf(`pin => "a\"xyzzy"`),
		conf(`pin => ["xyzzy", "xyzzy"]`), conf(`pin => "${PIN:xyzzy}"`), conf(`headers => { "X-Api-Key" => "xyzzy" }`),
		conf(`headers => ["Authorization", "Bearer xyzzy"]`), conf(`url => "https://me:xyzzy@example.com/"`),
		conf(`url => "https://me:a/xyzzy@example.com/"`), conf(`url => "https://example.com/hooks/xyzzy"`),
		conf(`url => "jdbc:sqlserver://db;pw=xyzzy"`), conf(`script => 'password = "xyzzy"'`), conf(`codec => other { token => "xyzzy" }`),
		yaml("pin: xyzzy"), yaml("pin: |\n        xyzzy\n        xyzzy"), yaml(`pin: "\x41xyzzy"`), yaml("pin: a\n        xyzzy"), yaml("pin: &p xyzzy"),
		"graph:\n  out:\n    component: output-sharded\n    shards:\n      a: {component: output-vault, options: {pin: xyzzy, note: kept}}\n",
	} {
		sources := []Source{{"p", text}}
		g, problems := Parse(sources, Options{SupportEscapes: true})
		shown, lines := Conceal(g, sources, catalog)
		export, _ := Export(shown, "yaml", Options{})
		for _, got := range []string{string(export), fmt.Sprint(lines)} {
			if problems.Errors() > 0 || strings.Contains(got, "xyzzy") || !strings.Contains(got, "kept") || !strings.Contains(got, Hidden) {
				t.Errorf("%s\nis shown as\n%s\n%v", text, got, problems)
			}
		}
		if original, _ := Export(g, "yaml", Options{}); !strings.Contains(string(original), "xyzzy") || len(lines["p"]) != strings.Count(text, "\n")+1 {
			t.Errorf("%s\nlost its secret or its line numbers", text)
		}
	}
	g, _ := Parse([]Source{{"p", conf(`pin => "${PIN}" key => "logs" url => "http://db:9200/"`)}}, Options{})
	shown, _ := Conceal(g, nil, catalog)
	if export, _ := Export(shown, "yaml", Options{}); strings.Contains(string(export), Hidden) {
		t.Errorf("what is no secret is hidden:\n%s", export)
	}
}

func FuzzConceal(f *testing.F) {
	f.Add(`output { http { url => "http://a:b@c/d" password => "é\"" headers => ["token", 1] } }`)
	f.Add("graph:\n  a: {component: output-x, options: {secret: &s \"x\", token: *s}}")
	f.Fuzz(func(t *testing.T, text string) {
		sources := []Source{{"p", text}}
		g, _ := Parse(sources, Options{})
		if _, lines := Conceal(g, sources, nil); len(lines["p"]) != strings.Count(text, "\n")+1 {
			t.Errorf("the line numbers moved: %q", lines)
		}
	})
}
