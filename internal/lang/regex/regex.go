// Package regex matches regular expressions in Ruby's dialect, as Logstash's engine (Joni) reads
// them, against UTF-8 text.
//
// A pattern is parsed to a tree, rewritten, and compiled to a program for a backtracking machine.
// The compiler knows at every point which bytes may come next, so most choices are settled by
// one table look-up and leave nothing to backtrack to.
//
// A pattern that is used often also gets a one-pass automaton, which finds the same match and
// groups with one look-up for each byte, and leaves to the machine what it cannot decide.
//
// Time and memory are bounded. A search that overspends a small step budget starts again while
// remembering which (instruction, position) pairs have failed, which makes it linear for most
// patterns. One that still exceeds its step limit, time limit or stack ends with ErrTimeout.
//
// As in Ruby, ^ and $ match at every line; \w, \d, \s and \h are ASCII while \b and the POSIX
// brackets are Unicode; and once a pattern has a named group, plain parentheses do not capture.
// Each byte of a subject that is not valid UTF-8 counts as one character, U+FFFD.
package regex

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
)

// DefaultTimeout is the wall-clock limit of one search unless Matcher.SetTimeout changes it.
const DefaultTimeout = 30 * time.Second

// ErrTimeout reports a search that ran out of time, steps or backtracking memory.
var ErrTimeout = errors.New("regular expression took too long to match")

// Options are Ruby's i, m and x flags.
type Options struct {
	IgnoreCase bool
	DotAll     bool // the dot also matches a newline
	Extended   bool // white space and # comments in the pattern are ignored
}

// SyntaxError describes a pattern that cannot be compiled.
type SyntaxError struct {
	Offset int // in bytes from the start of the pattern
	Msg    string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s at offset %d of the regular expression", e.Msg, e.Offset)
}

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	source   string
	options  Options
	names    []string
	prog     func() *program
	matchers sync.Pool
}

// Compile parses a pattern. Its error is always a *SyntaxError.
func Compile(pattern string, o Options) (*Regexp, error) {
	return compile(pattern, o, true)
}

func compile(pattern string, o Options, optimize bool) (re *Regexp, err error) {
	defer func() {
		if r := recover(); r != nil {
			syntax, ok := r.(*SyntaxError)
			if !ok {
				panic(r)
			}
			re, err = nil, syntax
		}
	}()
	t := parse(pattern, o)
	re = &Regexp{source: pattern, options: o, names: t.names}
	if t.hasCalls || t.root.weight() >= maxProgram {
		prog := generate(t, optimize, maxProgram)
		re.prog = func() *program { return prog }
	} else {
		// It cannot be refused now. A large config never uses most of its patterns, and a program
		// takes far more time and memory than a second parse.
		re.prog = sync.OnceValue(func() *program { return generate(parse(pattern, o), optimize, math.MaxInt) })
	}
	return re, nil
}

// reject abandons the compilation; compile turns the panic into its error.
func reject(offset int, format string, args ...any) {
	panic(&SyntaxError{Offset: offset, Msg: fmt.Sprintf(format, args...)})
}

// Quote returns a pattern that matches exactly s, as Ruby's Regexp.escape does.
func Quote(s string) string {
	var b strings.Builder
	for i := range len(s) {
		c := s[i]
		if k := strings.IndexByte("\t\n\v\f\r", c); k >= 0 {
			b.WriteByte('\\')
			c = "tnvfr"[k]
		} else if strings.IndexByte(`[]{}()|-*.\?+^$# `, c) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.source }

// NumGroups returns the number of capturing groups, not counting group 0, the whole match.
func (re *Regexp) NumGroups() int { return len(re.names) - 1 }

// GroupNames returns the name of each group by its number, so it has NumGroups()+1 entries.
// Group 0 and unnamed groups have "", and names may repeat. The caller must not modify it.
func (re *Regexp) GroupNames() []string { return re.names }

// MatchString reports whether s contains a match. The only error is ErrTimeout.
func (re *Regexp) MatchString(s string) (bool, error) {
	m, _ := re.matchers.Get().(*Matcher)
	if m == nil {
		m = re.NewMatcher()
	}
	ok, err := m.Find(s, 0)
	re.matchers.Put(m)
	return ok, err
}
