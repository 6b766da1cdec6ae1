package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestShout(t *testing.T) {
	plugintest.Filter(t, shoutSpec(),
		plugintest.One("text", `{"add_tag":"loud"}`, `{"message":"hi"}`, `{"message":"HI","tags":["loud"]}`),
		plugintest.One("no field", `{"add_tag":"loud"}`, `{}`, `{}`),
	)
}

func TestLedgerNeedsAPath(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, ledgerSpec()), `{"path":""}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "path is empty")
}

func TestLedger(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		dir := t.TempDir()
		path := filepath.Join(dir, "ledger")
		move := func(from, to string) {
			if err := os.Rename(from, to); err != nil {
				t.Fatal(err)
			}
		}
		return plugintest.Destination{
			Output:   plugintest.Start(t, plugintest.NewLoader(t, ledgerSpec()), fmt.Sprintf(`{"path":%q}`, path)),
			Received: func() []string { return readLedger(t, path) },
			Break: func() (mend func()) {
				move(dir, dir+"-away")
				return func() { move(dir+"-away", dir) }
			},
		}
	})
}

func readLedger(t *testing.T, path string) (texts []string) {
	data, _ := os.ReadFile(path) // there is no file before the first event
	for line := range strings.Lines(string(data)) {
		text, err := strconv.Unquote(strings.TrimSuffix(line, "\n"))
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, text)
	}
	return texts
}
