package fluentbit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

const sharded = "sharded"

// withoutShards gives each sharded output that has a prefix the outputs whose alias starts with
// that, and returns those that are left. Where prefixes overlap, the longest wins.
func (d *document) withoutShards(outputs []*section) []*section {
	var top []*section
	for _, s := range outputs {
		var parent *section
		longest := 0
		for _, other := range outputs {
			if other == s || other.name() != sharded {
				continue
			}
			prefix := other.text("prefix", "")
			if len(prefix) > longest && strings.HasPrefix(s.text("alias", ""), prefix) {
				parent, longest = other, len(prefix)
			}
		}
		if parent == nil {
			top = append(top, s)
		} else {
			parent.shards = append(parent.shards, s)
		}
	}
	for _, s := range outputs {
		if !slices.ContainsFunc(top, func(t *section) bool { return t.holds(s) }) {
			d.fail(s.at, "this output is a shard of outputs that are shards of each other").Hintf("change a prefix or an alias")
		}
	}
	return top
}

func (s *section) holds(other *section) bool {
	return s == other || slices.ContainsFunc(s.shards, func(shard *section) bool { return shard.holds(other) })
}

func shardedOutput(s *section) component {
	c := s.component(graph.Sharded)
	c.passChoice("strategy", "strategy", "round_robin", "random", "least_loaded", "failover", "hash")
	c.passChoice("on_unhealthy", "on_unhealthy", "remap", "wait").passChoice("select", "select", "ordered", "spread")
	c.pass("active", "active").pass("timeout", "timeout")
	if key, written := s.one("key"); written {
		key.Kind, key.Text = graph.String, record.ParseTemplate(s.expand(key)).AsEventTemplate()
		c.set("key", key)
	}
	prefix := s.text("prefix", "")
	if len(s.shards) == 0 {
		s.incomplete = true
		if prefix != "" {
			s.problems.Errorf(plugin.CodeInvalidOption, s.place("prefix"), "no output has an alias that starts with %q", prefix).
				Hintf("give each shard an Alias such as %seast", prefix)
		} else {
			s.problems.Errorf(plugin.CodeMissingOption, s.at, "this sharded output has no shards").
				Hintf("list them under shards, or give the prefix of their aliases")
		}
	}
	for i, shard := range s.shards {
		if v := shardOf(shard, i); v != nil {
			c.Shards = append(c.Shards, v)
		}
	}
	return c
}

func shardOf(s *section, n int) *graph.Vertex {
	for _, e := range s.entries("match", "match_regex") {
		s.problems.Errorf(graph.CodeShardEdge, e.Pos, "a shard cannot have a %s, since only its sharded output sends to it", e.Key).
			Hintf("remove it, and match on the sharded output")
	}
	if len(s.processors) > 0 {
		s.problems.Errorf(graph.CodeShardEdge, s.processors[0].at, "a shard cannot have processors").Hintf("move them to the sharded output")
	}
	id := cmp.Or(s.text("alias", ""), fmt.Sprintf("%s.%d", s.name(), n))
	weight, weighted := s.one("weight")
	c, found := translateOutput(s, noLimits)
	if !found {
		return nil
	}
	c.ID = id
	if weighted {
		weight.Text = s.expand(weight)
		c.Weight = graph.ParseWeight(weight, &s.problems)
	}
	return c.Vertex
}
