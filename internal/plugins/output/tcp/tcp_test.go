package tcp

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), json.Spec(), jsonlines.Spec()), `{"host":"127.0.0.1","codec":"json_lines",`+options+`}`)
}

// peer is the other end of the output's connections.
type peer struct {
	t      *testing.T
	out    *plugintest.Instance
	synced chan struct{}
	mu     sync.Mutex
	conn   net.Conn
	lines  strings.Builder
}

func (p *peer) read(c net.Conn) {
	p.mu.Lock()
	p.conn = c
	p.mu.Unlock()
	for r := bufio.NewReader(c); ; {
		line, err := r.ReadString('\n')
		if err != nil {
			c.Close()
			return
		}
		if strings.Contains(line, `"marker"`) {
			p.synced <- struct{}{}
			continue
		}
		p.mu.Lock()
		p.lines.WriteString(line)
		p.mu.Unlock()
	}
}

// received waits for all that was written so far, by sending a marker after it.
func (p *peer) received() []string {
	plugintest.Deliver(p.t, p.out, `{"marker":1}`)
	<-p.synced
	p.mu.Lock()
	defer p.mu.Unlock()
	return plugintest.Messages(p.t, p.lines.String())
}

func (p *peer) hangUp() {
	p.received()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conn.Close()
}

func TestClientContract(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert := ca.Issue("client")
	for _, secure := range []string{"", fmt.Sprintf(`,"ssl_enabled":true,"ssl_cacert":%q,"ssl_cert":%q,"ssl_key":%q`, ca.File, cert.File, cert.KeyFile)} {
		plugintest.Output(t, func(t *testing.T) plugintest.Destination {
			p := &peer{t: t, synced: make(chan struct{})}
			listen := func(address string) net.Listener {
				l, err := net.Listen("tcp", address)
				if err != nil {
					t.Fatal(err)
				}
				if t.Cleanup(func() { l.Close() }); secure != "" {
					l = tls.NewListener(l, ca.Server(true))
				}
				go func() {
					for c, err := l.Accept(); err == nil; c, err = l.Accept() {
						p.read(c)
					}
				}()
				return l
			}
			l := listen("127.0.0.1:0")
			p.out = start(t, fmt.Sprint(`"port":`, l.Addr().(*net.TCPAddr).Port, secure))
			return plugintest.Destination{Output: p.out, Received: p.received, Break: func() func() {
				p.hangUp()
				l.Close()
				return func() { listen(l.Addr().String()) }
			}}
		})
	}
}

func awaitClients(s *server, n int) {
	for len(s.connected()) != n {
		time.Sleep(time.Millisecond)
	}
}

func connect(t *testing.T, s *server, nth int) net.Conn {
	c, err := net.Dial("tcp", s.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	awaitClients(s, nth)
	return c
}

func TestServerContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		p := &peer{t: t, synced: make(chan struct{}), out: start(t, `"mode":"server","port":0`)}
		s := p.out.Plugin.(*server)
		attach := func() { go p.read(connect(t, s, 1)) }
		attach()
		return plugintest.Destination{Output: p.out, Received: p.received, Break: func() func() {
			p.hangUp()
			awaitClients(s, 0)
			return attach
		}}
	})
}

func TestServerWritesToAllAndDropsAStraggler(t *testing.T) {
	out := start(t, `"mode":"server","port":0`)
	s := out.Plugin.(*server)
	s.wait = 200 * time.Millisecond
	clients := []net.Conn{connect(t, s, 1), connect(t, s, 2)}
	plugintest.Deliver(t, out, `{"message":"both"}`)
	for _, c := range clients {
		if line, err := bufio.NewReader(c).ReadString('\n'); !strings.Contains(line, "both") {
			t.Fatal(line, err)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, clients[0]) }()
	for i := 0; len(s.connected()) > 1 && i < 100; i++ {
		plugintest.Deliver(t, out, `{"message":"`+strings.Repeat("x", 1<<20)+`"}`)
	}
	if left := s.connected(); len(left) != 1 || left[0].RemoteAddr().String() != clients[0].LocalAddr().String() {
		t.Errorf("connected: %v", left)
	}
}
