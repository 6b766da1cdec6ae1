package logstash

import (
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

const shardsExample = `write shards => { "a" => kafka { ... } "b" => file { ... } }`

// take removes an option from the vertex, and returns it or nil.
func take(v *graph.Vertex, name string) *graph.Entry {
	i := slices.IndexFunc(v.Options, func(e graph.Entry) bool { return e.Key == name })
	if i < 0 {
		return nil
	}
	option := v.Options[i]
	v.Options = slices.Delete(v.Options, i, i+1)
	return &option
}

// nestShards turns the option shards of a sharded output into its vertices, in written order. It
// reports whether it could.
func (p *parser) nestShards(v *graph.Vertex) bool {
	if v.Component != graph.Sharded {
		return true
	}
	if weights := take(v, "weights"); weights != nil {
		p.problems.Errorf(graph.CodeUnknownOption, weights.Pos, `the sharded output has no option "weights"`).
			Hintf("write weight => 2 among the options of a shard")
	}
	shards := take(v, "shards")
	if shards == nil || !shards.Value.Hashed || len(shards.Value.Entries) == 0 {
		p.problems.Errorf(plugin.CodeMissingOption, v.Pos, "a sharded output needs shards, a hash from names to outputs").Hintf(shardsExample)
		return false
	}
	whole := true
	for _, entry := range shards.Value.Entries {
		shard := p.shard(entry)
		if shard == nil {
			whole = false
			continue
		}
		v.Shards = append(v.Shards, shard)
	}
	return whole
}

func (p *parser) shard(entry graph.Entry) *graph.Vertex {
	if entry.Key == "" || entry.Value.Hashed || len(entry.Value.Entries) != 1 {
		p.problems.Errorf(plugin.CodeInvalidOption, entry.Pos, "a shard is a name and one output").Hintf(shardsExample)
		return nil
	}
	output := entry.Value.Entries[0]
	v := &graph.Vertex{ID: entry.Key, Component: "output-" + output.Key, Options: output.Value.Entries, Pos: entry.Pos, ComponentPos: output.Pos}
	if id := take(v, "id"); id != nil && id.Value.Text != v.ID {
		p.problems.Warnf(plugin.CodeIgnored, id.Pos, "the id of a shard is its name, %q, so this one is ignored", v.ID).Hintf("remove it")
	}
	if weight := take(v, "weight"); weight != nil {
		v.Weight = graph.ParseWeight(weight.Value, &p.problems)
	}
	if !p.nestShards(v) {
		return nil
	}
	return v
}

// markGenerated says of a vertex, and so of its shards, that nobody wrote its whole id.
func markGenerated(v *graph.Vertex) {
	v.Generated = true
	for _, shard := range v.Shards {
		markGenerated(shard)
	}
}

// shards writes the option of that name, if the vertex has shards.
func (w *writer) shards(shards []*graph.Vertex, newline string) {
	if len(shards) == 0 {
		return
	}
	w.write(newline, "shards => {")
	inner := newline + step
	for _, shard := range shards {
		options := shard.Options
		if shard.Weight > 0 {
			weight := graph.Value{Kind: graph.Number, Text: strconv.Itoa(shard.Weight)}
			options = append(slices.Clip(options), graph.Entry{Key: "weight", Value: weight})
		}
		w.write(inner)
		w.text("shards", shard.ID)
		w.write(" => ")
		w.call(shard.Name(), options, shard.Shards, inner)
	}
	w.write(newline, "}")
}
