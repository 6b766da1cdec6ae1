// Package listen is the network side of the plugins that listen. A plugin makes a Server in its
// constructor, and embeds it to get Start and Close.
package listen

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Address joins a host and a port. An IPv6 host may be written in brackets.
func Address(host string, port int) string {
	return net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(port))
}

func listenOn(ctx context.Context, network, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, network, address)
	if err != nil {
		return nil, explain(network, address, err)
	}
	return listener, nil
}

// explain says why a port could not be opened, and what to do.
func explain(network, address string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		err = call.Err
	}
	advice := "check the host and the port"
	switch {
	case network == "unix":
		advice = "the path must be free, short, and in a folder that Sluice may write to"
	case errors.Is(err, syscall.EADDRINUSE):
		advice = "stop the program or input that has the port, or choose another"
	case errors.Is(err, os.ErrPermission):
		advice = "a port below 1024 needs root or CAP_NET_BIND_SERVICE"
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		advice = "the host must be an address of this machine"
	}
	return fmt.Errorf("cannot listen on %s %s: %w; %s", network, address, err, advice)
}
