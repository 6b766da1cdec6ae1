package sharded_test

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/plugins/output/null"
	"github.com/sluice/sluice/internal/plugins/output/sharded"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loaded(t *testing.T, node, options string, shards ...string) (*load.Instance, plugin.Problems) {
	v := loadtest.Vertex(t, sharded.Spec(), options)
	for _, id := range shards {
		v.Shards = append(v.Shards, &graph.Vertex{ID: id, Component: "output-null"})
	}
	var problems plugin.Problems
	l := plugintest.NewLoader(t, sharded.Spec(), null.Spec())
	l.Host.NodeName = node
	return loadtest.Of(l).Load(v, &problems), problems
}

func TestContract(t *testing.T) {
	for _, options := range []string{`{}`, `{"strategy":"hash","key":"%{message}"}`} {
		plugintest.Output(t, func(t *testing.T) plugintest.Destination {
			in, _ := loaded(t, "node", options, "a", "b")
			return plugintest.Destination{Output: &plugintest.Instance{Plugin: in.Plugin}}
		})
	}
}

func TestOptionsThatContradictEachOther(t *testing.T) {
	for _, c := range []struct {
		options string
		code    plugin.Code
		text    string
	}{
		{`{"active":3}`, plugin.CodeInvalidOption, "active is 3, which is more than the number of shards, 2"},
		{`{"strategy":"hash"}`, plugin.CodeMissingOption, "hash needs a key"},
		{`{"strategy":"hash","key":"user"}`, plugin.CodeInvalidOption, `"%{user}"`},
		{`{"strategy":"hash","key":"%{[a}"}`, plugin.CodeInvalidOption, "key"},
		{`{"key":"%{user}"}`, plugin.CodeInvalidOption, "key is only for the strategy hash"},
		{`{"on_unhealthy":"wait"}`, plugin.CodeInvalidOption, "on_unhealthy is only for the strategy hash"},
		{`{"timeout":0}`, plugin.CodeInvalidOption, "more than 0"},
		{`{"strategy":"failover","select":"spread"}`, plugin.CodeInvalidOption, "written order"},
		{`{"strategy":"failover","active":2}`, plugin.CodeIgnored, "one shard at a time"},
		{`{"strategy":"hash","key":"%{a}","active":1,"select":"spread"}`, plugin.CodeSuspicious, "same key to different"},
		{`{"strategy":"hash","key":"%{a}","active":1,"on_unhealthy":"wait"}`, plugin.CodeSuspicious, "never used"},
	} {
		_, problems := loaded(t, "node", c.options, "a", "b")
		plugintest.WantProblem(t, problems, c.code, c.text)
	}
}

func TestSpreadGoesByTheNodesName(t *testing.T) {
	for selection, want := range map[string]int{"ordered": 1, "spread": 3} {
		used := map[string]bool{}
		for node := range 20 {
			in, _ := loaded(t, fmt.Sprint("node-", node), `{"active":1,"select":"`+selection+`"}`, "a", "b", "c")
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
