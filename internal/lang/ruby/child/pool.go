// Package child runs Ruby code on a real ruby, in long-lived child processes that take a batch at
// a time behind Logstash's Event API.
//
// A pipeline has one Pool, whose few processes serve all its scripts. A script that keeps state
// always runs in the same process, and scripts that could see each other's state share one.
package child

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
)

// Kind is how a script's code is called.
type Kind string

// The kinds of script.
const (
	Inline    Kind = "inline"    // the ruby filter's code, after its init
	File      Kind = "file"      // the ruby filter's script file
	Aggregate Kind = "aggregate" // the aggregate filter's code; Init is its timeout_code
)

// State is who can see what a script keeps between events.
type State uint8

// The reaches of state.
const (
	Stateless State = iota
	Own             // all the workers of its vertex
	Global          // other scripts too
)

// Script is code that a pool can run. Nothing may change it once the pool is open.
type Script struct {
	Kind       Kind
	Name, Path string
	Code, Init string
	Params     event.Value
	State      State
	Log        *slog.Logger
	// Fields, unless it is nil, are the only top-level fields that the script is sent.
	Fields []string
	// KeepsStrings promises that it changes no string in place, so what it only reads need not come back.
	KeepsStrings bool
	// Timeout bounds the time of one job.
	Timeout time.Duration

	number int
	home   *slot
}

// loadTimeout is the least time that a script gets for its init, register and tests.
const loadTimeout = 5 * time.Minute

// slot is the place of one process, which is started on demand and replaced when it fails.
type slot struct {
	sync.Mutex
	process *process
	scripts []*Script // those whose home it is, in the order in which they load
	tested  bool
	deaths  atomic.Int64
}

// Pool is the child processes of one pipeline. It is safe for concurrent use once it is open.
type Pool struct {
	// Ruby is the path of the program.
	Ruby string

	mu      sync.Mutex
	scripts []*Script
	slots   []slot
	users   int
}

// Add registers a script, before the pool is opened. Scripts load in the order of these calls.
func (p *Pool) Add(s *Script) {
	s.number = len(p.scripts)
	p.scripts = append(p.scripts, s)
}

// Open starts processes and loads every script, which runs its init, register and tests, unless
// the pool is open already. Each call that succeeds needs a Close.
func (p *Pool) Open(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.users == 0 {
		p.place()
		failures := make([]error, len(p.slots))
		var loading sync.WaitGroup
		for i := range p.slots {
			if s := &p.slots[i]; len(s.scripts) > 0 {
				loading.Go(func() { failures[i] = p.prepare(ctx, s, s.scripts[0]) })
			}
		}
		loading.Wait()
		if err := errors.Join(failures...); err != nil {
			p.stop()
			return err
		}
	}
	p.users++
	return nil
}

// place gives each script a home. Those with state of their own are spread out.
func (p *Pool) place() {
	p.slots = make([]slot, max(4, runtime.GOMAXPROCS(0)))
	next := 0
	for _, s := range p.scripts {
		s.home = &p.slots[0]
		if s.State == Own {
			next++
			s.home = &p.slots[next%len(p.slots)]
		}
		s.home.scripts = append(s.home.scripts, s)
	}
}

// Close ends the processes once every Open has had its Close.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users--
	if p.users == 0 {
		p.stop()
	}
}

func (p *Pool) stop() {
	var stopping sync.WaitGroup
	for i := range p.slots {
		stopping.Go(func() {
			s := &p.slots[i]
			s.Lock()
			defer s.Unlock()
			if s.process != nil {
				_, s.process = s.process.stop(), nil // every event has its result by now
			}
		})
	}
	stopping.Wait()
}

// Life numbers the process that runs the Global scripts. It changes when their state is lost.
func (p *Pool) Life() int64 { return p.slots[0].deaths.Load() }

// bury ends the slot's process, which failed with cause, and says what happened to it.
func (s *slot) bury(cause error) error {
	err := s.process.bury(cause)
	s.process = nil
	s.deaths.Add(1)
	return err
}

// acquire locks a slot in which the script may run.
func (p *Pool) acquire(script *Script) *slot {
	for i := range p.slots {
		if script.State == Stateless && p.slots[i].TryLock() {
			return &p.slots[i]
		}
	}
	script.home.Lock()
	return script.home
}

// prepare sees to it that the slot has a process with its own scripts and the given one.
func (p *Pool) prepare(ctx context.Context, s *slot, script *Script) (err error) {
	if s.process == nil {
		if s.process, err = spawn(p.Ruby); err != nil {
			return err
		}
		for _, resident := range s.scripts {
			// After a restart, a script that no longer loads fails only its own events.
			if err := s.load(ctx, resident); err != nil && (!s.tested || s.process == nil) {
				return err
			}
		}
		s.tested = true
	}
	return s.load(ctx, script)
}

func (s *slot) load(ctx context.Context, script *Script) (failure error) {
	if s.process.loaded[script.number] != nil {
		return nil
	}
	level := slog.LevelDebug
	for level <= slog.LevelError && !script.Log.Enabled(ctx, level) {
		level += slog.LevelInfo - slog.LevelDebug
	}
	spec := new(event.Object)
	for key, text := range map[string]string{"kind": string(script.Kind), "name": script.Name, "path": script.Path, "code": script.Code, "init": script.Init} {
		spec.Set(nil, key, event.String(text))
	}
	spec.Set(nil, "number", event.Int(int64(script.number)))
	spec.Set(nil, "level", event.Int(int64(level)))
	spec.Set(nil, "test", event.Bool(!s.tested))
	spec.Set(nil, "keeps_strings", event.Bool(script.KeepsStrings))
	spec.Set(nil, "params", script.Params)
	s.process.loaded[script.number] = script
	s.process.begin().Value(event.Array(event.String("load"), spec.Value()))
	err := s.process.exchange(ctx, nil, max(script.Timeout, loadTimeout), func(results []event.Value, _ bool) bool {
		failure = exception(item(item(results, 0).Items(), 0))
		return false
	})
	if err != nil {
		failure = s.bury(err)
	} else if failure != nil {
		delete(s.process.loaded, script.number)
	}
	if failure != nil {
		return fmt.Errorf("load the Ruby code of %s: %w", script.Name, failure)
	}
	return nil
}
