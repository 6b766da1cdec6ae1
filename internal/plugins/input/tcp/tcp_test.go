package tcp

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/netip"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loaded(t testing.TB, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), line.Spec(), jsonlines.Spec()), `{"host":"127.0.0.1","dns_reverse_lookup_enabled":false,`+options+`}`)
}

func send(t testing.TB, in *plugintest.Instance, text string) net.Conn {
	c, err := net.Dial("tcp", in.Plugin.(*server).Addr().String())
	if err == nil {
		t.Cleanup(func() { c.Close() })
		_, err = io.WriteString(c, text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFields(t *testing.T) {
	const source = `"source":{"name":"127.0.0.1","ip":"127.0.0.1","port":PORT}`
	for mode, want := range map[string][]string{
		"disabled": {
			`{"host":"127.0.0.1","port":PORT,"from":"127.0.0.1","@metadata":{"ip_address":"127.0.0.1"}}`,
			`{"host":"own","port":PORT,"from":"own","@metadata":{"input":{"a":1},"ip_address":"127.0.0.1"}}`,
		},
		"v8": {
			`{"from":"%{host}","@metadata":{"input":{"tcp":{` + source + `}}}}`,
			`{"host":"own","port":null,"from":"own","@metadata":{"input":{"a":1,"tcp":{` + source + `}}}}`,
		},
	} {
		in := loaded(t, `"port":0,"codec":"json","add_field":{"from":"%{host}"},"ecs_compatibility":"`+mode+`"`)
		sink, stop := plugintest.RunUntilStopped(t, in)
		c := send(t, in, "{}\n"+`{"host":"own","port":null,"@metadata":{"input":{"a":1}}}`)
		c.Close()
		sink.Wait(2)
		port := fmt.Sprint(c.LocalAddr().(*net.TCPAddr).Port)
		plugintest.WantEvents(t, stop(), strings.ReplaceAll(want[0], "PORT", port), strings.ReplaceAll(want[1], "PORT", port))
	}
}

const (
	textHeader   = "PROXY TCP4 192.0.2.1 192.0.2.2 1000 2000\r\n"
	binaryHeader = "\r\n\r\n\x00\r\nQUIT\n\x21\x11\x00\x0e\xc0\x00\x02\x01\xc0\x00\x02\x02\x03\xe8\x07\xd0xx"
	proxied      = `"message":"a","host":"192.0.2.1","port":"1000","proxy_host":"192.0.2.2","proxy_port":"2000","@metadata":{"ip_address":"192.0.2.1"}`
)

func TestProxyProtocol(t *testing.T) {
	in := loaded(t, `"port":0,"proxy_protocol":true`)
	sink, stop := plugintest.RunUntilStopped(t, in)
	_, _ = io.Copy(io.Discard, send(t, in, "a line without a header\n"))
	send(t, in, textHeader+"a\n")
	send(t, in, binaryHeader+"a\n")
	sink.Wait(2)
	plugintest.WantEvents(t, stop(), "{"+proxied+"}", "{"+proxied+"}")
}

func FuzzProxyHeader(f *testing.F) {
	f.Add(textHeader + "rest")
	f.Add(binaryHeader + "rest")
	f.Add("PROXY UNKNOWN\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		r := strings.NewReader(text)
		if h, err := readProxyHeader(r); err == nil {
			again, err := readProxyHeader(strings.NewReader(text[:len(text)-r.Len()]))
			if err != nil || *again != *h || h.source.IsValid() != h.proxy.IsValid() {
				t.Errorf("got %v, and then %v, %v", h, again, err)
			}
		}
	})
}

func TestMutualTLSBehindAProxy(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert := ca.Issue("server")
	in := loaded(t, fmt.Sprintf(`"port":0,"proxy_protocol":true,"ssl_enable":true,"ssl_cert":%q,"ssl_key":%q,"ssl_certificate_authorities":[%q]`, cert.File, cert.KeyFile, ca.File))
	sink, stop := plugintest.RunUntilStopped(t, in)
	write := func(cert *tlstest.Cert, outside, inside string) net.Conn {
		config := ca.Client(cert)
		config.ServerName = "localhost"
		c := tls.Client(send(t, in, outside), config)
		_, _ = io.WriteString(c, inside+"a\n")
		return c
	}
	if _, err := io.Copy(io.Discard, write(nil, textHeader, "")); err == nil {
		t.Error("a client needs no certificate")
	}
	write(ca.Issue("client"), textHeader, "")
	write(ca.Issue("client"), "", textHeader)
	sink.Wait(2)
	want := `{"sslsubject":"CN=client",` + proxied + `}`
	plugintest.WantEvents(t, stop(), want, want)
}

type names map[string]string

func (n names) LookupAddr(_ context.Context, addr string) ([]string, error) {
	return []string{n[addr]}, nil
}

func (n names) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr(n[host])}, nil
}

func TestANameMustLeadBackToItsAddress(t *testing.T) {
	f := fields{names: names{"192.0.2.1": "a.test.", "192.0.2.2": "a.test.", "a.test": "192.0.2.1"}}
	for ip, want := range map[string]string{"192.0.2.1": "a.test", "192.0.2.2": "192.0.2.2"} {
		if got := f.nameOf(t.Context(), netip.MustParseAddr(ip)); got != want {
			t.Errorf("%s is named %s", ip, got)
		}
	}
}

func TestClientModeReconnects(t *testing.T) {
	ca := tlstest.NewCA(t)
	l, err := tls.Listen("tcp", "127.0.0.1:0", ca.Server(false))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	sink, stop := plugintest.RunUntilStopped(t, loaded(t, fmt.Sprintf(`"mode":"client","port":%d,"ssl_enabled":true,"ssl_cacert":%q`, l.Addr().(*net.TCPAddr).Port, ca.File)))
	for i, text := range []string{"closed", "open\nheld"} {
		c, err := l.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		if _, _ = io.WriteString(c, text); i == 0 {
			c.Close()
		}
	}
	sink.Wait(2)
	if events := stop(); len(events) != 3 || !strings.Contains(plugintest.JSON(events[2]), `"held"`) {
		t.Errorf("got %d events", len(events))
	}
}

func TestClientModeTellsOfAServerThatItCannotTrust(t *testing.T) {
	l, err := tls.Listen("tcp", "127.0.0.1:0", tlstest.NewCA(t).Server(false))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	go func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			_, _ = io.WriteString(c, "untrusted\n")
			c.Close()
		}
	}()
	in := loaded(t, fmt.Sprintf(`"mode":"client","port":%d,"ssl_enabled":true`, l.Addr().(*net.TCPAddr).Port))
	_, stop := plugintest.RunUntilStopped(t, in)
	for err == nil {
		time.Sleep(time.Millisecond)
		err = in.Plugin.(plugin.Troubled).Trouble()
	}
	if events := stop(); len(events) > 0 || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %d events and %v", len(events), err)
	}
}

// counter is a sink that keeps nothing.
type counter struct {
	plugin.Sink
	events, torn atomic.Int64
}

var oneLine = strings.Repeat("x", 199) + "\n"

func (c *counter) Push(events []*event.Event) error {
	for _, e := range events {
		if text, _ := e.Root().Get("message"); len(text.Text()) != len(oneLine)-1 {
			c.torn.Add(1)
		}
	}
	c.events.Add(int64(len(events)))
	return nil
}

func (c *counter) wait(n int) {
	for c.events.Load() < int64(n) {
		time.Sleep(time.Millisecond)
	}
}

func run(t testing.TB, in *plugintest.Instance) (*counter, func()) {
	ctx, cancel := context.WithCancel(t.Context())
	sink, done := new(counter), make(chan error)
	go func() { done <- in.Plugin.(plugin.Input).Run(ctx, sink) }()
	return sink, func() {
		if cancel(); <-done != nil {
			t.Error("Run failed")
		}
	}
}

func TestAStopReadsWhatHasArrived(t *testing.T) {
	in := loaded(t, `"port":0`)
	sink, stop := run(t, in)
	c := send(t, in, oneLine)
	sink.wait(1)
	_, _ = io.WriteString(c, strings.Repeat(oneLine, 10_000))
	if stop(); sink.events.Load() != 10_001 {
		t.Errorf("got %d events", sink.events.Load())
	}
}

func TestAStopEndsABusySenderAtALine(t *testing.T) {
	in := loaded(t, `"port":0`)
	sink, stop := run(t, in)
	c, burst := send(t, in, ""), []byte(strings.Repeat(oneLine, 100))
	go func() {
		for err := error(nil); err == nil; {
			_, err = c.Write(burst)
		}
	}()
	sink.wait(1)
	if stop(); sink.torn.Load() > 0 {
		t.Error("half a line became an event")
	}
}

func TestConnectionsThatFellSilentGiveBackTheirBuffers(t *testing.T) {
	const connections, lines = 1000, 450
	used := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc + m.StackInuse)
	}
	in, before, burst := loaded(t, `"port":0`), used(), strings.Repeat(oneLine, lines)
	sink, stop := run(t, in)
	defer stop()
	for range connections {
		send(t, in, burst)
	}
	sink.wait(connections * lines)
	for deadline := time.Now().Add(30 * time.Second); used()-before > 32<<20; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d connections keep %d MiB", connections, (used()-before)>>20)
		}
	}
}

func BenchmarkOneConnection(b *testing.B) {
	for _, mode := range []string{"disabled", "v8"} {
		b.Run(mode, func(b *testing.B) {
			in := loaded(b, `"port":0,"ecs_compatibility":"`+mode+`"`)
			sink, stop := run(b, in)
			defer stop()
			c, burst := send(b, in, ""), []byte(strings.Repeat(oneLine, 1000))
			b.SetBytes(int64(len(burst)))
			b.ResetTimer()
			for range b.N {
				_, _ = c.Write(burst)
			}
			sink.wait(b.N * 1000)
			b.StopTimer()
		})
	}
}
