package load

import (
	"reflect"
	"slices"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// codec builds the codec that v names: `name`, or a hash of the name and its options.
func (d *decoder) codec(dst reflect.Value, v graph.Value) {
	name, at := v.Text, v.Pos
	var options graph.Value
	if v.Kind == graph.Map && len(v.Entries) == 1 {
		name, at, options = v.Entries[0].Key, v.Entries[0].Pos, v.Entries[0].Value
	} else if v.Kind != graph.String {
		options.Kind = graph.List
	}
	if options.Kind != graph.Map && options.Kind != graph.Null {
		d.want(v, "one codec").Hintf("write its name, or its name and then a block of its options")
		return
	}
	start, written := len(*d.env.Problems), name
	if name = d.expand(graph.Value{Kind: graph.String, Text: name, Pos: at}).Text; len(*d.env.Problems) > start || d.unknown {
		return
	}
	if slices.Contains(d.option.flags, "stream") {
		switch name {
		case "plain":
			name = "line"
		case "json":
			name = "json_lines"
		}
	}
	spec, found := d.loader.Catalog.Find(plugin.KindCodec, name)
	if !found {
		d.loader.unknown(plugin.KindCodec, written, at, d.env.Problems)
		return
	}
	env := *d.env
	env.written, env.pos, env.declared = nil, at, false
	env.ECSMode = d.loader.Host.ECSMode // as in Logstash, a codec does not inherit its plugin's mode
	env.skipped, env.abilities = new(string), new(Abilities)
	built, _ := d.loader.build(spec, &env, options.Entries, start)
	if built == nil || *env.skipped != "" {
		return
	}
	if !spec.Traits.Has(plugin.Forgets) {
		d.env.abilities.Traits &^= plugin.Forgets
	}
	if d.env.Vertex.Kind() == plugin.KindInput && built.(plugin.Codec).NewDecoder() == nil {
		d.env.Errorf(plugin.CodeInvalidOption, at, "the %s codec only writes events", name).Hintf("use it on an output")
	}
	dst.Set(reflect.ValueOf(built))
	owner := d.env.instance
	if d.option.Name == "codec" {
		owner.Codec = built.(plugin.Codec)
	}
	if env.abilities.Starter != nil || env.abilities.Closer != nil {
		owner.Codecs = append(owner.Codecs, *env.abilities)
	}
}
