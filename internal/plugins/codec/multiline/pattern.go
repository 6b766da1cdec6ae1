package multiline

import (
	"errors"
	"io/fs"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/grok"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// compile returns the pattern, or nil after reporting why not, under the grok filter's codes.
func compile(o Options, env *plugin.Env) *regex.Regexp {
	naming := grok.Legacy
	if env.ECS() {
		naming = grok.ECS
	}
	library := grok.NewLibrary(naming)
	for _, entry := range o.PatternsDir {
		readPatterns(library, entry, env)
	}
	pattern, problems := library.Compile(o.Pattern, true)
	for _, p := range problems {
		at, add, code := env.At("pattern"), env.Errorf, plugin.CodeInvalidOption
		if p.In != nil {
			at = plugin.Pos{File: p.In.File, Line: p.In.Line, Column: p.In.Column}.Advance(p.In.Text[:p.Offset])
		}
		switch p.Kind {
		case grok.Unknown:
			code = graph.CodeUnknownPattern
		case grok.TooLarge:
			code = plugin.CodeLimit
		case grok.Suspicious:
			add, code = env.Warnf, plugin.CodeSuspicious
		}
		add(code, at, "%s", p.Message).Hintf("%s", p.Hint)
	}
	if pattern == nil {
		return nil
	}
	return pattern.Regexp
}

func readPatterns(library *grok.Library, entry string, env *plugin.Env) {
	at := env.Within("patterns_dir", entry)
	files, err := grok.FindFiles(entry, "*")
	// Logstash passes over what it cannot list. A pattern that is missed for it is an error of its own.
	if errors.Is(err, fs.ErrNotExist) {
		env.Warnf(plugin.CodeMissingFile, at, "patterns_dir names %q, which does not exist", entry).
			Hintf("check the path; a relative one starts from the working folder")
	} else if err != nil {
		env.Warnf(plugin.CodeInvalidOption, at, "cannot find the pattern files: %v", err).Hintf("check patterns_dir and the folder's permissions")
	}
	for _, file := range files {
		text, err := textfile.Read(file)
		if bad, ok := errors.AsType[*textfile.EncodingError](err); ok {
			env.Errorf(plugin.CodeEncoding, plugin.Pos{File: file, Line: bad.Line, Column: bad.Column}, "%s", bad.Reason).
				Hintf("if it is not a pattern file, move it out of patterns_dir")
		} else if err != nil {
			env.Errorf(plugin.CodeMissingFile, at, "cannot read a pattern file: %v", err)
		}
		library.Add(grok.ParseFile(file, text)...)
	}
}
