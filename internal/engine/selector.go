package engine

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
)

// A large config is mostly a run of tests such as `if [type] == "x"`, of which a batch passes few.
// A worker notes which texts its batch has in that field, and then takes the whole batch past each
// such predicate without looking at its events again.

// selector is the field that all of a predicate's conditions start from, and the texts they accept.
type selector struct {
	field event.Path
	texts map[string]bool
}

func newSelector(n *Node) *selector {
	if n.Predicate == nil {
		return nil
	}
	s := &selector{texts: map[string]bool{}}
	for i, arm := range n.Vertex.Arms {
		if arm.Condition == graph.Else {
			continue
		}
		field, texts := n.Predicate.Selects(i)
		if field.IsZero() || i > 0 && !field.Equal(s.field) {
			return nil
		}
		s.field = field
		for _, text := range texts {
			s.texts[text] = true
		}
	}
	if s.field.IsZero() {
		return nil
	}
	return s
}

// census is the distinct texts of one field among all the events that wait for one node.
type census struct {
	node  *Node // nil if it describes nothing
	field event.Path
	texts []string
}

const maxCensusTexts = 16

// bypass sends all the events down the __ELSE__ arm, or ends them, if it is sure that no condition
// of n holds for any. It reports whether it did.
func (w *worker) bypass(n *Node, events []*event.Event) bool {
	s, c := n.selector, &w.census
	known := s != nil && c.node == n && c.field.Equal(s.field)
	if c.node = nil; s == nil || !known && !c.take(s, events) || slices.ContainsFunc(c.texts, func(text string) bool { return s.texts[text] }) {
		return false
	}
	last := len(n.Vertex.Arms) - 1
	if n.Vertex.Arms[last].Condition != graph.Else {
		w.drop(n, events)
		return true
	}
	n.Counters.Out.Add(int64(len(events)))
	w.forward(n, last, events)
	if to := n.routes[last].targets; len(to) == 1 && to[0].selector != nil && len(w.inbox[to[0].index]) == len(events) {
		c.node = to[0]
	}
	return true
}

// take gives up at a value that s might accept, or at too many.
func (c *census) take(s *selector, events []*event.Event) bool {
	c.field, c.texts = s.field, c.texts[:0]
	for _, e := range events {
		v, exists := e.Get(s.field)
		if text, ok := v.Str(); exists && (!ok || !slices.Contains(c.texts, text)) {
			if !ok || s.texts[text] || len(c.texts) == maxCensusTexts {
				return false
			}
			c.texts = append(c.texts, text)
		}
	}
	return true
}
