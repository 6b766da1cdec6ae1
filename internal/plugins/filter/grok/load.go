package grok

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/grok"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/patterns"
	"github.com/sluice/sluice/plugin"
)

// loader compiles one vertex's patterns, and reports what is wrong with them.
type loader struct {
	Options
	env     *plugin.Env
	library *patterns.Library
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	files := patterns.Files{Entries: o.PatternsDir, Glob: o.PatternsFilesGlob, LeaveOut: "leave it out with patterns_files_glob"}
	l := loader{Options: o, env: env, library: files.Read(env)}
	l.settleTarget()
	for _, d := range o.PatternDefinitions {
		l.library.Add(grok.Definition{Name: d.Key, Text: strings.TrimSuffix(strings.TrimSuffix(d.Value, "\n"), "\r")})
	}
	f := &filter{Options: o, stepLimit: env.Limits.RegexSteps, library: l.library.Library}
	if o.TimeoutMillis > 0 {
		const longest = float64(1 << 62)
		f.timeout = max(1, time.Duration(min(o.TimeoutMillis*float64(time.Millisecond), longest)))
	}
	env.Sets()
	for _, m := range o.Match {
		env.Reads("match", m.Key)
		s := l.source(m.Key, m.Value...)
		s.sharesTimeout = f.timeout > 0 && o.TimeoutScope == "event" && len(m.Value) > 1
		f.sources = append(f.sources, s)
	}
	l.checkOrder(f.sources)
	hooks := load.SiteOf(env).Hooks
	hooks.Explain, hooks.Parts = f.Explain, f.Parts
	return f, nil
}

// settleTarget puts the target in brackets, ready to have a capture's name appended.
func (l *loader) settleTarget() {
	if l.Target == "" {
		return
	}
	if !strings.Contains(l.Target, "[") {
		l.Target = "[" + strings.TrimSpace(l.Target) + "]"
	}
	if _, err := event.ParsePath(l.Target); err != nil {
		l.env.Errorf(plugin.CodeInvalidOption, l.env.At("target"), "target takes a field reference").Hintf("write name or [outer][inner]")
		l.Target = ""
	}
}

func (l *loader) source(field event.Path, texts ...string) source {
	s := source{field: field}
	var list []*regex.Regexp
	for _, text := range texts {
		p := l.compile(text)
		s.patterns = append(s.patterns, p)
		if p.compiled != nil {
			list = append(list, p.compiled.Regexp)
		}
	}
	s.list = regex.NewList(list)
	return s
}

func (l *loader) compile(text string) pattern {
	compiled, problems := l.library.Compile(text, l.NamedCapturesOnly)
	for _, p := range problems {
		l.library.Report(p, l.env.Within("match", text))
	}
	if compiled == nil {
		return pattern{}
	}
	p := pattern{text: text, compiled: compiled, form: eventops.NewForm(), cost: new(cost)}
	for _, c := range compiled.Captures {
		stored := l.capture(c, text)
		p.captures = append(p.captures, stored)
		p.form.Add(stored.field, stored.group, stored.convert)
	}
	return p
}

func (l *loader) capture(c grok.Capture, text string) capture {
	ref := c.Field
	if l.Target != "" {
		ref = l.Target + "[" + ref + "]"
	}
	path, err := event.ParsePath(ref)
	if err != nil {
		l.env.Warnf(plugin.CodeSuspicious, l.env.Within("match", text), "in a capture, %v", err).
			Hintf("as in Logstash, an event fails whenever this capture has something to store")
	} else {
		l.env.Sets(path)
	}
	return capture{group: c.Group, convert: converter(c.Type), overwrite: slices.Contains(l.Overwrite, c.Field), field: path, malformed: err}
}

// checkOrder warns if it matters which field of a match hash is tried first.
func (l *loader) checkOrder(sources []source) {
	for i, s := range sources {
		for _, earlier := range sources[:i] {
			if l.BreakOnMatch || s.affects(earlier) || earlier.affects(s) {
				load.SiteOf(l.env).WarnOrder("match", s.field.String(), earlier.field.String())
			}
		}
	}
}

// affects reports whether s stores into a field that other reads or stores into.
func (s source) affects(other source) bool {
	touched := append(other.stores(), other.field)
	return slices.ContainsFunc(s.stores(), func(p event.Path) bool { return slices.ContainsFunc(touched, p.Equal) })
}

func (s source) stores() []event.Path {
	var fields []event.Path
	for _, p := range s.patterns {
		for _, c := range p.captures {
			fields = append(fields, c.field)
		}
	}
	return fields
}
