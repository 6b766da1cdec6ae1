package fluentbit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
)

// A record that rewrite_tag gives a new tag starts again at the first filter. To keep the graph
// free of cycles it goes to the next pass: a copy of those filters that the new tags may match.

// step is a translated filter.
type step struct {
	component
	id    string
	match match
	// newTags are the templates of the tags that it may give, if it is a rewrite_tag.
	newTags []string
}

// sparePasses is how many passes there may be beyond one for each rewrite_tag.
const sparePasses = 3

// filterPasses adds the filters, and returns the way into the first pass.
func (l *lowering) filterPasses(outputs []graph.Ref) []graph.Ref {
	var steps []step
	most := sparePasses
	for _, s := range l.filters {
		m := matchOf(s)
		f, found := translate(s, filters())
		if s.newTags != nil {
			f.set("emitter", l.ids[s])
		}
		if found && m.check(s) {
			steps = append(steps, step{f, l.ids[s], m, s.newTags})
			most += min(len(s.newTags), 1)
		}
	}
	passes := [][]step{steps}
	for len(passes) < most && len(passes[len(passes)-1]) > 0 {
		passes = append(passes, reachedFrom(passes[len(passes)-1], steps))
	}
	var again []graph.Ref
	for n, pass := range slices.Backward(passes) {
		again = l.pass(pass, n, again, outputs)
	}
	return again
}

// reachedFrom returns the steps that may take a tag which the pass gives.
func reachedFrom(pass, steps []step) []step {
	var tags []string
	for _, s := range pass {
		tags = append(tags, s.newTags...)
	}
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		return !slices.ContainsFunc(tags, func(tag string) bool {
			prefix, _, varies := strings.Cut(tag, "$")
			return s.match.mayTake(prefix, !varies)
		})
	})
}

// pass adds the nth pass, from 0. again is the way into the next one, or nil for the last.
func (l *lowering) pass(steps []step, n int, again, outputs []graph.Ref) []graph.Ref {
	next := outputs
	for _, s := range slices.Backward(steps) {
		id, v, after := s.id, *s.Vertex, next
		if n > 0 {
			id = l.unique(fmt.Sprintf("%s-pass%d", id, n+1))
		}
		switch {
		case s.newTags == nil:
		case again == nil:
			v.Options = slices.Clip(v.Options)
			component{&v, s.from}.set("last_pass", true)
		case !slices.Equal(again, next):
			after = l.branch(id+"-again", record.RetaggedField, v.Pos, again, next)
		}
		next = l.ifMatches(s.match, id, l.add(&v, id, after), next)
	}
	return next
}
