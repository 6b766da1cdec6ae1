package reference

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/all"
)

var update = flag.Bool("update", false, "rewrite docs/reference")

func TestPagesAreCurrent(t *testing.T) {
	const dir = "../../../docs/reference"
	pages := Pages(all.Catalog())
	if *update {
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		for name, page := range pages {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(page), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	for name, page := range pages {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != page {
			t.Errorf("docs/reference/%s is stale; run go test ./internal/cli/reference -update", name)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) > len(pages) {
		t.Errorf("docs/reference has %d files for %d pages", len(files), len(pages))
	}
}

func TestTheMigrationPageListsThePlugins(t *testing.T) {
	const path = "../../../docs/migrating.md"
	page, err := os.ReadFile(path)
	table := regexp.MustCompile(`\| Kind \| Plugins \|\n(\|.*\n)+`)
	if err != nil || !table.Match(page) {
		t.Fatal("there is no table of plugins", err)
	}
	current := table.ReplaceAllLiteral(page, []byte(Supported(all.Catalog())))
	if *update {
		err = os.WriteFile(path, current, 0o644)
	} else if string(current) != string(page) {
		t.Error("docs/migrating.md is stale; run go test ./internal/cli/reference -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryOptionIsExplained(t *testing.T) {
	for _, spec := range all.Catalog() {
		if len(Summary(spec)) < 10 {
			t.Errorf("%s has no summary", spec.Component())
		}
		for _, o := range load.OptionsOf(spec) {
			if o.Help+o.Ignored+o.Refused == "" {
				t.Errorf("%s: the option %s has no help", spec.Component(), o.Name)
			}
		}
	}
}
