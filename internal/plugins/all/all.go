// Package all lists the built-in plugins.
package all

import (
	"slices"

	"github.com/sluice/sluice/internal/bus"
	"github.com/sluice/sluice/internal/load"
	pipelineinput "github.com/sluice/sluice/internal/plugins/input/pipeline"
	pipelineoutput "github.com/sluice/sluice/internal/plugins/output/pipeline"
)

// Catalog returns every built-in component. The pipelines built from one catalog can send to each
// other.
func Catalog() load.Catalog {
	between := new(bus.Bus)
	links := load.Catalog{pipelineinput.Spec(between), pipelineoutput.Spec(between)}
	return slices.Concat(inputs(), codecs(), queues(), filters(), predicates(), outputs(), links, records())
}
