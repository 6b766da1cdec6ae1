package fluentbit

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// define sets a variable of @SET or env. A value that is a file's URI stands for the file's text.
func (d *document) define(name string, v graph.Value) {
	d.defined[name] = v.Text
	if !strings.HasPrefix(v.Text, graph.FileVariable) || d.Variables == nil {
		return
	}
	text, found := d.Variables(v.Text)
	if !found {
		d.problems.Errorf(plugin.CodeMissingFile, v.Pos, "the file of the variable %s cannot be read", name).
			Hintf("write file:// and the path of a file of up to 1 MiB, such as file:///run/secrets/password")
	}
	d.defined[name] = text
}

// definedVariables returns HOSTNAME and the variables of @SET and env, but for those that are empty.
func (d *document) definedVariables(at plugin.Pos) []graph.Entry {
	entries := setEntry(nil, "HOSTNAME", textAt(at, d.variable("HOSTNAME", at)))
	for _, name := range slices.Sorted(maps.Keys(d.defined)) {
		if d.defined[name] != "" {
			entries = setEntry(entries, name, textAt(at, d.variable(name, at)))
		}
	}
	return entries
}

// respell returns v as a graph has it. The variables of @SET and env are replaced. Those of the
// environment stay references, with Fluent Bit's default, so that a conversion keeps them.
func (d *document) respell(v graph.Value) graph.Value {
	var out strings.Builder
	rest := v.Text
	for {
		before, after, found := strings.Cut(rest, "${")
		inside, after, closed := strings.Cut(after, "}")
		if !found || !closed {
			break
		}
		out.WriteString(before + d.variable(inside, v.Pos))
		rest = after
	}
	v.Text, v.Verbatim = out.String()+rest, v.Verbatim && rest == v.Text
	return v
}

// variable returns the text for a ${NAME} or ${NAME:-default}.
func (d *document) variable(inside string, at plugin.Pos) string {
	name, fallback, hasFallback := strings.Cut(inside, ":-")
	if value, defined := d.defined[name]; defined && (value != "" || !hasFallback) {
		delete(d.defined, name) // so that one which names itself reads the environment
		defer func() { d.defined[name] = value }()
		return d.respell(graph.Value{Text: value, Pos: at}).Text
	}
	var value string
	var set bool
	if d.Variables != nil && !strings.HasPrefix(name, graph.FileVariable) {
		value, set = d.Variables(name)
	}
	switch {
	case set && value == "" && hasFallback:
		return fallback
	case !set && name == "HOSTNAME":
		fallback, _ = os.Hostname() // without one it is empty, like any unset variable
	case !set && !hasFallback && !d.unset[name]:
		d.unset[name] = true
		d.problems.Warnf(graph.CodeUnsetVariable, at, "the variable %s is not set, so it is empty", name).
			Hintf("as in Fluent Bit, an empty option has its default; set the variable, or write ${%s:-default}", name)
	}
	switch {
	case graph.IsVariableName(name):
		return "${" + name + ":" + fallback + "}"
	case set:
		return value
	}
	return fallback
}

// expand returns the text of v with all its variables replaced.
func (d *document) expand(v graph.Value) string {
	text, _ := d.Variables.Expand(d.respell(v).Text) // every reference has a default
	return text
}
