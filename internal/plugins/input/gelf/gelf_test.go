package gelf

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/listen"
	out "github.com/sluice/sluice/internal/plugins/output/gelf"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t testing.TB, options string) (*plugintest.Instance, *input) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.DecompressedBytes = 100_000
	in := plugintest.Start(t, l, `{"host": "127.0.0.1", "port": 0`+options+"}")
	return in, in.Plugin.(*input)
}

// feed returns the events of datagrams from one sender.
func feed(in *input, texts ...string) (all []*event.Event) {
	since, read := event.Now(), in.datagramReader(newAssembler(nil, in.drop), func(events []*event.Event) error {
		all = append(all, events...)
		return nil
	})
	for _, text := range texts {
		_ = read([]listen.Datagram{{Text: text, From: netip.IPv6Loopback()}})
	}
	return plugintest.Restamp(all, since)
}

func TestFields(t *testing.T) {
	for _, c := range [][3]string{
		{``, `{"version": "1.1", "host": "h", "short_message": "s", "timestamp": 1385053862.3072, "level": 1, "_a": 1, "__id": 2, "_host": "own"}`,
			`"version": "1.1", "host": "own", "message": "s", "@timestamp": "2013-11-21T17:11:02.307200Z", "level": 1, "a": 1, "_id": 2`},
		{``, `{"short_message": "s", "full_message": "f", "timestamp": "text"}`, `"short_message": "s", "message": "f", "timestamp": "text"`},
		{``, `{"short_message": "s", "full_message": "s", "timestamp": 1.5e3}`, `"message": "s", "@timestamp": "1970-01-01T00:25:00.000Z"`},
		{``, `{"_@timestamp": "2.5"}`, `"@timestamp": "1970-01-01T00:00:02.500Z"`},
		{``, `{"_@timestamp": "soon"}`, `"_@timestamp": "soon", "tags": ["_gelf_move_field_failure"]`},
		{``, `not "JSON"`, `"message": "\"not \\\"JSON\\\"\"", "tags": ["_jsonparsefailure"]`},
		{`, "remap": false, "strip_leading_underscore": false`, `{"short_message": "s", "_a": 1}`, `"short_message": "s", "_a": 1`},
	} {
		_, in := start(t, c[0])
		plugintest.WantEvents(t, feed(in, c[1]), `{"source_host": "::1", `+c[2]+"}")
	}
}

func chunk(id, number, count byte, data string) string {
	return chunkMagic + "1234567" + string([]byte{id, number, count}) + data
}

func zipped(text string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

func TestChunksAndCompression(t *testing.T) {
	_, in := start(t, "")
	packed, bomb := zipped(`{"n": 2}`), zipped(`{"n": "`+strings.Repeat("x", 1<<20)+`"}`)
	plugintest.WantEvents(t, feed(in,
		chunk(1, 1, 2, `: 1}`), chunk(2, 0, 2, packed[:5]), chunk(1, 1, 2, "repeated"), chunk(1, 0, 3, "miscounted"), chunk(1, 0, 2, `{"n"`),
		bomb, packed[:12], chunkMagic, chunk(3, 0, 0, "{}"), chunk(3, 1, 1, "{}"), chunk(3, 0, 129, "{}"), chunk(2, 1, 2, packed[5:]),
	), `{"n": 1, "source_host": "::1"}`, `{"n": 2, "source_host": "::1"}`)
}

func TestUnfinishedMessagesAreBounded(t *testing.T) {
	dropped, now := 0, time.Now()
	a := newAssembler(nil, func(netip.Addr, error) { dropped++ })
	const n = 1000
	for i := range n {
		a.add(listen.Datagram{Text: fmt.Sprintf("%s%08d\x00\x02%s", chunkMagic, i, make([]byte, 60_000))}, now)
	}
	if a.cost > chunkRoom+1<<16 || dropped+len(a.byID) != n {
		t.Errorf("%d bytes are held, and %d dropped", a.cost, dropped)
	}
	if a.add(listen.Datagram{Text: "{}"}, now.Add(chunkWait+1)); a.cost != 0 || dropped != n {
		t.Errorf("later, %d bytes are held, and %d dropped", a.cost, dropped)
	}
}

func TestFromOurOutput(t *testing.T) {
	instance, in := start(t, `, "use_tcp": true`)
	sink, stop := plugintest.RunUntilStopped(t, instance)
	for n, addr := range []net.Addr{in.UDP.Addr(), in.TCP.Addr()} {
		sender := plugintest.Start(t, plugintest.NewLoader(t, out.Spec()), fmt.Sprintf(`{"host": "%s", "protocol": %q, "chunksize": 20}`, addr, strings.ToUpper(addr.Network())))
		plugintest.Deliver(t, sender, `{"message": "a\u0000\nb", "host": "h", "n": 1}`)
		linktest.Await(t, sink, n+1)
	}
	const want = `{"message": "a\u0000\nb", "host": "h", "n": 1, "level": 6, "version": "1.0", "facility": "gelf-rb", "source_host": "127.0.0.1"}`
	plugintest.WantEvents(t, stop(), want, want)
}

func FuzzDatagrams(f *testing.F) {
	f.Add(chunk(1, 0, 2, `{"timestamp": 1.5, "_tags": 1,`), chunk(1, 1, 2, `"_@metadata": {}, "_@timestamp": "1e3"}`))
	f.Add(zipped("{}"), "\x78\x9c\xab\xae\x05\x00\x01\x75\x00\xf9")
	_, in := start(f, "")
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, e := range feed(in, first, second) {
			if _, ok := e.Timestamp(); !ok || !json.Valid(e.AppendJSON(nil)) {
				t.Fatalf("got %s", e.AppendJSON(nil))
			}
		}
	})
}

func TestAMessageThatUnpacksToTooMuchIsCut(t *testing.T) {
	_, in := start(t, "")
	in.limits.EventBytes = 1000
	in.frames.Tighten("limits.event_bytes", 1000)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(bytes.Repeat([]byte("x"), 1<<20))
	w.Close()
	if events := feed(in, packed.String()); len(events) != 1 || !events[0].HasTag("_toolong") {
		t.Errorf("%d events", len(events))
	}
}
