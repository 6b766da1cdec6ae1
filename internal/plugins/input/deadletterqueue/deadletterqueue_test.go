package deadletterqueue

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func bury(t *testing.T, root string, events ...string) {
	t.Helper()
	w := dlq.Writer{Store: dlq.At(root, "main"), MaxBytes: 1 << 20, Policy: dlq.DropOlder, Log: slog.New(slog.DiscardHandler)}
	for _, e := range plugintest.Events(t, events...) {
		if err := w.Write(t.Context(), []dlq.Letter{{Vertex: "search", Component: "output-http", Reason: "400", Event: e}}); err != nil {
			t.Fatal(err)
		}
	}
}

// readAll runs the input until it is idle, acknowledges its events or not, and closes it.
func readAll(t *testing.T, l *plugintest.Loader, options string, acknowledge bool) (numbers []string) {
	synctest.Test(t, func(t *testing.T) {
		_, stop := plugintest.RunUntilStopped(t, plugintest.Start(t, l, options))
		synctest.Wait()
		events := stop()
		for _, e := range events {
			n, _ := e.Root().Get("n")
			reason, _ := e.Text(metadataPath.Join("reason"))
			kind, _ := e.Text(metadataPath.Join("plugin_type"))
			if numbers = append(numbers, n.Text()); reason != "400" || kind != "http" {
				t.Errorf("read %s", plugintest.JSON(e))
			}
		}
		if acknowledge {
			eventops.Release(events, nil)
		}
	})
	return numbers
}

func want(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("read %v, want %v", got, want)
	}
}

func TestTheCheckpointFollowsAcknowledgements(t *testing.T) {
	root, l := t.TempDir(), plugintest.NewLoader(t, Spec())
	options := fmt.Sprintf(`{"path":%q,"clean_consumed":true}`, root)
	bury(t, root, `{"n":1}`, `{"n":2}`)
	want(t, readAll(t, l, options, false), "1", "2")
	want(t, readAll(t, l, options, true), "1", "2")
	if size, err := dlq.At(root, "main").Size(); size != 0 || err != nil {
		t.Errorf("%d bytes were not cleaned (%v)", size, err)
	}
	bury(t, root, `{"n":3}`, `{"n":4,"@metadata":{"dead_letter_queue":{"reason":"earlier"}}}`)
	want(t, readAll(t, l, options, true), "3")
	l.Host.PipelineID = "repair"
	want(t, readAll(t, l, options, true), "4")
}

func TestVersion1CheckpointStillOpens(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	bury(t, root, `{"n":1}`, `{"n":2}`, `{"n":3}`)
	options := fmt.Sprintf(`{"path":%q,"sincedb_path":%q}`, root, filepath.Join(root, "checkpoint-v1"))
	want(t, readAll(t, plugintest.NewLoader(t, Spec()), options, true), "3")
}

func TestStartTimestamp(t *testing.T) {
	root, l := t.TempDir(), plugintest.NewLoader(t, Spec())
	bury(t, root, `{"n":1}`)
	const options = `{"path":%q,"commit_offsets":false,"start_timestamp":%q}`
	want(t, readAll(t, l, fmt.Sprintf(options, root, "2200-01-01T00:00:00Z"), true))
	want(t, readAll(t, l, fmt.Sprintf(options, root, "2020-01-01T00:00:00Z"), true), "1")
	plugintest.WantProblem(t, plugintest.Problems(t, l, fmt.Sprintf(options, root, "yesterday")), plugin.CodeInvalidOption, "ISO 8601")
}
