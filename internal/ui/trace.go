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
	// Live is the user's wish that this one trace run the filters that may change the world.
	Live bool `json:"live"`
}

// trace sends lines through a new copy of a running graph.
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
	t, problems := trial.New(p.Pipeline.Graph, trial.Config{Settings: p.Definition.Settings, Catalog: u.Catalog, Host: u.Host, Live: s.Live, Hosted: true})
	if t == nil {
		return nil, fmt.Errorf("the graph no longer builds: %s", p.Watch.Redact(fmt.Sprint(problems)))
	}
	results, err := s.run(t)
	if err != nil {
		return nil, fmt.Errorf("%s", p.Watch.Redact(err.Error()))
	}
	for _, r := range results {
		for i := range r.Steps {
			r.Steps[i].Error = p.Watch.Redact(r.Steps[i].Error)
		}
	}
	return object{"results": results}, nil
}

// reserve charges the budget for a trial. Trials take turns, so it need not wait for another. They
// count as reading, which can wait for them: as state they would make a pipeline forget its own.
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
	if len(s.Lines) == 0 {
		return nil, nil
	}
	if err := t.Start(); err != nil {
		return nil, err
	}
	for _, line := range s.Lines {
		if r := t.Feed(s.Input, line); len(r.Steps) > 0 || r.Error != "" {
			results = append(results, r)
		}
	}
	return append(results, t.Finish()...), nil
}
