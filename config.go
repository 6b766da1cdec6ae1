package sluice

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

// Config describes a pipeline. It needs a DataDir, and either Text or Graph.
type Config struct {
	// Text is a Logstash config, or a graph in YAML or JSON.
	Text string
	// Name stands for the file of Text in problems. As with a file, an ending such as .yaml settles
	// the syntax.
	Name string
	// Graph is the pipeline as Go values.
	Graph []Vertex

	// DataDir is the folder for disk queues, dead letters, checkpoints, and the events that a stop
	// could not deliver. Pipelines that share one must differ in the setting pipeline.id.
	DataDir string
	// Settings are those of logstash.yml, under their dotted names, with values as in
	// [Vertex.Options]. limits.memory is for this pipeline alone, and is 256mb by default. Settings
	// of the process, such as api.* and log.*, are refused.
	Settings map[string]any
	// Plugins are the program's own, beside the built-in ones.
	Plugins []plugin.Spec
	// Variables looks up each ${NAME}. Without it none is set; os.LookupEnv gives the environment.
	Variables func(name string) (value string, ok bool)

	// Log takes the pipeline's messages. The default is slog.Default().
	Log *slog.Logger
	// Stdin and Stdout serve the plugins of those names. The defaults are those of the process.
	Stdin  io.Reader
	Stdout io.Writer
}

// Check returns the errors, warnings and notes that `sluice check` would. It opens no port or store.
func Check(c Config) plugin.Problems {
	_, problems := c.build()
	return problems
}

// ConfigError is the error of a Config that cannot run.
type ConfigError struct {
	// Problems are all of its errors, each with its place.
	Problems plugin.Problems
}

// Error returns the problems, one a line.
func (e *ConfigError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

const defaultMemory = 256 << 20

// build returns a nil pipeline if any of the problems is an error.
func (c *Config) build() (*engine.Pipeline, plugin.Problems) {
	var problems plugin.Problems
	catalog, err := all.With(c.Plugins)
	if err != nil {
		problems.Errorf(plugin.CodeInvalidOption, plugin.Pos{File: "Plugins"}, "%v", err)
	}
	if (c.Text == "") == (len(c.Graph) == 0) {
		problems.Errorf(plugin.CodeMissingOption, plugin.Pos{File: "Config"}, "a pipeline needs either Text or Graph")
	}
	s := c.settings(&problems)
	if problems.Errors() > 0 {
		return nil, problems.Sorted()
	}
	definition := &setup.Pipeline{Settings: s}
	g, report := c.parse(definition)
	report.Problems = append(report.Problems, problems...)
	p := supervisor.Build(g, definition, &report, catalog, c.host(&s))
	if p != nil {
		for _, n := range p.Nodes {
			refuseLinks(n.Instance, &report.Problems)
		}
		for _, e := range config.IdleQueueSettings(p.Graph, &s) {
			report.Problems.Warnf(plugin.CodeIgnored, e.Pos, "%s applies to no queue", e.Key)
		}
	}
	problems, _ = config.ConcealProblems(report.Problems.Sorted(), report.Sources, catalog)
	if problems.Errors() > 0 {
		return nil, problems
	}
	return p, problems
}

func (c *Config) parse(d *setup.Pipeline) (*graph.Graph, setup.Report) {
	if c.Text == "" {
		var report setup.Report
		return &graph.Graph{Vertices: vertices(c.Graph, "Graph", &report.Problems)}, report
	}
	s := &d.Settings
	d.Options = config.Options{SupportEscapes: s.Escapes, MaxNesting: s.Nesting, MaxAliasNodes: s.YAMLAliasNodes}
	d.Sources = []config.Source{{Name: cmp.Or(c.Name, "Text"), Text: strings.TrimPrefix(c.Text, "\uFEFF")}}
	return d.Parse()
}

func (c *Config) settings(problems *plugin.Problems) settings.Settings {
	if c.DataDir == "" {
		problems.Errorf(plugin.CodeMissingOption, plugin.Pos{File: "DataDir"}, "a pipeline needs a folder for what it stores").
			Hintf("name one that outlasts the program, or a temporary one if nothing has to")
	}
	written := setup.Flatten(entries(c.Settings, "Settings", problems))
	dataDir := graph.Entry{Key: "path.data", Value: graph.Value{Kind: graph.String, Text: c.DataDir}}
	s, found := settings.Load(append([]graph.Entry{dataDir}, written...), c.Variables)
	*problems = append(*problems, found...)
	refused := slices.DeleteFunc(s.ProcessWide(), func(e graph.Entry) bool {
		return e.Pos.File == "" || e.Key == "limits.memory" || e.Key == "node.name"
	})
	for _, name := range []string{"path.config", "config.string", "pipeline.reloadable"} {
		if e := s.Written(name); e != nil {
			refused = append(refused, *e)
		}
	}
	for _, e := range refused {
		problems.Errorf(plugin.CodeUnsupported, e.Pos, "%s is a setting of the sluice command, and not of a pipeline inside a program", e.Key).
			Hintf("remove it; Config has DataDir, Text and Log")
	}
	return s
}

func (c *Config) host(s *settings.Settings) load.Host {
	var host load.Host
	host.Log = c.log()
	host.Stdin, host.Stdout = c.Stdin, c.Stdout
	if host.Stdin == nil {
		host.Stdin = os.Stdin
	}
	if host.Stdout == nil {
		host.Stdout = os.Stdout
	}
	host.Variables = c.Variables
	host.Budget = budget.New(cmp.Or(int64(s.Memory), defaultMemory))
	return host
}

func (c *Config) log() *slog.Logger { return cmp.Or(c.Log, slog.Default()) }

// refuseLinks refuses the plugins that join the pipelines of a pipelines.yml, which would wait for ever.
func refuseLinks(in *load.Instance, problems *plugin.Problems) {
	if in.Addresses != nil {
		problems.Errorf(plugin.CodeUnsupported, in.Vertex.Pos, "a pipeline inside a program has no other pipeline to reach by an address").
			Hintf("join two with a sluice.Receiver that sends to a sluice.Feed")
	}
	for _, shard := range in.Shards {
		refuseLinks(shard, problems)
	}
}
