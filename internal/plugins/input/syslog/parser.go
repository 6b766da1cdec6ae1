package syslog

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/filter/date"
	"github.com/sluice/sluice/internal/plugins/filter/grok"
	"github.com/sluice/sluice/plugin"
)

const (
	// tagFailure marks a message that no pattern matches.
	tagFailure = "_grokparsefailure_sysloginput"
	// userNotice is the priority that RFC 3164 gives a message without one.
	userNotice = 13
	// maxPriority is that of local7 and debug.
	maxPriority = 191
)

// patterns returns the patterns for RFC 5424 and RFC 3164. The second is Logstash's, but that it
// takes priority 0. The first gives the parts that they share the same names.
func patterns(env *plugin.Env) []string {
	const elements = `(?:\[(?:[^\]"]++|"(?:[^"\\]++|\\.)*+")*+\])++`
	priority := env.Pick("priority", "[log][syslog][priority]:int")
	optional := func(pattern, legacy, ecs string) string {
		return "(?:-|%{" + pattern + ":" + env.Pick(legacy, ecs) + "})"
	}
	return []string{
		`\A<%{NONNEGINT:` + priority + `}>1 ` + strings.Join([]string{
			optional("TIMESTAMP_ISO8601", "timestamp8601", "timestamp"),
			optional("NOTSPACE", "logsource", "[host][hostname]"),
			optional("NOTSPACE", "program", "[process][name]"),
			env.Pick(`(?:-|%{NOTSPACE:pid})`, `(?:-|%{NONNEGINT:[process][pid]:int}|%{NOTSPACE:[log][syslog][procid]})`),
			optional("NOTSPACE", "syslog5424_msgid", "[event][code]"),
			`(?:-|(?<` + env.Pick("syslog5424_sd", "[system][syslog][structured_data]") + `>` + elements + `))`,
		}, " ") + "(?: \uFEFF?%{GREEDYDATA:message}|\\s*\\z)",
		`<%{NONNEGINT:` + priority + `}>%{SYSLOGLINE}`,
	}
}

// parser runs the grok and date filters on messages, as Logstash's input does. It is safe for
// concurrent use.
type parser struct {
	Options
	ecs                    bool
	sender, priority       event.Path
	facility, facilityName event.Path
	severity, severityName event.Path
	service, original      event.Path
	workers                sync.Pool
}

// worker is one goroutine's forks of the filters.
type worker struct {
	grok, date plugin.Filter
	// texts are the messages of the batch as they arrived.
	texts []string
}

func newParser(o Options, env *plugin.Env) *parser {
	field := func(legacy, ecs string) event.Path { return event.MustPath(env.Pick(legacy, ecs)) }
	p := &parser{
		Options: o, ecs: env.ECS(), sender: field("host", "[host][ip]"), priority: field("priority", "[log][syslog][priority]"),
		facility: field("facility", "[log][syslog][facility][code]"), facilityName: field("facility_label", "[log][syslog][facility][name]"),
		severity: field("severity", "[log][syslog][severity][code]"), severityName: field("severity_label", "[log][syslog][severity][name]"),
		service: event.MustPath("[service][type]"), original: load.Original(),
	}
	match := patterns(env)
	if o.GrokPattern != "" {
		match = []string{o.GrokPattern}
	}
	option := func(key, from string, texts ...string) graph.Entry {
		list := graph.Value{Kind: graph.List, Pos: env.At(from)}
		for _, text := range texts {
			list.Items = append(list.Items, graph.Value{Kind: graph.String, Text: text, Pos: list.Pos})
		}
		return graph.Entry{Key: key, Value: list, Pos: list.Pos}
	}
	matcher := build(env, grok.Spec(),
		graph.Entry{Key: "match", Value: graph.Value{Kind: graph.Map, Entries: []graph.Entry{option(o.SyslogField.String(), "grok_pattern", match...)}}},
		option("overwrite", "syslog_field", o.SyslogField.String()), option("tag_on_failure", "", tagFailure))
	dateOptions := []graph.Entry{option("match", "", "timestamp", "MMM dd HH:mm:ss", "MMM  d HH:mm:ss", "MMM d HH:mm:ss", "ISO8601")}
	if o.Timezone != "" {
		dateOptions = append(dateOptions, option("timezone", "timezone", o.Timezone))
	}
	if o.Locale != "" {
		dateOptions = append(dateOptions, option("locale", "locale", o.Locale))
	}
	dater := build(env, date.Spec(), dateOptions...)
	p.workers.New = func() any { return &worker{grok: fork(matcher), date: fork(dater)} }
	return p
}

// build builds a filter apart from the pipeline's own. It returns nil after reporting a problem.
func build(env *plugin.Env, spec plugin.Spec, options ...graph.Entry) plugin.Filter {
	l := load.Loader{Catalog: load.Catalog{spec}, Host: load.Host{Host: plugin.Host{ECSMode: env.ECSMode, Limits: env.Limits, Log: env.Log}}, Expanded: true}
	if in := l.Load(&graph.Vertex{ID: env.ID, Component: spec.Component(), Options: options, Pos: load.SiteOf(env).Vertex.Pos}, env.Problems); in != nil {
		return in.Plugin.(plugin.Filter)
	}
	return nil
}

func fork(f plugin.Filter) plugin.Filter {
	if forker, ok := f.(plugin.Forker); ok {
		return forker.Fork()
	}
	return f
}

// setSenders notes who sent events that have one sender each, or one for them all.
func (p *parser) setSenders(events []*event.Event, senders []event.Value) {
	for i, e := range events {
		set(e, p.sender, senders[min(i, len(senders)-1)])
	}
}

// parse fills in the fields that the events' messages give.
func (p *parser) parse(events []*event.Event) {
	w := p.workers.Get().(*worker)
	defer p.workers.Put(w)
	runner := load.NewRunner(events[0].Arena(), false, 0)
	for _, e := range events {
		text, ok := e.Get(p.SyslogField)
		if ok && p.ecs {
			set(e, p.original, text)
		}
		w.texts = append(w.texts, text.Text())
	}
	runner.Run(context.Background(), w.grok, nil, events)
	for i, e := range events {
		p.prioritise(e, w.texts[i])
		if p.ecs && p.ServiceType != "" && !e.Has(p.service) {
			set(e, p.service, event.String(p.ServiceType))
		}
		if at, ok := e.Root().Get("timestamp8601"); ok && !p.ecs {
			e.Root().Set(e.Arena(), "timestamp", at)
		}
	}
	runner.Run(context.Background(), w.date, nil, events)
	for i, e := range events {
		_, rest := cutPriority(w.texts[i])
		if p.GrokPattern == "" && strings.HasPrefix(rest, "1 ") && !e.HasTag(tagFailure) {
			p.finish5424(e, w.texts[i])
		}
		if p.ecs {
			e.Root().Delete("timestamp")
		}
	}
	clear(w.texts)
	w.texts = w.texts[:0]
}

// finish5424 makes up for the filters: grok sets no field from an empty MSG, and date keeps only
// milliseconds.
func (p *parser) finish5424(e *event.Event, text string) {
	if msg, _ := e.Get(p.SyslogField); msg.Text() == text {
		set(e, p.SyslogField, event.String(""))
	}
	written, _ := e.Root().Get("timestamp")
	exact, parsed := event.ParseTime(written.Text())
	at, dated := e.Timestamp()
	if parsed && dated {
		fraction := time.Duration(exact.Nanosecond() - at.Nanosecond())
		e.Root().Set(e.Arena(), "@timestamp", event.Time(at.Add(fraction)))
	}
}

// cutPriority returns the priority with which a message starts, and what follows it. Without a
// valid one, they are userNotice and the whole text.
func cutPriority(text string) (priority int64, rest string) {
	end := strings.IndexByte(text[:min(len(text), len("<191>"))], '>')
	if end < 0 || text[0] != '<' {
		return userNotice, text
	}
	n, err := strconv.ParseUint(text[1:end], 10, 8)
	if err != nil || n > maxPriority {
		return userNotice, text
	}
	return int64(n), text[end+1:]
}

// prioritise splits the priority that the pattern captured, or else that with which text starts.
func (p *parser) prioritise(e *event.Event, text string) {
	v, _ := e.Get(p.priority)
	priority, ok := v.Int()
	if !ok {
		var err error
		priority, err = strconv.ParseInt(v.Text(), 10, 64)
		ok = err == nil
	}
	if !ok || e.HasTag(tagFailure) {
		priority, _ = cutPriority(text)
	}
	facility, severity := priority>>3, priority&7
	set(e, p.priority, event.Int(priority))
	set(e, p.severity, event.Int(severity))
	set(e, p.facility, event.Int(facility))
	if p.UseLabels {
		label(e, p.facilityName, p.FacilityLabels, facility)
		label(e, p.severityName, p.SeverityLabels, severity)
	}
}

func label(e *event.Event, field event.Path, labels []string, n int64) {
	if n >= 0 && n < int64(len(labels)) {
		set(e, field, event.String(labels[n]))
	}
}

// set tags an event whose own fields are in the way, such as a host that is text under ECS.
func set(e *event.Event, field event.Path, v event.Value) {
	if e.Set(field, v) != nil && !e.HasTag(plugin.InputFailureTag) {
		e.Tag(plugin.InputFailureTag)
	}
}
