package yaml

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/config/outline"
)

// Outline says where the parts of the files are, in their joined text. Each text ends with a line
// feed, and Parse must have read it without an error. The result is nil if a text is too odd to follow.
func Outline(texts []string) *outline.Outline {
	l := outliner{values: map[*outline.Node]*yaml.Node{}}
	l.Outline = &outline.Outline{Text: strings.Join(texts, ""), Root: &outline.Node{Shape: "map"}, Arrow: ": "}
	for _, text := range texts {
		l.file = &reader{text: text}
		_, l.isJSON = l.file.json()
		for _, document := range l.file.documents() {
			if document.Kind == yaml.MappingNode {
				l.Root.Children = append(l.Root.Children, l.node(document).Children...)
			}
		}
		if !l.isJSON {
			l.Indented, l.OneLine = true, l.oneLine
		}
		l.base += len(text)
	}
	for _, top := range l.Root.Children {
		l.Shares = l.Shares || top.Key != "graph"
	}
	if l.lost {
		return nil
	}
	return l.Outline
}

type outliner struct {
	*outline.Outline
	values map[*outline.Node]*yaml.Node
	// file is being read, and starts at the offset base.
	file   *reader
	base   int
	isJSON bool
	// at is the end of what has been read. lost says that the library gave a place before that.
	at   int
	lost bool
}

func (l *outliner) peek(chars string) bool {
	return l.at < len(l.Text) && strings.IndexByte(chars, l.Text[l.at]) >= 0
}

// skipTo moves to the first of chars, or to the end.
func (l *outliner) skipTo(chars string) {
	for l.at < len(l.Text) && !l.peek(chars) {
		l.at++
	}
}

// space skips white space and comments.
func (l *outliner) space() {
	for l.peek(" \t\n#") {
		if l.peek("#") {
			l.skipTo("\n")
		} else {
			l.at++
		}
	}
}

// accept steps over a character if that comes next, and returns its offset, or else 0.
func (l *outliner) accept(char string) int {
	start := l.at
	l.space()
	if !l.peek(char) {
		l.at = start
		return 0
	}
	l.at++
	return l.at - 1
}

// node reads a value.
func (l *outliner) node(y *yaml.Node) *outline.Node {
	n := &outline.Node{}
	l.values[n] = y
	if y.Kind == yaml.ScalarNode && y.Style == 0 && y.Value == "" && y.Anchor == "" {
		n.Start, n.Head, n.Body, n.End = l.at, l.at, l.at, l.at
		return n
	}
	start := l.base + l.file.offset(l.file.pos(y))
	l.lost = l.lost || start < l.at
	l.at = max(l.at, start)
	l.Shares = l.Shares || y.Anchor != ""
	n.Start, n.Head = l.at, l.at
	for (y.Anchor != "" || y.Style&yaml.TaggedStyle != 0) && l.peek("&!") {
		l.skipTo(" \t\n")
		l.space()
	}
	n.Body = l.at
	switch y.Kind {
	case yaml.AliasNode:
		l.at = min(l.at+len("*")+len(y.Value), len(l.Text))
	case yaml.ScalarNode:
		l.scalar(y)
	default:
		l.collection(n, y)
	}
	n.End = l.at
	return n
}

func (l *outliner) scalar(y *yaml.Node) {
	start := l.at
	switch {
	case l.peek(`"`):
		for l.at++; l.at < len(l.Text) && !l.peek(`"`); l.at++ {
			if l.peek(`\`) {
				l.at++
			}
		}
		l.at++
	case l.peek("'"):
		for l.peek("'") { // a quote inside is doubled
			l.at++
			l.skipTo("'")
			l.at++
		}
	case l.peek("|>"):
		l.skipTo("\n")
		start = l.at
		l.follow(y.Value)
		l.skipTo("\n")
	default:
		l.follow(y.Value)
	}
	l.lost = l.lost || l.at >= len(l.Text)
	l.at = min(l.at, len(l.Text))
	l.Literals = append(l.Literals, outline.Span{Start: start, End: l.at})
}

// follow steps over a value that is spelled as it is, but for its white space.
func (l *outliner) follow(value string) {
	for _, word := range strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }) {
		for l.peek(" \t\n") {
			l.at++
		}
		if !strings.HasPrefix(l.Text[l.at:], word) {
			l.lost = true
			return
		}
		l.at += len(word)
	}
}

func (l *outliner) collection(n *outline.Node, y *yaml.Node) {
	bracketed := l.peek("[{")
	if bracketed {
		n.Open, n.Commas, n.Flow = l.at, true, !l.isJSON
		l.at++
	}
	n.Shape = "list"
	if y.Kind == yaml.MappingNode {
		n.Shape = "map"
	}
	for rest := y.Content; len(rest) > 0; {
		var child *outline.Node
		if y.Kind == yaml.MappingNode {
			child, rest = l.entry(rest[0], rest[1]), rest[2:]
		} else {
			child, rest = l.item(rest[0], bracketed), rest[1:]
		}
		if bracketed {
			child.Comma = l.accept(",")
		}
		n.Children = append(n.Children, child)
	}
	if bracketed {
		n.Close = l.accept("]}")
		l.lost = l.lost || n.Close == 0
	}
}

func (l *outliner) entry(key, value *yaml.Node) *outline.Node {
	head := l.node(key)
	l.accept(":")
	n := l.node(value)
	n.Start, n.Head, n.Named, n.Key = head.Start, head.End, true, key.Value
	if n.Key == "options" && n.Shape == "map" {
		n.Shape = "options"
		for _, option := range n.Children {
			option.Option = true
		}
	}
	return n
}

func (l *outliner) item(value *yaml.Node, bracketed bool) *outline.Node {
	if bracketed {
		return l.node(value)
	}
	dash := l.accept("-")
	l.lost = l.lost || dash == 0
	n := l.node(value)
	n.Start, n.Head = dash, dash
	return n
}

// oneLine writes a value as it stands between brackets, where more needs quotes than elsewhere.
func (l *outliner) oneLine(n *outline.Node) string {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{l.values[n]}}
	text, _ := yaml.Marshal(list) // the library writes what it has read, and the caller checks the result
	return strings.TrimSuffix(strings.TrimPrefix(string(text), "["), "]\n")
}
