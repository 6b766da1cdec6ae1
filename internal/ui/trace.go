package ui

import (
	"cmp"
	"fmt"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/trial"
)

const maxLines = 20

// samples are lines to send through an input, or the first if none is named.
type samples struct {
	Input string   `json:"input"`
	Lines []string `json:"lines"`
	// Tapped, in place of lines, is an event that the running pipeline has had.
	Tapped *trial.Tapped `json:"tapped,omitempty"`
	// Live is the user's wish that this one trace run the filters that may change the world.
	Live bool `json:"live"`
}

// trace sends lines through a new copy of a running graph, and of those that it links to. It ends
// when its request does.
func (u *UI) trace(q request, s samples) (any, error) {
	all := u.Pipelines()
	i, err := q.find(all)
	if err != nil {
		return nil, err
	}
	p := all[i]
	release, err := u.reserve(q, "trace", trial.HostedBytes)
	if err != nil {
		return nil, err
	}
	defer release()
	c := trial.Config{
		Settings: p.Definition.Settings, Catalog: u.Catalog, Host: u.Host, Context: q.Context(),
		Origin: trial.Here, Live: s.Live, Hosted: true,
	}
	for j, other := range all {
		if j != i && other.Pipeline != nil {
			c.Others = append(c.Others, trial.Pipeline{Graph: other.Pipeline.Graph, Settings: other.Definition.Settings})
		}
	}
	redact := func(text string) string {
		for _, status := range all {
			text = status.Watch.Redact(text)
		}
		return text
	}
	t, problems := trial.New(p.Pipeline.Graph, c)
	if t == nil {
		return nil, fmt.Errorf("the graph no longer builds: %s", redact(fmt.Sprint(problems)))
	}
	results, err := s.run(t)
	if err != nil {
		return nil, fmt.Errorf("%s", redact(err.Error()))
	}
	for _, r := range results {
		for i := range r.Steps {
			r.Steps[i].Error = redact(r.Steps[i].Error)
		}
	}
	return object{"results": results}, nil
}

// reserve charges the budget for a trial. Trials count as reading, which can wait for them: as
// state they would make a pipeline forget its own.
func (u *UI) reserve(q request, what string, bytes int) (release func(), err error) {
	account := u.Host.Budget.Account(budget.Holder{Pipeline: "ui", Vertex: what, Use: budget.Reading})
	if err := account.Reserve(q.Context(), bytes); err != nil {
		return nil, err
	}
	return func() { account.Release(bytes) }, nil
}

// run uses the trial up. The lines are one stream, so a multiline codec may join them.
func (s samples) run(t *trial.Trial) (results []trial.Result, err error) {
	defer func() { err = cmp.Or(err, t.Close()) }()
	if len(s.Lines) > maxLines {
		return nil, fmt.Errorf("try at most %d lines at a time, not %d", maxLines, len(s.Lines))
	}
	if len(s.Lines) == 0 && s.Tapped == nil {
		return nil, nil
	}
	if err := t.Start(); err != nil {
		return nil, err
	}
	if s.Tapped != nil {
		return []trial.Result{t.Retrace(*s.Tapped)}, nil
	}
	for _, line := range s.Lines {
		if r := t.Feed(s.Input, line); len(r.Steps) > 0 || r.Error != "" {
			results = append(results, r)
		}
	}
	return append(results, t.Finish()...), nil
}
