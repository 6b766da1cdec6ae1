package config

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// diagram is a graph as boxes and arrows. Boxes go by number, so that users' text is only ever
// a label.
type diagram struct {
	boxes  []box
	arrows []arrow
}

type box struct {
	id, component string
	kind          plugin.Kind
}

type arrow struct {
	from, to int
	label    string
	toShard  bool
}

func newDiagram(g *graph.Graph) *diagram {
	d := new(diagram)
	numbers := map[string]int{}
	for _, v := range g.Vertices {
		numbers[v.ID] = d.add(v.ID, v)
	}
	connect := func(from int, edges []graph.Ref, label string) {
		for _, edge := range edges {
			if to, ok := numbers[edge.ID]; ok {
				d.arrows = append(d.arrows, arrow{from: from, to: to, label: label})
			}
		}
	}
	for _, v := range g.Vertices {
		from := numbers[v.ID]
		connect(from, v.To, "")
		for _, arm := range v.Arms {
			label := strings.Join(strings.Fields(arm.Condition), " ")
			if label == graph.Else {
				label = "else"
			}
			connect(from, arm.To, label)
		}
	}
	return d
}

func (d *diagram) add(id string, v *graph.Vertex) int {
	number := len(d.boxes)
	d.boxes = append(d.boxes, box{id, v.Component, v.Kind()})
	for _, shard := range v.Shards {
		a := arrow{from: number, to: d.add(id+"/"+shard.ID, shard), toShard: true}
		if shard.Weight > 0 {
			a.label = fmt.Sprint("weight ", shard.Weight)
		}
		d.arrows = append(d.arrows, a)
	}
	return number
}

func (d *diagram) dot() []byte {
	replacer := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	escape := func(text string) string { return replacer.Replace(printable(text)) }
	out := []byte("digraph pipeline {\n  node [shape=box]\n")
	for i, b := range d.boxes {
		var style string
		switch b.kind {
		case plugin.KindInput, plugin.KindOutput:
			style = ", style=rounded"
		case plugin.KindQueue:
			style = ", shape=cylinder"
		case plugin.KindPredicate:
			style = ", shape=hexagon"
		}
		out = fmt.Appendf(out, "  v%d [label=\"%s\\n%s\"%s]\n", i, escape(b.id), escape(b.component), style)
	}
	for _, a := range d.arrows {
		out = fmt.Appendf(out, "  v%d -> v%d", a.from, a.to)
		if a.label != "" {
			out = fmt.Appendf(out, ` [label="%s"]`, escape(a.label))
		}
		if a.toShard {
			out = append(out, " [style=dashed]"...)
		}
		out = append(out, '\n')
	}
	return append(out, "}\n"...)
}

func (d *diagram) mermaid() []byte {
	out := []byte("flowchart TD\n")
	for i, b := range d.boxes {
		left, right := "[", "]"
		switch b.kind {
		case plugin.KindInput, plugin.KindOutput:
			left, right = "([", "])"
		case plugin.KindQueue:
			left, right = "[(", ")]"
		case plugin.KindPredicate:
			left, right = "{{", "}}"
		}
		out = fmt.Appendf(out, "  v%d%s\"%s<br>%s\"%s\n", i, left, mermaidText(b.id), mermaidText(b.component), right)
	}
	for _, a := range d.arrows {
		line := "-->"
		if a.toShard {
			line = "-.->"
		}
		if a.label != "" {
			line += `|"` + mermaidText(a.label) + `"|`
		}
		out = fmt.Appendf(out, "  v%d %s v%d\n", a.from, line, a.to)
	}
	return out
}

// mermaidText writes as an entity whatever Mermaid, Markdown or HTML could act on.
func mermaidText(text string) string {
	var out strings.Builder
	for i, r := range printable(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || i > 0 && strings.ContainsRune(" -/=,", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
