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
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
)

// Supervisor runs a process's pipelines. Set its exported fields, then call Load and Run.
type Supervisor struct {
	Process *setup.Process
	Catalog load.Catalog
	// Host gives the variables, the standard streams and the log.
	Host load.Host
	// Show prints the problems that a reload finds.
	Show func(setup.Report)

	cpu       monitor.CPU
	diagnosis engine.Process
	ended     chan struct{} // some pipeline has
	// refused is what the last reload said of pipelines.yml itself, so that it is said once.
	refused string
	// listed says that Load knew which pipelines there are.
	listed bool

	mu    sync.Mutex
	slots []*slot
	past  Totals // every reload, and the events of the runs that are in no slot
}

// slot is one pipeline id, across reloads. Other goroutines read it only under the lock.
type slot struct {
	definition *setup.Pipeline
	run        *run
	// files are those that the definition names, as the run has read them.
	files files
	// tried is the latest version that a reload took or refused. It is zero after a refused removal.
	tried version
	// triedTrust is the change of the clients' authorities that was last taken or refused.
	triedTrust files
	reloads    Reloads
	earlier    engine.Totals // of the runs before this one
}

// run is one life of a pipeline.
type run struct {
	pipeline *engine.Pipeline
	watch    *engine.Watch // nil until it has started, or failed to
	done     chan struct{}
	err      error // valid once done is closed; before the launch, why it cannot start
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
	// LastError is why the config on disk is not the one that runs, or empty. It must hold no secret.
	LastError string
}

// Failing reports whether the latest attempt failed, and the config has not been restored since.
func (r Reloads) Failing() bool { return r.LastError != "" }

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
	s.ended = make(chan struct{}, 1)
	if err := s.checkStrayQueues(); err != nil {
		return err
	}
	for _, sl := range s.slots {
		s.start(sl)
	}
	automatic := s.Process.Settings.Reload
	ticker := time.NewTicker(s.Process.Settings.ReloadInterval)
	defer ticker.Stop()
	for signals.Stop.Err() == nil && (automatic || s.running()) {
		select {
		case <-s.ended:
			if !automatic {
				s.endUnfedInputs()
			}
		case <-ticker.C:
			if automatic {
				s.reload(signals, false)
			}
			s.renewTrust(signals)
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

// start launches the pipeline of a new slot, unless it did not load or would orphan a disk queue.
func (s *Supervisor) start(sl *slot) {
	p, err := sl.run.pipeline, sl.run.err
	if err == nil {
		err = p.CheckStoredQueues(nil)
	}
	if err == nil {
		err = p.Start()
	} else if p == nil || !p.IsPlaceholder() {
		p = engine.Placeholder(sl.definition.Settings, s.Catalog, s.Host)
	}
	s.locked(func() { sl.run = &run{pipeline: p} })
	s.launch(sl, p, err)
}

// checkStrayQueues refuses a start that would orphan a whole pipeline's events. pipelines.yml lists
// every pipeline of its folders; without it, another id may only be another config that is not running now.
func (s *Supervisor) checkStrayQueues() error {
	var ids []string
	for _, sl := range s.slots {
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
	r.watch.Join(&s.diagnosis)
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
		if r.err != nil && !quiet && p.IsPlaceholder() {
			s.Host.Log.Error("the pipeline is not started; put it right and reload", "pipeline", p.Settings.PipelineID, "error", r.err)
		} else if r.err != nil && !quiet {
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
