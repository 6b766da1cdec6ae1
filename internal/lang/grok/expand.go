package grok

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/spelling"
)

// The limits of one expansion. Logstash has the same one on references.
const (
	maxReferences = 10_000
	maxExpanded   = 4 << 20
	maxProblems   = 20
)

// origin is the place in a user's text that a piece of the expansion came from.
type origin struct {
	in     *Definition // nil for the pattern given to Compile
	offset int
	// pinned marks text that the user did not write, all of which is laid on one reference.
	pinned bool
}

func (o origin) plus(n int) origin {
	if !o.pinned {
		o.offset += n
	}
	return o
}

func (o origin) pin() origin {
	o.pinned = true
	return o
}

// source is the text of a named pattern.
type source struct {
	text string
	from origin
}

// piece says that the expansion, from offset at on, came from an origin.
type piece struct {
	at   int
	from origin
}

// use is the part of the expansion that one of the user's definitions became.
type use struct {
	of         *Definition
	start, end int
}

// expander turns one pattern into a regular expression.
type expander struct {
	library   *Library
	namedOnly bool

	out        []byte
	pieces     []piece
	uses       []use             // inner ones first
	inline     map[string]source // %{NAME=...}, which holds for the rest of this pattern
	active     []string          // the names being expanded, outermost first
	references int
	problems   []Problem
	failed     bool
	stopped    bool
}

func (x *expander) expand(text string, from origin) {
	at := 0
	for !x.stopped {
		r, found := nextReference(text, at)
		if !found {
			x.write(text[at:], from.plus(at))
			return
		}
		x.write(text[at:r.start], from.plus(at))
		if r.definition != "" {
			if x.inline == nil {
				x.inline = map[string]source{}
			}
			x.inline[r.name] = source{r.definition, from.plus(r.definitionAt)}
		}
		x.substitute(r, from.plus(r.start).pin())
		at = r.end
	}
}

func (x *expander) write(text string, from origin) {
	if n := len(x.pieces); n == 0 || x.pieces[n-1].from != from {
		x.pieces = append(x.pieces, piece{len(x.out), from})
	}
	x.out = append(x.out, text...)
}

func (x *expander) substitute(r reference, at origin) {
	if x.references++; x.references >= maxReferences || len(x.out) > maxExpanded {
		x.report(TooLarge, origin{}, "look for definitions that each use the next one several times",
			"the pattern expands to more than %d references or %d MiB", maxReferences, maxExpanded>>20)
		x.stopped = true
		return
	}
	body, defined := x.lookup(r.name, at)
	if !defined {
		x.report(Unknown, at, x.suggest(r.name), "there is no grok pattern named %q", r.name)
		return
	}
	if i := slices.Index(x.active, r.name); i >= 0 {
		x.report(Invalid, at, "a pattern cannot be defined by itself; give the new one another name",
			"the pattern %s contains itself: %s > %s", r.name, strings.Join(x.active[i:], " > "), r.name)
		return
	}
	x.lint(r, at)
	if x.namedOnly && r.label == r.name {
		x.write("(?:", at)
	} else {
		x.write("(?<"+r.label+">", at)
	}
	x.active = append(x.active, r.name)
	start := len(x.out)
	x.expand(body.text, body.from)
	if body.from.in != nil && !body.from.pinned {
		x.uses = append(x.uses, use{body.from.in, start, len(x.out)})
	}
	x.active = x.active[:len(x.active)-1]
	x.write(")", at)
}

func (x *expander) lookup(name string, at origin) (source, bool) {
	if s, ok := x.inline[name]; ok {
		return s, true
	}
	if d := x.library.user[name]; d != nil {
		return source{d.Text, origin{in: d}}, true
	}
	text, ok := builtin(name, x.library.naming)
	return source{text, at}, ok
}

func (x *expander) suggest(name string) string {
	if _, ok := builtin(name, ECS); ok {
		return "it is built in only when ecs_compatibility is v1 or v8"
	}
	return spelling.Hint(name, x.library.Names(), "define it in pattern_definitions, or in a file under patterns_dir")
}

// lint reports the parts of a reference that Logstash passes over in silence.
func (x *expander) lint(r reference, at origin) {
	if strings.Trim(r.ignored, ": ") != "" {
		x.report(Suspicious, at, "a field's name here holds only ASCII letters, digits and _ - . @ [ ]",
			"%q is ignored in %%{%s%s}", r.ignored, r.label, r.ignored)
	}
	if _, name := splitName(r.label); name != "" && name != "string" && typeNamed(name) == Text {
		x.report(Suspicious, at, "the types are int and float", "%%{%s} stores text: there is no type %q", r.label, name)
	}
}

func (x *expander) report(kind Kind, at origin, hint, format string, args ...any) {
	p := Problem{Kind: kind, Message: fmt.Sprintf(format, args...), Hint: hint, In: at.in, Offset: at.offset}
	if slices.Contains(x.problems, p) || kind == Suspicious && len(x.problems) >= maxProblems {
		return
	}
	x.problems = append(x.problems, p)
	if kind != Suspicious {
		x.failed, x.stopped = true, len(x.problems) >= maxProblems
	}
}

// blame finds the place of a syntax error. A bracket left open shows far from its cause, so the
// innermost definition that has the same error on its own is taken to be at fault.
func (x *expander) blame(whole *regex.SyntaxError) origin {
	tried := map[*Definition]bool{}
	for _, u := range x.uses {
		if tried[u.of] {
			continue
		}
		tried[u.of] = true
		_, err := compileExpanded(string(x.out[u.start:u.end]))
		if own, ok := errors.AsType[*regex.SyntaxError](err); ok && own.Msg == whole.Msg {
			return x.originOf(min(u.start+own.Offset, u.end-1))
		}
	}
	return x.originOf(whole.Offset)
}

// originOf maps an offset in the expansion back to the user's text.
func (x *expander) originOf(offset int) origin {
	for _, p := range slices.Backward(x.pieces) {
		if p.at <= offset {
			return p.from.plus(offset - p.at)
		}
	}
	return origin{}
}
