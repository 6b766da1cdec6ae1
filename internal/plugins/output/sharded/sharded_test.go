package sharded_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugin/plugintest"
	"github.com/sluice/sluice/internal/plugins/output/null"
	"github.com/sluice/sluice/internal/plugins/output/sharded"
)

func load(t *testing.T, node, options string, shards ...string) (*plugin.Instance, graph.Problems) {
	v := plugintest.Vertex(t, sharded.Spec(), options)
	for _, id := range shards {
		v.Shards = append(v.Shards, &graph.Vertex{ID: id, Component: "output-null"})
	}
	var problems graph.Problems
	l := plugintest.Loader(t, sharded.Spec(), null.Spec())
	l.Host.NodeName = node
	return l.Load(v, &problems), problems
}

func TestContract(t *testing.T) {
	for _, options := range []string{`{}`, `{"strategy":"hash","key":"%{message}"}`} {
		plugintest.Output(t, func(t *testing.T) plugintest.Destination {
			in, _ := load(t, "node", options, "a", "b")
			return plugintest.Destination{Output: in}
		})
	}
}

func TestOptionsThatContradictEachOther(t *testing.T) {
	for _, c := range []struct {
		options string
		code    graph.Code
		text    string
	}{
		{`{"active":3}`, graph.CodeInvalidOption, "active is 3, which is more than the number of shards, 2"},
		{`{"strategy":"hash"}`, graph.CodeMissingOption, "hash needs a key"},
		{`{"strategy":"hash","key":"user"}`, graph.CodeInvalidOption, `"%{user}"`},
		{`{"strategy":"hash","key":"%{[a}"}`, graph.CodeInvalidOption, "key"},
		{`{"key":"%{user}"}`, graph.CodeInvalidOption, "key is only for the strategy hash"},
		{`{"on_unhealthy":"wait"}`, graph.CodeInvalidOption, "on_unhealthy is only for the strategy hash"},
		{`{"timeout":0}`, graph.CodeInvalidOption, "more than 0"},
		{`{"strategy":"failover","select":"spread"}`, graph.CodeInvalidOption, "written order"},
		{`{"strategy":"failover","active":2}`, graph.CodeIgnored, "one shard at a time"},
		{`{"strategy":"hash","key":"%{a}","active":1,"select":"spread"}`, graph.CodeSuspicious, "same key to different"},
		{`{"strategy":"hash","key":"%{a}","active":1,"on_unhealthy":"wait"}`, graph.CodeSuspicious, "never used"},
	} {
		_, problems := load(t, "node", c.options, "a", "b")
		plugintest.WantProblem(t, problems, c.code, c.text)
	}
}

func TestSpreadGoesByTheNodesName(t *testing.T) {
	for selection, want := range map[string]int{"ordered": 1, "spread": 3} {
		used := map[string]bool{}
		for node := range 20 {
			in, _ := load(t, fmt.Sprint("node-", node), `{"active":1,"select":"`+selection+`"}`, "a", "b", "c")
			for _, s := range in.Plugin.(monitor.Sharded).Shards() {
				if s.State == "active" {
					used[s.ID] = true
				}
			}
		}
		if len(used) != want || !used["sharded/a"] {
			t.Errorf("%s: the fleet uses %v", selection, used)
		}
	}
}
