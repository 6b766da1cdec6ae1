package listen_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"testing"

	"github.com/sluice/sluice/internal/net/listen"
)

func TestAPanicOverADatagramEndsBothTransports(t *testing.T) {
	d := listen.NewDual("127.0.0.1:0", "127.0.0.1:0", listen.Options{}, slog.New(slog.DiscardHandler))
	if err := d.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	c, err := net.Dial("udp", d.UDP.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := io.WriteString(c, "one"); err != nil {
		t.Fatal(err)
	}
	err = d.Serve(t.Context(), func(context.Context, net.Conn) error { return nil }, func([]listen.Datagram) error { panic("bug") })
	if err == nil {
		t.Error("the panic was not reported")
	}
}
