// Package ruby runs the Ruby of configs in-process, with the results of Logstash's JRuby.
//
// It is everyday Ruby, not all of it. Link accepts code only if every constant, method name and
// library that it mentions is here, so code never fails at run time for want of one; support.go
// has those rules. The rest is left to a real Ruby.
//
// Package syntax reads the source, and the compile files turn its tree into closures, with locals
// in slots, methods in a table by the kind of their receiver, and written field references parsed
// once. Each class of the library has a file, and library.go lists them. Exceptions are panics that
// Run recovers. A run is bounded in steps, in depth and in memory. Nothing here writes a file, opens
// a connection or starts a process, so code may be run to check it.
//
// What init and register leave behind is shared by all workers; sharing.go says how.
package ruby

import (
	"cmp"
	"fmt"
	"log/slog"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/syntax"
)

// Role is how code is called.
type Role uint8

// The roles.
const (
	Inline     Role = iota // the ruby filter's code, after its init
	ScriptFile             // a file that defines filter(event)
	Aggregate              // the aggregate filter's code, which also sees a map
	Timeout                // the aggregate filter's timeout_code
	// Predicate may not change the event, may read a field as event['[a]'], and is read as
	// syntax.Rewrite describes.
	Predicate
)

// Source is one piece of code.
type Source struct {
	Role       Role
	Code, Init string
	// Params is what a ScriptFile's register is given.
	Params *event.Object
	// ID and Log are what the code sees as id and logger. Log may be nil.
	ID  string
	Log *slog.Logger
}

// Options are the limits on code.
type Options struct {
	// RegexSteps limits one match; 0 is the regex package's default.
	RegexSteps int
	// EventBytes is limits.event_bytes, which bounds one string or array and, in proportion, all
	// that one run asks for. 0 is its default.
	EventBytes int
	// Confined refuses code that reads files, the environment or the name of the host.
	Confined bool
	// YAML returns the documents of a text. Without it, code that reads YAML is refused.
	YAML func(text string) ([]*yaml.Node, error)
}

// CompileError says why code cannot run in-process. It may still be valid Ruby.
type CompileError struct {
	// Script is the one at fault, if Link made the error.
	Script *Script
	// Offset is in bytes from the start of the code, or of the init if InInit is set.
	Offset int
	InInit bool
	// Lacks names the construct that the evaluator lacks. If it is empty, Message says what is wrong.
	Lacks, Message string
	// Writes says that a predicate would change the event.
	Writes bool
}

func (e *CompileError) Error() string {
	if e.Lacks != "" {
		return "the built-in Ruby evaluator lacks " + e.Lacks
	}
	return e.Message
}

func lacks(at int, format string, args ...any) {
	panic(&CompileError{Offset: at, Lacks: fmt.Sprintf(format, args...)})
}

func malformed(at int, format string, args ...any) {
	panic(&CompileError{Offset: at, Message: fmt.Sprintf(format, args...)})
}

// Script is code that has been read.
type Script struct {
	Source
	Rewrites []syntax.Rewrite

	// A ScriptFile is all init.
	init, code *syntax.Function
}

// Parse reads code.
func Parse(source Source) (*Script, *CompileError) {
	s := &Script{Source: source}
	refusal := func(err *syntax.Error, inInit bool) *CompileError {
		return &CompileError{Offset: err.Offset, InInit: inInit, Lacks: err.Lacks, Message: err.Message}
	}
	init, code := source.Init, source.Code
	if source.Role == ScriptFile {
		init, code = code, ""
	}
	var err *syntax.Error
	s.init, _, err = syntax.Parse(init, syntax.Options{})
	if err != nil {
		return nil, refusal(err, source.Role != ScriptFile)
	}
	params := []string{"event"}
	switch source.Role {
	case Inline:
		params = append(params, "new_event_block")
	case Aggregate:
		params = append(params, "new_event_block", "map")
	}
	s.code, s.Rewrites, err = syntax.Parse(code, syntax.Options{Params: params, Outer: s.init, BindEarly: source.Role == Predicate})
	if err != nil {
		return nil, refusal(err, false)
	}
	return s, nil
}

// FieldRead is a field that the code reads by a fixed name.
type FieldRead struct {
	Field  event.Path
	Offset int
}

// Program is compiled code. Once it is loaded it is safe for concurrent use, with a Machine for
// each goroutine.
type Program struct {
	*Script
	Reads []FieldRead

	world       *world
	setup, body *function
	entry       *Proc // what Run calls
	passesEvent bool  // the code uses the event as more than the receiver of calls
}

// Link compiles scripts that see each other's methods, constants, class variables and globals.
// Load each of the programs, in order, before any of them runs.
func Link(scripts []*Script, o Options) (programs []*Program, err *CompileError) {
	loadLibrary()
	o.EventBytes = cmp.Or(o.EventBytes, defaultLargest)
	w := newWorld(o)
	c := compiler{world: w, findings: survey(scripts), selectors: map[string]*selector{}, unused: map[*node]bool{}}
	w.programs, w.readsMatch, w.changesStrings = len(scripts), c.readsMatch, c.changesStrings
	inInit := false
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *CompileError:
			r.Script, r.InInit = c.program.Script, inInit
			programs, err = nil, r
		default:
			panic(r)
		}
	}()
	for _, s := range scripts {
		c.program = &Program{Script: s, world: w, passesEvent: s.passesEvent()}
		if s.Role == Aggregate || s.Role == Timeout {
			s.walk(checkStateless)
		}
		inInit = s.Role != ScriptFile
		c.program.setup = c.function(s.init, syntax.Class)
		inInit = false
		if s.Role != Predicate {
			c.discard(s.code.Body)
		}
		c.program.body = c.function(s.code, syntax.Lambda)
		programs = append(programs, c.program)
		if s.setsState() {
			w.serial.Store(true)
		}
	}
	return programs, nil
}

// Compile is Parse, Link and Load for code that stands alone and has no init.
func Compile(source Source, o Options) (*Program, *CompileError) {
	s, err := Parse(source)
	if err != nil {
		return nil, err
	}
	programs, err := Link([]*Script{s}, o)
	if err != nil {
		return nil, err
	}
	if failure := programs[0].Load(); failure != nil {
		return nil, &CompileError{Message: failure.Error()}
	}
	return programs[0], nil
}
