package logstash

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
)

// options reads the braces at p.at, of the plugin or codec whose name starts at owner. It reports
// whether it could read every option.
func (p *parser) options(owner int) ([]graph.Entry, bool) {
	var options merger
	whole := true
	for open := p.enter(); !p.closed(open); {
		start := p.at
		if p.accept(",") || p.accept(";") {
			p.fail(start, "options are separated by white space alone", "remove the "+p.text[start:p.at])
			continue
		}
		if p.atSibling(owner) {
			p.fail(open, "this { is never closed", "add the missing }")
			p.depth--
			break
		}
		depth := p.depth
		if entry, ok := p.option(); ok {
			options.add(entry, &p.problems)
		} else {
			p.skipFrom(start)
			p.depth, whole = depth, false
		}
	}
	return options.entries, whole
}

// atSibling reports whether what comes next is a statement that is indented no deeper than owner.
func (p *parser) atSibling(owner int) bool {
	if !p.atStatement() {
		return false
	}
	inner, first := p.indent(p.at)
	outer, _ := p.indent(owner)
	return first && inner <= outer
}

func (p *parser) option() (graph.Entry, bool) {
	start := p.at
	entry := graph.Entry{Pos: p.pos(start)}
	var ok bool
	if entry.Key, ok = p.name("an option or }"); !ok {
		return entry, false
	}
	p.space()
	if entry.Key == "if" && !p.peek("=>") {
		p.fail(start, "a condition cannot be inside a plugin", "put the if round the plugin")
		return entry, false
	}
	if !p.arrow(start) {
		return entry, false
	}
	entry.Value, ok = p.value()
	return entry, ok
}

// arrow reads the => after the name or key at start.
func (p *parser) arrow(start int) bool {
	p.space()
	at := p.at
	switch {
	case p.accept("=>"):
	case p.accept("= >") || p.accept("==") || p.accept("->") || p.accept("=") || p.accept(":"):
		p.fail(at, "expected =>, found "+p.text[at:p.at], "write name => value")
	case p.lineOf(at) == p.lineOf(start) && (p.atQuote() || p.peek("[") || p.peek("{")) && p.text[at-1] == ' ':
		p.fail(at, "the => before this value is missing", "write name => value")
	default:
		if p.lineOf(at) != p.lineOf(start) || p.peek("}") {
			p.at = start
			p.fail(start, "this name has no => and value after it", "write name => value, with quotes round a value that holds spaces")
		} else {
			p.unexpected("=>", "write name => value, with quotes round a name that holds more than letters, digits and _")
		}
		return false
	}
	p.space()
	return true
}

func (p *parser) value() (graph.Value, bool) {
	switch {
	case p.peek("["):
		return p.list()
	case p.peek("{"):
		return p.hash()
	}
	start := p.at
	if name := p.word(); name != "" && p.opens(len(name)) {
		at := p.pos(start)
		p.at += len(name)
		return p.codec(start, graph.Entry{Key: name, Pos: at})
	}
	v, ok := p.scalar(false)
	if ok && p.opens(0) {
		return p.codec(start, graph.Entry{Key: v.Text, Pos: v.Pos})
	}
	return v, ok
}

func (p *parser) codec(start int, name graph.Entry) (graph.Value, bool) {
	p.space()
	var ok bool
	name.Value = graph.Value{Kind: graph.Map, Pos: p.pos(p.at)}
	name.Value.Entries, ok = p.options(start)
	return graph.Value{Kind: graph.Map, Entries: []graph.Entry{name}, Pos: name.Pos}, ok
}

// scalar reads a string, number or bare word.
func (p *parser) scalar(isKey bool) (graph.Value, bool) {
	start := p.at
	v := graph.Value{Kind: graph.String, Pos: p.pos(start)}
	ends := func() bool { return endsToken(p.rest()) || isKey && p.peek(":") }
	if p.atQuote() {
		written, ok := p.quoted()
		v.Text = written
		if p.SupportEscapes {
			v.Text = cond.Unescape(written)
		}
		v.Verbatim = v.Text == written
		// Logstash needs no space between a hash's value and its next key.
		if ok && !ends() && !p.atKey() {
			p.fail(start, "this string ends in the middle of other text", "a quote is missing, or one inside the string needs the other kind round it")
			return v, false
		}
		return v, ok
	}
	number, n, err := cond.Number(p.rest())
	if n > 0 {
		v.Kind, v.Text = graph.Number, number.Text()
	} else {
		n = cond.WordLen(p.rest())
		v.Text = p.rest()[:n]
	}
	p.at += n
	switch {
	case p.peek("${"):
		p.fail(p.at, "a variable must be inside quotes", `write "${NAME}"`)
	case n == 0 && ends():
		p.unexpected("a value", "")
	case !ends() && (n == 0 || !p.atKey()):
		p.fail(start, "this value needs quotes", "only numbers, and words of letters, digits and _, go without")
	case err != nil:
		p.fail(start, err.Error(), "put it in quotes if it is text")
	case !isKey && strings.HasPrefix(strings.TrimLeft(p.rest(), " \t"), "=>"):
		p.fail(start, "a value is missing before this name", "write name => value")
	default:
		return v, true
	}
	return v, false
}

func (p *parser) list() (graph.Value, bool) {
	v := graph.Value{Kind: graph.List, Pos: p.pos(p.at)}
	open := p.enter()
	for p.space(); !p.accept("]"); p.space() {
		if p.done() || p.peek("}") || p.atKey() || len(v.Items) > 0 && p.atStatement() {
			if len(v.Items) == 0 && p.atKey() {
				p.fail(open, "a list cannot hold key => value pairs", "write a hash in braces: { key => value }")
			} else if !p.unwinding {
				p.fail(open, "this [ is never closed", "add the missing ]")
			}
			return v, false
		}
		comma := p.at
		if len(v.Items) > 0 {
			if !p.accept(",") {
				p.unexpected("a comma or ]", "the items of a list are separated by commas")
			} else {
				p.space()
				if p.peek("]") {
					p.fail(comma, "a list cannot end with a comma", "remove it")
					continue
				}
			}
		}
		item, ok := p.value()
		if !ok {
			return v, false
		}
		v.Items = append(v.Items, item)
	}
	p.depth--
	return v, true
}

func (p *parser) hash() (graph.Value, bool) {
	v := graph.Value{Kind: graph.Map, Hashed: true, Pos: p.pos(p.at)}
	index, written := map[string]int{}, map[string]bool{}
	for open := p.enter(); !p.closed(open); {
		start := p.at
		if p.accept(",") {
			p.fail(start, "the entries of a hash are separated by white space alone", "remove the ,")
			continue
		}
		key, ok := p.scalar(true)
		spelled := p.text[start:p.at]
		if !ok || !p.arrow(start) {
			return v, false
		}
		if written[spelled] {
			p.fail(start, fmt.Sprintf("the key %q is in this hash twice", key.Text), "keep one, and give it a list if it needs several values")
		}
		written[spelled] = true
		value, ok := p.value()
		if !ok {
			return v, false
		}
		if i, ok := index[key.Text]; ok { // Logstash lets the last of "a" and 'a' win
			v.Entries[i].Value = value
		} else {
			index[key.Text], v.Entries = len(v.Entries), append(v.Entries, graph.Entry{Key: key.Text, Value: value, Pos: key.Pos})
		}
	}
	return v, true
}
