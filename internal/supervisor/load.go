package supervisor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// version is a pipeline's config, with the files that it names as they were just before it was built.
type version struct {
	*setup.Pipeline
	files files
}

// Load reads and builds every pipeline, and opens nothing. Run may follow only if CanRun says so.
// It also returns how many vertices there are.
func (s *Supervisor) Load() (report setup.Report, vertices int, err error) {
	regex.FitBudget(s.Host.Budget.Report().Limit)
	report = s.Process.Report
	if report.Problems.Errors() > 0 {
		return report, 0, nil
	}
	definitions, listing, err := s.Process.Pipelines()
	report.Add(listing)
	report.Problems = append(report.Problems, s.Process.IgnoredPipelinesFile()...)
	s.listed = err == nil && listing.Problems.Errors() == 0
	for _, d := range definitions {
		p, v, found := s.build(d)
		sl := &slot{definition: d, files: slices.Clone(v.files), tried: v}
		if p != nil {
			s.checkAddresses(sl, p, &found.Problems)
			vertices += len(p.Nodes)
		}
		report.Add(found)
		sl.run = &run{pipeline: p, err: s.firstError(found)}
		if sl.run.err != nil {
			sl.run.pipeline = engine.Placeholder(d.Settings, s.Catalog, s.Host)
		}
		s.slots = append(s.slots, sl)
	}
	if s.listed && report.Problems.Errors() == 0 {
		s.checkListeners(&report.Problems)
		s.checkSharedQueueSettings(&report.Problems)
	}
	return report, vertices, err
}

// CanRun reports whether Load found something to run: a pipeline without errors, or with automatic
// reload one that may be put right.
func (s *Supervisor) CanRun() bool {
	return s.listed && (s.Process.Settings.Reload || slices.ContainsFunc(s.slots, func(sl *slot) bool { return sl.run.err == nil }))
}

// build returns a nil pipeline if there is an error in the report.
func (s *Supervisor) build(d *setup.Pipeline) (*engine.Pipeline, version, setup.Report) {
	g, report := d.Parse()
	v := version{Pipeline: d}
	if g != nil {
		v.files = stamped(load.NamedFiles(g, s.Catalog, s.Host.Variables))
	}
	p := Build(g, d, &report, s.Catalog, s.Host)
	if p == nil {
		return nil, v, report
	}
	for _, e := range config.IdleQueueSettings(p.Graph, &p.Settings) {
		if !s.isShared(e) {
			warnIdle(e, &report.Problems)
		}
	}
	return p, v, report
}

// Build builds a graph that was parsed from d, and adds its problems to those of the parse. It
// returns nil if there is an error among either.
func Build(g *graph.Graph, d *setup.Pipeline, report *setup.Report, catalog load.Catalog, host load.Host) *engine.Pipeline {
	if g == nil {
		return nil
	}
	p, problems := engine.Build(g, d.Settings, catalog, host)
	if report.Problems.Errors() > 0 {
		// What the parser had to skip would only show up again as something missing.
		p, problems = nil, slices.DeleteFunc(problems, func(p plugin.Problem) bool { return p.Code == plugin.CodeMissingOption })
	}
	report.Problems = append(report.Problems, problems...)
	return p
}

// firstError returns the first error of the report without its secrets, or nil if it has none.
func (s *Supervisor) firstError(report setup.Report) error {
	problems := report.Problems.Sorted()
	i := slices.IndexFunc(problems, func(p plugin.Problem) bool { return p.Severity == plugin.SeverityError })
	if i < 0 {
		return nil
	}
	shown, _ := config.ConcealProblems(problems[i:i+1], report.Sources, s.Catalog)
	if shown[0].File == "" {
		return errors.New(shown[0].Message)
	}
	return fmt.Errorf("%s: %s", shown[0].Pos, shown[0].Message)
}

// isShared reports whether a pipeline has a setting from the process, and not from pipelines.yml.
func (s *Supervisor) isShared(e graph.Entry) bool {
	shared := s.Process.Settings.Written(e.Key)
	return shared != nil && shared.Pos == e.Pos
}

// checkSharedQueueSettings warns of the process's queue settings that no pipeline has a use for.
func (s *Supervisor) checkSharedQueueSettings(problems *plugin.Problems) {
	all := new(graph.Graph)
	for _, sl := range s.slots {
		all.Vertices = append(all.Vertices, sl.run.pipeline.Graph.Vertices...)
	}
	for _, e := range config.IdleQueueSettings(all, &s.Process.Settings) {
		warnIdle(e, problems)
	}
}

func warnIdle(e graph.Entry, problems *plugin.Problems) {
	problems.Warnf(plugin.CodeIgnored, e.Pos, "%s applies to no queue", e.Key).
		Hintf("it is for disk queues with no such option of their own; queue.type: persisted gives a config one, and queue-persisted a graph")
}
