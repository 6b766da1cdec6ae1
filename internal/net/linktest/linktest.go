// Package linktest is a loopback server for fakes of the protocols that plugins speak.
package linktest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// Server runs a handler for each connection, until its test ends.
type Server struct {
	// Address is host:port, and Options the same as the JSON members "host" and "port".
	Address, Options string

	t        testing.TB
	handle   func(net.Conn)
	stop     func()
	handlers sync.WaitGroup
	accepted atomic.Int64
}

// Serve starts a server. A connection is closed when its handler returns.
func Serve(t testing.TB, handle func(net.Conn)) *Server {
	s := &Server{Address: "127.0.0.1:0", t: t, handle: handle}
	s.listen()
	t.Cleanup(func() { s.stop() })
	return s
}

// Silent starts a server that reads everything and never answers.
func Silent(t testing.TB) *Server {
	return Serve(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) })
}

// Proxy starts a server that relays to address, so that a test can break the way to a real one.
func Proxy(t testing.TB, address string) *Server {
	return Serve(t, func(c net.Conn) {
		far, err := net.Dial("tcp", address)
		if err != nil {
			t.Errorf("the service is not running; see scripts/services: %v", err)
			return
		}
		go func() {
			_, _ = io.Copy(far, c)
			far.Close()
		}()
		_, _ = io.Copy(c, far)
	})
}

func (s *Server) listen() {
	l, err := net.Listen("tcp", s.Address)
	if err != nil {
		s.t.Fatal(err)
	}
	s.Address = l.Addr().String()
	s.Options = fmt.Sprintf(`"host": "127.0.0.1", "port": %d`, l.Addr().(*net.TCPAddr).Port)
	ctx, cancel := context.WithCancel(context.Background())
	s.stop = func() {
		l.Close()
		cancel()
		s.handlers.Wait()
	}
	s.handlers.Go(func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			s.accepted.Add(1)
			s.handlers.Go(func() {
				defer context.AfterFunc(ctx, func() { c.Close() })()
				defer c.Close()
				s.handle(c)
			})
		}
	})
}

// Break closes every connection, and refuses new ones until mend is called.
func (s *Server) Break() (mend func()) {
	s.stop()
	return s.listen
}

// Recorder is a Server that keeps what it is sent and never answers.
type Recorder struct {
	*Server
	mu       sync.Mutex
	finished map[string]bool
	ended    int64
	data     []byte
}

// Record starts a Recorder.
func Record(t testing.TB) *Recorder {
	r := &Recorder{finished: map[string]bool{}}
	r.Server = Serve(t, func(c net.Conn) {
		data, _ := io.ReadAll(c)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.data, r.finished[c.RemoteAddr().String()] = append(r.data, data...), true
		r.ended++
	})
	return r
}

// Text closes the sender's connections, and returns all that has been sent.
func (r *Recorder) Text(sender io.Closer) string {
	r.t.Helper()
	sender.Close()
	last, err := net.Dial("tcp", r.Address) // accepted after every earlier connection
	if err != nil {
		r.t.Fatal(err)
	}
	last.Close()
	var text string
	Eventually(r.t, "the connections to end", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		text = string(r.data)
		return r.finished[last.LocalAddr().String()] && r.ended == r.accepted.Load()
	})
	return text
}

// Datagrams listens for UDP. It returns the JSON members "host" and "port", and a function that
// waits for the next datagram.
func Datagrams(t testing.TB) (options string, next func() []byte) {
	c, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return fmt.Sprintf(`"host": "127.0.0.1", "port": %d`, c.LocalAddr().(*net.UDPAddr).Port), func() []byte {
		t.Helper()
		buf := make([]byte, 1<<16)
		_ = c.SetReadDeadline(time.Now().Add(patience))
		n, _, err := c.ReadFrom(buf)
		if err != nil {
			t.Fatal(err)
		}
		return buf[:n]
	}
}

const patience = 30 * time.Second

// Eventually waits until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// WantRetry fails the test unless one attempt leaves an event to be retried, for a reason that
// mentions text. If that is the text of context.DeadlineExceeded, the deadline is short.
func WantRetry(t testing.TB, in *plugintest.Instance, text string) {
	t.Helper()
	wait := patience
	if text == context.DeadlineExceeded.Error() {
		wait = 100 * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(t.Context(), wait)
	defer cancel()
	err := plugintest.Send(ctx, in, plugintest.Events(t, `{"message": "m"}`))[0]
	if err == nil || IsRejected(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("the outcome is %v; want a retry that mentions %q", err, text)
	}
}

// IsRejected reports whether an outcome dead-letters its event.
func IsRejected(err error) bool {
	_, rejected := errors.AsType[*plugin.RejectedError](err)
	return rejected
}

// Fresh returns a name that no other run has used.
func Fresh() string { return "sluice-" + strings.ToLower(rand.Text()[:12]) }

// Connect returns a connection that is closed when the test ends, and whose reads do not wait for ever.
func Connect(t testing.TB, addr net.Addr) net.Conn {
	t.Helper()
	c, err := net.Dial(addr.Network(), addr.String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	_ = c.SetReadDeadline(time.Now().Add(patience))
	return c
}

// WantHangUp fails the test unless the peer closes c without a word.
func WantHangUp(t testing.TB, c net.Conn) {
	t.Helper()
	if text, err := io.ReadAll(c); len(text) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the connection was not closed in silence: %q, %v", text, err)
	}
}

// WantTrouble waits until an input's trouble mentions text, or for "" until it has none.
func WantTrouble(t testing.TB, in *plugintest.Instance, text string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("the trouble %q", text), func() bool {
		err := in.Plugin.(plugin.Troubled).Trouble()
		return (err == nil) == (text == "") && strings.Contains(fmt.Sprint(err), text)
	})
}

// Await returns the events of a sink once there are at least n, and fails the test if none come.
func Await(t testing.TB, sink *plugintest.Sink, n int) []*event.Event {
	t.Helper()
	Eventually(t, fmt.Sprint(n, " events"), func() bool { return len(sink.Wait(0)) >= n })
	return sink.Wait(n)
}
