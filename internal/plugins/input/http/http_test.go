package http

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/net/intake"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const queued = `,"answer_when":"queued"`

type fixture struct {
	*input
	t    *testing.T
	sink *plugintest.Sink
	stop func() []*event.Event
}

func loaded(t *testing.T, options string) *plugintest.Instance {
	l := plugintest.NewLoader(t, Spec(), plain.Spec(), json.Spec(), line.Spec())
	l.Host.Limits.DecompressedBytes = 1 << 20
	return plugintest.Start(t, l, `{"host":"127.0.0.1","port":0`+options+`}`)
}

func start(t *testing.T, options string) *fixture {
	in := loaded(t, options)
	sink, stop := plugintest.RunUntilStopped(t, in)
	return &fixture{in.Plugin.(*input), t, sink, stop}
}

func (f *fixture) send(text string) net.Conn {
	c, err := net.Dial("tcp", f.Addr().String())
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { c.Close() })
	_, _ = io.WriteString(c, text) // a refusal may cut it short
	return c
}

func (f *fixture) post(body string, headers ...string) net.Conn {
	return f.send(fmt.Sprintf("POST /p?q=1 HTTP/1.1\r\nHost: h:81\r\n%sContent-Length: %d\r\n\r\n%s", strings.Join(append(headers, ""), "\r\n"), len(body), body))
}

func (f *fixture) want(c net.Conn, status int, text string) http.Header {
	f.t.Helper()
	r, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		f.t.Fatal(err)
	}
	defer r.Body.Close()
	if body, _ := io.ReadAll(r.Body); r.StatusCode != status || !strings.Contains(string(body), text) {
		f.t.Errorf("got %d %q, want %d %q", r.StatusCode, body, status, text)
	}
	return r.Header
}

func messages(events []*event.Event) string {
	var all []string
	for _, e := range events {
		text, _ := e.Text(event.PathOf("message"))
		all = append(all, text)
	}
	return strings.Join(all, "|")
}

func packWith[W io.WriteCloser](open func(io.Writer) W, text string) string {
	var b bytes.Buffer
	w := open(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

func TestFields(t *testing.T) {
	t.Parallel()
	const headers = `{"content_type":"application/json","x_a":"2","content_length":"17","http_accept":null,"http_host":"h:81",` +
		`"http_user_agent":"ua","http_version":"HTTP/1.1","request_method":"POST","request_path":"/p?q=1"}`
	for options, rest := range map[string]string{
		``: `"host":"127.0.0.1","headers":` + headers,
		`,"remote_host_target_field":"from","request_headers_target_field":"[a1][b]"`: `"from":"127.0.0.1","a1":{"b":` + headers + `}`,
		`,"ecs_compatibility":"v8"`: `"host":{"ip":"127.0.0.1"},"user_agent":{"original":"ua"},"url":{"domain":"h","port":81,"path":"/p?q=1"},` +
			`"http":{"version":"HTTP/1.1","method":"POST","request":{"body":{"bytes":"17"},"mime_type":"application/json"}},` +
			`"@metadata":{"input":{"http":{"request":{"headers":` + headers + `}}}}`,
	} {
		f := start(t, queued+options)
		f.want(f.post(`[{"a":1},{"a":2}]`, "Content-Type: application/json", "User-Agent: ua", "X-A: 1", "X-A: 2", "Authorization: x"), 200, "ok")
		plugintest.WantEvents(t, f.stop(), `{"a":1,`+rest+`}`, `{"a":2,`+rest+`}`)
	}
}

func TestCodecsCharsetsAndPacking(t *testing.T) {
	t.Parallel()
	f := start(t, queued+`,"additional_codecs":{"text/lines":"line"},"response_code":204,"response_headers":{"X-B":"c"}`)
	raw := func(w io.Writer) *flate.Writer { z, _ := flate.NewWriter(w, 1); return z }
	for _, r := range [][2]string{
		{"a\nb", "Content-Type: Text/Lines; charset=utf-8"}, {"{}", "Content-Type: application/json"}, {"caf\xe9", "Content-Type: text/plain; charset=iso-8859-1"},
		{packWith(gzip.NewWriter, "gzip"), "Content-Encoding: gzip"}, {packWith(zlib.NewWriter, "zlib"), "Content-Encoding: deflate"},
		{packWith(raw, "raw"), "Content-Encoding: deflate"}, {"", "X-Empty: yes"},
	} {
		if f.want(f.post(r[0], r[1]), 204, "").Get("X-B") != "c" {
			t.Error("response_headers are missing")
		}
	}
	f.want(f.send("PUT / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nch\r\n3\r\nunk\r\n0\r\n\r\n"), 204, "")
	if got := messages(f.stop()); got != "a|b|{}|café|gzip|zlib|raw||chunk" {
		t.Error(got)
	}
}

func TestTheAnswerWaitsForEveryEvent(t *testing.T) {
	t.Parallel()
	f := start(t, `,"codec":"line"`)
	const lines = 3 * pieceBytes / 100
	c := f.post(strings.Repeat(strings.Repeat("x", 99)+"\n", lines))
	events := f.sink.Wait(lines)
	eventops.Release(events[:lines-1], nil)
	_ = c.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if n, _ := c.Read(make([]byte, 1)); n > 0 || !events[0].Awaited() {
		t.Fatal("answered before the last event was safe")
	}
	_ = c.SetReadDeadline(time.Time{})
	eventops.Release(events[lines-1:], nil)
	f.want(c, 200, "ok")

	c = f.post("lost")
	eventops.Release(f.sink.Wait(lines + 1)[lines:], errors.New("given up"))
	f.want(c, 503, "send them again")

	c = f.post("stopping")
	last := f.sink.Wait(lines + 2)[lines+1:]
	time.AfterFunc(50*time.Millisecond, func() { eventops.Release(last, nil) })
	f.stop()
	f.want(c, 200, "ok")
}

// full is a sink without room.
type full struct{ offered chan struct{} }

func (full) Push([]*event.Event) error { panic("would block") }

func (s full) Offer(ctx context.Context, events []*event.Event) error {
	s.offered <- struct{}{}
	<-ctx.Done()
	eventops.Release(events, ctx.Err())
	return ctx.Err()
}

func TestTooManyRequests(t *testing.T) {
	t.Parallel()
	f, sink := &fixture{input: loaded(t, `,"threads":1,"max_pending_requests":0,"queue_timeout":"500ms"`).Plugin.(*input), t: t}, full{make(chan struct{}, 2)}
	go func() { _ = f.Run(t.Context(), sink) }()
	first := f.post("first")
	<-sink.offered
	f.want(f.post("second"), 429, "max_pending_requests")
	if f.want(first, 429, "the queue is full").Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestBadRequestsAreRefusedCheaply(t *testing.T) {
	f := start(t, queued+`,"max_content_length":"16mb","read_timeout":"300ms"`)
	bomb, whole := packWith(gzip.NewWriter, strings.Repeat("0", 16<<20)), packWith(gzip.NewWriter, "text")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	paused, silent := f.send("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 16000000\r\n\r\nfew"), f.send("POST / HT")
	f.want(f.post(bomb, "Content-Encoding: gzip"), 413, "limits.decompressed_bytes")
	f.want(f.post(whole[:len(whole)-4], "Content-Encoding: gzip"), 400, "unexpected EOF")
	f.want(f.post("this is not gzip", "Content-Encoding: gzip"), 400, "gzip")
	f.want(f.post("x", "Content-Encoding: br"), 415, "br")
	f.want(f.send("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 99999999999\r\n\r\n"), 413, "max_content_length")
	f.want(f.post("x", "X-Long: "+strings.Repeat("x", 2*intake.MaxHeaderBytes)), 431, "")
	f.want(paused, 408, "read_timeout")
	_, _ = io.Copy(io.Discard, silent) // ends only if the server closes
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 8<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	f.want(f.post(strings.Repeat("[", 100_000), "Content-Type: application/json"), 200, "ok")
	if events := f.stop(); len(events) != 1 || !events[0].HasTag("_jsonparsefailure") {
		t.Errorf("got %d events", len(events))
	}

	f = start(t, `,"max_content_length":4`)
	f.want(f.send("PUT / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nchunk\r\n0\r\n\r\n"), 413, "max_content_length")
	f.stop()
}

func TestIdleConnectionsCostLittleAndDoNotHoldUpAStop(t *testing.T) {
	f := start(t, queued)
	used := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc + m.StackInuse)
	}
	before := used()
	for range 2000 {
		f.send("")
	}
	unfinished := f.send("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\nhalf")
	f.want(f.post("fresh"), 200, "ok")
	if grown := used() - before; grown > 80<<20 {
		t.Errorf("2,000 connections took %d MiB", grown>>20)
	}
	if got := messages(f.stop()); got != "fresh" {
		t.Error(got)
	}
	if answer, _ := io.ReadAll(unfinished); bytes.Contains(answer, []byte("200 OK")) {
		t.Error("half a request succeeded")
	}
}

func TestBasicAuthenticationOverMutualTLS(t *testing.T) {
	t.Parallel()
	ca := tlstest.NewCA(t)
	f := start(t, queued+fmt.Sprintf(`,"user":"u","password":"p","ssl_enabled":true,"ssl_keystore_path":%q,"ssl_keystore_password":"pw",`+
		`"ssl_client_authentication":"required"`, ca.Issue("server").PKCS12("pw")))
	cert := ca.Issue("client")
	for _, c := range []struct {
		cert   *tlstest.Cert
		user   string
		status int
	}{{cert, "u:p@", 200}, {cert, "u:x@", 401}, {cert, "", 401}, {nil, "u:p@", 0}} {
		client, status := http.Client{Transport: &http.Transport{TLSClientConfig: ca.Client(c.cert)}}, 0
		if r, err := client.Post("https://"+c.user+f.Addr().String(), "", strings.NewReader(c.user)); err == nil {
			status = r.StatusCode
			r.Body.Close()
		}
		if status != c.status {
			t.Errorf("%q: got %d, want %d", c.user, status, c.status)
		}
	}
	if got := messages(f.stop()); got != "u:p@" {
		t.Error(got)
	}
}

// lateCodec can decode only once it has been started, as one that fetches a schema.
type lateCodec struct {
	plugin.Codec
	started bool
}

func (c *lateCodec) Start(context.Context) error {
	c.started = true
	return nil
}

func (c *lateCodec) NewDecoder() plugin.Decoder { return c }
func (*lateCodec) Flush(*event.Batch)           {}
func (*lateCodec) Held() int                    { return 0 }

func (c *lateCodec) Decode(*event.Batch, string) {
	if !c.started {
		panic("the codec has not been started")
	}
}

func TestACodecIsNotUsedBeforeItsStart(t *testing.T) {
	late := plugin.DefineCodec("late", "", func(struct{}, *plugin.Env) (plugin.Codec, error) { return new(lateCodec), nil })
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec(), late), `{"host":"127.0.0.1","port":0,"codec":"late","additional_codecs":{}}`)
	if in.Plugin.(*input).codecFor("").frames {
		t.Error("a codec that holds nothing is taken to frame")
	}
}
