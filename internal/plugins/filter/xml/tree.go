package xml

import (
	"iter"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/textview"
)

type nodeKind uint8

const (
	documentNode nodeKind = iota
	elementNode
	attributeNode
	namespaceNode // an xmlns attribute
	textNode
	cdataNode
	commentNode
)

// node is a part of a document. It is valid until its parser's next parse.
type node struct {
	kind                     nodeKind
	order                    int // the place in the document
	name, prefix, local, uri string
	// text has its references replaced, and raw is as written.
	text, raw              string
	parent, previous, next *node
	first, last            *node // children
	attributes             *node // the first; they are linked by next
}

func (n *node) isText() bool { return n.kind == textNode || n.kind == cdataNode }

func (n *node) children() iter.Seq[*node] { return n.first.andSiblings() }

func (n *node) andSiblings() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for c := n; c != nil && yield(c); {
			c = c.next
		}
	}
}

func (n *node) add(child *node) {
	child.parent, child.previous, child.next = n, n.last, nil
	if n.last == nil {
		n.first = child
	} else {
		n.last.next = child
	}
	n.last = child
}

// value is XPath's string value.
func (n *node) value() string {
	switch {
	case n.kind > elementNode:
		return n.text
	case n.first != nil && n.first == n.last && n.first.isText():
		return n.first.text
	}
	return textview.Of(n.appendText(nil))
}

func (n *node) appendText(dst []byte) []byte {
	for c := n.first; c != nil; c = c.next {
		if c.isText() {
			dst = append(dst, c.text...)
		} else {
			dst = c.appendText(dst)
		}
	}
	return dst
}

// appendXML writes the node as Logstash's parser does, with the attributes in order of name.
func (n *node) appendXML(dst []byte) []byte {
	switch n.kind {
	case textNode:
		return appendEscaped(dst, n.text, "&<>\r")
	case cdataNode:
		return append(append(append(dst, "<![CDATA["...), n.text...), "]]>"...)
	case commentNode:
		return append(append(append(dst, "<!--"...), n.text...), "-->"...)
	case documentNode:
		dst = append(dst, `<?xml version="1.0" encoding="UTF-8"?>`+"\n"...)
	case elementNode:
		dst = append(append(dst, '<'), n.name...)
		for _, a := range slices.SortedFunc(n.attributes.andSiblings(), func(a, b *node) int { return strings.Compare(a.name, b.name) }) {
			dst = append(append(append(dst, ' '), a.name...), `="`...)
			dst = append(appendEscaped(dst, a.text, "&<>\"\r\n\t"), '"')
		}
		if n.first == nil {
			return append(dst, "/>"...)
		}
		dst = append(dst, '>')
	default:
		return append(dst, n.text...)
	}
	for c := n.first; c != nil; c = c.next {
		dst = c.appendXML(dst)
	}
	if n.kind == elementNode {
		dst = append(append(append(dst, "</"...), n.name...), '>')
	}
	return dst
}

func appendEscaped(dst []byte, s, special string) []byte {
	references := [...]string{"&amp;", "&lt;", "&gt;", "&quot;", "&#xD;", "&#10;", "&#9;"}
	for {
		i := strings.IndexAny(s, special)
		if i < 0 {
			return append(dst, s...)
		}
		dst, s = append(append(dst, s[:i]...), references[strings.IndexByte("&<>\"\r\n\t", s[i])]...), s[i+1:]
	}
}
