package yaml

import "github.com/sluice/sluice/internal/graph"

// ParseValue reads a file that is not a graph, such as logstash.yml. An empty one is Null.
func ParseValue(name, text string, limits Limits) (graph.Value, graph.Problems) {
	r := reader{name: name, text: text, limits: limits}
	var root graph.Value
	for _, document := range r.documents() {
		if v := r.value(document); root.Kind == graph.Null {
			root = v
		} else if v.Kind != graph.Null {
			r.syntax(v.Pos, "this file has a second YAML document").Hintf("remove the --- above it")
		}
	}
	if r.Problems.Errors() > 0 {
		r.blameOddSpaces()
	}
	return root, r.Problems
}
