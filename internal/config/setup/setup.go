// Package setup finds out what a process is to run: it joins the flags, logstash.yml and
// pipelines.yml into settings, and reads each pipeline's config.
package setup

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/secrets"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// Report is problems, with the text that they point into.
type Report struct {
	Problems plugin.Problems
	Sources  []config.Source
}

// Add appends another report.
func (r *Report) Add(other Report) {
	r.Problems, r.Sources = append(r.Problems, other.Problems...), append(r.Sources, other.Sources...)
}

// Process is the settings that hold for a whole run.
type Process struct {
	Settings settings.Settings
	// Secrets gives the variables: those of the keystore, the environment and mounted files.
	Secrets *secrets.Store
	Report

	entries []graph.Entry // those of logstash.yml, then of the environment, then the flags
	vars    graph.Variables
	// ahead is the config that Load has read for its settings, until Pipelines takes it.
	ahead *config.Files
}

// ErrNoConfig says that nothing names a pipeline.
var ErrNoConfig = errors.New("no config: give a file, folder or glob with -f, a Fluent Bit config with -c, the text with -e, or a folder that holds pipelines.yml with --path.settings")

// Load reads the flags, and below them the logstash.yml of path.settings if there is one. Between
// the two come the variables of environ, if the settings are to be read from those. Last come the
// settings that the config itself holds, as Fluent Bit's does.
func Load(flags []graph.Entry, vars graph.Variables, environ ...string) *Process {
	p := &Process{entries: flags, vars: vars}
	if settings.ReadsEnvironment(vars) {
		p.entries = overlay(settings.InEnvironment(environ), flags)
	}
	// Each layer says where the next one is. Only the problems of the last decoding count.
	p.decode()
	if p.Settings.PathSettings != "" {
		p.entries = overlay(p.readSettingsFile(&p.Settings), p.entries)
		p.decode()
	}
	p.openSecrets()
	problems := p.decode()
	if p.Settings.PathConfig != "" {
		p.ahead = config.ReadAll(p.Settings.PathConfig, optionsOf(&p.Settings, p.vars))
	}
	if p.ahead != nil && len(p.ahead.Settings) > 0 {
		p.entries = slices.Concat(p.ahead.Settings, p.entries)
		problems = p.decode()
	}
	p.Problems = append(p.Problems, problems...)
	return p
}

// decode sets the settings from the entries so far.
func (p *Process) decode() (problems plugin.Problems) {
	p.Settings, problems = settings.Load(withoutText(p.entries), p.vars)
	return problems
}

// openSecrets adds the keystore and the mounted files to the variables.
func (p *Process) openSecrets() {
	s := &p.Settings
	store, err := secrets.Open(p.vars, s.Keystore, s.PathSecrets)
	if err != nil {
		p.Problems.Errorf(plugin.CodeInvalidOption, plugin.Pos{File: s.Keystore}, "cannot open the keystore: %v", err)
	}
	p.Secrets, p.vars = store, store.Lookup
	for _, e := range withoutText(p.entries) {
		p.checkSecrets(e.Value.Text, e.Pos, &p.Problems)
	}
}

// checkSecrets reports the secrets that text names and that cannot be read. Otherwise a default
// would silently take the place of one.
func (p *Process) checkSecrets(text string, at plugin.Pos, problems *plugin.Problems) {
	for _, err := range p.Secrets.Check(text) {
		problems.Errorf(plugin.CodeMissingFile, at, "%v", err)
	}
}

const textKey = "config.string"

// overlay joins two layers of settings. A config in the upper one replaces that of either kind below.
func overlay(lower, upper []graph.Entry) []graph.Entry {
	isConfig := func(e graph.Entry) bool {
		return e.Key == "path.config" || e.Key == "path.fluent_bit" || e.Key == textKey
	}
	if slices.ContainsFunc(upper, isConfig) {
		lower = slices.DeleteFunc(lower, isConfig)
	}
	return append(lower, upper...)
}

func names(entries []graph.Entry, key string) bool { return graph.Find(entries, key) != nil }

// withoutText leaves out config.string, whose variables are the config's to expand.
func withoutText(entries []graph.Entry) []graph.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e graph.Entry) bool { return e.Key == textKey })
}

// Pipeline is one pipeline's settings and text. Its Report covers reading them.
type Pipeline struct {
	Settings settings.Settings
	Options  config.Options
	Report
	// Fingerprint differs if and only if the text or the pipeline's own settings do.
	Fingerprint [sha256.Size]byte

	listing []config.Source // pipelines.yml, into which its problems may point
}

// UsesPipelinesFile reports whether the pipelines are those of pipelines.yml.
func (p *Process) UsesPipelinesFile() bool {
	return p.Settings.PathSettings != "" && p.Settings.PathConfig == "" && !names(p.entries, textKey)
}

// Pipelines reads the pipelines as they are on disk now: the one that -f or -e names, or else
// those of pipelines.yml. The first call takes the config as Load found it. The report is about
// pipelines.yml as a whole; an error in one entry is that pipeline's. The error is for a command
// line that names no config, or two.
func (p *Process) Pipelines() ([]*Pipeline, Report, error) {
	text, s := graph.Find(p.entries, textKey), &p.Settings
	switch {
	case text != nil && s.PathConfig != "":
		return nil, Report{}, errors.New("give the config with -f or with -e, not both")
	case text != nil:
		one := p.read(*s, nil, &config.Source{Name: "-e", Text: text.Value.Text})
		one.Options.DefaultStdio = true
		return []*Pipeline{one}, Report{}, nil
	case s.PathConfig != "":
		return []*Pipeline{p.read(*s, nil, nil)}, Report{}, nil
	case !p.UsesPipelinesFile():
		return nil, Report{}, ErrNoConfig
	}
	pipelines, report := p.readPipelinesFile()
	return pipelines, report, nil
}

func optionsOf(s *settings.Settings, vars graph.Variables) config.Options {
	o := config.Options{SupportEscapes: s.Escapes, MaxNesting: s.Nesting, MaxAliasNodes: s.YAMLAliasNodes, Variables: vars}
	if s.FluentBit != "" {
		o.Syntax = config.FluentBit
	}
	return o
}

func (p *Process) read(s settings.Settings, own []graph.Entry, text *config.Source) *Pipeline {
	d := &Pipeline{Settings: s, Options: optionsOf(&s, p.vars)}
	if text != nil {
		d.Sources = []config.Source{*text}
	} else {
		files := p.readConfig(s.PathConfig, d.Options)
		d.Sources, d.Problems = files.Sources, files.Problems
	}
	if entry := s.Written("path.config"); entry != nil {
		for i := range d.Problems {
			if problem := &d.Problems[i]; problem.Line == 0 && entry.Pos.Line > 0 {
				problem.Message, problem.Pos = problem.File+": "+problem.Message, entry.Value.Pos
			}
		}
	}
	for _, source := range d.Sources {
		p.checkSecrets(source.Text, plugin.Pos{File: source.Name}, &d.Problems)
	}
	d.seal(own)
	return d
}

// readConfig reads a config, unless Load has just done so. A pipe can be read only once.
func (p *Process) readConfig(path string, o config.Options) *config.Files {
	if files := p.ahead; files != nil {
		p.ahead = nil
		return files
	}
	return config.ReadAll(path, o)
}

// seal sets the fingerprint, given the pipeline's own settings.
func (p *Pipeline) seal(own []graph.Entry) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %d", p.Sources, p.Problems.Errors())
	for _, e := range own {
		fmt.Fprintf(sum, " %q=%q", e.Key, e.Value.Text)
	}
	sum.Sum(p.Fingerprint[:0])
}

// Parse returns the pipeline's graph, or nil if its text could not be read, and all the problems
// so far.
func (p *Pipeline) Parse() (*graph.Graph, Report) {
	report := Report{slices.Clone(p.Problems), slices.Concat(p.Sources, p.listing)}
	if report.Problems.Errors() > 0 {
		return nil, report
	}
	g, problems := config.Parse(p.Sources, p.Options)
	report.Problems = append(report.Problems, problems...)
	return g, report
}
