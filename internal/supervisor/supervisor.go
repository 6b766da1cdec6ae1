// Package supervisor runs the pipelines of a process: it starts them, replaces those whose config
// changes, and stops them in an order that strands nothing between them.
//
// One goroutine, in Run, makes every change. Others only read, under the lock.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/plugin"
)

// Supervisor runs a process's pipelines. Set its exported fields, then call Load and Run.
type Supervisor struct {
	Process *setup.Process
	Catalog plugin.Catalog
	// Host gives the variables, the standard streams and the log.
	Host plugin.Host
	// Show prints the problems that a reload finds.
	Show func(setup.Report)

	cpu   monitor.CPU
	ended chan struct{} // some pipeline has
	// refused is what the last reload said of pipelines.yml itself, so that it is said once.
	refused string
	// rejected holds the fingerprints of new pipelines that did not load, by id.
	rejected map[string][32]byte

	mu    sync.Mutex
	slots []*slot
	past  Totals // every reload, and the events of the runs that are in no slot
}

// slot is one pipeline id, across reloads. Other goroutines read it only under the lock.
type slot struct {
	definition *setup.Pipeline
	run        *run
	// tried is the fingerprint of the latest definition that a reload took or refused.
	tried   [32]byte
	reloads Reloads
	earlier engine.Totals // of the runs before this one
}

// run is one life of a pipeline.
type run struct {
	pipeline *engine.Pipeline
	watch    *engine.Watch // nil until it has started, or failed to
	done     chan struct{}
	err      error // valid once done is closed
}

func (r *run) over() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Reloads counts the attempts to replace a pipeline. A time is zero if there was no such attempt.
type Reloads struct {
	Successes, Failures      int64
	LastSuccess, LastFailure time.Time
	// LastError must hold no secret.
	LastError string
}

// Failing reports whether the latest attempt failed.
func (r Reloads) Failing() bool { return r.LastFailure.After(r.LastSuccess) }

// Status is one pipeline as it is now.
type Status struct {
	Definition *setup.Pipeline
	Pipeline   *engine.Pipeline
	Watch      *engine.Watch
	Reloads    Reloads
	// Totals covers every run of it.
	Totals engine.Totals
}

// Pipelines returns the pipelines, or none while the process is still starting.
func (s *Supervisor) Pipelines() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Status
	for _, sl := range s.slots {
		if sl.run.watch == nil {
			return nil
		}
		all = append(all, Status{sl.definition, sl.run.pipeline, sl.run.watch, sl.reloads, sl.earlier.Plus(sl.run.pipeline.Totals())})
	}
	return all
}

func (s *Supervisor) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// Load reads and builds every pipeline, and opens nothing. Run may follow only if there is no
// error, either returned or in the report. It also returns how many vertices there are.
func (s *Supervisor) Load() (report setup.Report, vertices int, err error) {
	if report = s.Process.Report; report.Problems.Errors() > 0 {
		return report, 0, nil
	}
	definitions, listing, err := s.Process.Pipelines()
	report.Add(listing)
	for _, d := range definitions {
		p, found := s.build(d)
		if report.Add(found); p != nil {
			s.slots = append(s.slots, &slot{definition: d, tried: d.Fingerprint, run: &run{pipeline: p}})
			vertices += len(p.Nodes)
		}
	}
	if report.Problems.Errors() == 0 {
		s.checkLinks(&report.Problems)
	}
	return report, vertices, err
}

func (s *Supervisor) build(d *setup.Pipeline) (*engine.Pipeline, setup.Report) {
	g, report := d.Parse()
	return Build(g, d, &report, s.Catalog, s.Host), report
}

// Build builds a graph that was parsed from d, and adds its problems to those of the parse. It
// returns nil if there is an error among either.
func Build(g *graph.Graph, d *setup.Pipeline, report *setup.Report, catalog plugin.Catalog, host plugin.Host) *engine.Pipeline {
	if g == nil {
		return nil
	}
	p, problems := engine.Build(g, d.Settings, catalog, host)
	if report.Problems.Errors() > 0 {
		// What the parser had to skip would only show up again as something missing.
		p, problems = nil, slices.DeleteFunc(problems, func(p graph.Problem) bool { return p.Code == graph.CodeMissingOption })
	}
	report.Problems = append(report.Problems, problems...)
	return p
}

// Signals are what Run listens to.
type Signals struct {
	// Stop ends to have the pipelines drain, and Abandon to cut that short.
	Stop, Abandon context.Context
	// Reload asks for a look at the config now.
	Reload <-chan struct{}
}

// Run returns once every pipeline has ended, or has been stopped. With automatic reload only a
// stop ends it. One pipeline's failure does not stop the others, but is part of the result.
func (s *Supervisor) Run(signals Signals) error {
	s.ended, s.rejected = make(chan struct{}, 1), map[string][32]byte{}
	if err := s.checkStoredQueues(); err != nil {
		return err
	}
	for _, sl := range s.slots {
		s.launch(sl, sl.run.pipeline, sl.run.pipeline.Start())
	}
	var tick <-chan time.Time
	if s.Process.Settings.Reload {
		ticker := time.NewTicker(s.Process.Settings.ReloadInterval)
		defer ticker.Stop()
		tick = ticker.C
	}
	for signals.Stop.Err() == nil && (tick != nil || s.running()) {
		select {
		case <-s.ended:
			if tick == nil {
				s.endUnfedInputs()
			}
		case <-tick:
			s.reload(signals, false)
		case <-signals.Reload:
			s.reload(signals, true)
		case <-signals.Stop.Done():
		}
	}
	s.stopAll(signals.Abandon)
	var err error
	for _, sl := range s.slots {
		if sl.run.err != nil && len(s.slots) > 1 {
			err = errors.Join(err, fmt.Errorf("pipeline %s: %w", sl.id(), sl.run.err))
		} else {
			err = errors.Join(err, sl.run.err)
		}
	}
	return err
}

// checkStoredQueues refuses a start that would orphan events. pipelines.yml lists every pipeline
// of its folders; without it, another id may only be another config that is not running now.
func (s *Supervisor) checkStoredQueues() error {
	var ids []string
	for _, sl := range s.slots {
		if err := sl.run.pipeline.CheckStoredQueues(nil); err != nil {
			return err
		}
		ids = append(ids, sl.id())
	}
	strays := strings.Join(engine.StrayQueues(s.Process.Settings.QueuePath, ids), " and ")
	if strays != "" && s.Process.UsesPipelinesFile() {
		return fmt.Errorf("%s still holds events, and pipelines.yml has no pipeline with that id. "+
			"List it again until its queue is empty, or delete the folder to discard them", strays)
	} else if strays != "" {
		s.Host.Log.Warn("events wait in the disk queue of another pipeline.id, and this run does not read them", "folder", strays)
	}
	return nil
}

func (sl *slot) id() string { return sl.definition.Settings.PipelineID }

func (s *Supervisor) running() bool {
	return slices.ContainsFunc(s.slots, func(sl *slot) bool { return !sl.run.over() })
}

// launch puts p in the slot, given what its Start returned, and runs it if that worked.
func (s *Supervisor) launch(sl *slot, p *engine.Pipeline, failure error) {
	r := &run{pipeline: p, watch: p.Watch(&s.cpu), done: make(chan struct{}), err: failure}
	// A lone pipeline's error ends the process, which reports it.
	quiet := len(s.slots) == 1 && s.slots[0] == sl && !s.Process.Settings.Reload || sl.run.err != nil && failure != nil && sl.run.err.Error() == failure.Error()
	s.locked(func() {
		if sl.run.pipeline != p {
			sl.earlier = sl.earlier.Plus(sl.run.pipeline.Totals())
			s.keepEvents(sl.run)
		}
		sl.run = r
	})
	finish := func() {
		if r.err != nil && !quiet {
			s.Host.Log.Error("the pipeline has stopped", "pipeline", p.Settings.PipelineID, "error", r.err)
		}
		close(r.done)
		select {
		case s.ended <- struct{}{}:
		default:
		}
	}
	if failure != nil {
		r.watch.End(failure)
		finish()
		return
	}
	go func() {
		r.err = r.watch.Run()
		finish()
	}()
}

// stopAll stops each pipeline once those that send to it have ended, all within one deadline.
func (s *Supervisor) stopAll(abandon context.Context) {
	timeout := time.Duration(0)
	for _, sl := range s.slots {
		timeout = max(timeout, sl.definition.Settings.ShutdownTimeout)
	}
	ctx, cancel := context.WithTimeout(abandon, timeout)
	defer cancel()
	for s.running() {
		for _, sl := range s.slots {
			if !s.awaitsSenders(sl) {
				sl.run.pipeline.Stop()
			}
		}
		select {
		case <-s.ended:
		case <-ctx.Done():
			for _, sl := range s.slots {
				sl.run.pipeline.Abandon()
			}
			for _, sl := range s.slots {
				<-sl.run.done
			}
		}
	}
}
