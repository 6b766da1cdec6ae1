package listen

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"syscall"

	"github.com/sluice/sluice/plugin"
)

// SocketOptions is embedded by every plugin that listens on a Unix domain socket.
type SocketOptions struct {
	SocketMode string `opt:"socket_mode,advanced" help:"The socket's permissions in octal, such as 0666. By default the umask decides."`
}

// Mode returns the permissions, or 0 for none, and reports a wrong option to env.
func (o SocketOptions) Mode(env *plugin.Env) fs.FileMode {
	mode, err := strconv.ParseUint(o.SocketMode, 8, 9)
	if err != nil && o.SocketMode != "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("socket_mode"), "%q are not permissions", o.SocketMode).Hintf("write them in octal, such as 0666")
	}
	return fs.FileMode(mode)
}

// OpenSocket calls open, which makes the socket at path, and gives that the mode unless it is 0. It
// first removes a socket on which nothing listens, as a crash leaves one.
func OpenSocket(ctx context.Context, network, path string, mode fs.FileMode, open func() error) error {
	if isAbandoned(ctx, network, path) {
		if err := os.Remove(path); err != nil {
			return fmt.Errorf("cannot make way for the socket: %w", err)
		}
	}
	if err := open(); err != nil || mode == 0 {
		return err
	}
	return os.Chmod(path, mode)
}

func isAbandoned(ctx context.Context, network, path string) bool {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	c, err := new(net.Dialer).DialContext(ctx, network, path)
	if err == nil {
		_ = c.Close() // nothing was sent
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
