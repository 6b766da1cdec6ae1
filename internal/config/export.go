package config

import (
	"fmt"

	"github.com/sluice/sluice/internal/config/logstash"
	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
)

// Export writes the graph as yaml, json or conf, which Parse reads back under the same Options,
// or as a dot, mermaid or svg diagram, which shows no options. Variables stay unexpanded. For conf, the
// error names the vertex that the Logstash language cannot express.
func Export(g *graph.Graph, format string, o Options) ([]byte, error) {
	switch format {
	case "yaml":
		return yaml.Write(g)
	case "json":
		return yaml.WriteJSON(g), nil
	case "conf":
		return logstash.Write(g, o.logstash())
	case "dot":
		return newDiagram(g).dot(), nil
	case "mermaid":
		return newDiagram(g).mermaid(), nil
	case "svg":
		return newDiagram(g).svg(), nil
	}
	return nil, fmt.Errorf("there is no format %q; %s", format,
		spelling.Hint(format, []string{"yaml", "json", "conf", "dot", "mermaid", "svg"}, "choose yaml, json, conf, dot, mermaid or svg"))
}
