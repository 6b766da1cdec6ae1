package listen_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func serve(t *testing.T, c listen.Config, handle func(net.Conn) error) string {
	c.Address, c.Log = "127.0.0.1:0", slog.New(slog.DiscardHandler)
	s, done := listen.New(c), make(chan struct{})
	if err := s.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(done)
		s.Serve(t.Context(), func(_ context.Context, c net.Conn) error { return handle(c) })
	}()
	t.Cleanup(func() { <-done })
	return s.Addr().String()
}

func dial(t *testing.T, address string) net.Conn {
	c, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func greet(c net.Conn) error {
	_, _ = io.WriteString(c, "!")
	_, err := io.Copy(io.Discard, c)
	return err
}

func TestAPortInUseIsAClearError(t *testing.T) {
	address := serve(t, listen.Config{}, greet)
	if err := listen.New(listen.Config{Address: address}).Start(t.Context()); err == nil || !strings.Contains(err.Error(), address+": address already in use; stop") {
		t.Error(err)
	}
}

func TestClientsBeyondTheCapWait(t *testing.T) {
	address, one := serve(t, listen.Config{MaxConnections: 1}, greet), make([]byte, 1)
	first, second := dial(t, address), dial(t, address)
	if _, err := first.Read(one); err != nil {
		t.Fatal(err)
	}
	_ = second.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
	if _, err := second.Read(one); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("beyond the cap: %v", err)
	}
	first.Close()
	_ = second.SetReadDeadline(time.Time{})
	if _, err := second.Read(one); err != nil {
		t.Error(err)
	}
}

func TestASilentHandshakeAndAPanicEndOnlyTheirConnection(t *testing.T) {
	for _, c := range []listen.Config{{TLS: tlstest.NewCA(t).Server(false), HandshakeTimeout: 20 * time.Millisecond}, {}} {
		c.MaxConnections = 1
		address := serve(t, c, func(net.Conn) error { panic("bug") })
		for range 2 {
			if _, err := dial(t, address).Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
				t.Error(err)
			}
		}
	}
}
