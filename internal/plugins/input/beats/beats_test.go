package beats

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	lumber "github.com/elastic/go-lumber/client/v2"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/multiline"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loader(t testing.TB) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), plain.Spec(), jsoncodec.Spec(), multiline.Spec())
}

func start(t testing.TB, l *plugintest.Loader, options string) *plugintest.Instance {
	return plugintest.Start(t, l, `{"host":"127.0.0.1","port":0`+options+`}`)
}

func listening(t *testing.T, l *plugintest.Loader, options string) (address string, sink *plugintest.Sink) {
	in := start(t, l, options)
	sink, stop := plugintest.RunUntilStopped(t, in)
	t.Cleanup(func() { stop() })
	return in.Plugin.(*input).Addr().String(), sink
}

func dial(t *testing.T, address string) net.Conn {
	c, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

// exchange sends one window with Elastic's client, and acknowledges the events that it makes.
func exchange(t *testing.T, c net.Conn, sink *plugintest.Sink, level, events int, objects ...string) []*event.Event {
	t.Helper()
	client, err := lumber.NewSyncClientWithConn(c, lumber.CompressionLevel(level))
	if err != nil {
		t.Fatal(err)
	}
	var window []any
	for _, object := range objects {
		window = append(window, json.RawMessage(object))
	}
	before, since, sent := len(sink.Wait(0)), event.Now(), make(chan error)
	go func() {
		n, err := client.Send(window)
		if err == nil && n != len(window) {
			err = fmt.Errorf("%d of %d were acknowledged", n, len(window))
		}
		sent <- err
	}()
	got := sink.Wait(before + events)[before:]
	if !got[0].Awaited() {
		t.Error("the events are not awaited")
	}
	eventops.Release(got, nil)
	if err := <-sent; err != nil {
		t.Fatal(err)
	}
	return plugintest.Restamp(got, since)
}

func TestEvents(t *testing.T) {
	const from, plainTag = `"@metadata":{"ip_address":"127.0.0.1"}`, `"beats_input_codec_plain_applied"`
	for name, c := range map[string][]string{
		"filebeat": {`,"tags":["mine"]`, `{"@timestamp":"2020-01-02T03:04:05.000Z","@metadata":{"beat":"f","ip_address":"forged"},"message":"m","tags":["theirs"],"log":{"offset":1}}`,
			`{"@timestamp":"2020-01-02T03:04:05.000Z","@metadata":{"beat":"f","ip_address":"127.0.0.1"},"message":"m","tags":["theirs","mine",` + plainTag + `],"log":{"offset":1}}`},
		"no message":       {``, `{"cpu":1}`, `{"cpu":1,"tags":["beats_input_raw_event"],` + from + `}`},
		"line":             {``, `{"line":5,"@timestamp":"never"}`, `{"message":"5","tags":[` + plainTag + `],` + from + `}`},
		"bad time":         {`,"enrich":"none"`, `{"message":"m","@timestamp":"never"}`, `{"message":"m"}`},
		"written codec":    {`,"codec":"plain"`, `{"message":"m","@metadata":{"a":1},"tags":"t"}`, `{"message":"m","tags":["t",` + plainTag + `],"@metadata":{"a":1,"ip_address":"127.0.0.1"}}`},
		"enrich none":      {`,"enrich":"none"`, `{"message":"m"}`, `{"message":"m"}`},
		"older options":    {`,"include_codec_tag":false,"add_hostname":true`, `{"beat":{"hostname":"h"}}`, `{"beat":{"hostname":"h"},"host":"h",` + from + `}`},
		"json, two events": {`,"codec":"json","enrich":"codec_metadata"`, `{"message":"[{\"o\":{\"a\":1}},{}]","o":{"b":2}}`, `{"o":{"a":1,"b":2},"tags":["beats_input_codec_json_applied"]}`, `{"o":{"b":2},"tags":["beats_input_codec_json_applied"]}`},
	} {
		t.Run(name, func(t *testing.T) {
			address, sink := listening(t, loader(t), c[0])
			plugintest.WantEvents(t, exchange(t, dial(t, address), sink, 0, len(c)-2, c[1]), c[2:]...)
		})
	}
	t.Run("ECS", func(t *testing.T) {
		l := loader(t)
		l.Host.ECSMode = "v8"
		address, sink := listening(t, l, "")
		plugintest.WantEvents(t, exchange(t, dial(t, address), sink, 3, 1, `{"message":"m","event":{"dataset":"d"}}`),
			`{"message":"m","event":{"original":"m","dataset":"d"},"tags":[`+plainTag+`],"@metadata":{"input":{"beats":{"host":{"ip":"127.0.0.1"}}}}}`)
	})
}

func TestRefusesMultiline(t *testing.T) {
	problems := plugintest.Problems(t, loader(t), `{"port":0,"codec":{"multiline":{"pattern":"a","what":"next"}}}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "cannot join")
}

func TestLargeWindows(t *testing.T) {
	address, sink := listening(t, loader(t), "")
	c := dial(t, address)
	text := func(i int) string { return fmt.Sprint(i, strings.Repeat("x", i%1000/999*40_000+i%90)) }
	var objects []string
	for i := range 5000 {
		objects = append(objects, `{"message":"`+text(i)+`"}`)
	}
	for _, level := range []int{0, 3, 3} {
		for i, e := range exchange(t, c, sink, level, len(objects), objects...) {
			if got, _ := e.Text(event.PathOf("message")); got != text(i) {
				t.Fatalf("event %d is %.50q", i, got)
			}
		}
	}
}

func TestClientCertificates(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "edge"}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	cert, dir := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), t.TempDir()
	certPath, keyPath := filepath.Join(dir, "cert"), filepath.Join(dir, "key")
	if err := errors.Join(os.WriteFile(certPath, cert, 0o600), os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)); err != nil {
		t.Fatal(err)
	}
	address, sink := listening(t, loader(t), fmt.Sprintf(
		`,"ssl_enabled":true,"ssl_certificate":%q,"ssl_key":%q,"ssl_certificate_authorities":[%[1]q],"enrich":"ssl_peer_metadata"`, certPath, keyPath))
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	config.RootCAs.AppendCertsFromPEM(cert)
	if _, err := tls.Client(dial(t, address), config).Read(make([]byte, 1)); err == nil || !strings.Contains(err.Error(), "certificate required") {
		t.Errorf("a client without a certificate got %v", err)
	}
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}
	c := tls.Client(dial(t, address), config)
	plugintest.WantEvents(t, exchange(t, c, sink, 3, 1, `{"message":"m"}`), `{"message":"m","@metadata":{"tls_peer":`+
		`{"status":"verified","protocol":"TLSv1.3","subject":"CN=edge","cipher_suite":"`+tls.CipherSuiteName(c.ConnectionState().CipherSuite)+`"}}}`)
}

func u32(n int) string              { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }
func sized(text string) string      { return u32(len(text)) + text }
func window(n int) string           { return "2W" + u32(n) }
func object(n int, s string) string { return "2J" + u32(n) + sized(s) }

func packed(frames string) string {
	var b bytes.Buffer
	w := zlib.NewWriter(&b)
	_, _ = io.WriteString(w, frames)
	w.Close()
	return "2C" + sized(b.String())
}

// piped serves one connection in memory, whose clock is that of synctest.
func piped(t *testing.T, in *plugintest.Instance) (client net.Conn, sink *plugintest.Sink, wantAck func(string)) {
	client, server := net.Pipe()
	sink = plugintest.NewSink(in)
	go func() {
		_ = in.Plugin.(*input).serve(server, sink)
		server.Close()
	}()
	return client, sink, func(want string) {
		t.Helper()
		if got, _ := io.ReadAll(io.LimitReader(client, 6)); string(got) != want {
			t.Fatalf("the sender got %q, not %q", got, want)
		}
	}
}

func TestKeepsAliveThenAcknowledgesInOrderThenCloses(t *testing.T) {
	in := start(t, loader(t), `,"client_inactivity_timeout":10`)
	synctest.Test(t, func(t *testing.T) {
		c, sink, wantAck := piped(t, in)
		_, _ = io.WriteString(c, window(2)+object(1, `{}`)+object(2, `{}`)+window(1)+object(1, `{}`)+window(0))
		events := sink.Wait(3)
		eventops.Release(events[1:], nil)
		for range 20 { // a minute
			wantAck("2A" + u32(0))
		}
		eventops.Release(events[:1], nil)
		wantAck("2A" + u32(2))
		wantAck("2A" + u32(1))
		wantAck("2A" + u32(0))
		since := time.Now()
		if wantAck(""); time.Since(since) != 10*time.Second {
			t.Errorf("closed after %s", time.Since(since))
		}
	})
}

func TestVersion1AndEventsThatAreGivenUp(t *testing.T) {
	in := start(t, loader(t), `,"enrich":"none"`)
	synctest.Test(t, func(t *testing.T) {
		c, sink, wantAck := piped(t, in)
		frames := "1W" + u32(1) + packed("1D"+u32(7)+u32(2)+sized("line")+sized("a\xff")+sized("file")+sized("f"))
		_, _ = io.WriteString(c, frames+frames)
		events := plugintest.Restamp(sink.Wait(2), event.Now())
		plugintest.WantEvents(t, events[:1], `{"message":"a\uFFFD","file":"f"}`)
		eventops.Release(events[:1], nil)
		wantAck("1A" + u32(7))
		eventops.Release(events[1:], errors.New("given up"))
		wantAck("")
	})
}

func TestSendersAreKeptAliveWhileThePipelineIsFull(t *testing.T) {
	l := loader(t)
	synctest.Test(t, func(t *testing.T) {
		in, full := start(t, l, "").Plugin.(*input), blocked{room: make(chan struct{})}
		var clients []net.Conn
		for i := range cap(in.Claims().Turns()) + 2 {
			client, server := net.Pipe()
			go func() { _ = in.serve(server, full) }()
			_, _ = io.WriteString(client, window(1)+[]string{object(1, `{}`), packed(object(1, `{}`))}[i%2])
			defer client.Close()
			clients = append(clients, client)
			synctest.Wait()
		}
		for want := range 2 {
			for i, c := range clients {
				if got, _ := io.ReadAll(io.LimitReader(c, 6)); string(got) != "2A"+u32(want) {
					t.Errorf("sender %d got %q", i, got)
				}
			}
			if want == 0 {
				close(full.room)
			}
		}
	})
}

type blocked struct {
	discard
	room chan struct{}
}

func (b blocked) Push(events []*event.Event) error {
	<-b.room
	return b.discard.Push(events)
}

func badFrames() map[string]string {
	flipped := []byte(packed(object(1, `{}`)))
	flipped[len(flipped)-1]++
	return map[string]string{
		"does not speak Lumberjack":       "GET / HTTP/1.1\r\n",
		"speaks TLS":                      "\x16\x03\x01",
		"of kind 'X'":                     "2X",
		"of kind 'C'":                     packed(packed(window(1))),
		"announced as longer than":        "2J" + u32(1) + u32(1<<31-1),
		"limits.event_bytes, ":            "1D" + u32(1) + u32(1<<31-1),
		"unexpected EOF":                  "2J" + u32(1) + u32(30<<20) + "{",
		"limits.decompressed_bytes, ":     "2C" + u32(1<<31-1),
		"holds more than":                 packed(strings.Repeat(window(1), 1<<18)),
		"checksum":                        window(1) + string(flipped),
		"compressed frame: zlib: invalid": "2C" + sized("junk"),
	}
}

func TestBadFramesCloseTheirConnectionAlone(t *testing.T) {
	l := loader(t)
	l.Host.Limits.DecompressedBytes = 1 << 20
	in := start(t, l, "")
	for cause, frames := range badFrames() {
		client, server := net.Pipe()
		go func() {
			_, _ = io.WriteString(client, frames)
			client.Close()
		}()
		var before, after runtime.MemStats
		sink := plugintest.NewSink(in)
		runtime.ReadMemStats(&before)
		err := in.Plugin.(*input).serve(server, sink)
		runtime.ReadMemStats(&after)
		if server.Close(); err == nil || !strings.Contains(err.Error(), cause) || len(sink.Wait(0)) > 0 {
			t.Errorf("wanted %q and no event, got %v", cause, err)
		}
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 1<<20 {
			t.Errorf("%s: took %d bytes", cause, taken)
		}
	}

	address, sink := listening(t, l, "")
	good, bad := dial(t, address), dial(t, address)
	_, _ = io.WriteString(bad, "2X")
	if reply, _ := io.ReadAll(bad); len(reply) > 0 {
		t.Errorf("a bad frame got the reply %q", reply)
	}
	exchange(t, good, sink, 0, 1, `{}`)
}

// discard acknowledges at once, and checks that every event can be written.
type discard struct {
	plugin.Sink
	t *testing.T
}

func (d discard) Push(events []*event.Event) error {
	for _, e := range events {
		if d.t != nil && !json.Valid(e.AppendJSON(nil)) {
			d.t.Errorf("invalid JSON: %s", e.AppendJSON(nil))
		}
	}
	eventops.Release(events, nil)
	return nil
}

// replay is a connection that has been recorded.
type replay struct {
	net.Conn
	from io.Reader
}

func (r replay) Read(p []byte) (int, error)     { return r.from.Read(p) }
func (replay) Write(p []byte) (int, error)      { return len(p), nil }
func (replay) Close() error                     { return nil }
func (replay) RemoteAddr() net.Addr             { return &net.TCPAddr{IP: net.IPv6loopback} }
func (replay) SetReadDeadline(time.Time) error  { return nil }
func (replay) SetWriteDeadline(time.Time) error { return nil }

func FuzzFrames(f *testing.F) {
	f.Add(window(2) + packed(object(1, `{"message":"a","tags":["b"],"@metadata":{}}`)) + "1D" + u32(2) + u32(1) + sized("line") + sized("c"))
	f.Add(object(1, `{"message":"a","tags":{},"@metadata":1,"@timestamp":[]}`))
	for _, frames := range badFrames() {
		f.Add(frames[:min(len(frames), 100)])
	}
	in := start(f, loader(f), `,"add_hostname":true`).Plugin.(*input)
	f.Fuzz(func(t *testing.T, frames string) {
		if err := in.serve(replay{from: strings.NewReader(frames)}, discard{t: t}); err == nil {
			t.Error("the connection ended without a cause")
		}
	})
}

func BenchmarkCompressedWindow(b *testing.B) {
	var frames strings.Builder
	for i := range 1000 {
		frames.WriteString(object(i+1, fmt.Sprintf(`{"@timestamp":"2024-03-01T00:00:00.000Z","@metadata":{"beat":"filebeat"},`+
			`"message":"10.0.0.%d - - \"GET /items/%d HTTP/1.1\" 200 %d \"-\" \"curl/8\"","log":{"offset":%[2]d}}`, i%250, i*7919, i*31)))
	}
	in, wire := start(b, loader(b), "").Plugin.(*input), window(1000)+packed(frames.String())
	for b.Loop() {
		_ = in.serve(replay{from: bufio.NewReader(strings.NewReader(wire))}, discard{})
	}
}
