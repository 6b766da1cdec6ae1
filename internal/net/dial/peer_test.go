package dial_test

import (
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/plugin"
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

func greet(c net.Conn) error {
	_, _ = io.WriteString(c, "!")
	_, err := io.Copy(io.Discard, c)
	return err
}

func TestClientNoticesAPeerThatClosed(t *testing.T) {
	ca := tlstest.NewCA(t)
	for _, ends := range [][2]*tls.Config{{}, {ca.Server(true), ca.Client(ca.Issue("c"))}} {
		got := make(chan string, 1)
		client := dial.NewClient(dial.TCP(serve(t, listen.Config{TLS: ends[0]}, func(c net.Conn) error {
			_, _ = io.WriteString(c, "banner")
			text, err := io.ReadAll(io.LimitReader(c, 3))
			c.Close()
			got <- string(text)
			return err
		}), ends[1]))
		for _, text := range []string{"one", "two", "six"} {
			if err := client.Write(t.Context(), new(plugin.Results), []byte(text)); err != nil || <-got != text {
				t.Fatal(text, err)
			}
		}
		client.Close()
	}
}

func TestClientNoticesThatItsCertificateIsRefused(t *testing.T) {
	ca := tlstest.NewCA(t)
	client := dial.NewClient(dial.TCP(serve(t, listen.Config{TLS: ca.Server(true)}, greet), ca.Client(nil)))
	defer client.Close()
	if err := client.Write(t.Context(), new(plugin.Results), []byte("lost")); err == nil || !strings.Contains(err.Error(), "certificate required") {
		t.Error(err)
	}
}

func TestClientWriteEndsWithItsContext(t *testing.T) {
	client := dial.NewClient(dial.TCP(serve(t, listen.Config{}, func(net.Conn) error {
		<-t.Context().Done()
		return nil
	}), nil))
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := client.Write(ctx, new(plugin.Results), make([]byte, 64<<20)); err == nil {
		t.Error("a peer that reads nothing took 64 MiB")
	}
}
