package trial

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// link is where an output sends within the process. Any other output has the zero link.
type link struct {
	inputs []place
	// unheard says that no pipeline of the trial listens on one of its addresses.
	unheard bool
}

// isEnd reports whether the trial loses sight of an event here.
func (l link) isEnd() bool { return len(l.inputs) == 0 || l.unheard }

// listener is an input that other pipelines can send to.
type listener struct {
	part *part
	id   string
}

// addresses returns those on which the vertex joins the pipelines of its process.
func (p *part) addresses(v *graph.Vertex) []string {
	if in := p.probe(v); in != nil {
		return in.Addresses
	}
	return nil
}

// buildParts builds the trial's own pipeline and those that it leads to. It reports false after an error.
func (t *Trial) buildParts(g *graph.Graph, problems *plugin.Problems) bool {
	own := t.newPart(Pipeline{g, t.config.Settings}, "")
	listeners := map[string]listener{}
	for _, other := range t.config.Others {
		t.newPart(other, other.Settings.PipelineID).listen(listeners)
	}
	if len(listeners) > 0 {
		own.listen(listeners)
	}
	return t.buildFrom(own, listeners, problems)
}

func (p *part) listen(listeners map[string]listener) {
	for _, v := range p.Graph.Vertices {
		if v.Kind() != plugin.KindInput {
			continue
		}
		for _, address := range p.addresses(v) {
			listeners[address] = listener{p, v.ID}
		}
	}
}

// buildFrom builds a part and all that it sends to, and puts it before those in t.parts.
func (t *Trial) buildFrom(p *part, listeners map[string]listener, problems *plugin.Problems) bool {
	if !t.build(p, problems) {
		return false
	}
	for _, n := range p.stepper.Nodes {
		if n.Kind() != plugin.KindOutput || len(listeners) == 0 {
			continue
		}
		var l link
		for _, address := range p.addresses(n.Vertex) {
			to, heard := listeners[address]
			if !heard {
				l.unheard = true
				continue
			}
			if to.part.stepper == nil && !t.buildFrom(to.part, listeners, problems) {
				return false
			}
			l.inputs = append(l.inputs, place{to.part, to.part.nodes[to.id]})
		}
		p.links[n] = l
	}
	t.parts = slices.Insert(t.parts, 0, p)
	return true
}

// Choose returns the index of the pipeline in which a trial starts, and puts its settings and the
// other pipelines into c. Without an id it is the one that has the default id, or else the only one
// that takes events from outside the process. The error lists the ids.
func (c *Config) Choose(all []Pipeline, id string) (int, error) {
	var ids []string
	for _, p := range all {
		ids = append(ids, p.Settings.PipelineID)
	}
	chosen := slices.Index(ids, cmp.Or(id, "main"))
	if len(all) == 1 {
		chosen = 0
	}
	if chosen < 0 && id == "" {
		chosen = c.onlyEntrance(all)
	}
	if chosen < 0 {
		return 0, errors.New(strings.Join(ids, ", "))
	}
	c.Settings, c.Others = all[chosen].Settings, slices.Concat(all[:chosen], all[chosen+1:])
	return chosen, nil
}

// onlyEntrance returns the index of the only pipeline with an input that is no link, or -1.
func (c *Config) onlyEntrance(all []Pipeline) int {
	t := &Trial{config: *c, limits: trusted}
	found := -1
	for i, p := range all {
		part := t.newPart(p, "")
		isEntrance := func(v *graph.Vertex) bool { return v.Kind() == plugin.KindInput && part.addresses(v) == nil }
		if !slices.ContainsFunc(p.Graph.Vertices, isEntrance) {
			continue
		}
		if found >= 0 {
			return -1
		}
		found = i
	}
	return found
}
