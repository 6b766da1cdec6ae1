package top

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/cli/screen"
)

func estate() *api.Overview {
	big := api.PipelineOverview{ID: "big", Status: "red", Queues: []api.QueueOverview{{ID: "q", Status: "red", Reason: "blocked", Advice: "Fix v7."}}}
	for i := range 2000 {
		big.Vertices = append(big.Vertices, api.VertexOverview{ID: fmt.Sprint("v", i), Component: "filter-grok"})
	}
	big.Vertices[7].Share, big.Vertices[9].Failed = 0.9, 12345
	big.Vertices[3].Shards = []api.ShardOverview{{ID: "v3/east", State: "ejected", LastError: "\x1b[2Jdown"}}
	return &api.Overview{Status: "red", Pipelines: []api.PipelineOverview{{ID: "calm", Status: "green", Vertices: []api.VertexOverview{{ID: "lone"}}}, big}}
}

func shown(t *testing.T, v *view, columns, rows int) string {
	var lines []string
	for _, l := range v.frame(columns, rows) {
		text := l.render(columns, false)
		if lines = append(lines, strings.Join(strings.Fields(text), " ")); screen.Width(text) > columns || strings.Contains(text, "\x1b") {
			t.Errorf("%q in %d columns", text, columns)
		}
	}
	if len(lines) != rows {
		t.Errorf("%d lines in %d rows", len(lines), rows)
	}
	return strings.Join(lines, "\n")
}

func TestKeysMoveThroughALargeGraph(t *testing.T) {
	v := &view{overview: estate()}
	for _, step := range [][]string{
		{"", "q red blocked", "Fix v7.", `v3/east ejected 0 0 0ms 0 0 \x1b[2Jdown`, "DROPPED\nv7 filter-grok 90.0%", "1-9 of 2000"},
		{"s", "DROPPED\nv9 filter-grok 0.0% 0 0 12.3k"},
		{"G", "VERTEX", "v1999 ", "-2000 of 2000"},
		{"\x1b[A\x1bOA", "-1998 of 2000"},
		{"/q\x7fv199\r", "v1990 ", "of 11"},
		{"\x1b", "of 2000"},
		{"\t", "lone", "pipeline 1 of 2"},
	} {
		if v.press(step[0]) {
			t.Fatalf("%q quits", step[0])
		}
		got := shown(t, v, 80, 24)
		for _, want := range step[1:] {
			if !strings.Contains(got, want) {
				t.Errorf("after %q, no %q in\n%s", step[0], want, got)
			}
		}
	}
	if !v.press("q") {
		t.Error("q does not quit")
	}
}

func TestAnyScreenIsFilledExactly(t *testing.T) {
	for _, o := range []*api.Overview{estate(), {}} {
		for _, size := range [][2]int{{1, 1}, {10, 3}, {40, 7}, {300, 100}} {
			v := &view{overview: o}
			shown(t, v, size[0], size[1])
			v.press("G\x1b[")
			shown(t, v, size[0], size[1])
		}
	}
}
