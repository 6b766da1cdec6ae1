package file

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/plugins/codec/csv"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/internal/plugins/codec/multiline"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const (
	beginning = `,"start_position":"beginning"`
	reading   = `,"mode":"read"`
	joined    = `,"codec":{"multiline":{"pattern":"^ ","what":"previous"}}`
)

// rig drives a watcher by hand, so that a test decides what happens between two looks.
type rig struct {
	*testing.T
	dir, glob, options string
	loader             *plugintest.Loader
	in                 *input
	sink               *plugintest.Sink
	seen               int
	skew               time.Duration
}

func newRig(t *testing.T, glob, options string) *rig {
	l := newLoader(t)
	r := &rig{T: t, dir: resolve(t.TempDir()), glob: glob, options: options, loader: l}
	if strings.Contains(options, reading) { // so that its files count as written
		r.skew = time.Minute
	}
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }
func (r *rig) add(name, text string)   { r.must(appendTo(r.path(name), text)) }

func (r *rig) rename(from, to string) {
	r.must(os.MkdirAll(filepath.Dir(r.path(to)), 0o755))
	r.must(os.Rename(r.path(from), r.path(to)))
}

// set rewrites a file in place, and dates it after the clock, which file times lag behind.
func (r *rig) set(name, text string) {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.must(os.WriteFile(r.path(name), []byte(text), 0o644))
	r.date(name, r.skew)
}

func (r *rig) date(name string, from time.Duration) {
	r.must(os.Chtimes(r.path(name), time.Time{}, time.Now().Add(from)))
}

func (r *rig) content(name string) string {
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	return string(data)
}

func (r *rig) config() string { return fmt.Sprintf(`{"path":%q%s}`, r.path(r.glob), r.options) }

func newLoader(t testing.TB) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), plain.Spec(), jsoncodec.Spec(), jsonlines.Spec(), multiline.Spec(), csv.Spec())
}

func (r *rig) start() {
	next := newLoader(r)
	loadtest.Of(next).Host = loadtest.Of(r.loader).Host
	instance := plugintest.Start(r, next, r.config())
	r.in, r.sink, r.seen = instance.Plugin.(*input), plugintest.NewSink(instance), 0
	r.in.watcher.sink = r.sink
}

func (r *rig) stop() { r.must(r.in.Close()) }

// look returns the events of one more look, unacknowledged.
func (r *rig) look() []*event.Event {
	w := r.in.watcher
	for f := range w.writing {
		w.awaitWriter(f, time.Time{})
	}
	for w.nextLook = (time.Time{}); w.nextLook.IsZero() || len(w.ready) > 0; {
		if err := w.work(time.Now().Add(r.skew)); err != nil {
			r.Fatal(err)
		}
		if !w.nextLook.IsZero() {
			w.nextLook = time.Now().Add(1000 * time.Hour)
		}
	}
	events := r.sink.Wait(0)[r.seen:]
	r.seen += len(events)
	return events
}

func texts(events []*event.Event) string {
	var all []string
	for _, e := range events {
		text, _ := e.Text(event.PathOf("message"))
		if !e.Has(event.PathOf("message")) {
			text = columns(e)
		}
		all = append(all, text)
	}
	return strings.Join(all, "|")
}

// columns returns the fields that a row gave.
func columns(e *event.Event) string {
	var all []string
	for _, f := range e.Root().Fields() {
		if f.Key != "host" && f.Key != "path" && f.Key[0] != '@' {
			all = append(all, f.Key+"="+f.Value.Text())
		}
	}
	return strings.Join(all, ",")
}

// want looks until every search has ended, and acknowledges the events, whose messages it checks.
func (r *rig) want(want string) {
	r.Helper()
	var events []*event.Event
	for range searchLooks + 2 {
		events = append(events, r.look()...)
	}
	if eventops.Release(events, nil); texts(events) != want {
		r.Fatalf("got %.200q, want %.200q", texts(events), want)
	}
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

func archived(text string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	entry, _ := w.Create("entry")
	_, _ = io.WriteString(entry, text)
	w.Close()
	return b.String()
}

func squeezed(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return string(w.EncodeAll([]byte(text), nil))
}

func TestFields(t *testing.T) {
	for mode, want := range map[string]string{
		"disabled": `{"a":1,"host":%[1]q,"path":%[2]q,"@metadata":{"host":%[1]q,"path":%[2]q}}`,
		"v8":       `{"a":1,"host":{"name":%[1]q},"log":{"file":{"path":%[2]q}},"@metadata":{"host":%[1]q,"path":%[2]q}}`,
	} {
		r := newRig(t, "a", `,"mode":"read","exit_after_read":true,"codec":"json_lines"`)
		r.loader.Host.ECSMode = mode
		r.add("a", `{"a":1}`+"\n")
		since := event.Now()
		r.start()
		plugintest.WantEvents(t, plugintest.Restamp(r.look(), since), fmt.Sprintf(want, r.loader.Host.Hostname, r.path("a")))
	}
}

func TestLines(t *testing.T) {
	for name, c := range map[string][3]string{
		"ends":      {``, "a\r\n\nb\nhalf", "a||b"},
		"delimiter": {`,"delimiter":"<>"`, "a\n<>b<>", "a\n|b"},
		"mark":      {``, "\xff\xfea\x00\n\x00\n\x01\n\x00", "a|Ċ"},
		"charset":   {`,"codec":{"plain":{"charset":"UTF-16LE"}}`, "a\x00\n\x00b\x00\n\x00", "a|b"},
		"multiline": {joined, "a\n\n b\nc\n", "a\n b"},
	} {
		for _, chunk := range []string{"1", "3", "999"} {
			t.Run(name+chunk, func(t *testing.T) {
				r := newRig(t, "a", beginning+c[0]+`,"file_chunk_size":`+chunk)
				r.add("a", c[1])
				r.start()
				r.want(c[2])
			})
		}
	}
}

func TestDiscovery(t *testing.T) {
	r := newRig(t, "**/*.{log,gz}", `,"exclude":"skip*","discover_interval":1,"ignore_older":3600`)
	r.must(os.MkdirAll(r.path("x/y.log"), 0o755))
	r.add("a.log", "before\n")
	r.start()
	for _, name := range []string{"a.log", "x/b.log", "skip.log", ".hidden.log", "c.gz", "old.log"} {
		r.add(name, name+"\n")
	}
	r.date("a.log", -time.Minute)
	r.date("old.log", -2*time.Hour)
	r.must(os.Symlink(r.path("a.log"), r.path("link.log")))
	r.want("a.log|x/b.log")
	r.add("old.log", "new\n")
	r.want("new")
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		`{"path":"a.log"}`: "not absolute", `{"path":"/[a"}`: "not closed", `{"path":"/a","sincedb_path":"/"}`: "folder",
		`{"path":"/a","exit_after_read":true}`: "read mode", `{"path":"/a","sincedb_clean_after":"soon"}`: "a time",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, newRig(t, "", "").loader, options), plugin.CodeInvalidOption, want)
	}
}

func TestEndlessLine(t *testing.T) {
	r := newRig(t, "a", beginning+`,"file_chunk_size":64`)
	r.loader.Host.Limits.EventBytes = 100
	r.add("a", strings.Repeat("x", 10_000))
	r.start()
	if events := r.look(); texts(events) != strings.Repeat("x", 100) || !events[0].HasTag("_toolong") {
		t.Fatalf("got %q", texts(events))
	}
	r.add("a", "xx\nnext\n")
	r.want("next")
}

func TestManyFilesTakeTurns(t *testing.T) {
	r := newRig(t, "*", beginning+`,"max_open_files":3,"file_sort_by":"path","file_sort_direction":"desc"`)
	var names []string
	for i := range 2 * manyFiles {
		names = append(names, fmt.Sprintf("f%03dx", i))
		r.add(names[i], names[i]+"\nha")
		r.date(names[i], -2*quietTime)
	}
	slices.Reverse(names)
	r.start()
	r.want(strings.Join(names, "|"))
	r.add("f300x", "lf\n")
	if r.want("half"); r.in.watcher.open.Len() > 3 {
		t.Errorf("%d files are open", r.in.watcher.open.Len())
	}
}

func TestChunkCountInterleaves(t *testing.T) {
	r := newRig(t, "*", beginning+`,"file_sort_by":"path","file_chunk_size":2,"file_chunk_count":1`)
	r.add("a", "1\n3\n")
	r.add("b", "2\n4\n")
	r.start()
	r.want("1|2|3|4")
}

func TestUnreadableFileIsTrouble(t *testing.T) {
	r := newRig(t, "*", beginning)
	r.must(os.Symlink("loop", r.path("loop"))) // which fails even for root
	r.add("fine", "a\n")
	r.start()
	if r.want("a"); r.in.Trouble() == nil || !strings.Contains(r.in.Trouble().Error(), r.path("loop")) {
		t.Errorf("the trouble is %v", r.in.Trouble())
	}
	r.must(os.Remove(r.path("loop")))
	r.add("loop", "b\n")
	r.want("b")
	r.must(r.in.Trouble())
}

func TestAutoFlush(t *testing.T) {
	r := newRig(t, "*", beginning+`,"file_sort_by":"path","codec":{"multiline":{"pattern":"^ ","what":"previous","auto_flush_interval":60}}`)
	r.add("a", "a\n b\nha")
	r.start()
	r.want("")
	r.skew = 2 * time.Minute
	r.want("a\n b")
}

func TestReadModeActsOnlyOnceEventsAreSafe(t *testing.T) {
	log := filepath.Join(t.TempDir(), "done")
	r := newRig(t, "*", fmt.Sprintf(`,"mode":"read","file_sort_by":"path","file_completed_action":"log_and_delete","file_completed_log_path":%q`, log))
	r.add("a", "1\n2")
	r.add("b.gz", zipped("3\n")+zipped("4"))
	r.start()
	events := r.look()
	if r.want(""); texts(events) != "1|2|3|4" || r.content("a") == "" {
		t.Fatalf("got %q", texts(events))
	}
	eventops.Release(events, nil)
	r.stop()
	left, _ := os.ReadDir(r.dir)
	logged, _ := os.ReadFile(log)
	if got := slices.Sorted(strings.Lines(string(logged))); len(left) > 0 || !slices.Equal(got, []string{r.path("a") + "\n", r.path("b.gz") + "\n"}) {
		t.Errorf("%v are left, and the log is %q", left, logged)
	}
}

func TestReadModeResumesAndDoesNotRepeat(t *testing.T) {
	log := filepath.Join(t.TempDir(), "done")
	r := newRig(t, "*", fmt.Sprintf(`,"mode":"read","file_chunk_size":2,"file_completed_action":"log","file_completed_log_path":%q`, log))
	r.add("a.gz", zipped("1\n2\n3\n"))
	r.start()
	eventops.Release(r.look()[:1], nil)
	for _, want := range []string{"2|3", ""} {
		r.stop()
		r.start()
		r.want(want)
	}
	if logged, _ := os.ReadFile(log); string(logged) != r.path("a.gz")+"\n" {
		t.Errorf("the log is %q", logged)
	}
}

func TestGzipThatIsCutShort(t *testing.T) {
	whole := zipped("1\n2\n")
	for options, want := range map[string][2]string{``: {"1|2", ""}, `,"check_archive_validity":true`: {"", "1|2"}} {
		r := newRig(t, "*", `,"mode":"read"`+options)
		r.add("a.gz", whole[:len(whole)-4])
		r.start()
		if r.want(want[0]); r.in.Trouble() == nil {
			t.Error("there is no trouble")
		}
		r.add("a.gz", whole[len(whole)-4:])
		r.want(want[1])
		r.want("")
		if _, err := os.Stat(r.path("a.gz")); !errors.Is(err, os.ErrNotExist) || r.in.Trouble() != nil {
			t.Errorf("the file is left: %v, %v", err, r.in.Trouble())
		}
	}
}

func TestExitAfterRead(t *testing.T) {
	r := newRig(t, "*", `,"mode":"read","exit_after_read":true`)
	r.add("a", "1\n2\n")
	r.add("bad.gz", "not gzip at all")
	r.start()
	go func() { eventops.Release(r.sink.Wait(2), nil) }()
	err := r.in.Run(t.Context(), r.sink)
	if left, _ := os.ReadDir(r.dir); err == nil || !strings.Contains(err.Error(), "bad.gz") || len(left) != 1 {
		t.Errorf("%v are left, and the error is %v", left, err)
	}
}
