package forward

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	out "github.com/sluice/sluice/internal/plugins/output/forward"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// start returns an input with small limits.
func start(t testing.TB, options string) (*plugintest.Instance, *input) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits = plugin.Limits{EventBytes: 1000, DecompressedBytes: 100_000, Nesting: 10}
	in := plugintest.Start(t, l, `{"host": "127.0.0.1", "port": 0`+options+"}")
	return in, in.Plugin.(*input)
}

// pack encodes the values in a row with the MessagePack library.
func pack(values ...any) (data []byte) {
	for _, v := range values {
		var err error
		if data, err = msgp.AppendIntf(data, v); err != nil {
			panic(err)
		}
	}
	return data
}

type (
	list = []any
	hash = map[string]any
)

func zipped(members ...[]byte) []byte {
	var b bytes.Buffer
	for _, member := range members {
		w := gzip.NewWriter(&b)
		_, _ = w.Write(member)
		w.Close()
	}
	return b.Bytes()
}

func zstandard(frames ...[]byte) []byte {
	var b bytes.Buffer
	for _, frame := range frames {
		w, _ := zstd.NewWriter(&b)
		_, _ = w.Write(frame)
		w.Close()
	}
	return b.Bytes()
}

func TestModes(t *testing.T) {
	exact := &msgp.RawExtension{Data: []byte{0, 0, 0, 1, 0, 0, 0, 2}}
	one, two := list{exact, hash{"n": 1}}, list{2.5, hash{"n": []byte("two")}}
	const rest = `"tags": ["t"], "@metadata": {"fluent": {"tag": "t", "ip": "127.0.0.1"}}}`
	for name, wire := range map[string][]byte{
		"message":    pack(nil, list{"t", one[0], one[1]}, list{"t", two[0], two[1], hash{}}),
		"forward":    pack(list{"t", list{one, list{1, nil}, two}}),
		"packed":     pack(list{"t", pack(one), nil}, list{[]byte("t"), string(pack(two))}),
		"compressed": pack(list{"t", zipped(pack(one), pack(two)), hash{"compressed": "gzip"}}),
		"zstd":       pack(list{"t", zstandard(pack(one), pack(two)), hash{"compressed": "zstd"}}),
		"Fluent Bit": pack(list{"t", list{list{list{-1, hash{}}, hash{}}, list{list{exact, hash{"m": 1}}, one[1]}, two}, hash{"fluent_signal": 0}}),
	} {
		t.Run(name, func(t *testing.T) {
			instance, in := start(t, "")
			_, stop := plugintest.RunUntilStopped(t, instance)
			c := linktest.Connect(t, in.Addr())
			_, _ = c.Write(wire)
			_ = c.(*net.TCPConn).CloseWrite()
			linktest.WantHangUp(t, c)
			plugintest.WantEvents(t, stop(), `{"@timestamp": "1970-01-01T00:00:01.000000002Z", "n": 1, `+rest, `{"@timestamp": "1970-01-01T00:00:02.500Z", "n": "two", `+rest)
		})
	}
}

func TestAcknowledgesOnlyWhatIsSafe(t *testing.T) {
	instance, in := start(t, "")
	sink, stop := plugintest.RunUntilStopped(t, instance)
	defer stop()
	c := linktest.Connect(t, in.Addr())
	const n = 2*batchEvents + 1
	_, _ = c.Write(pack(list{"t", bytes.Repeat(pack(list{1, hash{}}), n), hash{"chunk": "a"}}))
	events := linktest.Await(t, sink, n)
	eventops.Release(events[1:], nil)
	_ = c.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if _, err := c.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) || !events[0].Awaited() {
		t.Fatalf("answered while an event is held: %v", err)
	}
	_ = c.SetReadDeadline(time.Now().Add(time.Minute))
	eventops.Release(events[:1], nil)
	if reply, err := msgp.NewReader(c).ReadIntf(); fmt.Sprint(reply) != "map[ack:a]" {
		t.Fatal(reply, err)
	}
	_, _ = c.Write(pack(list{"t", 1, hash{}, hash{"chunk": "b"}}))
	eventops.Release(linktest.Await(t, sink, n+1)[n:], io.ErrClosedPipe)
	linktest.WantHangUp(t, c)
}

func TestBadMessagesCloseOnlyTheirConnection(t *testing.T) {
	instance, in := start(t, `, "target": "r", "tag_field": "tag"`)
	sink, stop := plugintest.RunUntilStopped(t, instance)
	good := linktest.Connect(t, in.Addr())
	for want, wire := range map[string][]byte{
		"forward protocol":                    []byte(`["t", 1, {}]`),
		"not a message":                       pack(list{"t", list{"entry"}}),
		"larger than limits.decompressed":     []byte("\x92\xa1t\xc6\xff\xff\xff\xff"),
		"unpacks to more than limits.decomp":  pack(list{"t", zipped(make([]byte, 1<<20)), hash{"compressed": "gzip", "chunk": "a"}}),
		"more than limits.decompressed_bytes": pack(list{"t", zstandard(make([]byte, 1<<20)), hash{"compressed": "zstd"}}),
		"window size exceeded":                pack(list{"t", []byte("\x28\xb5\x2f\xfd\x00\x88\x09\x00\x00a"), hash{"compressed": "zstd"}}),
		"lz4":                                 pack(list{"t", "", hash{"compressed": "lz4"}}),
		"metrics":                             pack(list{"t", "", hash{"fluent_signal": 1}}),
	} {
		c := linktest.Connect(t, in.Addr())
		_, _ = c.Write(wire)
		linktest.WantHangUp(t, c)
		if _, err := feed(in, wire); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, _ = good.Write(pack(list{"t", 0, hash{"a": 1}}))
	linktest.Await(t, sink, 1)
	plugintest.WantEvents(t, stop(), `{"r": {"a": 1}, "tag": "t", "@metadata": {"fluent": {"tag": "t", "ip": "127.0.0.1"}}}`)
}

// script is a connection that has been written in advance.
type script struct {
	net.Conn
	wire io.Reader
}

func (s script) Read(p []byte) (int, error)     { return s.wire.Read(p) }
func (script) Write(p []byte) (int, error)      { return len(p), nil }
func (script) SetWriteDeadline(time.Time) error { return nil }
func (script) SetReadDeadline(time.Time) error  { return nil }
func (script) RemoteAddr() net.Addr             { return nil }

func feed(in *input, wire []byte) (all []*event.Event, err error) {
	err = in.newSession(script{wire: bytes.NewReader(wire)}, func(events []*event.Event) error {
		all = append(all, events...)
		eventops.Release(events, nil)
		return nil
	}).run(context.Background())
	return all, err
}

func FuzzSession(f *testing.F) {
	entry := list{1, hash{"tags": list{"a"}, "@metadata": hash{"fluent": 1.5}, "@timestamp": "x"}}
	f.Add(pack(list{"t", 1, entry[1], hash{"chunk": "a"}}, list{"t", list{entry}}, list{"t", pack(entry)}, list{"t", zipped(pack(entry)), hash{"compressed": "gzip"}}))
	f.Add(pack(list{"t", zstandard(pack(entry)), hash{"compressed": "zstd"}}))
	_, in := start(f, "")
	f.Fuzz(func(t *testing.T, wire []byte) {
		events, _ := feed(in, wire)
		for _, e := range events {
			if text := e.AppendJSON(nil); !json.Valid(text) || !utf8.Valid(text) {
				t.Fatalf("not JSON: %q", text)
			}
		}
	})
}

func TestFromOurOutputWithTLSAndAKey(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert := ca.Issue("server")
	instance, in := start(t, fmt.Sprintf(`, "tag_field": "", "shared_key": "k", "users": {"ann": "pw"}, "ssl_enabled": true, "ssl_certificate": %q, "ssl_key": %q`, cert.File, cert.KeyFile))
	sink, stop := plugintest.RunUntilStopped(t, instance)
	sender := func(options string) *plugintest.Instance {
		return plugintest.Start(t, plugintest.NewLoader(t, out.Spec()), fmt.Sprintf(`{"host": "%s", "compress": "gzip", "ssl_enabled": true, "ssl_certificate_authorities": %q%s}`, in.Addr(), ca.File, options))
	}
	linktest.WantRetry(t, sender(""), "asks for a shared_key")
	linktest.WantRetry(t, sender(`, "shared_key": "k", "username": "ann", "password": "no"`), "password mismatch")
	go func() { eventops.Release(sink.Wait(1), nil) }()
	plugintest.Deliver(t, sender(`, "shared_key": "k", "username": "ann", "password": "pw"`), `{"a": [1, {"b": 2.5}]}`)
	plugintest.WantEvents(t, stop(), `{"a": [1, {"b": 2.5}], "@metadata": {"fluent": {"tag": "sluice", "ip": "127.0.0.1"}}}`)
}
