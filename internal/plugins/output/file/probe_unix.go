//go:build unix

package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Probe implements plugin.Prober. It checks that the file may be written, or if that does not exist,
// the nearest folder above it that does. It creates nothing.
func (o *output) Probe(context.Context) error {
	path := cmp.Or(o.paths.fixed, o.paths.root)
	err := unix.Access(path, unix.W_OK)
	for errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		err = unix.Access(path, unix.W_OK)
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}
