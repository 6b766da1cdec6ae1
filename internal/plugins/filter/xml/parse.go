package xml

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/plugin"
)

// document is what could be read of a text. Logstash parses twice, with parsers that differ in
// what they forgive, which is why encoding/xml cannot stand in.
type document struct {
	top, root *node
	// malformed stops store_xml. XPath still sees what came before it.
	malformed error
	// blemish is a fault that only strict parsing refuses.
	blemish   error
	overLimit error
}

// parser belongs to one goroutine.
type parser struct {
	limits plugin.Limits
	nodes  []node // reused from one document to the next
	document
	source, rest string
	count        int
	scope        map[string]string // prefix to namespace URI
	entities     map[string]string
	expanded     int // bytes that entities have added
}

const (
	space     = " \t\n"
	keptNodes = 512
)

func (p *parser) release() {
	clear(p.nodes)
	*p = parser{limits: p.limits, nodes: p.nodes}
}

func (p *parser) newNode(kind nodeKind) *node {
	if p.nodes == nil {
		p.nodes = make([]node, keptNodes)
	}
	p.count++
	if p.count > len(p.nodes) {
		return &node{kind: kind, order: p.count}
	}
	p.nodes[p.count-1] = node{kind: kind, order: p.count}
	return &p.nodes[p.count-1]
}

// hasRoom ends the reading of a document that has too many nodes.
func (p *parser) hasRoom() bool {
	most := p.limits.JSONValues
	if most == 0 || p.count <= most {
		return true
	}
	p.note(&p.overLimit, "more than %d nodes would not fit in memory (the setting limits.memory)", most)
	p.rest = ""
	return false
}

// note keeps the first fault of its sort.
func (p *parser) note(sort *error, format string, args ...any) {
	if *sort == nil {
		at := plugin.Pos{Line: 1, Column: 1}.Advance(p.source[:len(p.source)-len(p.rest)])
		*sort = fmt.Errorf("XML line %d, column %d: %s", at.Line, at.Column, fmt.Sprintf(format, args...))
	}
}

// stop notes a fault after which nothing more is read.
func (p *parser) stop(format string, args ...any) {
	p.note(&p.malformed, format, args...)
	p.rest = ""
}

func (p *parser) parse(text string) document {
	if text = strings.TrimPrefix(text, "\uFEFF"); strings.Contains(text, "\r") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	*p = parser{limits: p.limits, nodes: p.nodes, source: text, rest: text}
	p.top = p.newNode(documentNode)
	p.content(p.top, 0)
	if p.root == nil {
		p.stop("there is no element")
	}
	return p.document
}

func (p *parser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) skipSpace() {
	for p.rest != "" && p.rest[0] <= ' ' {
		p.rest = p.rest[1:]
	}
}

func (p *parser) until(end string) string {
	text, rest, found := strings.Cut(p.rest, end)
	if !found {
		p.stop("%s is missing", end)
	}
	p.rest = rest
	return text
}

// nameLength returns the length of the XML name with which s starts.
func nameLength(s string) int {
	for i := range len(s) {
		c := s[i]
		letter := 'a' <= c|0x20 && c|0x20 <= 'z' || c >= utf8.RuneSelf || c == '_' || c == ':'
		if !letter && (i == 0 || c != '-' && c != '.' && (c < '0' || c > '9')) {
			return i
		}
	}
	return len(s)
}

// name also skips the space after the name.
func (p *parser) name() string {
	name := p.rest[:nameLength(p.rest)]
	p.rest = p.rest[len(name):]
	if name == "" {
		p.stop("a name is missing")
	}
	p.skipSpace()
	return name
}

// content reads the children of parent, and its end tag.
func (p *parser) content(parent *node, depth int) {
	for p.rest != "" && p.hasRoom() {
		switch {
		case p.rest[0] != '<':
			p.text(parent)
		case p.skip("</"):
			if name := p.name(); name != parent.name || !p.skip(">") {
				p.stop("</%.40s> does not close <%.40s>", name, parent.name)
			}
			return
		case p.skip("<!--"):
			p.leaf(parent, commentNode, p.until("-->"))
		case depth > 0 && p.skip("<![CDATA["):
			p.leaf(parent, cdataNode, p.until("]]>"))
		case p.skip("<?"):
			p.until("?>")
		case p.root == nil && p.skip("<!DOCTYPE"):
			p.doctype()
		case depth == 0 && p.root != nil:
			p.stop("there is a second root element")
		case depth >= p.limits.Nesting:
			p.note(&p.overLimit, "elements are nested deeper than limits.nesting (%d)", p.limits.Nesting)
			p.rest = ""
		default:
			p.element(parent, depth)
		}
	}
	if depth > 0 {
		p.stop("<%.40s> is not closed", parent.name)
	}
}

func (p *parser) leaf(parent *node, kind nodeKind, raw string) *node {
	n := p.newNode(kind)
	n.text, n.raw = raw, raw
	parent.add(n)
	return n
}

func (p *parser) text(parent *node) {
	raw, _, _ := strings.Cut(p.rest, "<")
	if parent != p.top {
		p.leaf(parent, textNode, raw).text = p.unescape(raw)
	} else if strings.Trim(raw, space) != "" {
		p.note(&p.blemish, "there is text outside the root element")
	}
	p.rest = p.rest[len(raw):]
}

func (p *parser) named(kind nodeKind) *node {
	n := p.newNode(kind)
	n.name = p.name()
	n.local = n.name
	if strings.IndexByte(n.name, ':') > 0 {
		n.prefix, n.local, _ = strings.Cut(n.name, ":")
	}
	return n
}

func (p *parser) element(parent *node, depth int) {
	p.rest = p.rest[1:]
	n := p.named(elementNode)
	if n.name == "" {
		return
	}
	parent.add(n)
	if depth == 0 {
		p.root = n
	}
	p.attributes(n)
	outer := p.declare(n)
	if !p.skip("/>") {
		if !p.skip(">") {
			p.stop("the tag <%.40s> does not end", n.name)
		}
		p.content(n, depth+1)
	}
	for _, binding := range outer {
		p.scope[binding[0]] = binding[1]
	}
}

func (p *parser) attributes(n *node) {
	names := make([]string, 0, 16)
	for link := &n.attributes; p.rest != "" && p.rest[0] != '>' && p.rest[0] != '/' && p.hasRoom(); p.skipSpace() {
		a := p.named(attributeNode)
		equals := p.skip("=")
		p.skipSpace()
		if !equals || !p.atQuote() {
			p.stop("the attribute %.40s has no quoted value", a.name)
			return
		}
		if a.raw = p.quoted(); strings.Contains(a.raw, "<") {
			p.note(&p.malformed, "the attribute %.40s holds a <", a.name)
		}
		a.text, a.parent = p.unescape(a.raw), n
		if a.name == "xmlns" || a.prefix == "xmlns" {
			a.kind = namespaceNode
		}
		*link, link, names = a, &a.next, append(names, a.name)
	}
	slices.Sort(names)
	if len(slices.Compact(names)) < len(names) {
		p.note(&p.malformed, "<%.40s> repeats an attribute", n.name)
	}
}

func (p *parser) atQuote() bool { return p.rest != "" && (p.rest[0] == '"' || p.rest[0] == '\'') }

func (p *parser) quoted() string {
	quote := p.rest[:1]
	p.rest = p.rest[1:]
	return p.until(quote)
}

// declare puts the element's namespaces in scope and resolves its names. It returns the prefixes
// and URIs that it has hidden.
func (p *parser) declare(n *node) (outer [][2]string) {
	for a := n.attributes; a != nil; a = a.next {
		if a.kind == namespaceNode {
			if p.scope == nil {
				p.scope = map[string]string{}
			}
			_, prefix, _ := strings.Cut(a.name, ":")
			outer, p.scope[prefix] = append(outer, [2]string{prefix, p.scope[prefix]}), a.text
		}
	}
	p.resolve(n)
	for a := n.attributes; a != nil; a = a.next {
		if a.kind == attributeNode && a.prefix != "" {
			p.resolve(a)
		}
	}
	return outer
}

const xmlNamespace = "http://www.w3.org/XML/1998/namespace"

func (p *parser) resolve(n *node) {
	n.uri = p.scope[n.prefix]
	if n.prefix == "xml" {
		n.uri = xmlNamespace
	} else if n.uri == "" && n.prefix != "" {
		p.note(&p.malformed, "the prefix %.40s is not declared", n.prefix)
	}
}
