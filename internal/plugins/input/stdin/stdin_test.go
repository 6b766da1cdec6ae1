package stdin

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/plugins/codec/dots"
	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loader(t testing.TB, from io.Reader) *plugintest.Loader {
	l := plugintest.NewLoader(t, Spec(), line.Spec(), jsonlines.Spec(), dots.Spec())
	l.Host.Stdin = from
	return l
}

func TestFields(t *testing.T) {
	check := func(mode, options, stream string, want ...string) {
		t.Helper()
		l := loader(t, strings.NewReader(stream))
		l.Host.ECSMode = mode
		plugintest.WantEvents(t, plugintest.RunInput(t, l, options), want...)
	}
	check("disabled", `{"codec":"plain"}`, "a\nb", `{"message":"a","host":"test-host"}`, `{"message":"b","host":"test-host"}`)
	check("disabled", `{"add_field":{"host":"mine"}}`, "a", `{"message":"a","host":"mine"}`)
	check("disabled", `{"codec":"json"}`, `{"host":{"ip":1}}`+"\n{}", `{"host":{"ip":1}}`, `{"host":"test-host"}`)
	check("v8", `{}`, "a\n", `{"message":"a","event":{"original":"a"},"host":{"hostname":"test-host"}}`)
	check("v8", `{"codec":"json"}`, `{"host":{"ip":1}}`+"\n"+`{"host":"h","event":"e"}`,
		`{"host":{"ip":1,"hostname":"test-host"},"event":{"original":"{\"host\":{\"ip\":1}}"}}`, `{"host":"h","event":"e"}`)
}

func TestProblems(t *testing.T) {
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t, nil), `{"codec":"dots"}`), plugin.CodeInvalidOption, "only writes")
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t, nil), `{"codec":{"line":{"delimiter":""}}}`), plugin.CodeInvalidOption, "empty delimiter")
}

func TestStopsWhileBlockedAndKeepsWhatItRead(t *testing.T) {
	for name, open := range map[string]func() (io.ReadCloser, io.WriteCloser){
		"pipe":       func() (io.ReadCloser, io.WriteCloser) { r, w, _ := os.Pipe(); return r, w },
		"connection": func() (io.ReadCloser, io.WriteCloser) { return net.Pipe() },
		"any reader": func() (io.ReadCloser, io.WriteCloser) { return io.Pipe() },
	} {
		t.Run(name, func(t *testing.T) {
			r, w := open()
			defer r.Close()
			defer w.Close()
			sink, stop := plugintest.RunUntilStopped(t, plugintest.Start(t, loader(t, r), "{}"))
			if _, err := io.WriteString(w, "whole\nunfinished"); err != nil {
				t.Fatal(err)
			}
			sink.Wait(1)
			plugintest.WantEvents(t, stop(), `{"message":"whole","host":"test-host"}`, `{"message":"unfinished","host":"test-host"}`)
		})
	}
}

func regularFile(t testing.TB, content string) *os.File {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

type sinkFunc func([]*event.Event)

func (f sinkFunc) Push(events []*event.Event) error { f(events); return nil }

func (f sinkFunc) Offer(_ context.Context, events []*event.Event) error { return f.Push(events) }

func TestAStopInAFileEndsAtALineAndShowsProgress(t *testing.T) {
	const text, lines = "some line", 10_000
	in := plugintest.Start(t, loader(t, regularFile(t, strings.Repeat(text+"\n", lines))), "{}").Plugin.(*input)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen int64
	err := in.Run(ctx, sinkFunc(func(events []*event.Event) {
		cancel()
		for _, e := range events {
			if got, _ := e.Text(event.PathOf("message")); got != text {
				t.Errorf("got %q", got)
			}
			seen++
		}
	}))
	if read, total := in.Progress(); err != nil || seen == lines || read != 10*seen || total != 10*lines {
		t.Errorf("%d events from %d of %d bytes, error %v", seen, read, total, err)
	}
}

func TestAReadErrorLosesNothing(t *testing.T) {
	broken := errors.New("broken")
	in := plugintest.Start(t, loader(t, io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(broken))), "{}")
	sink := plugintest.NewSink(in)
	if err := in.Plugin.(plugin.Input).Run(t.Context(), sink); !errors.Is(err, broken) || len(sink.Wait(0)) != 2 {
		t.Errorf("%d events, error %v", len(sink.Wait(0)), err)
	}
}

// BenchmarkLineToJSON reads 240-byte lines from a file and encodes their events.
func BenchmarkLineToJSON(b *testing.B) {
	const lines = 20_000
	f := regularFile(b, strings.Repeat(strings.Repeat(`a "quoted" part, and thirty-nine bytes. `, 6)[:239]+"\n", lines))
	l := loader(b, f)
	l.Host.ECSMode = "v8"
	in := plugintest.Start(b, l, "{}").Plugin.(*input)
	var out []byte
	sink := sinkFunc(func(events []*event.Event) {
		in.Annotate(events)
		out = out[:0]
		for _, e := range events {
			out = e.AppendJSON(out)
		}
	})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := f.Seek(0, io.SeekStart); err != nil {
			b.Fatal(err)
		}
		if err := in.Run(b.Context(), sink); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*lines), "ns/line")
}
