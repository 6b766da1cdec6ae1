// Package listen is the network side of the plugins that listen. A plugin makes a Server in its
// constructor, and embeds it to get Start and Close.
package listen

import (
	"context"
	"errors"
	"fmt"
	"io"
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

// Listen opens a TCP port. Its error names the address and what to do.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	socket, err := open(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return socket.(net.Listener), nil
}

// ListenUDP is Listen for a UDP port.
func ListenUDP(ctx context.Context, address string) (*net.UDPConn, error) {
	socket, err := open(ctx, "udp", address)
	if err != nil {
		return nil, err
	}
	return socket.(*net.UDPConn), nil
}

// open is the one place where a port is opened. Whoever gets the socket ends its use with Close.
func open(ctx context.Context, network, address string) (socket io.Closer, err error) {
	var config net.ListenConfig
	if network == "tcp" {
		socket, err = config.Listen(ctx, network, address)
	} else {
		socket, err = config.ListenPacket(ctx, network, address)
	}
	if err == nil {
		return socket, nil
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		err = call.Err
	}
	advice := "check the host and the port"
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		advice = "stop the program or input that has the port, or choose another"
	case errors.Is(err, os.ErrPermission):
		advice = "a port below 1024 needs root or CAP_NET_BIND_SERVICE"
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		advice = "the host must be an address of this machine"
	}
	return nil, fmt.Errorf("cannot listen on %s %s: %w; %s", network, address, err, advice)
}
