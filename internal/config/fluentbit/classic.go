package fluentbit

import (
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

var classicSections = []string{
	"[SERVICE]", "[INPUT]", "[FILTER]", "[OUTPUT]", "[PARSER]", "[MULTILINE_PARSER]",
	"[PLUGINS]", "[UPSTREAM]", "[NODE]", "[CUSTOM]", "[STREAM_TASK]",
}

const blanks = " \t\r\n"

// classic reads a file of [SECTION] headers and lines of a key and a value. A # starts a comment
// only at the start of a line.
func (d *document) classic(f File) {
	var current *section
	number := 0
	for line := range strings.Lines(f.Text) {
		number++
		text := strings.Trim(line, blanks)
		indent := len(line) - len(strings.TrimLeft(line, blanks))
		at := plugin.Pos{File: f.Name, Line: number, Column: indent + 1}
		switch {
		case text == "" || text[0] == '#':
		case text[0] == '[':
			current = d.header(text, at)
		case text[0] == '@':
			d.command(splitLine(text, at))
		case current == nil:
			d.fail(at, "this line is outside any section").Hintf("put a header such as [INPUT] above it")
			current = d.newSection("", at) // so that the lines below are no further errors
		default:
			entry := splitLine(text, at)
			if entry.Value.Text == "" {
				d.fail(at, "%s has no value", entry.Key).Hintf("write a key, a space and a value")
				continue
			}
			current.add(entry)
		}
	}
}

// splitLine cuts a line into its first word and the rest.
func splitLine(text string, at plugin.Pos) graph.Entry {
	end := strings.IndexAny(text, blanks)
	if end < 0 {
		end = len(text)
	}
	value := strings.TrimLeft(text[end:], blanks)
	start := at.Advance(text[:len(text)-len(value)])
	return graph.Entry{Key: text[:end], Pos: at, Value: graph.Value{Kind: graph.String, Text: value, Pos: start}}
}

// header returns the section that takes the lines below it.
func (d *document) header(text string, at plugin.Pos) *section {
	name, _, closed := strings.Cut(text[1:], "]")
	s := d.newSection(strings.ToLower(name), at)
	if !closed {
		d.fail(at, "this [ is never closed").Hintf("write a header such as [INPUT]")
		return s
	}
	switch s.kind {
	case "service":
		return d.service
	case "input":
		d.inputs = append(d.inputs, s)
	case "filter":
		d.filters = append(d.filters, s)
	case "output":
		d.outputs = append(d.outputs, s)
	case "parser":
		d.parsers = append(d.parsers, s)
	case "multiline_parser":
		d.multilineParsers = append(d.multilineParsers, s)
	case "plugins", "upstream", "node", "custom", "stream_task":
		d.unsupported(at, "a ["+name+"] section")
	default:
		if near := spelling.Nearest("["+name+"]", classicSections); near != "" {
			d.fail(at, "there is no section [%s]", name).Hintf("did you mean %q?", near)
			break
		}
		d.problems.Warnf(plugin.CodeIgnored, at, "there is no section [%s], so as in Fluent Bit its lines are ignored", name).
			Hintf("write [SERVICE], [INPUT], [FILTER] or [OUTPUT]")
	}
	return s
}

func (d *document) unsupported(at plugin.Pos, what string) {
	d.problems.Errorf(plugin.CodeUnsupported, at, "%s is not supported", what).
		Hintf("Sluice loads no shared libraries and has no stream processor; in place of an upstream, write a sharded output")
}

func (d *document) command(c graph.Entry) {
	switch strings.ToUpper(c.Key) {
	case "@INCLUDE":
		d.include(c.Value, d.main, strings.Contains(c.Value.Text, "*"))
	case "@SET":
		name, value, found := strings.Cut(c.Value.Text, "=")
		if !found {
			d.fail(c.Value.Pos, "@SET takes a name and a value").Hintf("write @SET name=value")
			return
		}
		d.define(strings.TrimSpace(name), textAt(c.Value.Pos, strings.TrimSpace(value)))
	default:
		d.fail(c.Pos, "there is no command %s", c.Key).Hintf("write @INCLUDE or @SET")
	}
}
