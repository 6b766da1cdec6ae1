//go:build linux

package e2e

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
)

// recordedConn is a connection whose reads can be switched to bytes that were taken from it before.
type recordedConn struct {
	net.Conn
	from io.Reader
}

func (c *recordedConn) Read(p []byte) (int, error) { return c.from.Read(p) }

// unread returns all that the host has taken for a connection, without making room for more.
func unread(t *testing.T, c net.Conn) []byte {
	raw, err := c.(*net.TCPConn).SyscallConn()
	if err != nil {
		t.Fatal(err)
	}
	data, n := make([]byte, 8<<20), 0
	_ = raw.Control(func(fd uintptr) { n, _, _ = unix.Recvfrom(int(fd), data, unix.MSG_PEEK) })
	return data[:max(n, 0)]
}

// The peer reads nothing, and dies once its host takes no more. Each event must be in what that
// host took, or arrive on the next connection.
func TestOutputsWithoutAcknowledgementsLoseNothingInTheSendBuffer(t *testing.T) {
	const total = 1000 // a megabyte, which the send buffer holds and the peer's host does not
	ca := tlstest.NewCA(t)
	for name, options := range map[string]string{
		"tcp": `tcp { codec => line`, "tcp with TLS": fmt.Sprintf(`tcp { codec => line ssl_enabled => true ssl_cacert => %q`, ca.File),
		"tcp server": `tcp { codec => line mode => server`,
		"syslog":     `syslog { protocol => tcp`, "syslog with TLS": `syslog { protocol => "ssl-tcp" ssl_verify => false`,
		"gelf": `gelf { protocol => TCP`, "forward": `forward { require_ack_response => false`,
	} {
		t.Run(name, func(t *testing.T) {
			l, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer l.Close()
			_ = l.(*net.TCPListener).SetDeadline(time.Now().Add(time.Minute))
			_, port, _ := net.SplitHostPort(l.Addr().String())
			if name == "tcp server" {
				l.Close()
			}
			d := startDaemon(t, "run", "-w", "1", "--api.http.port", sparePort(t), "--path.data", t.TempDir(), "--pipeline.batch.size=10", "-e",
				fmt.Sprintf(`input { stdin { } } output { %s host => "127.0.0.1" port => %s } }`, options, port))
			go func() {
				for n := range total {
					fmt.Fprintf(d.stdin, "%s<%d>\n", strings.Repeat("x", 1000), n+10000)
				}
			}()
			next := func() (socket *recordedConn, stream io.Reader) {
				var c net.Conn
				if name == "tcp server" {
					c = d.dial(port)
				} else if c, err = l.Accept(); err != nil {
					t.Fatal(err)
				}
				socket = &recordedConn{c, c}
				if !strings.HasSuffix(name, "TLS") {
					return socket, socket
				}
				secure := tls.Server(socket, ca.Server(false))
				if err := secure.Handshake(); err != nil {
					t.Fatal(err)
				}
				return socket, secure
			}

			hung, stream := next()
			d.until("the peer's host to fill up", func() bool { return len(unread(t, hung.Conn)) > 50_000 })
			d.until("the input to be read", func() bool { return metric(d.apiURL(), "sluice_pipeline_events_in_total") > 300 })
			d.signal(unix.SIGSTOP) // so that the host takes nothing between the look and the close
			var had []byte
			d.until("the host to be quiet", func() bool {
				before := len(had)
				had = unread(t, hung.Conn)
				return len(had) == before
			})
			hung.Close()
			d.signal(unix.SIGCONT)
			hung.from = bytes.NewReader(had)

			var mu sync.Mutex
			arrived, _ := io.ReadAll(stream)
			fresh, stream := next()
			defer fresh.Close()
			go func() {
				part := make([]byte, 1<<16)
				for n, err := stream.Read(part); err == nil; n, err = stream.Read(part) {
					mu.Lock()
					arrived = append(arrived, part[:n]...)
					mu.Unlock()
				}
			}()
			number := regexp.MustCompile(`<1\d{4}>`)
			d.until("every event", func() bool {
				mu.Lock()
				defer mu.Unlock()
				seen := map[string]bool{}
				for _, id := range number.FindAll(arrived, -1) {
					seen[string(id)] = true
				}
				return len(seen) == total
			})
			d.terminate()
		})
	}
}
