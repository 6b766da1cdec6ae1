// Package top draws the state of running pipelines in a terminal.
package top

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/cli/screen"
)

// span is safe text in one style, and line a row of them.
type (
	span struct {
		style screen.Style
		text  string
	}
	line []span
)

func styled(style screen.Style, format string, args ...any) line {
	return line{{style, fmt.Sprintf(format, args...)}}
}

// render returns the line, cut to the given columns.
func (l line) render(columns int, colour screen.Colour) string {
	var out strings.Builder
	for _, s := range l {
		if columns > 0 {
			text := screen.Head(s.text, columns)
			out.WriteString(colour.Paint(s.style, text))
			columns -= screen.Width(text)
		}
	}
	return out.String()
}

// Print writes every pipeline once, whole, in tables laid out for the given columns.
func Print(w io.Writer, o *api.Overview, columns int, colour screen.Colour) error {
	lines := []line{title(o)}
	for i := range o.Pipelines {
		p := &o.Pipelines[i]
		lines = append(append(lines, nil), pipelineRows(o.Pipelines[i:i+1], -1)...)
		lines = append(append(lines, details(p, columns)...), vertexRows(p.Vertices, orders()[0], "", columns)...)
	}
	var out strings.Builder
	for _, l := range lines {
		out.WriteString(l.render(1<<20, colour) + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func title(o *api.Overview) line {
	return line{{screen.Bold, "sluice " + screen.Safe(o.Name)}, {"", "  "}, state(o.Status, 0)}
}

// state shows the state of a node, queue or shard as a word, in its colour.
func state(word string, columns int) span {
	style := map[string]screen.Style{
		"green": screen.Green, "yellow": screen.Yellow, "red": screen.Red, "active": screen.Green, "probing": screen.Yellow, "ejected": screen.Red,
	}[word]
	return span{style, fmt.Sprintf("%-*s", columns, screen.Safe(word))}
}

// number shows a rate or count in at most six columns.
func number(n float64) string {
	for i, unit := range []string{"", "k", "M", "G", "T"} {
		switch {
		case i == 0 && n > 0 && n < 9.95 && n != float64(int(n)), i > 0 && n < 999.95:
			return fmt.Sprintf("%.1f%s", n, unit)
		case i == 0 && n < 9999.5:
			return fmt.Sprintf("%.0f", n)
		}
		n /= 1000
	}
	return "many"
}

// widest returns the columns that a heading and the names below it need, up to most.
func widest[T any](heading string, rows []T, name func(T) string, most int) int {
	n := 0
	for _, row := range rows {
		n = max(n, screen.Width(screen.Safe(name(row))))
	}
	return max(len(heading), min(n, most))
}

func cell(text string, columns int) string { return screen.Pad(screen.Safe(text), columns) }

func note(style screen.Style, text string, columns int) (lines []line) {
	for _, text := range screen.Wrap(screen.Safe(text), columns-4) {
		lines = append(lines, styled(style, "    %s", text))
	}
	return lines
}

// pipelineRows lists pipelines, and marks the one at index selected.
func pipelineRows(pipelines []api.PipelineOverview, selected int) []line {
	w := widest("PIPELINE", pipelines, func(p api.PipelineOverview) string { return p.ID }, 40)
	lines := []line{styled(screen.Bold, "%s  STATUS    IN/S   OUT/S", cell("PIPELINE", w))}
	for i, p := range pipelines {
		row := line{{"", cell(p.ID, w)}, {"", "  "}, state(p.Status, 6), {"", fmt.Sprintf(" %7s %7s", number(p.InRate), number(p.OutRate))}}
		if i == selected {
			row[0].style = screen.Inverse
			row = append(row, span{"", "  < shown below"})
		}
		lines = append(lines, row)
	}
	return lines
}

// details returns what stands above a pipeline's vertices: its queues, shards and errors.
func details(p *api.PipelineOverview, columns int) []line {
	w := widest("QUEUE", p.Queues, func(q api.QueueOverview) string { return q.ID }, max(columns-46, 10))
	lines := append(note(screen.Red, p.Error, columns), nil, styled(screen.Bold, "%s  STATUS  REASON        BACKLOG  WORKERS  BUSY", cell("QUEUE", w)))
	for _, q := range p.Queues {
		lines = append(lines, line{
			{"", cell(q.ID, w) + "  "}, state(q.Status, 6),
			{"", fmt.Sprintf("  %s %8s %8d %4.0f%%", cell(strings.ReplaceAll(q.Reason, "_", " "), 12), number(float64(q.Backlog)), q.Workers, 100*q.Busy)},
		})
		lines = append(lines, note("", q.Advice, columns)...)
	}
	var shards []api.ShardOverview
	var failing []line
	for _, problem := range p.Problems {
		failing = append(failing, line{{"", screen.Safe(problem.Vertex) + " is "}, state(problem.Status, 0)})
		failing = append(failing, note("", problem.Cause+"; "+problem.Action, columns)...)
	}
	for _, v := range p.Vertices {
		shards = append(shards, v.Shards...)
		reported := slices.ContainsFunc(p.Problems, func(problem api.ProblemOverview) bool { return problem.Vertex == v.ID })
		if v.Error != "" && !reported {
			failing = append(append(failing, styled(screen.Red, "%s is failing", screen.Safe(v.ID))), note("", v.Error, columns)...)
		}
	}
	if failing != nil {
		lines = append(append(lines, nil), failing...)
	}
	if shards != nil {
		w = widest("SHARD", shards, func(s api.ShardOverview) string { return s.ID }, max(columns-64, 10))
		lines = append(lines, nil, styled(screen.Bold, "%s  STATE       OUT   OUT/S  LATENCY  IN FLIGHT  FAILURES  LAST ERROR", cell("SHARD", w)))
	}
	for _, s := range shards {
		counts := fmt.Sprintf(" %7s %7s %6sms %10d %9s  %s", number(float64(s.Out)), number(s.Rate), number(s.LatencyMS), s.InFlight, number(float64(s.Failures)), screen.Safe(s.LastError))
		lines = append(lines, line{{"", cell(s.ID, w) + "  "}, state(s.State, 7), {"", strings.TrimRight(counts, " ")}})
	}
	return append(lines, nil)
}

// order is a way to sort vertices, the highest key first.
type order struct {
	name string
	key  func(api.VertexOverview) float64
}

func orders() []order {
	return []order{
		{"time", func(v api.VertexOverview) float64 { return math.Round(1000 * v.Share) }}, // as shown, so that noise moves no rows
		{"failed", func(v api.VertexOverview) float64 { return float64(v.Failed) }},
		{"dropped", func(v api.VertexOverview) float64 { return float64(v.Dropped) }},
		{"rate", func(v api.VertexOverview) float64 { return max(v.InRate, v.OutRate) }},
		{"graph", func(api.VertexOverview) float64 { return 0 }},
	}
}

// vertexRows returns a heading, and a row for each vertex whose id or component holds search.
func vertexRows(vertices []api.VertexOverview, by order, search string, columns int) []line {
	vertices = slices.DeleteFunc(slices.Clone(vertices), func(v api.VertexOverview) bool {
		return !strings.Contains(strings.ToLower(v.ID+" "+v.Component), strings.ToLower(search))
	})
	slices.SortStableFunc(vertices, func(a, b api.VertexOverview) int { return cmp.Compare(by.key(b), by.key(a)) })
	const figures = 41
	ids := widest("VERTEX", vertices, func(v api.VertexOverview) string { return v.ID }, columns-figures-10)
	kinds := widest("COMPONENT", vertices, func(v api.VertexOverview) string { return v.Component }, columns-figures-ids)
	bar := max(0, min(20, columns-figures-ids-kinds-2))
	lines := []line{styled(screen.Bold, "%s  %s   TIME    IN/S   OUT/S  FAILED DROPPED", cell("VERTEX", ids), cell("COMPONENT", kinds))}
	for _, v := range vertices {
		failed := span{"", fmt.Sprintf(" %7s", number(float64(v.Failed)))}
		if v.Failed > 0 {
			failed.style = screen.Red
		}
		row := line{
			{"", cell(v.ID, ids) + "  "}, {screen.Dim, cell(v.Component, kinds)},
			{"", fmt.Sprintf(" %5.1f%% %7s %7s", 100*v.Share, number(v.InRate), number(v.OutRate))},
			failed, {"", fmt.Sprintf(" %7s", number(float64(v.Dropped)))},
		}
		if n := int(min(v.Share, 1)*float64(bar) + 0.5); n > 0 {
			row = append(row, span{"", "  " + strings.Repeat("█", n)})
		}
		lines = append(lines, row)
	}
	return lines
}
