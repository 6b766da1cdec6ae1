package xml

import (
	"fmt"
	"slices"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// query is one entry of the option xpath. It belongs to one goroutine.
type query struct {
	expr     *xpath.Expr
	field    event.Path
	unusable error
	// readsNames says that the expression calls name(), and so must see prefixes as written.
	readsNames bool
}

func (f *filter) compile(entry plugin.Pair[string, event.Path]) (q query, err error) {
	var namespaces map[string]string
	if len(f.Namespaces) > 0 {
		namespaces = map[string]string{"xml": xmlNamespace}
		for _, n := range f.Namespaces {
			namespaces[strings.TrimPrefix(n.Key, "xmlns:")] = n.Value
		}
	}
	q = query{field: entry.Value, readsNames: strings.Count(entry.Key, "name(") > strings.Count(entry.Key, "local-name(")}
	if q.expr, err = xpath.CompileWithNS(entry.Key, namespaces); err != nil {
		return q, fmt.Errorf("the XPath %q cannot be read: %w", entry.Key, err)
	}
	return q, nil
}

// simplify applies to the children of n the options that only XPath sees.
func (f *filter) simplify(n *node) {
	if !f.RemoveNamespaces && !f.noBlanks && !f.noCDATA {
		return
	}
	c := n.first
	for n.first, n.last = nil, nil; c != nil; {
		next := c.next
		if c.kind == cdataNode && f.noCDATA {
			c.kind = textNode
		}
		if f.RemoveNamespaces {
			removeNamespaces(c)
		}
		if !f.noBlanks || c.kind != textNode || !blank(c.text) {
			n.add(c)
			f.simplify(c)
		}
		c = next
	}
}

func removeNamespaces(n *node) {
	n.name, n.prefix, n.uri = n.local, "", ""
	for link := &n.attributes; *link != nil; {
		if a := *link; a.kind == namespaceNode {
			*link = a.next
		} else {
			removeNamespaces(a)
			link = &a.next
		}
	}
}

func (f *filter) run(q *query, top *node, e *event.Event) (found bool, err error) {
	if q.unusable != nil {
		return false, q.unusable
	}
	var results []event.Value
	_, err = private.Guard(func() (err error) {
		results, err = q.evaluate(top, e.Arena(), &f.growth)
		return err
	})
	if err != nil {
		return false, fmt.Errorf("the XPath %q: %w", q.expr, err) // the library panics on a type error
	}
	switch {
	case len(results) == 0:
		return false, nil
	case len(results) == 1 && !f.ForceArray:
		return true, e.Set(q.field, results[0])
	}
	return true, e.Set(q.field, event.Array(results...))
}

func (q *query) evaluate(top *node, a *event.Arena, growth *load.Growth) (results []event.Value, err error) {
	switch result := q.expr.Evaluate(&cursor{at: top, top: top, readsNames: q.readsNames}).(type) {
	case bool:
		if result {
			return []event.Value{event.String("true")}, nil
		}
	case float64:
		return []event.Value{event.String(event.Float(result).Text())}, nil
	case string:
		return []event.Value{event.String(result)}, growth.Add(len(result))
	case *xpath.NodeIterator:
		nodes, text := make([]*node, 0, 8), make([]byte, 0, 256)
		for result.MoveNext() {
			nodes = append(nodes, result.Current().(*cursor).at)
			if len(nodes) > growth.Limit/8 { // nested steps can find a node many times
				return nil, event.TooLarge(growth.Limit)
			}
		}
		slices.SortFunc(nodes, func(a, b *node) int { return a.order - b.order })
		for _, n := range slices.Compact(nodes) {
			text = n.appendXML(text[:0])
			if err := growth.Add(len(text)); err != nil {
				return nil, err
			}
			results = append(results, event.String(a.Text(text)))
		}
	}
	return results, nil
}

// cursor implements xpath.NodeNavigator.
type cursor struct {
	at, top    *node
	readsNames bool
}

func (c *cursor) NodeType() xpath.NodeType {
	return [...]xpath.NodeType{
		documentNode: xpath.RootNode, elementNode: xpath.ElementNode, attributeNode: xpath.AttributeNode,
		textNode: xpath.TextNode, cdataNode: xpath.TextNode, commentNode: xpath.CommentNode,
	}[c.at.kind]
}

// Prefix calls the default namespace xmlns, as Logstash does, so that a bare name does not match in it.
func (c *cursor) Prefix() string {
	if c.at.prefix == "" && c.at.uri != "" && !c.readsNames {
		return "xmlns"
	}
	return c.at.prefix
}

func (c *cursor) LocalName() string                     { return c.at.local }
func (c *cursor) NamespaceURL() string                  { return c.at.uri }
func (c *cursor) Value() string                         { return c.at.value() }
func (c *cursor) Copy() xpath.NodeNavigator             { return new(*c) }
func (c *cursor) MoveToRoot()                           { c.at = c.top }
func (c *cursor) MoveToParent() bool                    { return c.move(c.at.parent) }
func (c *cursor) MoveToChild() bool                     { return c.move(c.at.first) }
func (c *cursor) MoveToPrevious() bool                  { return c.move(c.at.previous) }
func (c *cursor) MoveToNext() bool                      { return c.at.kind != attributeNode && c.move(c.at.next) }
func (c *cursor) MoveToFirst() bool                     { return c.at.previous != nil && c.move(c.at.parent.first) }
func (c *cursor) MoveTo(other xpath.NodeNavigator) bool { return c.move(other.(*cursor).at) }

func (c *cursor) MoveToNextAttribute() bool {
	a := c.at.attributes
	if c.at.kind == attributeNode {
		a = c.at.next
	}
	for a != nil && a.kind == namespaceNode {
		a = a.next
	}
	return c.move(a)
}

func (c *cursor) move(to *node) bool {
	if to != nil {
		c.at = to
	}
	return to != nil
}
