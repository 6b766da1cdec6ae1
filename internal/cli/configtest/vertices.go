package configtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// vertices are the inputs or the outputs of a graph.
type vertices []*graph.Vertex

// ends returns the vertices with the given ids, or without ids those where events leave the graph.
func ends(g *graph.Graph, ids []string) vertices {
	return slices.DeleteFunc(slices.Clone(g.Vertices), func(v *graph.Vertex) bool {
		if ids != nil {
			return !slices.Contains(ids, v.ID)
		}
		return v.Kind() != plugin.KindOutput && (v.Kind() != plugin.KindQueue || len(v.To) > 0)
	})
}

// called returns the vertex with the id, or else those of the plugin with that name.
func (vs vertices) called(name string) vertices {
	if i := slices.IndexFunc(vs, func(v *graph.Vertex) bool { return v.ID == name }); i >= 0 {
		return vs[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(vs), func(v *graph.Vertex) bool { return v.Name() != name })
}

// name prefers the plugin's name to a generated id, which changes with the vertex's options.
func (vs vertices) name(v *graph.Vertex) string {
	if v.Generated && slices.Equal(vs.called(v.Name()), vertices{v}) {
		return v.Name()
	}
	return v.ID
}

func (vs vertices) String() string {
	var names []string
	for _, v := range vs {
		names = append(names, fmt.Sprintf("%s (%s)", v.ID, v.Pos))
	}
	return strings.Join(names, ", ")
}

// find returns the id that a name stands for, or adds an error.
func (vs vertices) find(kind, name string, at plugin.Pos, problems *plugin.Problems) string {
	switch found := vs.called(name); len(found) {
	case 1:
		return found[0].ID
	case 0:
		var names []string
		for _, v := range vs {
			names = append(names, v.ID, v.Name())
		}
		problems.Errorf(graph.CodeUnknownID, at, "the config has no %s %q", kind, name).Hintf("%s", spelling.Hint(name, names, "it has "+vs.String()))
	default:
		problems.Errorf(graph.CodeUnknownID, at, "the config has several %s %ss", name, kind).Hintf("name one by its id: %s", found)
	}
	return ""
}
