package configtest

import (
	"path/filepath"

	"github.com/sluice/sluice/internal/cli/samplefile"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// beside returns a path that a test file names, which starts from that file's folder.
func beside(testFile, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(testFile), path)
}

// fileOf returns the path in a value of the form {file: PATH}, and whether it has that form.
func fileOf(v graph.Value) (string, bool) {
	if len(v.Entries) != 1 || v.Entries[0].Key != "file" || v.Entries[0].Value.Text == "" {
		return "", false
	}
	return beside(v.Pos.File, v.Entries[0].Value.Text), true
}

func (r *reader) linesIn(t *test, path string, at plugin.Pos) (lines []graph.Value) {
	texts, marked, err := samplefile.ReadLines(path)
	if err != nil {
		r.Errorf(plugin.CodeMissingFile, at, "%v", err)
	}
	t.undecoded = !marked
	for _, text := range texts {
		lines = append(lines, graph.Value{Kind: graph.String, Text: text})
	}
	return lines
}

func (r *reader) eventsIn(path string, at plugin.Pos) (events []graph.Value) {
	err := samplefile.ReadEvents(path, func(e samplefile.Event) {
		v := load.Written(e.Fields.Value())
		v.Pos = plugin.Pos{File: path, Line: e.Line}
		events = append(events, v)
	})
	if err != nil {
		r.Errorf(plugin.CodeMissingFile, at, "%v", err)
	}
	return events
}
