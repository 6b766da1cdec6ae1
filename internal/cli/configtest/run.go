package configtest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/trial"
	"github.com/sluice/sluice/plugin"
)

// Runner runs test files, and remembers which branches they reached.
type Runner struct {
	Catalog load.Catalog
	// Host gives the log, and the variables that a file does not set.
	Host load.Host
	// Config or FluentBit, unless empty, is tested in place of the config that each file names.
	Config, FluentBit string
	// Update rewrites the expectations of the tests that fail or have none.
	Update bool

	coverage coverage
}

// Suite is the outcome of one file.
type Suite struct {
	Path string
	// Report has errors if the file or its config is wrong, and the results are then incomplete.
	setup.Report
	Results []Result
}

// Result is the outcome of one test.
type Result struct {
	Name string
	Pos  plugin.Pos
	Time time.Duration
	// Updated says that its expectations were rewritten.
	Updated bool
	// Err is why it could not run to its end.
	Err error

	mismatches []mismatch
	asserts    bool
}

// Failed reports whether the test did not pass.
func (r Result) Failed() bool { return r.Err != nil || r.mismatches != nil || !r.asserts }

// Run runs one file. Each test has a graph of its own, so no filter's state carries over.
func (r *Runner) Run(path string) *Suite {
	s := &Suite{Path: path}
	data, err := os.ReadFile(path)
	var text string
	if err == nil {
		text, err = textfile.Decode(data)
	}
	if err != nil {
		s.Problems.Errorf(plugin.CodeEncoding, plugin.Pos{File: path}, "%v", err)
		return s
	}
	s, f := r.run(path, text, r.Update)
	stale := func(result Result) bool { return result.Failed() && result.Err == nil }
	if !r.Update || s.Problems.Errors() > 0 || !slices.ContainsFunc(s.Results, stale) {
		return s
	}
	if text, err = rewrite(path, text, f, s.Results); err == nil {
		err = save(path, data, text)
	}
	if err != nil {
		s.Problems.Errorf(plugin.CodeUnsupported, plugin.Pos{File: path}, "cannot update: %v", err)
		return s
	}
	again, _ := r.run(path, text, true) // which shows up the fields that change with each run
	for i := range again.Results {
		again.Results[i].Updated = stale(s.Results[i])
	}
	return again
}

func (r *Runner) run(path, text string, updating bool) (*Suite, *file) {
	f, problems := parse(path, text, updating)
	s := &Suite{Path: path, Report: setup.Report{Problems: problems, Sources: []config.Source{{Name: path, Text: text}}}}
	if problems.Errors() > 0 {
		return s, f
	}
	pipelines, c := r.load(s, f)
	if pipelines == nil {
		return s, f
	}
	for _, t := range f.tests {
		start := time.Now()
		i, err := c.Choose(pipelines, t.pipeline.Text)
		if err != nil {
			s.Problems.Errorf(graph.CodeUnknownID, cmp.Or(t.pipeline.Pos, t.pos), "it is unclear in which pipeline the test starts").
				Hintf("add pipeline: and one of %v", err)
			break
		}
		built, problems := trial.New(pipelines[i].Graph, c)
		if built == nil {
			s.Problems = append(s.Problems, problems...)
			break
		}
		result := r.runTest(t, built, &s.Problems)
		result.Err, result.Time = errors.Join(result.Err, built.Close()), time.Since(start)
		s.Results = append(s.Results, result)
	}
	return s, f
}

// load parses the file's pipelines under its settings and variables. There are none after an error.
func (r *Runner) load(s *Suite, f *file) ([]trial.Pipeline, trial.Config) {
	c := trial.Config{Catalog: r.Catalog, Host: r.Host, Live: true}
	where := graph.Entry{Key: "path.config", Value: graph.Value{Kind: graph.String}}
	switch {
	case r.Config != "":
		where.Value.Text = r.Config
	case r.FluentBit != "":
		where.Key, where.Value.Text = "path.fluent_bit", r.FluentBit
	case f.config.Text != "":
		where.Value.Text, where.Pos = beside(s.Path, f.config.Text), f.config.Pos
	case f.pipelines.Text != "":
		folder := strings.TrimSuffix(beside(s.Path, f.pipelines.Text), "pipelines.yml")
		where.Key, where.Value.Text, where.Pos = "path.settings", filepath.Clean(folder), f.pipelines.Pos
	default:
		s.Problems.Errorf(plugin.CodeMissingOption, plugin.Pos{File: s.Path}, "the file names no config").Hintf("add config: PATH, or give -f or -c")
		return nil, c
	}
	where.Value.Pos = where.Pos
	process := setup.Load(append(slices.Clip(f.settings), where), f.over(r.Host.Variables))
	c.Host.Variables = f.over(process.Secrets.Lookup)
	if s.Add(process.Report); s.Problems.Errors() > 0 {
		return nil, c
	}
	definitions, listing, err := process.Pipelines()
	if s.Add(listing); err != nil {
		s.Problems.Errorf(plugin.CodeInvalidOption, plugin.Pos{File: s.Path}, "%v", err)
	}
	var pipelines []trial.Pipeline
	for _, d := range definitions {
		g, report := d.Parse()
		s.Add(report)
		pipelines = append(pipelines, trial.Pipeline{Graph: g, Settings: d.Settings})
	}
	if s.Problems.Errors() > 0 {
		return nil, c
	}
	return pipelines, c
}

// over returns the file's variables, and below them the others, which may be nil.
func (f *file) over(others graph.Variables) graph.Variables {
	return func(name string) (string, bool) {
		if value, set := f.variables[name]; set || others == nil {
			return value, set
		}
		return others(name)
	}
}

func (r *Runner) runTest(t *test, built *trial.Trial, problems *plugin.Problems) Result {
	result := Result{Name: t.name, Pos: t.pos, asserts: t.asserts}
	before := len(*problems)
	inputs, outputs := ends(built)
	var input string
	if t.input.Text != "" {
		input = inputs.find("input", t.input.Text, t.input.Pos, problems)
	} else if len(inputs) > 1 {
		problems.Errorf(plugin.CodeMissingOption, t.pos, "the config has several inputs, and the test names none").Hintf("add input: and one of %s", inputs)
	}
	expected := map[string]graph.Entry{}
	for _, e := range t.expect {
		id := outputs.find("output", e.Key, e.Pos, problems)
		if other, twice := expected[id]; twice && id != "" {
			problems.Errorf(graph.CodeDuplicateID, e.Pos, "%q and %q are the same output", other.Key, e.Key)
		}
		expected[id] = e
	}
	if len(*problems) > before {
		result.Err = errors.New("the test does not fit the config")
		return result
	}
	j := judge{test: t, hostname: settings.Hostname(), from: time.Now().Truncate(time.Second)}
	var got map[string][]*event.Object
	if got, result.Err = r.feed(t, built, input); result.Err != nil {
		return result
	}
	j.until = time.Now()
	j.routineTag = built.RoutineTag(input)
	for _, v := range outputs {
		e := expected[v.Name()]
		_, j.recorded = fileOf(e.Value)
		result.mismatches = append(result.mismatches, j.events(cmp.Or(e.Key, outputs.name(v)), e.Value.Items, got[v.Name()])...)
	}
	return result
}

// feed sends the test's input, and returns the events at each output as its JSON has them.
func (r *Runner) feed(t *test, built *trial.Trial, input string) (map[string][]*event.Object, error) {
	if err := built.Start(); err != nil {
		return nil, err
	}
	built.Undecoded = t.undecoded
	mark := r.coverage.add(built.Vertices())
	got := map[string][]*event.Object{}
	var decoder event.JSONDecoder
	keep := func(walk trial.Result) error {
		if mark(walk); walk.Error != "" {
			return errors.New(walk.Error)
		}
		for _, o := range walk.Outputs {
			output := trial.Name(o.Pipeline, o.Vertex)
			v, err := decoder.Parse(nil, string(o.JSON))
			if err != nil {
				return fmt.Errorf("an event at %s: %w", output, err)
			}
			got[output] = append(got[output], v.Object())
		}
		return nil
	}
	for _, v := range t.feed {
		if err := keep(send(built, input, v)); err != nil {
			return nil, err
		}
	}
	for _, walk := range built.Finish() {
		if err := keep(walk); err != nil {
			return nil, err
		}
	}
	return got, nil
}

// send gives the trial one of a test's lines or events.
func send(built *trial.Trial, input string, v graph.Value) trial.Result {
	if v.Kind != graph.Map {
		return built.Feed(input, v.Text)
	}
	e, err := newEvent(v)
	if err != nil {
		return trial.Result{Error: err.Error()}
	}
	return built.Event(input, e)
}

// newEvent makes the event that a mapping describes, in which a key may be a field reference.
func newEvent(v graph.Value) (*event.Event, error) {
	isReference := func(e graph.Entry) bool { return nameOf("", e.Key) == e.Key }
	plain := graph.Value{Kind: graph.Map, Entries: slices.DeleteFunc(slices.Clone(v.Entries), isReference)}
	e := event.FromObject(nil, load.ValueOf(plain).Object(), event.Now())
	for _, entry := range v.Entries {
		if !isReference(entry) {
			continue
		}
		value := load.ValueOf(entry.Value)
		if at, isTime := event.AsTime(value); isTime && entry.Key == nameOf("", event.TimestampKey) {
			value = at
		}
		if err := e.SetRef(entry.Key, value); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Pos, err)
		}
	}
	return e, nil
}
