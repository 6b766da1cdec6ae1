package configtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/trial"
	"github.com/sluice/sluice/plugin"
)

// vertices are the inputs or the outputs of a trial.
type vertices []trial.Vertex

// ends returns the vertices at which a test's events can enter, and those at which they can end.
func ends(t *trial.Trial) (inputs, outputs vertices) {
	for _, v := range t.Vertices() {
		if v.Pipeline == "" && slices.Contains(t.Inputs(), v.ID) {
			inputs = append(inputs, v)
		}
		if v.End {
			outputs = append(outputs, v)
		}
	}
	return inputs, outputs
}

// byPlugin returns the name of the vertex's plugin, after that of its pipeline if that is another.
func byPlugin(v trial.Vertex) string { return trial.Name(v.Pipeline, v.Vertex.Name()) }

// called returns the vertices that a name fits best. It is an id or a plugin, and may leave out the pipeline.
func (vs vertices) called(name string) (found vertices) {
	for _, spell := range []func(trial.Vertex) string{
		trial.Vertex.Name, byPlugin,
		func(v trial.Vertex) string { return v.ID }, func(v trial.Vertex) string { return v.Vertex.Name() },
	} {
		found = slices.DeleteFunc(slices.Clone(vs), func(v trial.Vertex) bool { return spell(v) != name })
		if len(found) > 0 {
			break
		}
	}
	return found
}

// name prefers the plugin's name to a generated id, which changes with the vertex's options.
func (vs vertices) name(v trial.Vertex) string {
	if v.Generated && slices.Equal(vs.called(byPlugin(v)), vertices{v}) {
		return byPlugin(v)
	}
	return v.Name()
}

func (vs vertices) String() string {
	var names []string
	for _, v := range vs {
		names = append(names, fmt.Sprintf("%s (%s)", v.Name(), v.Pos))
	}
	return strings.Join(names, ", ")
}

// find returns the id that a name stands for, or adds an error.
func (vs vertices) find(kind, name string, at plugin.Pos, problems *plugin.Problems) string {
	switch found := vs.called(name); len(found) {
	case 1:
		return found[0].Name()
	case 0:
		var names []string
		for _, v := range vs {
			names = append(names, v.Name(), byPlugin(v))
		}
		problems.Errorf(graph.CodeUnknownID, at, "the config has no %s %q", kind, name).Hintf("%s", spelling.Hint(name, names, "it has "+vs.String()))
	default:
		problems.Errorf(graph.CodeUnknownID, at, "the config has several %s %ss", name, kind).Hintf("name one by its id: %s", found)
	}
	return ""
}
