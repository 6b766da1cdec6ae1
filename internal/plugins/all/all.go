// Package all lists the built-in plugins.
package all

import (
	"slices"

	"github.com/sluice/sluice/internal/plugin"
	pipelineinput "github.com/sluice/sluice/internal/plugins/input/pipeline"
	pipelineoutput "github.com/sluice/sluice/internal/plugins/output/pipeline"
	"github.com/sluice/sluice/internal/plugins/shared/bus"
)

// Catalog returns every built-in component. The pipelines built from one catalog can send to each
// other.
func Catalog() plugin.Catalog {
	between := new(bus.Bus)
	links := plugin.Catalog{pipelineinput.Spec(between), pipelineoutput.Spec(between)}
	return slices.Concat(inputs(), codecs(), queues(), filters(), predicates(), outputs(), links)
}
