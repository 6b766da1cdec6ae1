package plugintest

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Codec loads the first of the loader's specs, which must be a codec.
func Codec(t testing.TB, l *load.Loader, options string) plugin.Codec {
	t.Helper()
	l, options = holding(l, options)
	return Start(t, l, options).Plugin.(holder).Codec
}

// CodecProblems is Problems for a codec.
func CodecProblems(t testing.TB, l *load.Loader, options string) plugin.Problems {
	t.Helper()
	l, options = holding(l, options)
	return Problems(t, l, options)
}

type holder struct {
	Codec plugin.Codec `opt:"codec"`
}

// holding returns the loader and options of an output that holds the codec, which is no vertex itself.
func holding(l *load.Loader, options string) (*load.Loader, string) {
	spec := plugin.Define(plugin.KindOutput, "holder", "", func(h holder, _ *plugin.Env) (holder, error) { return h, nil })
	return &load.Loader{Catalog: append(load.Catalog{spec}, l.Catalog...), Host: l.Host},
		`{"codec":{"` + l.Catalog[0].Name + `":` + options + `}}`
}

// Decode gives the chunks to a new decoder, flushes it, and returns the events as RunInput does.
func Decode(t testing.TB, c plugin.Codec, chunks ...string) []*event.Event {
	t.Helper()
	var b event.Batch
	d, since := c.NewDecoder(), event.Now()
	for _, chunk := range chunks {
		d.Decode(&b, chunk)
	}
	if d.Flush(&b); d.Held() != 0 {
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
		if WantEvents(t, Decode(t, c, stream[:i], stream[i:]), want...); t.Failed() {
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
