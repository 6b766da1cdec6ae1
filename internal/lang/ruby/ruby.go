// Package ruby runs short pieces of Ruby in-process: expressions and statements over one event,
// with locals, branches, loops, blocks, regular expressions and the core types' common methods.
//
// It is not a whole Ruby. Compile accepts code only if the result will be Ruby's whatever the
// event holds. To that end the set of values is closed (nil, booleans, numbers, strings, times,
// arrays, hashes and matches), and each method is written for every one of them that has it.
// Regular expressions, ranges, symbols, classes and the event are allowed only in the places
// where they are consumed at once. Strings never change in place. An exception is raised where
// Ruby raises one, but its class and words may differ, so there is no `rescue`.
//
// Source is parsed to a tree and compiled to closures, with locals in slots. Exceptions are
// panics that Run recovers. A run is bounded in steps, in the depth of values and in memory.
package ruby

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
)

// Options say what the code is for.
type Options struct {
	// Predicate refuses code that changes the event, lets event['[a]'] read a field, and turns
	// on the reading that Rewrite describes.
	Predicate bool
	// Hashes are the names of variables that hold a hash when the code starts; Machine.Run
	// takes their values.
	Hashes []string
	// RegexSteps limits one match; 0 is the regex package's default.
	RegexSteps int
	// EventBytes is limits.event_bytes, which bounds one string or array and, in proportion, all
	// that one run asks for. 0 is its default.
	EventBytes int
}

// CompileError says why code cannot run in-process. It may still be valid Ruby.
type CompileError struct {
	// Offset is in bytes from the start of the code.
	Offset int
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

// Rewrite is a predicate's `v = A && B`, in which B reads the unset v, and which is therefore
// read as `(v = A) && B`.
type Rewrite struct {
	Offset   int
	Variable string
	// Plain is the whole code, spelled so that Ruby reads it in the same way.
	Plain string
}

// FieldRead is a field that the code reads by a fixed name.
type FieldRead struct {
	Field  event.Path
	Offset int
}

// Program is compiled code. It is safe for concurrent use, with a Machine for each goroutine.
type Program struct {
	Rewrites []Rewrite
	Reads    []FieldRead

	body       expr
	slots      int
	patterns   int
	regexSteps int
	largest    int
	groups     bool // the code reads $1 or the like
}

// Compile compiles code, which sees the event as `event`.
func Compile(source string, o Options) (program *Program, err *CompileError) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(*CompileError); !ok {
				panic(r)
			}
			program, err.Offset = nil, min(err.Offset, len(source))
		}
	}()
	if !utf8.ValidString(source) || strings.ContainsAny(source, "\x00\x04\x1a") {
		malformed(0, "the code is not UTF-8 text")
	}
	p := parser{scanner: scanner{src: source}, predicate: o.Predicate}
	for _, name := range o.Hashes {
		p.declare(0, name).assigned = []*node{{kind: nHash}}
	}
	tree := p.statements()
	if p.i < len(source) {
		p.unexpected("the end of the code")
	}
	c := compiler{Options: o, program: &Program{Rewrites: p.rewrites, slots: p.slots, regexSteps: o.RegexSteps, largest: cmp.Or(o.EventBytes, defaultLargest)}}
	c.program.body = c.statement(tree)
	if c.program.groups && c.hidesMatch != nil {
		lacks(c.hidesMatch.at, "`%s` in code that also uses $1", c.hidesMatch.name)
	}
	return c.program, nil
}

// Exception is an error that running code raised.
type Exception struct {
	Class, Message string
	cause          error
}

// Unwrap returns an event.TooLarge if the code ran into that limit.
func (e *Exception) Unwrap() error { return e.cause }

func (e *Exception) Error() string { return e.Message + " (" + e.Class + ")" }
