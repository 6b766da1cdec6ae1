// Package configtest runs the tests that users write for their configs: YAML files of input, and
// of the events expected at each output.
package configtest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// nothing, as the value of expect, says that no output gets an event.
const nothing = "nothing"

// file is a test file as it was written.
type file struct {
	// config is the path of a config, and pipelines that of a folder with a pipelines.yml.
	config, pipelines graph.Value
	settings          []graph.Entry
	variables         map[string]string
	tests             []*test
}

type test struct {
	name string
	pos  plugin.Pos
	// pipeline and input say where its samples enter.
	pipeline, input graph.Value
	// feed holds lines and events, in written order.
	feed []graph.Value
	// undecoded says that its lines are the bytes of a file, in the charset that the codec declares.
	undecoded bool
	// ignore holds the names of fields, those of the whole file included.
	ignore  []string
	partial bool
	// expect has a list of events for each output that it names. Without asserts, none was written.
	expect  []graph.Entry
	asserts bool
}

// Find returns the given files, and those below the given folders that are named as tests.
func Find(paths []string) (files []string, err error) {
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		} else if !info.IsDir() {
			files = append(files, filepath.Clean(root))
			continue
		}
		before := len(files)
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
			if err != nil || path == "." {
				return err
			}
			name := strings.ToLower(d.Name())
			if name[0] == '.' && d.IsDir() {
				return fs.SkipDir
			} else if name[0] != '.' && !d.IsDir() && (strings.HasSuffix(name, ".test.yaml") || strings.HasSuffix(name, ".test.yml")) {
				files = append(files, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		} else if len(files) == before {
			return nil, errors.New("no file in the folder " + root + " has a name that ends in .test.yaml or .test.yml")
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// reader turns YAML values into a file, and gathers all that is wrong with them.
type reader struct{ plugin.Problems }

func (r *reader) wrong(at plugin.Pos, format string, args ...any) *plugin.Problem {
	return r.Errorf(plugin.CodeSyntax, at, format, args...)
}

func (r *reader) unknown(e graph.Entry, keys ...string) {
	r.wrong(e.Pos, "unknown key %q", e.Key).Hintf("%s", spelling.Hint(e.Key, keys, "here come "+strings.Join(keys, ", ")))
}

// is reports whether the entry has a value of the kind, and adds an error if it has another.
func (r *reader) is(e graph.Entry, kind graph.ValueKind, what string) bool {
	if e.Value.Kind != kind && e.Value.Kind != graph.Null {
		r.wrong(e.Value.Pos, "%s takes %s", e.Key, what)
	}
	return e.Value.Kind == kind
}

func (r *reader) text(e graph.Entry) graph.Value {
	if e.Value.Kind >= graph.List {
		r.wrong(e.Value.Pos, "%s takes text", e.Key).Hintf("put it in quotes")
	}
	return e.Value
}

// parse reads a test file. With updating, a test may lack its expectations.
func parse(path, text string, updating bool) (*file, plugin.Problems) {
	root, problems := yaml.ParseValue(path, text, yaml.Limits{Nesting: event.DefaultMaxDepth, AliasNodes: 1_000_000})
	if problems.Errors() > 0 {
		return nil, problems
	}
	r, f := &reader{problems}, &file{variables: map[string]string{}}
	var ignore []string
	for _, e := range root.Entries {
		switch e.Key {
		case "config":
			f.config = r.text(e)
		case "pipelines":
			f.pipelines = r.text(e)
		case "settings":
			r.is(e, graph.Map, "a mapping, as in logstash.yml")
			f.settings = setup.Flatten(e.Value.Entries)
		case "variables":
			r.is(e, graph.Map, "a mapping of names to values")
			for _, variable := range e.Value.Entries {
				f.variables[variable.Key] = r.text(variable).Text
			}
		case "ignore":
			ignore = r.fields(e)
		case "tests":
			r.is(e, graph.List, "a list, with a dash before each test")
			for _, item := range e.Value.Items {
				f.tests = append(f.tests, r.test(item, len(f.tests)+1, updating))
			}
		default:
			if !strings.HasPrefix(e.Key, "x-") {
				r.unknown(e, "config", "pipelines", "settings", "variables", "ignore", "tests")
			}
		}
	}
	if f.config.Text != "" && f.pipelines.Text != "" {
		r.wrong(f.pipelines.Pos, "the file has both config and pipelines").Hintf("keep one")
	}
	for _, t := range f.tests {
		t.ignore = append(t.ignore, ignore...)
	}
	if len(f.tests) == 0 && r.Errors() == 0 {
		r.wrong(plugin.Pos{File: path}, "the file has no tests").Hintf("list them under tests:")
	}
	return f, r.Problems
}

func (r *reader) test(v graph.Value, number int, updating bool) *test {
	t, before := &test{name: fmt.Sprintf("test %d", number), pos: v.Pos}, len(r.Problems)
	for _, e := range v.Entries {
		switch e.Key {
		case "name":
			t.name = r.text(e).Text
		case "pipeline":
			t.pipeline = r.text(e)
		case "input":
			t.input = e.Value
			if e.Value.Kind >= graph.List {
				r.wrong(e.Value.Pos, "input takes the id of an input").Hintf("what goes in belongs under lines or events")
			}
		case "lines":
			t.feed = append(t.feed, r.lines(t, e)...)
		case "events":
			t.feed = append(t.feed, r.events(e)...)
		case "ignore":
			t.ignore = r.fields(e)
		case "partial":
			t.partial = r.is(e, graph.Bool, "true or false") && e.Value.Text == "true"
		case "expect":
			r.expectations(t, e)
		default:
			r.unknown(e, "name", "pipeline", "input", "lines", "events", "ignore", "partial", "expect")
		}
	}
	switch {
	case len(r.Problems) > before:
	case len(t.feed) == 0:
		r.wrong(t.pos, "the test sends nothing in").Hintf("give it lines or events")
	case !t.asserts && !updating:
		r.wrong(t.pos, "the test asserts nothing").Hintf("list the events of each output under expect, write expect: nothing, or let --update fill it in")
	}
	return t
}

func (r *reader) expectations(t *test, e graph.Entry) {
	if t.asserts = e.Value.Text == nothing; t.asserts || !r.is(e, graph.Map, "a mapping from outputs to lists of events, or the word "+nothing) {
		return
	}
	for _, output := range e.Value.Entries {
		if output.Value.Kind == graph.Null {
			continue // it says neither [] nor which events
		}
		output.Value.Items = r.events(output)
		t.expect, t.asserts = append(t.expect, output), true
	}
}

// lines reads a list of lines, a block of them, or a file.
func (r *reader) lines(t *test, e graph.Entry) (lines []graph.Value) {
	if path, isFile := fileOf(e.Value); isFile {
		return r.linesIn(t, path, e.Value.Pos)
	}
	if e.Value.Kind == graph.List {
		for _, item := range e.Value.Items {
			if item.Kind >= graph.List || item.Kind == graph.Null {
				r.wrong(item.Pos, "YAML does not read this line as text").Hintf("put it in single quotes, or write the lines as a block after lines: |")
			}
		}
		return e.Value.Items
	}
	for line := range strings.Lines(r.text(e).Text) {
		lines = append(lines, graph.Value{Kind: graph.String, Text: strings.TrimSuffix(line, "\n")})
	}
	return lines
}

func (r *reader) events(e graph.Entry) []graph.Value {
	if path, isFile := fileOf(e.Value); isFile {
		return r.eventsIn(path, e.Value.Pos)
	}
	r.is(e, graph.List, "a list of events, with a dash before each, or {file: PATH}")
	for _, item := range e.Value.Items {
		if item.Kind != graph.Map {
			r.wrong(item.Pos, "an event is a mapping of fields").Hintf("write field: value, with a space after the colon")
		}
	}
	return e.Value.Items
}

func (r *reader) fields(e graph.Entry) (names []string) {
	items := e.Value.Items
	if e.Value.Kind != graph.List && e.Value.Kind != graph.Null {
		items = []graph.Value{e.Value}
	}
	for _, item := range items {
		if path, err := event.ParsePath(item.Text); err != nil || item.Text == "" {
			r.wrong(item.Pos, "this is not a field reference").Hintf(`write name, or "[outer][inner]" in quotes`)
		} else {
			names = append(names, "["+strings.Join(path.Keys(), "][")+"]")
		}
	}
	return names
}
