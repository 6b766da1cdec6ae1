package ifelse

import (
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loaded(t *testing.T, arms ...graph.Arm) (*load.Instance, plugin.Problems) {
	var problems plugin.Problems
	return loadtest.Of(plugintest.NewLoader(t, Spec())).Load(&graph.Vertex{ID: "route", Component: "predicate-ifelse", Arms: arms}, &problems), problems
}

func TestArms(t *testing.T) {
	in, problems := loaded(t, graph.Arm{Condition: `[n] > 1`}, graph.Arm{Condition: `[flag] or [env] == "${ENV:dev}"`}, graph.Arm{Condition: graph.Else})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	p, e := in.Plugin.(load.Predicate), plugintest.Events(t, `{"env":"dev"}`)[0]
	if ok, err := p.Test(0, e); ok || err == nil {
		t.Errorf("ordering a missing field gave %v, %v", ok, err)
	}
	if ok, err := p.Test(1, e); !ok || err != nil {
		t.Errorf("the second arm gave %v, %v", ok, err)
	}
	if reads := in.Fields.Reads; len(reads) != 2 || reads[0].Field.String() != "[n]" || reads[1].Field.String() != "[env]" || in.Fields.Open {
		t.Errorf("fields: %+v", in.Fields)
	}
}

func TestProblemsArePlaced(t *testing.T) {
	start := plugin.Pos{File: "p", Line: 3, Column: 10}
	for _, c := range []struct {
		arm      graph.Arm
		severity plugin.Severity
		code     plugin.Code
		at       string
	}{
		{graph.Arm{Condition: "[é] and\n  [b] = 1"}, plugin.SeverityError, plugin.CodeSyntax, "p:4:7"},
		{graph.Arm{Condition: `[é] == "${UNSET}"`}, plugin.SeverityError, graph.CodeUnsetVariable, "p:3:17"},
		{graph.Arm{Condition: `[a] == "x" or y`, Written: `[a] == \"x\" or y", [out]]`}, plugin.SeverityError, plugin.CodeSyntax, "p:3:26"},
		{graph.Arm{Condition: `[a] in ["one"]`}, plugin.SeverityWarning, plugin.CodeSuspicious, "p:3:17"},
	} {
		c.arm.Pos = start
		if _, got := loaded(t, c.arm); len(got) != 1 || got[0].Severity != c.severity || got[0].Code != c.code || got[0].Pos.String() != c.at {
			t.Errorf("%s: got %#v, want %s at %s", c.arm.Condition, got, c.code, c.at)
		}
	}
}
