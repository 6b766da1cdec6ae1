package disk

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/store/storetest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loaded(t *testing.T, l *load.Loader, id, options string) *diskQueue {
	t.Helper()
	var problems plugin.Problems
	v := loadtest.Vertex(t, Spec(), options)
	v.ID = id
	in := l.Load(v, &problems)
	if in == nil {
		t.Fatalf("%+v", problems)
	}
	q := in.Plugin.(*diskQueue)
	t.Cleanup(func() { q.Close() })
	return q
}

func TestFolderIsMadeAndLockedAtTheStart(t *testing.T) {
	l := loadtest.Of(plugintest.NewLoader(t, Spec()))
	l.Host.PipelineID = "../a"
	first, second := loaded(t, l, "b/c", `{}`), loaded(t, l, "b/c", `{}`)
	if entries, _ := os.ReadDir(l.Host.DataDir); len(entries) != 0 {
		t.Errorf("loading made %v", entries)
	}
	if err := first.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	s := first.Stats()
	if s.Path != filepath.Join(l.Host.DataDir, "queue", "%2E.%2Fa", "b%2Fc") || s.FreeBytes <= 0 || s.MaxBytes != 1<<30 || s.SegmentBytes != 64<<20 {
		t.Errorf("%+v", s)
	}
	if err := second.Start(t.Context()); !errors.Is(err, store.ErrLocked) || !strings.Contains(err.Error(), s.Path) {
		t.Errorf("a second start gave %v", err)
	}
	if got := loaded(t, l, "q", `{"path":"elsewhere"}`).Stats().Path; got != filepath.Join("elsewhere", "%2E.%2Fa", "q") {
		t.Errorf("the path is %s", got)
	}
}

func TestGeneratedIDIsRefused(t *testing.T) {
	var problems plugin.Problems
	v := loadtest.Vertex(t, Spec(), `{}`)
	v.Generated = true
	loadtest.Of(plugintest.NewLoader(t, Spec())).Load(v, &problems)
	plugintest.WantProblem(t, problems, plugin.CodeMissingOption, "written id")
}

func TestOrphans(t *testing.T) {
	l := loadtest.Of(plugintest.NewLoader(t, Spec()))
	root := Root(l.Host.DataDir, "")
	if got, err := Orphans(root, "main", nil); got != nil || err != nil {
		t.Errorf("with no folder: %v, %v", got, err)
	}
	for _, id := range []string{"kept/one", "renamed", "drained"} {
		r := rig{t: t, q: loaded(t, l, id, `{}`)}
		r.must(r.q.Start(t.Context()))
		r.must(r.q.Push(t.Context(), plugintest.Events(t, `{}`)))
		events, err := r.q.Take(t.Context(), nil, nil, 1)
		if r.must(err); id == "drained" {
			eventops.Release(events, nil)
			r.stop()
		}
	}
	got, err := Orphans(loaded(t, l, "kept/one", `{}`).Base().Root, "main", []string{"kept/one"})
	if err != nil || !slices.Equal(got, []string{filepath.Join(root, "main", "renamed")}) {
		t.Errorf("got %v, %v", got, err)
	}
}

// fixtureEvent is what testdata/v1 holds under each number.
func fixtureEvent(t *testing.T, n int) *event.Event {
	e := plugintest.Events(t, `{"n":`+strconv.Itoa(n)+`,"big":123456789012345678901234567890,"float":1.5,"list":[null,true,{"a":"b"}],`+
		`"message":"`+strings.Repeat("a line ", 30)+`","@metadata":{"index":"logs"}}`)[0]
	decimal, _ := event.Decimal("1.50")
	e.Root().Set(nil, "others", event.Array(decimal, event.String("\xff"), event.Unix(1<<40, 1)))
	return e
}

// The fixture holds the events 0 to 3 in a plain segment and 4 to 5 in a compressed one, with a
// torn tail. Event 0 has ended.
func TestFormatVersion1Opens(t *testing.T) {
	l := loadtest.Of(plugintest.NewLoader(t, Spec()))
	if err := os.CopyFS(Root(l.Host.DataDir, ""), os.DirFS(filepath.Join("testdata", "v1"))); err != nil {
		t.Fatal(err)
	}
	q := loaded(t, l, "main-queue", `{}`)
	if err := q.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	q.Seal()
	events, err := q.Take(t.Context(), nil, nil, 100)
	if err != nil || len(events) != 5 || q.Stats().Damaged != 0 {
		t.Fatalf("%d events, %v, %+v", len(events), err, q.Stats())
	}
	for i, got := range events {
		want := fixtureEvent(t, i+1)
		if !event.Equal(got.Root().Value(), want.Root().Value()) || !event.Equal(got.Metadata().Value(), want.Metadata().Value()) {
			t.Errorf("event %d is %s", i+1, plugintest.JSON(got))
		}
	}
	if _, err := q.Take(t.Context(), nil, nil, 1); !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %v", err)
	}
}

func TestWhatCannotBeReadIsRefusedAndLeftAlone(t *testing.T) {
	later := store.AppendFrame(nil, 0, store.Frame{Version: 2})
	for _, c := range []struct{ name, want string }{
		{checkpointName, "is in format 2"},
		{(&segment{number: 2, first: 1}).name(), "is in format 2"},
		{(&segment{number: 1}).name(), "different queues"},
	} {
		with(t, Options{}, func(t *testing.T, r *rig) {
			r.push(1)
			r.stop()
			path := filepath.Join(r.q.dir, c.name)
			r.fs.Put(path, later)
			if err := r.tryStart(); err == nil || !strings.Contains(err.Error(), c.want) || !slices.Equal(r.read(path), later) {
				t.Errorf("%s: %v", c.name, err)
			}
			r.must(r.fs.Remove(path))
			r.start()
			r.want("afterwards", r.drain(), []int{0})
		})
	}
}

func logstashPage(seqs ...uint64) []byte {
	be, page := binary.BigEndian, []byte{2}
	for _, seq := range seqs {
		page = be.AppendUint32(append(be.AppendUint32(be.AppendUint64(page, seq), 5), "event"...), crc32.ChecksumIEEE([]byte("event")))
	}
	return append(page, make([]byte, 100)...)
}

func logstashMark(page, firstOpenPage uint32, firstUnacked, first uint64, count uint32) []byte {
	be := binary.BigEndian
	data := be.AppendUint32(be.AppendUint32([]byte{0, 1}, page), firstOpenPage)
	data = be.AppendUint32(be.AppendUint64(be.AppendUint64(data, firstUnacked), first), count)
	return be.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func TestLogstashPages(t *testing.T) {
	const head = "checkpoint.head"
	type files = map[string][]byte
	for name, c := range map[string]struct {
		files   files
		refused bool
	}{
		"never used":              {files{"page.0": logstashPage(), head: logstashMark(0, 0, 0, 0, 0)}, false},
		"drained":                 {files{"page.3": logstashPage(7, 8), head: logstashMark(3, 3, 9, 7, 2)}, false},
		"a leftover page":         {files{"page.2": logstashPage(6), "page.3": logstashPage(), head: logstashMark(3, 3, 0, 0, 0)}, false},
		"a drained tail":          {files{"page.2": logstashPage(6), "checkpoint.2": logstashMark(2, 0, 7, 6, 1), head: logstashMark(3, 2, 0, 0, 0)}, false},
		"an undrained head":       {files{"page.3": logstashPage(7, 8), head: logstashMark(3, 3, 8, 7, 2)}, true},
		"an undrained tail":       {files{"page.2": logstashPage(6), "checkpoint.2": logstashMark(2, 0, 6, 6, 1), head: logstashMark(3, 2, 0, 0, 0)}, true},
		"ahead of its checkpoint": {files{"page.3": logstashPage(7, 8, 9), head: logstashMark(3, 3, 9, 7, 2)}, true},
		"no checkpoint":           {files{"page.3": logstashPage(7)}, true},
	} {
		fs := storetest.New()
		for file, data := range c.files {
			fs.Put(filepath.Join("root", "main", file), data)
		}
		r := rig{t: t, fs: fs}
		err := r.tryStart()
		if r.close(); (err != nil) != c.refused || err != nil && !strings.Contains(err.Error(), "queue.drain: true") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
