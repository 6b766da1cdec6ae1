// Package patterns reads the grok patterns that a plugin's options name, and reports what is wrong
// with them.
package patterns

import (
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/grok"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// Files are the pattern files of the option patterns_dir.
type Files struct {
	Entries []string
	// Glob picks the files in a folder.
	Glob string
	// LeaveOut tells the user how to keep a file from being read.
	LeaveOut string
	// Lenient makes a folder that cannot be listed a warning, and not an error.
	Lenient bool
}

// Library is the built-in patterns and those of one plugin. Only its constructor may use it.
type Library struct {
	*grok.Library
	env *plugin.Env
	// incomplete says that a file could not be read, so an unknown name may be no fault of its own.
	incomplete bool
}

// Read returns the library with the files' patterns.
func (f Files) Read(env *plugin.Env) *Library {
	naming := grok.Legacy
	if env.ECS() {
		naming = grok.ECS
	}
	l := &Library{Library: grok.NewLibrary(naming), env: env}
	for _, entry := range f.Entries {
		at := env.Within("patterns_dir", entry)
		for _, file := range f.find(l, entry, at) {
			f.read(l, file, at)
		}
	}
	return l
}

func (f Files) find(l *Library, entry string, at plugin.Pos) []string {
	files, err := grok.FindFiles(entry, f.Glob)
	l.incomplete = l.incomplete || err != nil
	add := l.env.Errorf
	if f.Lenient {
		add = l.env.Warnf
	}
	if errors.Is(err, fs.ErrNotExist) {
		// Logstash passes over it. If a pattern was needed from there, that is an error of its own.
		l.env.Warnf(plugin.CodeMissingFile, at, "patterns_dir names %q, which does not exist", entry).
			Hintf("check the path; a relative one starts from the working folder")
	} else if err != nil {
		add(plugin.CodeInvalidOption, at, "cannot find the pattern files: %v", err).Hintf("check the path, any glob, and the folder's permissions")
	}
	return files
}

func (f Files) read(l *Library, file string, at plugin.Pos) {
	text, err := textfile.Read(file)
	l.incomplete = l.incomplete || err != nil
	if bad, ok := errors.AsType[*textfile.EncodingError](err); ok {
		l.env.Errorf(plugin.CodeEncoding, plugin.Pos{File: file, Line: bad.Line, Column: bad.Column}, "%s", bad.Reason).
			Hintf("if it is not a pattern file, %s", f.LeaveOut)
	} else if err != nil {
		l.env.Errorf(plugin.CodeMissingFile, at, "cannot read a pattern file: %v", err).Hintf("check the file, or %s", f.LeaveOut)
	}
	for _, d := range grok.ParseFile(file, text) {
		l.checkEnding(d)
		l.Add(d)
	}
}

func (l *Library) checkEnding(d grok.Definition) {
	if visible := strings.TrimRight(d.Text, " \t"); visible != d.Text && !strings.HasSuffix(visible, `\`) {
		l.env.Warnf(plugin.CodeSuspicious, plugin.Pos{File: d.File, Line: d.Line, Column: d.Column + utf8.RuneCountInString(visible)},
			"%s ends in white space, which the text must then have too", d.Name).Hintf("remove it, or if it is meant, write [ ]")
	}
}

// Report adds a problem from compiling the pattern that is written at the given place.
func (l *Library) Report(p grok.Problem, at plugin.Pos) {
	switch {
	case p.In == nil:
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
