package config

import (
	"slices"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// keepOrder returns g ready to be written in the Logstash language, which visits a { key => value }
// in hash order. A hash that changes events entry by entry, and is in another order, becomes the
// list [key, value, ...], which keeps its order.
func keepOrder(g *graph.Graph, catalog load.Catalog) *graph.Graph {
	g = g.WithVertices(slices.Clone(g.Vertices))
	for i, written := range g.Vertices {
		v := *written
		v.Options = slices.Clone(v.Options)
		for j, option := range v.Options {
			if !option.Value.Hashed && !option.Value.InHashOrder() && changesEventsInOrder(&v, option.Key, catalog) {
				v.Options[j].Value = asList(option.Value)
			}
		}
		g.Vertices[i] = &v
	}
	return g
}

func changesEventsInOrder(v *graph.Vertex, option string, catalog load.Catalog) bool {
	spec, found := catalog.Find(v.Kind(), v.Name())
	if !found || v.Kind() != plugin.KindFilter && option != "add_field" {
		return false
	}
	return option == "add_field" || slices.ContainsFunc(load.OptionsOf(spec), func(o load.Option) bool {
		return o.Type == "hash" && (o.Name == option || slices.Contains(o.Aliases, option))
	})
}

func asList(hash graph.Value) graph.Value {
	list := graph.Value{Kind: graph.List, Paired: true, Pos: hash.Pos}
	for _, e := range hash.Entries {
		list.Items = append(list.Items, graph.Value{Kind: graph.String, Text: e.Key, Pos: e.Pos}, e.Value)
	}
	return list
}
