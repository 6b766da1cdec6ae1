package logstash

import (
	"github.com/sluice/sluice/internal/config/outline"
	"github.com/sluice/sluice/internal/lang/cond"
)

// Outline says where the parts of the files are, in their joined text. Parse must have read them
// without an error.
func Outline(files []File, o Options) *outline.Outline {
	l := outliner{scanner: newScanner(files), Options: o}
	root := &outline.Node{Shape: "config"}
	for l.space(); !l.done(); l.space() {
		section := l.begin()
		section.Named, section.Key = true, l.name()
		section.Head, section.Shape = l.at, section.Key
		l.space()
		section.Body = l.at
		l.brackets(section, l.statement)
		root.Children = append(root.Children, section)
	}
	return &outline.Outline{Text: l.text, Root: root, Literals: l.literals, Arrow: " => "}
}

type outliner struct {
	scanner
	Options
	literals []outline.Span
}

func (l *outliner) begin() *outline.Node {
	return &outline.Node{Span: outline.Span{Start: l.at}, Head: l.at, Body: l.at}
}

// literal steps over a string or condition of the given length.
func (l *outliner) literal(length int) {
	l.literals = append(l.literals, outline.Span{Start: l.at, End: l.at + length})
	l.at += length
}

// name steps over a string, number or word, and returns its text.
func (l *outliner) name() string {
	start := l.at
	if l.atQuote() {
		l.literal(cond.QuotedLen(l.rest()))
		return l.text[start+1 : l.at-1]
	}
	_, digits, _ := cond.Number(l.rest())
	l.at += max(digits, len(l.word()), 1)
	return l.text[start:l.at]
}

// brackets reads the children of n, from its opening bracket to its closing one.
func (l *outliner) brackets(n *outline.Node, child func() *outline.Node) {
	n.Open = l.at
	l.at++
	for l.space(); !l.done() && !l.peek("}") && !l.peek("]"); l.space() {
		if l.peek(",") {
			n.Children[len(n.Children)-1].Comma = l.at
			l.at++
		} else {
			n.Children = append(n.Children, child())
		}
	}
	n.Close = l.at
	l.at = min(l.at+1, len(l.text))
	n.End = l.at
}

func (l *outliner) statement() *outline.Node {
	n := l.begin()
	if l.word() != "if" || l.opens(len("if")) {
		return l.value(n)
	}
	n.Shape, n.Chained = "if", true
	for more := true; more; {
		arm, isElse := l.arm()
		n.Children, n.End = append(n.Children, arm), arm.End
		l.space()
		more = !isElse && (l.word() == "else" || l.word() == "elseif")
	}
	return n
}

func (l *outliner) arm() (arm *outline.Node, isElse bool) {
	arm = l.begin()
	arm.Shape = "arm"
	l.accept("else")
	arm.Head = l.at
	l.space()
	isElse = !l.accept("if")
	if !isElse {
		l.space()
		length, _, _ := cond.Scan(l.rest(), l.MaxNesting)
		l.literal(length)
		arm.Head = l.at
		l.space()
	}
	arm.Body = l.at
	l.brackets(arm, l.statement)
	arm.Idle = isElse && len(arm.Children) == 0
	return arm, isElse
}

func (l *outliner) entry() *outline.Node {
	n := l.begin()
	n.Named, n.Key = true, l.name()
	if l.SupportEscapes {
		n.Key = cond.Unescape(n.Key)
	}
	n.Head = l.at
	l.space()
	l.accept("=>")
	l.space()
	n.Body = l.at
	return l.value(n)
}

func (l *outliner) option() *outline.Node {
	n := l.entry()
	n.Option = n.Key != "shards"
	return n
}

// value reads the rest of n: a list, a hash, a plugin or a single value.
func (l *outliner) value(n *outline.Node) *outline.Node {
	_, digits, _ := cond.Number(l.rest())
	switch {
	case l.peek("["):
		n.Shape, n.Commas = "list", true
		l.brackets(n, func() *outline.Node { return l.value(l.begin()) })
	case l.peek("{"):
		n.Shape = "hash"
		l.brackets(n, l.entry)
	case digits > 0 && !l.opens(len(l.word())): // a key may follow a number without a space
		l.at += digits
		n.End = l.at
	default:
		name := l.name()
		n.End = l.at
		if l.opens(0) {
			n.Shape = "plugin " + name
			l.space()
			l.brackets(n, l.option)
		}
	}
	return n
}
