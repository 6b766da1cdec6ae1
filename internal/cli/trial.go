package cli

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/trial"
)

// loadTrial is load for a command that follows events across links. Without pipeline.id it picks
// the one pipeline of pipelines.yml that takes events from outside.
func (a *app) loadTrial(flags *settingFlags) (*loaded, trial.Config, error) {
	process, definitions, report, err := a.definitions(flags)
	if err != nil {
		return nil, trial.Config{}, err
	}
	s := process.Settings
	c := trial.Config{Catalog: a.catalog, Host: a.host(newLogger(a.secrets.Hiding(a.stderr), s.LogLevel, s.LogFormat))}
	var all []trial.Pipeline
	for _, d := range definitions {
		g, parsed := d.Parse()
		report.Add(parsed)
		all = append(all, trial.Pipeline{Graph: g, Settings: d.Settings})
	}
	if report.Problems.Errors() > 0 {
		return nil, c, a.report(report)
	}
	id := ""
	if s.Written("pipeline.id") != nil {
		id = s.PipelineID
	}
	i, err := c.Choose(all, id)
	if err != nil {
		return nil, c, fmt.Errorf("pick a pipeline with --pipeline.id: %w", err)
	}
	return &loaded{definition: definitions[i], graph: all[i].Graph, report: report}, c, nil
}

// newTrial builds the trial, and prints the problems of its configs.
func (a *app) newTrial(l *loaded, c trial.Config) (*trial.Trial, error) {
	t, problems := trial.New(l.graph, c)
	l.report.Problems = append(l.report.Problems, problems...)
	return t, a.report(l.report)
}

// checkInput refuses an id that is no input's, and says where lines enter if that is left open.
func (a *app) checkInput(t *trial.Trial, id, flag string) error {
	ids := t.Inputs()
	if id == "" && len(ids) > 1 {
		fmt.Fprintf(a.stderr, "sluice: lines enter at %s; %s picks another of %s\n", screen.Safe(ids[0]), flag, screen.Safe(strings.Join(ids[1:], ", ")))
	}
	return t.CheckInput(id)
}
