package logstash

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/plugin"
)

// Write returns the graph as a Logstash config. Plugins keep their written ids; the queue and the
// predicates, which a config cannot name, get those that Parse gives them.
func Write(g *graph.Graph, o Options) ([]byte, error) {
	whole := graph.Graph{Vertices: g.Vertices, InputOptional: true}
	for _, problem := range whole.Check() {
		if problem.Severity == plugin.SeverityError {
			return nil, fmt.Errorf("cannot convert a graph with errors: %s", problem.Message)
		}
	}
	inputs, filters, outputs, err := sectionsOf(g)
	if err != nil {
		return nil, err
	}
	w := writer{Options: o, twins: map[string]int{}}
	w.section("input", inputs)
	w.section("filter", filters)
	w.section("output", outputs)
	if w.err != nil {
		return nil, w.err
	}
	return w.out, nil
}

// writer's methods take newline, a line break and the indentation of the current line.
type writer struct {
	Options
	out   []byte
	twins map[string]int
	// vertex is the one being written, and err the first reason why one could not be.
	vertex *graph.Vertex
	err    error
}

const step = "  "

func (w *writer) write(parts ...string) {
	for _, part := range parts {
		w.out = append(w.out, part...)
	}
}

func (w *writer) refuse(format string, args ...any) {
	if w.err == nil {
		w.err = inexpressible(w.vertex, format, args...)
	}
}

func (w *writer) section(name string, body []statement) {
	if len(body) == 0 {
		return
	}
	if len(w.out) > 0 {
		w.write("\n")
	}
	w.write(name, " {")
	w.statements(body, "\n"+step)
	w.write("\n}\n")
}

func (w *writer) statements(body []statement, newline string) {
	for _, s := range body {
		w.vertex = s.vertex
		if len(s.bodies) == 0 {
			w.plugin(s.vertex, newline)
		} else {
			w.branch(s, newline)
		}
	}
}

func (w *writer) branch(s statement, newline string) {
	for i, arm := range s.vertex.Arms {
		w.vertex = s.vertex
		switch {
		case arm.Condition == graph.Else && i == 0:
			w.statements(s.bodies[0], newline)
			return
		case arm.Condition == graph.Else && len(s.bodies[i]) == 0 && len(arm.To) > 0:
			return // among filters, leaving the else out means the same
		case arm.Condition == graph.Else:
			w.write(" else {")
		case i == 0:
			w.write(newline, "if ", w.condition(arm.Condition), " {")
		default:
			w.write(" else if ", w.condition(arm.Condition), " {")
		}
		w.statements(s.bodies[i], newline+step)
		w.write(newline, "}")
	}
}

// condition checks that the text is one whole condition, and returns it without a final comment.
func (w *writer) condition(text string) string {
	length, brace, err := cond.Scan(text+"\n{", w.MaxNesting)
	if err != nil || brace != len(text)+1 {
		w.refuse("one of its conditions is not valid")
		return ""
	}
	return text[:length]
}

func (w *writer) plugin(v *graph.Vertex, newline string) {
	options := v.Options
	base := baseID(v)
	if v.Generated || v.ID == twinID(base, w.twins[base]+1) {
		w.twins[base]++ // nobody wrote the id, or Parse will generate it again
	} else if v.ID == graph.MainQueue {
		w.refuse("in a config that id belongs to the queue")
	} else {
		options = append([]graph.Entry{{Key: "id", Value: graph.Value{Kind: graph.String, Text: v.ID}}}, options...)
	}
	w.write(newline)
	w.call(v.Name(), options, v.Shards, newline)
}

// call writes a plugin or codec.
func (w *writer) call(name string, options []graph.Entry, shards []*graph.Vertex, newline string) {
	w.name(name)
	w.write(" {")
	inner := newline + step
	for _, e := range options {
		w.write(inner)
		w.name(e.Key)
		w.write(" => ")
		if codec := e.Value.Entries; e.Key == "codec" && len(codec) == 1 && (codec[0].Value.Kind == graph.Map || codec[0].Value.Kind == graph.Null) {
			w.call(codec[0].Key, codec[0].Value.Entries, nil, inner)
		} else {
			w.value(e.Key, e.Value, inner)
		}
	}
	w.shards(shards, inner)
	if len(options)+len(shards) == 0 {
		newline = " "
	}
	w.write(newline, "}")
}

func (w *writer) name(name string) {
	bare := strings.ReplaceAll(name, "-", "_")
	if name != "" && cond.WordLen(bare) == len(bare) && !isSection(name) && name != "if" && name != "else" && !isElseIf(name) {
		w.write(name)
	} else if !w.verbatim(name) {
		w.refuse("the name %q cannot be quoted", name)
	}
}

func (w *writer) value(option string, v graph.Value, newline string) {
	inner := newline + step
	switch v.Kind {
	case graph.Null:
		w.refuse("its option %s holds a null, and a config has none", option)
	case graph.Bool:
		w.write(v.Text)
	case graph.String:
		w.text(option, v.Text)
	case graph.Number:
		if strings.ContainsAny(v.Text, "eE") {
			v.Text = strconv.FormatFloat(event.ToFloat(v.Text), 'f', -1, 64)
			if !strings.Contains(v.Text, ".") {
				v.Text += ".0"
			}
		}
		w.write(v.Text)
	case graph.List:
		comma := "," + inner
		if isShort(v.Items) {
			inner, newline, comma = "", "", ", "
		}
		w.write("[", inner)
		for i, item := range v.Items {
			if v.Paired && i%2 == 1 {
				w.write(", ")
			} else if i > 0 {
				w.write(comma)
			}
			w.value(option, item, inner)
		}
		w.write(newline, "]")
	case graph.Map:
		if len(v.Entries) == 0 || len(v.Entries) == 1 && v.Entries[0].Value.Kind < graph.List {
			inner, newline = " ", " "
		}
		w.write("{")
		for _, e := range v.Entries {
			w.write(inner)
			w.text(option, e.Key)
			w.write(" => ")
			w.value(option, e.Value, inner)
		}
		w.write(newline, "}")
	}
}

func isShort(items []graph.Value) bool {
	const width = 80
	size := 0
	return !slices.ContainsFunc(items, func(item graph.Value) bool {
		size += len(item.Text) + len(`"", `)
		return item.Kind >= graph.List || size > width
	})
}

func (w *writer) text(option, text string) {
	const needsEscapes = ", which a config can hold only with the setting config.support_escapes"
	switch {
	case strings.HasSuffix(text, `\`):
		w.refuse("its option %s holds text that ends in a backslash, which would escape the closing quote", option)
	case w.SupportEscapes:
		w.write(`"`, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`, "\t", `\t`, "\x00", `\0`).Replace(text), `"`)
	case strings.Contains(text, "\x00") || strings.Contains(text, "\r\n"):
		w.refuse("its option %s holds a NUL or a carriage return and line feed"+needsEscapes, option)
	case !w.verbatim(text):
		w.refuse("its option %s holds text with both kinds of quote"+needsEscapes, option)
	}
}

// verbatim writes text unchanged between double or single quotes. It reports false if the text
// would end both kinds early.
func (w *writer) verbatim(text string) bool {
	for _, quote := range []string{`"`, "'"} {
		if quoted := quote + text + quote; cond.QuotedLen(quoted) == len(quoted) {
			w.write(quoted)
			return true
		}
	}
	return false
}
