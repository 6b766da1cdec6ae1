package setup

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/graph"
)

func TestTheSettingsAndTheFirstPipelineComeFromOneReading(t *testing.T) {
	const first, second = "[SERVICE]\n    Log_Level debug\n", "[SERVICE]\n    Log_Level error\n"
	dir := t.TempDir()
	file := filepath.Join(dir, "fluent-bit.conf")
	save := func(text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{file, dir, filepath.Join(dir, "*.conf")} {
		save(first)
		process := Load([]graph.Entry{{Key: "path.config", Value: graph.Value{Kind: graph.String, Text: path}}}, nil)
		if process.Settings.LogLevel != "debug" {
			t.Errorf("%s: the log level is %s", path, process.Settings.LogLevel)
		}
		save(second)
		for _, want := range []string{first, second} { // the second call is a reload
			pipelines, _, err := process.Pipelines()
			if err != nil || pipelines[0].Sources[0].Text != want {
				t.Errorf("%s: got %+v, %v; want %q", path, pipelines[0].Sources, err, want)
			}
		}
	}
}
