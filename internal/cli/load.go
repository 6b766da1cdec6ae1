package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

// process reads the settings: the flags, over those of the environment and of logstash.yml.
func (a *app) process(flags *settingFlags) *setup.Process {
	entries := slices.Clone(flags.entries)
	for _, name := range a.foreign {
		entries = append(entries, graph.Entry{Key: name})
	}
	process := setup.Load(entries, os.LookupEnv, os.Environ()...)
	a.secrets = process.Secrets
	return process
}

func (a *app) host(log *slog.Logger) load.Host {
	variables := os.LookupEnv
	if a.secrets != nil {
		variables = a.secrets.Lookup
	}
	return load.Host{Host: plugin.Host{Stdin: a.stdin, Stdout: a.stdout, Log: log}, Process: load.Process{Variables: variables}}
}

// loaded is one pipeline's config, parsed without an error.
type loaded struct {
	definition *setup.Pipeline
	graph      *graph.Graph
	report     setup.Report
}

// definitions reads the settings and the text of each pipeline. It prints the problems if any is an error.
func (a *app) definitions(flags *settingFlags) (*setup.Process, []*setup.Pipeline, setup.Report, error) {
	process := a.process(flags)
	report := process.Report
	if report.Problems.Errors() > 0 {
		return nil, nil, report, a.report(report)
	}
	definitions, listing, err := process.Pipelines()
	report.Add(listing)
	if err != nil || listing.Problems.Errors() > 0 {
		return nil, nil, report, cmp.Or(err, a.report(report))
	}
	return process, definitions, report, nil
}

// load parses the config for a command that works on one pipeline. Of those in pipelines.yml,
// pipeline.id picks it. It prints the problems if any is an error.
func (a *app) load(flags *settingFlags) (*loaded, error) {
	process, definitions, report, err := a.definitions(flags)
	if err != nil {
		return nil, err
	}
	l := &loaded{report: report}
	var ids []string
	for _, d := range definitions {
		ids = append(ids, d.Settings.PipelineID)
		if len(definitions) == 1 || d.Settings.PipelineID == process.Settings.PipelineID {
			l.definition = d
		}
	}
	if l.definition == nil {
		return nil, fmt.Errorf("pick a pipeline with --pipeline.id: %s", strings.Join(ids, ", "))
	}
	g, parsed := l.definition.Parse()
	l.report.Add(parsed)
	l.graph = g
	if parsed.Problems.Errors() > 0 {
		return nil, a.report(l.report)
	}
	return l, nil
}

// build checks the graph and its plugins. It returns nil if it added an error to the report.
func (a *app) build(l *loaded, log *slog.Logger) *engine.Pipeline {
	return supervisor.Build(l.graph, l.definition, &l.report, a.catalog, a.host(log))
}

// report prints the problems, and returns errReported if any is an error.
func (a *app) report(r setup.Report) error {
	problems, sources := config.ConcealProblems(r.Problems.Sorted(), r.Sources, a.catalog)
	config.Render(a.secrets.Hiding(a.stderr), problems, sources, useColour(a.stderr))
	if n := problems.Errors(); n > 0 {
		fmt.Fprintf(a.stderr, "sluice: %s in the config\n", screen.Count(int64(n), "error"))
		return errReported
	}
	return nil
}
