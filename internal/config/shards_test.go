package config

import (
	"strings"
	"testing"
)

func TestShardsNestInAConfigAndConvertBothWays(t *testing.T) {
	const written = `input {
  stdin { }
}

output {
  sharded {
    strategy => "failover"
    shards => {
      "z" => kafka {
        codec => json { }
        weight => 2
      }
      "a" => sharded {
        shards => {
          "inner" => null { }
        }
      }
    }
  }
}
`
	g, problems := Parse([]Source{{"a.conf", written}}, Options{})
	shards := g.Vertices[2].Shards
	if len(problems)+len(g.Check()) > 0 || len(shards) != 2 || shards[0].ID != "z" || shards[0].Weight != 2 || shards[1].Shards[0].Component != "output-null" {
		t.Fatalf("%v, %+v", problems, shards)
	}
	yaml, _ := Export(g, "yaml", Options{})
	g, _ = Parse([]Source{{"a.yaml", string(yaml)}}, Options{})
	if again, err := Export(g, "conf", Options{}); err != nil || string(again) != written {
		t.Errorf("%v, got\n%s", err, again)
	}
}

func TestBadShardsInAConfig(t *testing.T) {
	for options, want := range map[string]string{
		``:                                     "needs shards",
		`shards => [ file { } ]`:               "needs shards",
		`shards => { "a" => "file" }`:          "a name and one output",
		`shards => { "a" => { "file" => 1 } }`: "a name and one output",
		`shards => { "a" => null { } "a" => null { } }`:       "twice",
		`shards => { "a" => null { weight => 0 } }`:           "whole number",
		`shards => { "a" => null { id => "b" } }`:             "ignored",
		`weights => { "a" => 2 } shards => { "a" => null {}}`: "weights",
	} {
		_, problems := Parse([]Source{{"a.conf", "output { sharded { " + options + " } }"}}, Options{})
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", options, problems, want)
		}
	}
}
