package plugintest

import (
	"context"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
)

// Codec is Start for a codec.
func Codec(t testing.TB, l *Loader, options string) plugin.Codec {
	t.Helper()
	return Start(t, l, options).Plugin.(plugin.Codec)
}

// holder is an output that only has a codec, which cannot be a vertex itself.
type holder struct {
	Codec plugin.Codec `opt:"codec"`
}

func (holder) Send(context.Context, []*event.Event, *plugin.Results) error { return nil }

// holding returns the vertex of a holder of the loader's codec, which has the given options.
func holding(t testing.TB, l *load.Loader, options string) *graph.Vertex {
	t.Helper()
	spec := plugin.DefineOutput("holder", "", func(h holder, _ *plugin.Env) (plugin.Output, error) { return h, nil })
	l.Catalog = append(l.Catalog, spec)
	return loadtest.Vertex(t, spec, `{"codec":{"`+l.Catalog[0].Name+`":`+options+`}}`)
}

// Decode gives the chunks to a new decoder, flushes it, and returns the events as RunInput does.
func Decode(t testing.TB, c plugin.Codec, chunks ...string) []*event.Event {
	t.Helper()
	var b event.Batch
	d, since := c.NewDecoder(), event.Now()
	for _, chunk := range chunks {
		d.Decode(&b, chunk)
	}
	d.Flush(&b)
	if d.Held() != 0 {
		t.Errorf("the decoder holds %d bytes after Flush", d.Held())
	}
	return Restamp(b.Take(), since)
}

// WantStream fails the test unless the stream gives the wanted events when it arrives whole, a
// byte at a time, and in two parts split anywhere.
func WantStream(t testing.TB, c plugin.Codec, stream string, want ...string) {
	t.Helper()
	bytes := make([]string, len(stream))
	for i := range bytes {
		bytes[i] = stream[i : i+1]
	}
	WantEvents(t, Decode(t, c, bytes...), want...)
	for i := 0; i <= len(stream) && !t.Failed(); i++ {
		WantEvents(t, Decode(t, c, stream[:i], stream[i:]), want...)
		if t.Failed() {
			t.Logf("the stream was split after %d bytes", i)
		}
	}
}

// WantEncoded fails the test unless the codec appends want for the event of a JSON object, and
// leaves the event as it was.
func WantEncoded(t testing.TB, c plugin.Codec, object, want string) {
	t.Helper()
	const before = "earlier bytes"
	e := Events(t, object)[0]
	was := JSON(e)
	out, err := c.Encode([]byte(before), e)
	if got, kept := strings.CutPrefix(string(out), before); err != nil || !kept || got != want {
		t.Errorf("encoding %s: error %v\n got: %s\nwant: %s", object, err, got, want)
	}
	if JSON(e) != was {
		t.Errorf("encoding changed the event to %s", JSON(e))
	}
}
