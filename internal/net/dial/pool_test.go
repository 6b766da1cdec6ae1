package dial_test

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/linktest"
)

func TestPool(t *testing.T) {
	greeter := func(name string) *linktest.Server {
		return linktest.Serve(t, func(c net.Conn) {
			for b := []byte{0}; ; fmt.Fprint(c, name) {
				if _, err := c.Read(b); err != nil {
					return
				}
			}
		})
	}
	a, b, opened := greeter("a"), greeter("b"), 0
	p := dial.NewPool(&dial.Dialer{Network: "tcp", Addresses: []string{a.Address, b.Address}}, 1, func(c net.Conn) (net.Conn, error) {
		opened++
		return c, nil
	})
	defer p.Close()
	ask := func() (string, error) {
		name := []byte{0}
		err := p.Do(t.Context(), func(c net.Conn) error {
			fmt.Fprint(c, "?")
			_, err := c.Read(name)
			return err
		})
		return string(name), err
	}
	want := func(server string, connections int) {
		t.Helper()
		if got, err := ask(); got != server || opened != connections {
			t.Fatalf("got %q, %v after %d connections; want %q after %d", got, err, opened, server, connections)
		}
	}
	want("a", 1)
	want("a", 1)
	mend := a.Break()
	want("b", 2) // the idle connection is seen to be closed, and costs no attempt
	b.Break()
	if _, err := ask(); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("with both down: %v", err)
	}
	mend()
	want("a", 3)
}
