package spill

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin/plugintest"
)

var (
	target = Target{ID: "search", Component: "output-http", Config: "/etc/sluice/main.conf"}
	stored = []string{`{"n":1,"@metadata":{"k":2.0}}`, `{"n":2}`}
)

func wantStored(t *testing.T, root string, want ...string) {
	t.Helper()
	spills, err := OpenAll(store.OS{}, root)
	if err != nil || len(spills) != 1 || !reflect.DeepEqual(spills[0].Target, target) {
		t.Fatalf("opened %+v, %v", spills, err)
	}
	var all []*event.Event
	for err == nil {
		var events []*event.Event
		events, _, err = spills[0].Next()
		all = append(all, events...)
	}
	plugintest.WantEvents(t, all, want...)
	if removal := spills[0].Remove(); !errors.Is(err, io.EOF) || removal != nil {
		t.Fatal(err, removal)
	}
	if left, _ := os.ReadDir(root); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRoundTrip(t *testing.T) {
	root := t.TempDir()
	s, err := Create(store.OS{}, root, target)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(s.Add(plugintest.Events(t, stored[0])), s.Add(plugintest.Events(t, stored[1]))); err != nil {
		t.Fatal(err)
	}
	if spills, err := OpenAll(store.OS{}, root); len(spills) > 0 || err != nil {
		t.Fatalf("a spill that is being written was opened: %v, %v", spills, err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	wantStored(t, root, stored...)
}

func TestVersion1StillOpens(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	wantStored(t, root, stored...)
}

func TestTheListOfSentFrames(t *testing.T) {
	for _, damaged := range []bool{false, true} {
		root, want := t.TempDir(), stored[1:]
		if err := os.CopyFS(root, os.DirFS("testdata/v1-sent")); err != nil {
			t.Fatal(err)
		}
		if lists, _ := filepath.Glob(filepath.Join(root, "*", sentName)); damaged {
			if err := os.Truncate(lists[0], store.HeaderSize+1); err != nil {
				t.Fatal(err)
			}
			want = stored
		}
		wantStored(t, root, want...)
	}
}
