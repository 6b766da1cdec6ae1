package fluentbit

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
)

// processorsOf adds the processors of an input or an output, and returns the way in.
func (l *lowering) processorsOf(owner *section, next []graph.Ref) []graph.Ref {
	for _, s := range slices.Backward(owner.processors) {
		conditions := s.entries("condition")
		s.entries("alias")
		if m := matchOf(s); m.wildcard != "*" {
			s.ignore("as in Fluent Bit, a processor gets every record of its "+owner.kind+"; give it a condition", "match", "match_regex")
		}
		if s.name() == "modify" { // whose conditions are its own unless they are a mapping
			conditions = slices.DeleteFunc(conditions, func(e graph.Entry) bool { return e.Value.Kind != graph.Map })
			s.properties = slices.DeleteFunc(s.properties, func(e graph.Entry) bool { return isKey(e.Key, "condition") && e.Value.Kind == graph.Map })
		}
		if s.name() == "rewrite_tag" && owner.kind != "input" {
			s.fail(s.at, "rewrite_tag cannot be the processor of an output").Hintf("list it under filters, with a match")
		}
		f, found := translate(s, filters())
		if !found {
			continue
		}
		way := l.chain(l.ids[owner], []component{f}, next)
		id := way[0].ID
		for _, condition := range conditions {
			way = l.ifHolds(condition, id, way, next)
		}
		next = way
	}
	return next
}

// ifHolds adds a predicate for each rule of a processor's condition.
func (l *lowering) ifHolds(written graph.Entry, owner string, then, otherwise []graph.Ref) []graph.Ref {
	condition := l.newSection("condition", written.Pos)
	l.fill(condition, written)
	all := condition.choice("op", "and", "or") == "and"
	way := otherwise
	if all {
		way = then
	}
	for _, e := range slices.Backward(condition.entries("rules")) {
		if all {
			way = l.ifRule(e, owner, way, otherwise)
		} else {
			way = l.ifRule(e, owner, then, way)
		}
	}
	if slices.Equal(way, otherwise) {
		l.fail(written.Pos, "this condition has no rules, so it is never true").Hintf("list them under rules")
	}
	condition.finish("a condition")
	return way
}

func (l *lowering) ifRule(written graph.Entry, owner string, then, otherwise []graph.Ref) []graph.Ref {
	s := l.newSection("rule", written.Value.Pos)
	l.fill(s, written)
	op := strings.ToLower(s.text("op", ""))
	operand := graph.Value{Kind: graph.List}
	for _, v := range s.all("value") {
		operand.Items = append(operand.Items, graph.Value{Kind: graph.String, Text: s.expand(v)})
	}
	if op != "in" && op != "not_in" && len(operand.Items) == 1 {
		operand = operand.Items[0]
	}
	s.need("field")
	condition := s.text("field", "") + " " + op + " " + string(load.ValueOf(operand).AppendJSON(nil))
	predicate := s.component("predicate-record").passContext()
	predicate.Arms = []graph.Arm{{Condition: condition, To: then, Pos: s.at}, {Condition: graph.Else, To: otherwise, Pos: s.at}}
	s.finish("a rule")
	return l.add(predicate.Vertex, l.unique(owner+"-if"), nil)
}
