package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/parser"
	"github.com/sluice/sluice/plugin"
)

// LogOptions are about the container's line itself. They work as in Fluent Bit.
type LogOptions struct {
	MergeLog          bool        `opt:"merge_log" help:"Whether the fields of a line that is a JSON object, or that a parser reads, are added to the event."`
	LogKey            string      `opt:"log_key,advanced" help:"The top-level field with the line: by default message, or log in Fluent Bit's format."`
	MergeLogKey       string      `opt:"merge_log_key" help:"The top-level field that gets the merged fields, in place of the event itself."`
	MergeLogTrim      bool        `opt:"merge_log_trim,advanced" default:"true" help:"Whether merged strings lose the line ends at their end."`
	KeepLog           bool        `opt:"keep_log" default:"true" help:"Whether a line that has been merged stays in the event."`
	MergeParser       event.Value `opt:"merge_parser" type:"parser" help:"The parser for merge_log, in place of JSON: a name or a definition, as in the parser filter."`
	ParserAnnotation  bool        `opt:"parser_annotation" help:"Whether a pod may choose the parser for merge_log with the annotation fluentbit.io/parser."`
	Parsers           event.Value `opt:"parsers,advanced" type:"list of parsers" help:"Named definitions that the annotation may choose, besides the ready-made parsers."`
	ExcludeAnnotation bool        `opt:"exclude_annotation" help:"Whether a pod may have its lines dropped with the annotation fluentbit.io/exclude."`
}

// logReader merges lines, and reads what pods ask to have done with theirs.
type logReader struct {
	LogOptions
	env     *plugin.Env
	parser  *parser.Parser // nil for JSON
	named   map[string]*parser.Parser
	unknown notice.Limiter
}

func newLogReader(o Options, env *plugin.Env) *logReader {
	r := &logReader{LogOptions: o.LogOptions, env: env, named: map[string]*parser.Parser{}}
	if o.Format == "fluent_bit" {
		r.LogKey = cmp.Or(r.LogKey, "log")
	}
	r.LogKey = cmp.Or(r.LogKey, "message")
	if !o.MergeParser.IsNull() {
		var err error
		if r.parser, err = parser.New(o.MergeParser, env.Limits); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("merge_parser"), "%v", err)
		}
	}
	definitions := o.Parsers.Items()
	if o.Parsers.Kind() != event.KindArray && !o.Parsers.IsNull() {
		definitions = []event.Value{o.Parsers}
	}
	for _, definition := range slices.Backward(definitions) { // of two with one name, the first counts
		p, err := parser.New(definition, env.Limits)
		if err != nil { // a shared file of parsers may have one that no pod asks for
			env.Warnf(plugin.CodeSuspicious, env.At("parsers"), "no pod can use the parser %q: %v", textIn(definition, "name"), err)
			continue
		}
		r.named[p.Name] = p
	}
	return r
}

// wish is what a pod's annotations ask for one stream of one container.
type wish struct {
	parser              *parser.Parser
	exclude, hasExclude bool
}

type wishes struct{ stdout, stderr wish }

// of returns the wish for the event's stream.
func (w *wishes) of(e *event.Event) wish {
	if *w == (wishes{}) {
		return wish{}
	}
	switch textIn(e.Root().Value(), "stream") {
	case "stdout":
		return w.stdout
	case "stderr":
		return w.stderr
	}
	return wish{exclude: w.stdout.exclude && w.stderr.exclude}
}

// wishesOf reads the annotations fluentbit.io/KIND[_STREAM][-CONTAINER]. One that names the container
// replaces what came before it, and any other does not.
func (r *logReader) wishesOf(pod *object, container string) (w wishes) {
	for _, annotation := range pod.Metadata.Annotations.Object().Fields() {
		key, ours := strings.CutPrefix(annotation.Key, "fluentbit.io/")
		key, forContainer, specific := strings.Cut(key, "-")
		if !ours || specific && forContainer != container {
			continue
		}
		kind, stream, _ := strings.Cut(key, "_")
		value, _ := annotation.Value.Str()
		for _, one := range map[string][]*wish{"": {&w.stdout, &w.stderr}, "stdout": {&w.stdout}, "stderr": {&w.stderr}}[stream] {
			switch {
			case kind == "parser" && r.ParserAnnotation && (specific || one.parser == nil):
				one.parser = cmp.Or(r.parserNamed(value, pod), one.parser)
			case kind == "exclude" && r.ExcludeAnnotation && (specific || !one.hasExclude):
				one.exclude, one.hasExclude = slices.Contains([]string{"true", "on", "yes"}, strings.ToLower(value)), true
			}
		}
	}
	return w
}

func (r *logReader) parserNamed(name string, pod *object) *parser.Parser {
	if p := r.named[name]; p != nil {
		return p
	}
	p, err := parser.New(event.String(name), r.env.Limits)
	if err != nil {
		r.unknown.Warn(r.env.Log, "a pod asks for a parser that is not defined",
			"namespace", pod.Metadata.Namespace, "pod", pod.Metadata.Name, "parser", notice.Excerpt(name))
		return nil
	}
	return p
}

// merge adds the fields of the event's line. The event keeps its time unless a parser finds one.
func (r *logReader) merge(e *event.Event, w wish, json *event.JSONDecoder) {
	a, root := e.Arena(), e.Root()
	line, _ := root.Get(r.LogKey)
	fields, when := r.parse(a, line, cmp.Or(w.parser, r.parser), json)
	if fields == nil {
		return
	}
	if !r.KeepLog {
		root.Delete(r.LogKey)
	}
	own, _ := root.Get(event.TimestampKey)
	into := root
	if r.MergeLogKey != "" && fields.Len() > 0 {
		into = a.Object(fields.Len())
		root.Set(a, r.MergeLogKey, into.Value())
	}
	trim := r.MergeLogTrim && line.Kind() == event.KindString
	for _, f := range fields.Fields() {
		if text, isText := f.Value.Str(); isText && trim {
			f.Value = event.String(withoutLineEnds(text))
		}
		if into == root && own.Kind() == event.KindTime && f.Key == event.TimestampKey {
			f.Key = "_" + f.Key // as when Logstash cannot use it
		}
		into.Set(a, f.Key, f.Value)
	}
	if !when.IsNull() {
		record.SetTime(e, when)
	}
}

// parse returns the fields of a line, or nil if it has none, and its time or null.
func (r *logReader) parse(a *event.Arena, line event.Value, p *parser.Parser, json *event.JSONDecoder) (*event.Object, event.Value) {
	text, isText := line.Str()
	if !isText {
		return line.Clone(a).Object(), event.Null()
	}
	if p != nil {
		if fields, when, ok := p.Parse(a, text); ok {
			return fields, when
		}
		return nil, event.Null()
	}
	return r.parseJSON(a, text, json), event.Null()
}

// parseJSON returns the object that a line holds, or nil. As in Fluent Bit, text that is not JSON may
// follow it, but here only if the line is kept, so that the text is not lost.
func (r *logReader) parseJSON(a *event.Arena, text string, json *event.JSONDecoder) *event.Object {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil
	}
	parsed, rest, err := record.NextJSON(json, a, text)
	if err != nil {
		return nil
	}
	if rest != "" {
		_, _, err := json.Next(a, rest)
		if err == nil || !r.KeepLog {
			return nil
		}
	}
	return parsed.Object()
}

// withoutLineEnds trims newlines, and also \n and \r written with a backslash.
func withoutLineEnds(text string) string {
	for len(text) > 1 {
		switch end := text[len(text)-2:]; {
		case end[1] == '\n':
			text = text[:len(text)-1]
		case end == `\n` || end == `\r`:
			text = text[:len(text)-2]
		default:
			return text
		}
	}
	return text
}
