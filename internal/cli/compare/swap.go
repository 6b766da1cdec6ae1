package compare

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/trial"
	"github.com/sluice/sluice/plugin"
)

// swap is a Job whose inputs and outputs are files in a folder, for Logstash and Sluice alike.
type swap struct {
	Job
	dir string
	// pipelines has the Job's own first.
	pipelines []trial.Pipeline
	// written lists the outputs that are compared, by name, and files says where each writes.
	written []string
	files   map[string]string
	notes   []string
	skipped []Place
}

func (s *swap) path(name string) string { return filepath.ToSlash(filepath.Join(s.dir, name)) }

const (
	samplesFile = "samples.log"
	// doneFile is where the file input notes that it has read all the samples.
	doneFile = "done.log"
)

func text(key, value string) graph.Entry {
	return graph.Entry{Key: key, Value: graph.Value{Kind: graph.String, Text: value}}
}

// swapped writes the samples into dir, and returns the job that reads them there.
func (j Job) swapped(dir string) (_ *swap, err error) {
	t, err := j.start(trial.Here)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	chosen, err := j.chooseOutputs(t)
	if err != nil {
		return nil, err
	}
	s := &swap{Job: j, dir: dir, files: map[string]string{}}
	if s.Input == "" {
		s.Input = t.Inputs()[0]
	}
	input, err := s.swapInput(t)
	if err != nil {
		return nil, err
	}
	known := map[string]trial.Vertex{}
	for _, v := range t.Vertices() {
		known[v.Name()] = v
	}
	for i, p := range t.Pipelines() {
		label := p.Settings.PipelineID
		if i == 0 {
			label = ""
		}
		var vertices []*graph.Vertex
		for _, written := range p.Graph.Vertices {
			v := known[trial.Name(label, written.ID)]
			switch {
			case v.End && v.Link:
				return nil, fmt.Errorf("%s sends to an address on which no pipeline listens, so Logstash would wait for ever", v.Name())
			case v.Name() == s.Input:
				vertices = append(vertices, input)
			case v.Kind() != plugin.KindInput || v.Link:
				vertices = append(vertices, s.swapVertex(*written, v, chosen[v.Name()]))
			}
		}
		s.pipelines = append(s.pipelines, trial.Pipeline{Graph: p.Graph.WithVertices(vertices), Settings: p.Settings})
	}
	s.Graph, s.Config.Others, s.Outputs = s.pipelines[0].Graph, s.pipelines[1:], s.written
	return s, os.WriteFile(s.path(samplesFile), []byte(strings.Join(s.Samples.Lines, "\n")+"\n"), 0o600)
}

// swapVertex returns v without what could reach beyond the folder.
func (s *swap) swapVertex(v graph.Vertex, about trial.Vertex, compared bool) *graph.Vertex {
	switch {
	case about.End:
		file := s.path(fmt.Sprintf("output-%d.json", len(s.files)+1))
		s.files[about.Name()] = file
		if compared {
			s.written = append(s.written, about.Name())
		}
		v.Component, v.Options, v.Shards = "output-file", []graph.Entry{text("path", file), text("codec", "json_lines")}, nil
	case about.Withheld && v.Kind() == plugin.KindFilter:
		s.skipped = append(s.skipped, placeOf(about))
		v.Component, v.Options = "filter-mutate", nil
	case v.Kind() == plugin.KindFilter:
		spec, _ := s.Config.Catalog.Find(v.Kind(), v.Name())
		isStore := func(o graph.Entry) bool { return spec.Traits.Has(plugin.Holds) && strings.HasSuffix(o.Key, "_path") }
		v.Options = slices.DeleteFunc(slices.Clone(v.Options), isStore)
	}
	return &v
}

// swapInput returns the file input that stands for the one at which the samples enter.
func (s *swap) swapInput(t *trial.Trial) (*graph.Vertex, error) {
	original := s.Graph.Index()[s.Input]
	if original.Kind() != plugin.KindInput {
		return nil, fmt.Errorf("%s is a queue, for which Logstash has no input", s.Input)
	}
	v := *original
	v.Component, v.Options = "input-file", []graph.Entry{
		text("path", s.path(samplesFile)), text("mode", "read"), text("exit_after_read", "true"), text("sincedb_path", s.path("sincedb")),
		text("file_completed_action", "log"), text("file_completed_log_path", s.path(doneFile)),
	}
	if !s.Samples.Events && t.Parses(s.Input) {
		s.notes = append(s.notes, "A file cannot stand for the "+original.Name()+" input's own parsing. Sluice did that for both sides, so only what follows it is compared.")
		v.Options = append(v.Options, text("codec", "json"))
		return &v, s.parseSamples(*original)
	}
	for _, o := range original.Options {
		if slices.Contains([]string{"type", "tags", "add_field", "ecs_compatibility"}, o.Key) {
			v.Options = append(v.Options, o)
		}
	}
	if s.Samples.Events {
		v.Options, s.Samples.Events = append(v.Options, text("codec", "json")), false
	} else if codec := graph.Find(original.Options, "codec"); codec != nil {
		v.Options = append(v.Options, graph.Entry{Key: "codec", Value: s.forLines(codec.Value)})
	}
	return &v, nil
}

// forLines returns the codec that does the same for lines which a file input has cut already.
func (s *swap) forLines(codec graph.Value) graph.Value {
	name, options := codec.Text, graph.Value{Kind: graph.Map}
	if len(codec.Entries) == 1 {
		name, options.Entries = codec.Entries[0].Key, slices.Clone(codec.Entries[0].Value.Entries)
	}
	framed, cuts := map[string]string{"line": "plain", "json_lines": "json"}[name]
	if cuts {
		name = framed
	}
	options.Entries = slices.DeleteFunc(options.Entries, func(o graph.Entry) bool {
		return o.Key == "charset" && !s.Samples.Undecoded || cuts && !slices.Contains([]string{"charset", "target", "ecs_compatibility"}, o.Key)
	})
	return graph.Value{Kind: graph.Map, Entries: []graph.Entry{{Key: name, Value: options}}}
}

// parseSamples replaces the samples by the JSON of the events that the input makes of them.
func (s *swap) parseSamples(input graph.Vertex) error {
	end := &graph.Vertex{ID: input.ID + "-end", Component: "output-stdout"}
	input.To = []graph.Ref{{ID: end.ID}}
	alone := s.Job
	alone.Graph, alone.Config.Others = &graph.Graph{Vertices: []*graph.Vertex{&input, end}}, nil
	t, err := alone.start(trial.Here)
	if err != nil {
		return err
	}
	var events []string
	keep := func(results ...trial.Result) {
		for _, r := range results {
			for _, o := range r.Outputs {
				events = append(events, string(o.Event.AppendJSONWithMetadata(nil)))
			}
		}
	}
	for i := range alone.Samples.Lines {
		keep(alone.send(t, i))
	}
	keep(t.Finish()...)
	s.Samples = Samples{Lines: events}
	return t.Close()
}
