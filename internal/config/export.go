package config

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/spelling"
)

var drawings = []struct {
	name string
	draw func(*diagram) []byte
}{{"dot", (*diagram).dot}, {"mermaid", (*diagram).mermaid}, {"svg", (*diagram).svg}}

// Formats returns the names that Export takes: the writable syntaxes, and then the diagrams.
func Formats() []string {
	var names []string
	for _, s := range Syntaxes() {
		if s.Writable() {
			names = append(names, s.Name)
		}
	}
	for _, d := range drawings {
		names = append(names, d.name)
	}
	return names
}

// Export writes the graph in a syntax, which Parse reads back under the same Options, or as a
// diagram, which shows no options. Variables stay unexpanded. An error names the vertex that the
// syntax cannot express.
func Export(g *graph.Graph, format string, o Options) ([]byte, error) {
	for _, s := range Syntaxes() {
		if s.Name == format && s.Writable() {
			return s.write(g, o)
		}
	}
	for _, d := range drawings {
		if d.name == format {
			return d.draw(newDiagram(g)), nil
		}
	}
	hint := spelling.Hint(format, Formats(), "choose one of "+strings.Join(Formats(), ", "))
	return nil, fmt.Errorf("there is no format %q; %s", format, hint)
}

// Convert is Export for a pipeline that runs under the settings, and keeps its disk queue and the
// order of its hashes.
func Convert(g *graph.Graph, format string, o Options, under *settings.Settings, catalog load.Catalog) ([]byte, error) {
	g = WithQueueSettings(g, under)
	for _, s := range Syntaxes() {
		if s.Name == format && s.writeUnder != nil {
			return s.writeUnder(g, o, under, catalog)
		}
	}
	return Export(g, format, o)
}
