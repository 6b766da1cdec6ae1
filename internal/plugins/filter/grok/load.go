package grok

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/grok"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// loader compiles one vertex's patterns, and reports what is wrong with them.
type loader struct {
	Options
	env     *plugin.Env
	library *grok.Library
	// incomplete says that a file could not be read, so an unknown name may be no fault of its own.
	incomplete bool
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	l := loader{Options: o, env: env, library: grok.NewLibrary(grok.Legacy)}
	if env.ECS() {
		l.library = grok.NewLibrary(grok.ECS)
	}
	l.settleTarget()
	for _, entry := range o.PatternsDir {
		l.readFiles(entry)
	}
	for _, d := range o.PatternDefinitions {
		l.library.Add(grok.Definition{Name: d.Key, Text: strings.TrimSuffix(strings.TrimSuffix(d.Value, "\n"), "\r")})
	}
	f := &filter{Options: o, stepLimit: env.Limits.RegexSteps, library: l.library}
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

func (l *loader) readFiles(entry string) {
	at := l.env.Within("patterns_dir", entry)
	files, err := grok.FindFiles(entry, l.PatternsFilesGlob)
	if errors.Is(err, fs.ErrNotExist) {
		// Logstash passes over it. If a pattern was needed from there, that is an error of its own.
		l.env.Warnf(plugin.CodeMissingFile, at, "patterns_dir names %q, which does not exist", entry).
			Hintf("check the path; a relative one starts from the working folder")
		l.incomplete = true
	} else if err != nil {
		l.fileProblem(plugin.CodeInvalidOption, at, "check patterns_dir, patterns_files_glob and the folder's permissions", "cannot find the pattern files: %v", err)
	}
	for _, file := range files {
		text, err := textfile.Read(file)
		if encoding, ok := errors.AsType[*textfile.EncodingError](err); ok {
			l.fileProblem(plugin.CodeEncoding, plugin.Pos{File: file, Line: encoding.Line, Column: encoding.Column},
				"if it is not a pattern file, leave it out with patterns_files_glob", "%s", encoding.Reason)
		} else if err != nil {
			l.fileProblem(plugin.CodeMissingFile, at, "check the file, or leave it out with patterns_files_glob", "cannot read a pattern file: %v", err)
		}
		for _, d := range grok.ParseFile(file, text) {
			l.checkEnding(d)
			l.library.Add(d)
		}
	}
}

func (l *loader) checkEnding(d grok.Definition) {
	if visible := strings.TrimRight(d.Text, " \t"); visible != d.Text && !strings.HasSuffix(visible, `\`) {
		l.env.Warnf(plugin.CodeSuspicious, plugin.Pos{File: d.File, Line: d.Line, Column: d.Column + utf8.RuneCountInString(visible)},
			"%s ends in white space, which the text must then have too", d.Name).Hintf("remove it, or if it is meant, write [ ]")
	}
}

func (l *loader) fileProblem(code plugin.Code, at plugin.Pos, hint, format string, args ...any) {
	l.env.Errorf(code, at, format, args...).Hintf("%s", hint)
	l.incomplete = true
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
		l.report(p, text)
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

func (l *loader) report(p grok.Problem, text string) {
	var at plugin.Pos
	switch {
	case p.In == nil:
		at = l.env.Within("match", text)
	case p.In.File == "":
		at = l.env.Within("pattern_definitions", p.In.Text)
	default:
		at = plugin.Pos{File: p.In.File, Line: p.In.Line, Column: p.In.Column}.Advance(p.In.Text[:p.Offset])
	}
	add, code := l.env.Errorf, plugin.CodeInvalidOption
	switch p.Kind {
	case grok.Unknown:
		code = graph.CodeUnknownPattern
		if l.incomplete {
			p.Hint = "it may be in what patterns_dir could not read; if not, " + p.Hint
		}
	case grok.TooLarge:
		code = plugin.CodeLimit
	case grok.Suspicious:
		add, code = l.env.Warnf, plugin.CodeSuspicious
	}
	add(code, at, "%s", p.Message).Hintf("%s", p.Hint)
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
