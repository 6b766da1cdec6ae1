//go:build !linux

package stream

import (
	"context"
	"io"
	"os"
)

// poll returns nil: elsewhere, poll(2) is missing or does not work on terminals.
func poll(context.Context, *os.File) (_ io.Reader, release func()) { return nil, nil }
