package engine

import (
	"math/big"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// fieldFlow follows which fields can exist at each vertex. A set of fields is a bit for each
// index of known; bit 0 stands for "any field".
type fieldFlow struct {
	known []event.Path
	byTop map[string][]int
}

// checkFields warns about each field that is read where no vertex above can have set it. A vertex
// that did not load is taken to set anything, and so is a queue that nothing feeds.
func checkFields(g *graph.Graph, instances map[*graph.Vertex]*load.Instance, problems *plugin.Problems) {
	flow := fieldFlow{known: make([]event.Path, 1), byTop: map[string][]int{}}
	arriving := make(map[string]*big.Int, len(g.Vertices))
	for _, v := range g.Vertices {
		arriving[v.ID] = new(big.Int)
	}
	fed := map[string]bool{}
	for _, v := range g.Sorted() {
		fields, in := arriving[v.ID], instances[v]
		if in == nil || v.Kind() == plugin.KindQueue && !fed[v.ID] {
			fields.SetBit(fields, 0, 1)
		}
		if fields.Bit(0) == 0 {
			for _, read := range in.Fields.Reads {
				flow.check(read, fields, problems)
			}
			for _, f := range in.Fields.Sets {
				fields.SetBit(fields, flow.number(f), 1)
			}
			if in.Fields.Open {
				fields.SetBit(fields, 0, 1)
			}
		}
		for _, edge := range v.Edges() {
			fed[edge.ID] = true
			arriving[edge.ID].Or(arriving[edge.ID], fields)
		}
	}
}

func (f *fieldFlow) number(field event.Path) int {
	top := field.Keys()[0]
	for _, i := range f.byTop[top] {
		if f.known[i].Equal(field) {
			return i
		}
	}
	f.known, f.byTop[top] = append(f.known, field), append(f.byTop[top], len(f.known))
	return len(f.known) - 1
}

// maxSuggestionPool keeps a huge config with many unset fields quick to check.
const maxSuggestionPool = 500

func (f *fieldFlow) check(read load.Read, fields *big.Int, problems *plugin.Problems) {
	keys := read.Field.Keys()
	if len(keys) == 0 || len(keys) == 1 && keys[0] == event.MetadataKey ||
		slices.Contains([]string{event.TimestampKey, event.VersionKey, event.TagsKey}, keys[0]) {
		return
	}
	for _, i := range f.byTop[keys[0]] {
		if fields.Bit(i) == 1 && overlaps(keys, f.known[i].Keys()) {
			return
		}
	}
	var names []string
	for i := len(f.known) - 1; i > 0 && len(names) < maxSuggestionPool; i-- {
		if fields.Bit(i) == 1 {
			names = append(names, f.known[i].String())
		}
	}
	problems.Warnf(graph.CodeUnsetField, read.Pos, "no vertex above sets the field %s", read.Field).
		Hintf("%s", spelling.Hint(read.Field.String(), names, "check its name, and whether ECS mode gives it another"))
}

// overlaps reports whether setting one field can make the other exist. An index in the field that
// is read may stand for any element, since a field that is set twice becomes an array.
func overlaps(read, set []string) bool {
	for i := range min(len(read), len(set)) {
		if read[i] != set[i] {
			return i > 0 && read[i] != "" && (read[i][0] == '-' || read[i][0]-'0' < 10)
		}
	}
	return true
}
