// Package logstash turns Logstash's config language into a graph, and a graph back into it.
//
// The parser goes on after an error. Where the cause is plain (a curly quote, = for =>) it reads
// what was meant. Otherwise it skips the option or statement, and leaves that plugin out of the
// graph, so that later checks do not report the damage again.
package logstash

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// File is one part of a pipeline's text.
type File struct{ Name, Text string }

// Options are the settings that bear on reading a config.
type Options struct {
	SupportEscapes bool
	// MaxNesting bounds the depth of blocks and values, and must be positive.
	MaxNesting int
	// DefaultStdio supplies stdin and stdout where a section is missing.
	DefaultStdio bool
}

// Parse reads files as one text, and returns the graph of all that it could read.
func Parse(files []File, o Options) (*graph.Graph, plugin.Problems) {
	p := parser{scanner: newScanner(files), Options: o, sections: map[plugin.Kind][]statement{}}
	p.config()
	var start plugin.Pos
	if len(files) > 0 {
		start.File = files[0].Name
	}
	return p.lower(start), p.problems
}

// A statement is a plugin, or a predicate with a body for each of its arms.
type statement struct {
	vertex *graph.Vertex
	bodies [][]statement
}

type parser struct {
	scanner
	Options
	// sections has a key for each kind of section that was written, even an empty one.
	sections map[plugin.Kind][]statement
	kind     plugin.Kind
	depth    int
	// unwinding says that a missing } was reported, and the blocks around it need not say so too.
	unwinding bool
	// suspect is the offset of the first { whose } is indented less than it, or 0. If a } turns out to
	// be missing, it is probably this one's.
	suspect int
}

func isSection(name string) bool { return name == "input" || name == "filter" || name == "output" }

func (p *parser) atSection() bool {
	name := p.word()
	return isSection(name) && p.opens(len(name))
}

func (p *parser) config() {
	stray := false // within a run of text outside any section, which gets one error
	for p.space(); !p.done(); p.space() {
		start, name := p.at, p.word()
		kind := name
		if name != "" && !isSection(name) {
			kind = spelling.Nearest(name, []string{"input", "filter", "output"})
		}
		if kind == "" {
			if !stray {
				p.outside(name)
			}
			stray = true
			if !p.accept("}") {
				p.skipFrom(start)
			}
			continue
		}
		if kind != name {
			p.fail(start, fmt.Sprintf("there is no section %q", name), fmt.Sprintf("did you mean %q?", kind))
		}
		p.at += len(name)
		p.kind, p.unwinding, p.suspect, stray = plugin.Kind(kind), false, 0, false
		p.space()
		if !p.peek("{") {
			p.unexpected("{ after "+kind, "")
			p.skipFrom(start)
			stray = true
			continue
		}
		p.sections[p.kind] = append(p.sections[p.kind], p.block()...)
	}
}

func (p *parser) outside(name string) {
	switch {
	case p.peek("}"):
		p.fail(p.at, "this } closes nothing", "remove it, or an earlier } that closed the section too soon")
	case name == "if" || name == "else" || name != "" && p.opens(len(name)):
		p.fail(p.at, fmt.Sprintf("%q is outside any section", name), "put it inside input { }, filter { } or output { }; an extra } above may have closed the section")
	default:
		p.unexpected("input, filter or output", "")
	}
}

// enter steps into the bracket at p.at. Past the limit it ends the parse.
func (p *parser) enter() (open int) {
	open = p.at
	p.at++
	p.depth++
	if p.depth > p.MaxNesting {
		p.report(plugin.CodeLimit, open, fmt.Sprintf("the config is nested more than %d deep", p.MaxNesting), "simplify it, or raise limits.nesting")
		p.at, p.skipped, p.unwinding = len(p.text), true, true
	}
	return open
}

// closed reports whether the braces that start at open end here, with their } or because it is missing.
func (p *parser) closed(open int) bool {
	p.space()
	switch {
	case p.peek("}"):
		if inner, first := p.indent(p.at); first && p.suspect == 0 {
			if outer, _ := p.indent(open); inner < outer {
				p.suspect = open
			}
		}
		p.at++
	case p.done() || p.atSection():
		if p.suspect != 0 {
			open = p.suspect
		}
		if !p.unwinding {
			p.fail(open, "this { is never closed", "add the missing }")
		}
		p.unwinding = true
	default:
		return false
	}
	p.depth--
	return true
}

// block reads the statements in the braces that start at p.at.
func (p *parser) block() []statement {
	var body []statement
	for open := p.enter(); !p.closed(open); {
		start := p.at
		name := p.word()
		switch {
		case name == "if" && !p.opens(len(name)):
			branch := p.branch()
			if p.kind == plugin.KindInput {
				p.fail(start, "an input section cannot hold conditions", "there is no event to test yet; move the condition to a filter section")
				p.skipped = true
			} else {
				body = append(body, branch)
			}
		case name == "else" || isElseIf(name):
			p.fail(start, name+" has no if before it", "it must come straight after the } of an if or else if")
			p.skipFrom(start)
		case p.accept(",") || p.accept(";"):
			p.fail(start, "plugins are separated by white space alone", "remove the "+p.text[start:p.at])
		default:
			if v := p.plugin(); v != nil {
				body = append(body, statement{vertex: v})
			}
		}
	}
	return body
}

func isElseIf(word string) bool { return word == "elseif" || word == "elsif" || word == "elif" }

func (p *parser) branch() statement {
	at := p.pos(p.at)
	s := statement{vertex: &graph.Vertex{Component: ifElse, Pos: at, ComponentPos: at}}
	p.at += len("if")
	for p.arm(&s) {
		p.space()
		start, word := p.at, p.word()
		if word != "else" && !isElseIf(word) {
			break
		}
		p.at += len(word)
		p.space()
		switch {
		case word == "elseif": // Logstash needs no space there
		case word != "else":
			p.fail(start, "there is no "+word, "write else if")
		case p.peek("{"):
			s.vertex.Arms = append(s.vertex.Arms, graph.Arm{Condition: graph.Else, Pos: p.pos(start)})
			s.bodies = append(s.bodies, p.block())
			return s
		case !p.accept("if"):
			p.unexpected("{ or if after else", "a further condition is written else if")
		}
	}
	return s
}

// arm reads a condition and its block, and reports whether it found the block.
func (p *parser) arm(s *statement) bool {
	p.space()
	arm := graph.Arm{Pos: p.pos(p.at)}
	length, brace, err := cond.Scan(p.rest(), p.MaxNesting)
	if err == nil {
		arm.Condition = p.rest()[:length]
		p.at += brace
	} else {
		code := plugin.CodeSyntax
		if err.Class == cond.Limit {
			code = plugin.CodeLimit
		}
		p.at += err.Offset
		p.report(code, p.at, err.Message, err.Hint)
		arm.Condition = "[unreadable]" // valid, so that the error is not reported again
		p.skipped = true
		p.findBlock()
	}
	found := p.peek("{")
	var body []statement
	if found {
		body = p.block()
	}
	s.vertex.Arms, s.bodies = append(s.vertex.Arms, arm), append(s.bodies, body)
	return found
}

// findBlock moves to the { after a broken condition, telling it from those of %{a} and /a{2}/.
func (p *parser) findBlock() {
	for ; p.at < len(p.text); p.at++ {
		if p.peek("{") && (strings.IndexByte(" \t)]\"'/", p.text[p.at-1]) >= 0 || p.text[p.at+1] <= ' ') {
			return
		}
	}
}

// plugin reads a plugin. It returns nil for one that is not fit to be checked further.
func (p *parser) plugin() *graph.Vertex {
	start := p.at
	at := p.pos(start)
	name, ok := p.name("a plugin, if or }")
	p.space()
	if ok && !p.peek("{") {
		ok = false
		if p.peek("=>") {
			p.fail(start, "this option is outside any plugin", "an extra } above may have closed the plugin too soon")
		} else {
			p.unexpected("{ after the plugin's name", "a plugin is written name { option => value }")
		}
	}
	if !ok {
		p.skipFrom(start)
		return nil
	}
	options, ok := p.options(start)
	v := &graph.Vertex{Component: string(p.kind) + "-" + name, Options: options, Pos: at, ComponentPos: at}
	if !ok || !p.nestShards(v) {
		p.skipped = true
		return nil
	}
	return v
}

func (p *parser) name(want string) (string, bool) {
	if p.atQuote() {
		return p.quoted()
	}
	name := p.word()
	p.at += len(name)
	if name == "" {
		p.unexpected(want, "")
	}
	return name, name != ""
}
