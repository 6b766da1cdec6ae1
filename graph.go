package sluice

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// Vertex is one component of a pipeline, as in a graph file.
type Vertex struct {
	// ID is what edges, logs and stored state know it by.
	ID string
	// Component is a kind and a name, such as "filter-grok".
	Component string
	// Options hold strings, numbers, booleans, durations and field paths, and slices and maps of
	// those. The keys of a Go map are taken in sorted order; a plugin.Map keeps its own.
	Options map[string]any
	// To are the ids that events go to next. A predicate has Arms instead.
	To   []string
	Arms []Arm
	// Shards are the outputs of an output-sharded, and Weight is a shard's part of the traffic.
	Shards []Vertex
	Weight int
}

// Arm is one way out of a predicate. The first arm whose condition holds takes the event.
type Arm struct {
	Condition string
	To        []string
}

// Else is the condition of the arm that takes what no earlier arm did.
const Else = "__ELSE__"

// vertices lowers Go values to the engine's graph. The place of each part is its path in the Config,
// such as Graph[parse].Options[match].
func vertices(from []Vertex, path string, problems *plugin.Problems) []*graph.Vertex {
	var lowered []*graph.Vertex
	for i, v := range from {
		path := path + "[" + cmp.Or(v.ID, strconv.Itoa(i)) + "]"
		at := plugin.Pos{File: path}
		if v.ID == "" || v.Component == "" {
			problems.Errorf(plugin.CodeSyntax, at, "a vertex needs an ID and a Component")
		}
		if _, found := v.Options["id"]; found {
			problems.Errorf(graph.CodeUnknownOption, at, "id is not an option in a graph").Hintf("use the field ID")
		}
		if v.Weight < 0 || v.Weight > 1_000_000 || v.Weight > 0 && !strings.Contains(path, ".Shards[") {
			problems.Errorf(plugin.CodeInvalidOption, at, "only a shard has a Weight, which is from 1 to 1000000")
		}
		vertex := &graph.Vertex{
			ID: v.ID, Component: v.Component, Weight: v.Weight, Pos: at, ComponentPos: at,
			Options: entries(v.Options, path+".Options", problems),
			To:      refs(v.To, path+".To"),
			Shards:  vertices(v.Shards, path+".Shards", problems),
		}
		for j, arm := range v.Arms {
			path := fmt.Sprintf("%s.Arms[%d]", path, j)
			at := plugin.Pos{File: path, Line: 1, Column: 1}
			vertex.Arms = append(vertex.Arms, graph.Arm{Condition: strings.TrimSpace(arm.Condition), To: refs(arm.To, path+".To"), Pos: at})
		}
		lowered = append(lowered, vertex)
	}
	return lowered
}

func refs(ids []string, path string) (edges []graph.Ref) {
	for _, id := range ids {
		edges = append(edges, graph.Ref{ID: id, Pos: plugin.Pos{File: path}})
	}
	return edges
}

func entries(options map[string]any, path string, problems *plugin.Problems) []graph.Entry {
	return value(reflect.ValueOf(options), path, 0, problems).Entries
}

// value lowers an option's value.
func value(v reflect.Value, path string, depth int, problems *plugin.Problems) graph.Value {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	out := graph.Value{Pos: plugin.Pos{File: path}}
	add := func(key, item reflect.Value) {
		name := value(key, path, depth+1, problems).Text
		lowered := value(item, path+"["+name+"]", depth+1, problems)
		out.Entries = append(out.Entries, graph.Entry{Key: name, Value: lowered, Pos: lowered.Pos})
	}
	switch {
	case !v.IsValid():
	case depth > plugin.DefaultLimits().Nesting:
		problems.Errorf(plugin.CodeLimit, out.Pos, "the value is nested too deeply")
	case v.Kind() == reflect.String:
		out.Kind, out.Text = graph.String, v.String()
	case isText(v.Interface()):
		out.Kind, out.Text = graph.String, fmt.Sprint(v.Interface())
	case v.Kind() == reflect.Bool:
		out.Kind, out.Text = graph.Bool, strconv.FormatBool(v.Bool())
	case v.CanInt():
		out.Kind, out.Text = graph.Number, strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		out.Kind, out.Text = graph.Number, strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		// A whole float is a whole number, since that is how encoding/json hands those over.
		out.Kind, out.Text = graph.Number, strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	case v.Kind() == reflect.Map:
		out.Kind = graph.Map
		for key, item := range v.Seq2() {
			add(key, item)
		}
		slices.SortFunc(out.Entries, func(a, b graph.Entry) int { return strings.Compare(a.Key, b.Key) })
	case v.Kind() == reflect.Slice && isPair(v.Type().Elem()):
		out.Kind = graph.Map
		for _, pair := range v.Seq2() {
			add(pair.Field(0), pair.Field(1))
		}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		out.Kind = graph.List
		for i := range v.Len() {
			out.Items = append(out.Items, value(v.Index(i), fmt.Sprintf("%s[%d]", path, i), depth+1, problems))
		}
	default:
		problems.Errorf(plugin.CodeInvalidOption, out.Pos, "a config cannot hold this %s", v.Type()).
			Hintf("use a string, a finite number, a boolean, a duration, a slice or a map")
	}
	return out
}

func isText(v any) bool {
	switch v.(type) {
	case time.Duration, event.Path, event.Template:
		return true
	}
	return false
}

func isPair(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[plugin.Spec]().PkgPath() && strings.HasPrefix(t.Name(), "Pair[")
}
