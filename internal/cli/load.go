package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/plugin"
)

// loaded is a config, as far as it could be read.
type loaded struct {
	settings settings.Settings
	options  config.Options
	sources  []config.Source
	graph    *graph.Graph // nil if there was nothing to parse
	problems graph.Problems
}

// load reads the settings and parses the config that they name.
func (a *app) load(flags *settingFlags) (*loaded, error) {
	text, entries := graph.Find(flags.entries, "config.string"), flags.withoutText()
	for _, name := range a.foreign {
		entries = append(entries, graph.Entry{Key: name})
	}
	l := new(loaded)
	if l.settings, l.problems = settings.Load(entries, os.LookupEnv); l.problems.Errors() > 0 {
		return l, nil
	}
	s := &l.settings
	l.options = config.Options{SupportEscapes: s.Escapes, MaxNesting: s.Nesting, MaxAliasNodes: s.YAMLAliasNodes, DefaultStdio: text != nil}
	var problems graph.Problems
	switch {
	case text != nil && s.PathConfig != "":
		return nil, errors.New("give the config with -f or with -e, not both")
	case text != nil:
		l.sources = []config.Source{{Name: "-e", Text: text.Value.Text}}
	case s.PathConfig != "":
		l.sources, problems = config.Read(s.PathConfig)
	default:
		return nil, errors.New("no config: give a file, folder or glob with -f, or the text with -e")
	}
	if l.problems = append(l.problems, problems...); problems.Errors() == 0 {
		l.graph, problems = config.Parse(l.sources, l.options)
		l.problems = append(l.problems, problems...)
	}
	return l, nil
}

// build checks the graph and its plugins. It returns nil if the config has any error.
func (a *app) build(l *loaded, log *slog.Logger) *engine.Pipeline {
	if l.graph == nil {
		return nil
	}
	host := plugin.Host{Variables: os.LookupEnv, Stdin: a.stdin, Stdout: a.stdout, Log: log}
	p, problems := engine.Build(l.graph, l.settings, a.catalog, host)
	if l.problems.Errors() > 0 {
		// What the parser had to skip would only show up again as something missing.
		p, problems = nil, slices.DeleteFunc(problems, func(p graph.Problem) bool { return p.Code == graph.CodeMissingOption })
	}
	l.problems = append(l.problems, problems...)
	return p
}

// report prints the problems, and returns errReported if any is an error.
func (a *app) report(l *loaded) error {
	problems := l.problems.Sorted()
	config.Render(a.stderr, problems, l.sources, useColour(a.stderr))
	if n := problems.Errors(); n > 0 {
		fmt.Fprintf(a.stderr, "sluice: %s in the config\n", count(int64(n), "error"))
		return errReported
	}
	return nil
}
