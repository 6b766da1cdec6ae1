package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// ofAPipeline are the settings that a pipeline reads from its own Settings. Every other must be
// refused in pipelines.yml, where it would have no effect.
var ofAPipeline = strings.Fields(`
	path.config config.string config.support_escapes config.field_reference.escape_style
	pipeline.reloadable pipeline.id pipeline.workers pipeline.batch.size pipeline.ordered pipeline.ecs_compatibility pipeline.shutdown_timeout
	queue.type path.queue queue.max_bytes queue.max_events queue.page_capacity queue.drain queue.compression queue.health.window
	dead_letter_queue.enable path.dead_letter_queue dead_letter_queue.max_bytes dead_letter_queue.storage_policy dead_letter_queue.retain.age
	geoip.database_dir limits.event_bytes limits.decompressed_bytes limits.nesting limits.regex_steps limits.yaml_alias_nodes`)

func TestNoSettingOfAPipelinesEntryIsSilentlyIgnored(t *testing.T) {
	dir := t.TempDir()
	process := Load([]graph.Entry{{Key: "path.settings", Value: graph.Value{Kind: graph.String, Text: dir}}}, nil)
	for _, o := range load.Describe[settings.Settings]() {
		for _, name := range append([]string{o.Name}, o.Aliases...) {
			entry := "- " + name + ": .\n"
			if name != "path.config" && name != textKey {
				entry += "  path.config: x\n"
			}
			if err := os.WriteFile(filepath.Join(dir, "pipelines.yml"), []byte(entry), 0o600); err != nil {
				t.Fatal(err)
			}
			_, report, _ := process.Pipelines() // without an id, the entry's errors are the listing's
			says := func(text string) bool {
				return slices.ContainsFunc(report.Problems, func(p plugin.Problem) bool { return p.Line == 1 && strings.Contains(p.Message, text) })
			}
			if o.Ignored != "" || o.Refused != "" {
				if !says(name) {
					t.Errorf("%s is not named: %v", name, report.Problems)
				}
			} else if says("holds for the whole process") == slices.Contains(ofAPipeline, o.Name) {
				t.Errorf("%s: %v", name, report.Problems)
			}
		}
	}
}
