package yaml

import (
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// ParseValue reads a file that is not a graph, such as a test file. An empty one is Null.
func ParseValue(name, text string, limits Limits) (graph.Value, plugin.Problems) {
	r := reader{name: name, text: text, limits: limits}
	root, extra := r.firstDocument()
	for _, at := range extra {
		r.syntax(at, "this file has a second YAML document").Hintf("remove the --- above it")
	}
	return root, r.Problems
}

// ParseAsWritten reads the documents of a format in which a mapping may have a key several times,
// and in which a scalar keeps its spelling, even if that is null or True.
func ParseAsWritten(name, text string, limits Limits) ([]graph.Value, plugin.Problems) {
	r := reader{name: name, text: text, limits: limits, asWritten: true}
	var documents []graph.Value
	for _, document := range r.documents() {
		documents = append(documents, r.value(document))
	}
	return documents, r.Problems
}

// ParseSettings reads logstash.yml or pipelines.yml as Logstash does: the last of a repeated key
// counts, and so does only the first document. What that leaves out gets a warning.
func ParseSettings(name, text string, limits Limits) (graph.Value, plugin.Problems) {
	r := reader{name: name, text: text, limits: limits, lastWins: true}
	root, extra := r.firstDocument()
	for _, at := range extra {
		r.Problems.Warnf(plugin.CodeIgnored, at, "this file has a second YAML document, which is ignored").Hintf("remove the --- above it")
	}
	return root, r.Problems
}

// firstDocument returns the first document that is not empty, and where any further ones start.
func (r *reader) firstDocument() (root graph.Value, extra []plugin.Pos) {
	for _, document := range r.documents() {
		v := r.value(document)
		if root.Kind == graph.Null {
			root = v
		} else if v.Kind != graph.Null {
			extra = append(extra, v.Pos)
		}
	}
	return root, extra
}
