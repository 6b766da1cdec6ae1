package compare

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/trial"
)

// blame traces the examples, to name the vertices behind them. The samples before an example are
// sent again too, since a codec or filter may remember them.
func (c *comparison) blame() (err error) {
	walks := map[int]trial.Result{}
	last := -1
	ask := func(i int) { walks[i], last = trial.Result{}, max(last, i) }
	for _, g := range c.Fields {
		ask(g.got.line)
	}
	for _, e := range c.Missing.Examples {
		ask(e.Sample - 1)
	}
	if last < 0 {
		return nil
	}
	again := c.Job
	again.Config.Host.Log = nil
	t, err := again.start(trial.Here)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	for i := range min(last+1, c.Lines) {
		_, asked := walks[i]
		t.Quick = !asked
		if r := c.send(t, i); asked {
			walks[i] = r
		}
	}
	t.Quick = false
	for i, r := range t.Finish() {
		if last >= c.Lines {
			walks[c.Lines+i] = r
		}
	}
	places := map[string]*Place{}
	for _, v := range t.Vertices() {
		places[v.Name()] = new(placeOf(v))
	}
	for _, g := range c.Fields {
		steps := walks[g.got.line].Steps
		g.Writer = places[lastWriter(steps, g)]
		if g.Writer == nil {
			g.Failed = places[first(steps, func(s trial.Step) bool { return s.Failed })]
		}
	}
	for _, e := range c.Missing.Examples {
		if !e.Repeat {
			e.Dropped = places[first(walks[e.Sample-1].Steps, func(s trial.Step) bool { return s.Dropped })]
		}
	}
	return nil
}

// first returns the name of the first vertex whose step matches, or "".
func first(steps []trial.Step, matches func(trial.Step) bool) string {
	if i := slices.IndexFunc(steps, matches); i >= 0 {
		return trial.Name(steps[i].Pipeline, steps[i].Vertex)
	}
	return ""
}

// lastWriter returns the name of the vertex that gave the field its value. The steps may be those of
// several events, so the last change to that very value counts before any later one.
func lastWriter(steps []trial.Step, g *Group) string {
	steps = slices.Clone(steps)
	slices.Reverse(steps)
	exact := first(steps, func(s trial.Step) bool {
		return slices.ContainsFunc(s.Changes, func(c trial.Change) bool { return c.Field == g.Field && bytes.Equal(c.After, g.Example.Got) })
	})
	if exact != "" {
		return exact
	}
	return first(steps, func(s trial.Step) bool {
		return slices.ContainsFunc(s.Changes, func(c trial.Change) bool {
			return strings.HasPrefix(g.Field, c.Field) || strings.HasPrefix(c.Field, g.Field)
		})
	})
}
