package listen_test

import (
	"context"
	"crypto/tls"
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
	if _, err := listen.Listen(t.Context(), address); err == nil || !strings.Contains(err.Error(), address+": address already in use; stop") {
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

func TestClientNoticesAPeerThatClosed(t *testing.T) {
	ca := tlstest.NewCA(t)
	for _, ends := range [][2]*tls.Config{{}, {ca.Server(true), ca.Client(ca.Issue("c"))}} {
		got := make(chan string, 1)
		client := listen.NewClient(listen.Dialer{TLS: ends[1], Address: serve(t, listen.Config{TLS: ends[0]}, func(c net.Conn) error {
			_, _ = io.WriteString(c, "banner")
			text, err := io.ReadAll(io.LimitReader(c, 3))
			c.Close()
			got <- string(text)
			return err
		})})
		for _, text := range []string{"one", "two", "six"} {
			if err := client.Write(t.Context(), []byte(text)); err != nil || <-got != text {
				t.Fatal(text, err)
			}
		}
		client.Close()
	}
}

func TestClientNoticesThatItsCertificateIsRefused(t *testing.T) {
	ca := tlstest.NewCA(t)
	client := listen.NewClient(listen.Dialer{TLS: ca.Client(nil), Address: serve(t, listen.Config{TLS: ca.Server(true)}, greet)})
	defer client.Close()
	if err := client.Write(t.Context(), []byte("lost")); err == nil || !strings.Contains(err.Error(), "certificate required") {
		t.Error(err)
	}
}

func TestClientWriteEndsWithItsContext(t *testing.T) {
	client := listen.NewClient(listen.Dialer{Address: serve(t, listen.Config{}, func(net.Conn) error {
		<-t.Context().Done()
		return nil
	})})
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := client.Write(ctx, make([]byte, 64<<20)); err == nil {
		t.Error("a peer that reads nothing took 64 MiB")
	}
}
