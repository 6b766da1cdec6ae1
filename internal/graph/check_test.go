package graph

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin"
)

// build reads vertices such as "id component target target", separated by semicolons. A target
// role=x is that option, +id is a shard, and cond:id is an arm.
func build(text string) *Graph {
	g := new(Graph)
	for i, line := range strings.Split(text, ";") {
		words := strings.Fields(line)
		v := &Vertex{ID: words[0], Component: words[1], Pos: plugin.Pos{Line: i + 1}}
		for _, word := range words[2:] {
			if role, ok := strings.CutPrefix(word, "role="); ok {
				v.Options = []Entry{{Key: "role", Value: Value{Kind: String, Text: role}}}
			} else if id, ok := strings.CutPrefix(word, "+"); ok {
				v.Shards = append(v.Shards, &Vertex{ID: id, Component: "output-x", Pos: v.Pos})
			} else if condition, id, ok := strings.Cut(word, ":"); ok {
				v.Arms = append(v.Arms, Arm{Condition: condition, To: []Ref{{id, v.Pos}}, Pos: v.Pos})
			} else {
				v.To = append(v.To, Ref{word, v.Pos})
			}
		}
		g.Vertices = append(g.Vertices, v)
	}
	return g
}

func TestCheck(t *testing.T) {
	for text, want := range map[string][]string{
		"in input-x p; p predicate-x [a]:f __ELSE__:out; f filter-x out; out output-x": nil,
		"in input-x k; k queue-kafka role=produce":                                     nil,
		"k queue-kafka role=consume out; out output-x":                                 nil,
		"in stdin out; out stdout":                                                     nil,
		"in input-x out; out output-sharded +a +b":                                     nil,

		"b filter-x a out; a filter-x b; in input-x a; out output-x":     {"cycle: the graph has a cycle: a -> b -> a"},
		"in input-x a; a filter-x a":                                     {"a -> a"},
		"in input-x prase; parse filter-x out; out output-x":             {`unknown-id: there is no vertex "prase" did you mean "parse"?`},
		"in input-x out; out output-x; out output-y":                     {"duplicate-id"},
		"in input-x f; f filter-x in":                                    {`bad-edge: "in" is an input`},
		"in input-x out; out output-x f; f filter-x out":                 {`bad-edge: the output "out"`},
		"in input-x east; out output-sharded +east":                      {"shard-edge"},
		"in input-x out/east; out output-sharded +east":                  {"shard-edge"},
		"in input-x out; out output-x +east":                             {"only output-sharded"},
		"in input-x out; out output-sharded":                             {"has no shards"},
		"in input-x out; out output-sharded +a +a":                       {"duplicate-id"},
		"in input-x out; a filter-x b; b filter-x out; out output-x":     {`unreachable: no input reaches "a"`},
		"in input-x a; a filter-x b; b filter-x":                         {`dead-end: the filter "b"`},
		"in input-x k; k queue-kafka":                                    {"dead-end"},
		"in input-x k; k queue-kafka role=consume out; out output-x":     {"only consumes"},
		"in input-x k; k queue-kafka role=produce out; out output-x":     {"only produces"},
		"in input-x f; f filter-x [a]:out; out output-x":                 {"not a predicate"},
		"in input-x p; p predicate-x out; out output-x":                  {"needs a condition"},
		"in input-x p; p predicate-x __ELSE__:out [a]:out; out output-x": {"after __ELSE__"},
		"f filter-x out; out output-x":                                   {"no input"},
		"in input-x nowhere a; a filter-x a; lone output-x; end input-x": {"unknown-id", "cycle", "unreachable", "dead-end"},
	} {
		got := build(text).Check()
		if !slices.EqualFunc(got, want, func(p plugin.Problem, want string) bool {
			return strings.Contains(string(p.Code)+": "+p.Message+" "+p.Hint, want)
		}) {
			t.Errorf("%s\n got: %#v\nwant: %q", text, got, want)
		}
	}
}

func TestWithQueues(t *testing.T) {
	const text = "a input-x f out; b input-x out f; c input-x q; d input-x q f; q queue-memory f; f filter-x out; out output-x"
	original := build(text)
	g := original.WithQueues()
	var got []string
	for _, v := range g.Vertices {
		line := v.ID
		for _, edge := range v.To {
			line += " " + edge.ID
		}
		if v.Generated {
			line += " (" + v.Component + ")"
		}
		got = append(got, line)
	}
	want := []string{"a f-queue", "f-queue f out (queue-memory)", "b f-queue", "c q", "d q f-queue-2", "f-queue-2 f (queue-memory)", "q f", "f out", "out"}
	if !slices.Equal(got, want) || len(g.Check()) > 0 {
		t.Errorf("got %q", got)
	}
	if len(original.Vertices[0].To) != 2 || len(g.WithQueues().Vertices) != len(g.Vertices) {
		t.Error("the original changed, or a second call added queues")
	}
}
