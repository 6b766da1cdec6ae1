// Package grok compiles grok patterns: regular expressions in which %{NAME}, %{NAME:field} and
// %{NAME:field:type} stand for named patterns, from the built-in library or from the user.
package grok

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
)

// Naming selects the built-in patterns' field names, and with them the set of patterns.
type Naming uint8

// The namings.
const (
	Legacy Naming = iota
	ECS
)

// Definition is a named pattern that a user wrote.
type Definition struct {
	Name, Text string
	// File, Line and Column are where Text starts, if it came from a file.
	File         string
	Line, Column int
}

// Library is the built-in patterns of one naming, and the definitions that add to or replace them.
type Library struct {
	naming Naming
	user   map[string]*Definition
}

// NewLibrary returns a library of the built-in patterns.
func NewLibrary(naming Naming) *Library {
	return &Library{naming: naming, user: map[string]*Definition{}}
}

// Add defines patterns. The last definition of a name wins, also inside built-in patterns.
func (l *Library) Add(definitions ...Definition) {
	for _, d := range definitions {
		l.user[d.Name] = &d
	}
}

// Names returns the names of all the patterns, sorted.
func (l *Library) Names() []string {
	names := slices.AppendSeq(builtinNames(l.naming), maps.Keys(l.user))
	slices.Sort(names)
	return slices.Compact(names)
}

// Type is what a capture's text is converted to.
type Type uint8

// The types.
const (
	Text Type = iota
	Int
	Float
)

// Capture says where one group of a match is stored.
type Capture struct {
	Group int
	// Field is the field reference as it was written. It may be malformed.
	Field string
	Type  Type
}

// Pattern is a compiled pattern. It is shared, and must not be modified.
type Pattern struct {
	Regexp *regex.Regexp
	// Captures are in the order in which they are to be stored.
	Captures []Capture
}

// Kind classifies a Problem.
type Kind uint8

// The kinds of problem. All but Suspicious stop the compilation.
const (
	Unknown    Kind = iota // a name that has no definition
	Invalid                // a broken regular expression, or a pattern that contains itself
	TooLarge               // an expansion that ran away
	Suspicious             // text that has no effect
)

// Problem is one thing wrong with a pattern.
type Problem struct {
	Kind          Kind
	Message, Hint string
	// In is the definition at fault, or nil for the pattern given to Compile.
	In *Definition
	// Offset is the place of the fault in that text, in bytes.
	Offset int
}

// Compile expands and compiles a pattern. With namedOnly false, %{NAME} also captures, into the
// field NAME. The Pattern is nil if there is a problem of any kind but Suspicious. Patterns that
// expand alike are compiled once.
func (l *Library) Compile(pattern string, namedOnly bool) (*Pattern, []Problem) {
	x := expander{library: l, namedOnly: namedOnly}
	x.expand(pattern, origin{})
	if x.failed {
		return nil, x.problems
	}
	p, err := compiled.get(string(x.out), compileExpanded)
	if syntax, ok := errors.AsType[*regex.SyntaxError](err); ok {
		x.report(Invalid, x.blame(syntax), "patterns are regular expressions in Ruby's dialect; put \\ before a bracket that stands for itself",
			"the pattern is not a valid regular expression: %s", syntax.Msg)
	}
	return p, x.problems
}

func compileExpanded(expanded string) (*Pattern, error) {
	re, err := regex.Compile(expanded, regex.Options{DotAll: true})
	if err != nil {
		return nil, err
	}
	return &Pattern{Regexp: re, Captures: captures(re.GroupNames())}, nil
}

// captures reads group names of the form FIELD, NAME:FIELD or NAME:FIELD:TYPE. It follows
// Logstash in two ways that show in events: groups of the same full name are stored together, at
// the turn of the first, and only that first one is converted.
func captures(groupNames []string) []Capture {
	var order []string
	groups := map[string][]int{}
	for group, name := range groupNames {
		if name == "" {
			continue
		}
		if groups[name] == nil {
			order = append(order, name)
		}
		groups[name] = append(groups[name], group)
	}
	var all []Capture
	for _, name := range order {
		field, typeName := splitName(name)
		convert := typeNamed(typeName)
		for _, group := range groups[name] {
			all = append(all, Capture{Group: group, Field: field, Type: convert})
			convert = Text
		}
	}
	return all
}

func splitName(name string) (field, typeName string) {
	pattern, rest, hasField := strings.Cut(strings.TrimRight(name, ":"), ":")
	if !hasField {
		return pattern, ""
	}
	field, rest, _ = strings.Cut(rest, ":")
	typeName, _, _ = strings.Cut(rest, ":")
	return field, typeName
}

func typeNamed(name string) Type {
	switch name {
	case "int":
		return Int
	case "float":
		return Float
	}
	return Text
}
