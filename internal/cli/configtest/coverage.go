package configtest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/trial"
	"github.com/sluice/sluice/plugin"
)

// Branch is one way out of a predicate.
type Branch struct {
	Pos plugin.Pos
	// Condition is the arm's, or for the way that is left, says which conditions all fail.
	Condition string
	Reached   bool
}

// armKey is the same for an arm however test files spell the path of its config.
type armKey struct {
	file, vertex string
	arm          int
}

type coverage map[armKey]*Branch

// add notes the branches of a trial's vertices, and returns what marks those that a walk reached.
func (c *coverage) add(vertices []trial.Vertex) (mark func(trial.Result)) {
	if *c == nil {
		*c = coverage{}
	}
	byVertex := map[string][]*Branch{}
	for _, v := range vertices {
		if len(v.Arms) == 0 {
			continue
		}
		file, _ := filepath.Abs(v.Pos.File) // without a working folder, no config would have loaded
		for i, b := range branches(v.Vertex) {
			key := armKey{file, v.ID, i}
			(*c)[key] = cmp.Or((*c)[key], b)
			byVertex[v.Name()] = append(byVertex[v.Name()], (*c)[key])
		}
	}
	return func(walk trial.Result) {
		for _, step := range walk.Steps {
			if ways := byVertex[trial.Name(step.Pipeline, step.Vertex)]; step.Arm != nil {
				ways[*step.Arm].Reached = true
			} else if ways != nil {
				ways[len(ways)-1].Reached = true
			}
		}
	}
}

// branches returns the arms of a predicate, and last the way of events that no condition takes,
// whether or not an else is written.
func branches(v *graph.Vertex) (ways []*Branch) {
	var conditions []string
	rest := &Branch{Pos: v.Pos}
	for _, arm := range v.Arms {
		if arm.Condition == graph.Else {
			rest.Pos = cmp.Or(arm.Pos, v.Pos)
			continue
		}
		condition := strings.Join(strings.Fields(arm.Condition), " ")
		ways, conditions = append(ways, &Branch{Pos: cmp.Or(arm.Pos, v.Pos), Condition: condition}), append(conditions, condition)
	}
	rest.Condition = "else"
	if conditions != nil {
		rest.Condition = "else, after " + conditions[len(conditions)-1]
	}
	return append(ways, rest)
}

// Branches returns those of all the configs that tests have run on, by place.
func (r *Runner) Branches() (all []Branch) {
	for _, b := range r.coverage {
		all = append(all, *b)
	}
	slices.SortFunc(all, func(a, b Branch) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column, cmp.Compare(a.Condition, b.Condition))
	})
	return all
}
