package storetest

import (
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"syscall"
)

// inode is a file's content: as a reader sees it, and as the disk holds it.
type inode struct {
	data, synced []byte
	pending      []change
}

// change is a write at an offset, or a truncation to it.
type change struct {
	at       int
	data     []byte
	truncate bool
}

func (c change) apply(data []byte) []byte {
	data = append(data, make([]byte, max(0, c.at+len(c.data)-len(data)))...)
	if c.truncate {
		return data[:c.at]
	}
	copy(data[c.at:], c.data)
	return data
}

func (n *inode) change(c change) {
	n.data, n.pending = c.apply(n.data), append(n.pending, c)
}

// tear lets some of what is pending reach the disk.
func (n *inode) tear(random *rand.Rand) {
	for _, c := range n.pending {
		cut := random.IntN(len(c.data) + 1)
		switch random.IntN(5) {
		case 0: // dropped
			continue
		case 1: // cut short
			c.data = c.data[:cut]
		case 2: // the size arrived, but not all of the bytes
			clear(c.data[cut:])
		case 3: // later blocks arrived before earlier ones
			c.at, c.data = c.at+cut, c.data[cut:]
		}
		n.synced = c.apply(n.synced)
	}
}

type file struct {
	*inode
	fs               *FS
	path             string
	readOnly, closed bool
}

func (h *file) do(op Op, run func() error, failed func()) error {
	return h.fs.do(op, h.path, func() error {
		if h.closed {
			return fs.ErrClosed
		}
		if h.readOnly && op == Write {
			return fs.ErrPermission
		}
		return run()
	}, failed)
}

func (h *file) ReadAt(p []byte, at int64) (int, error) {
	n := 0
	err := h.do(Read, func() error {
		n = copy(p, h.data[min(int(at), len(h.data)):])
		return nil
	}, nil)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (h *file) WriteAt(p []byte, at int64) (int, error) {
	n := 0
	write := func(p []byte) error {
		short := max(0, at+int64(len(p)-len(h.data))-h.fs.free())
		if n = max(0, len(p)-int(short)); n > 0 {
			h.change(change{at: int(at), data: slices.Clone(p[:n])})
		}
		if n < len(p) {
			return syscall.ENOSPC
		}
		return nil
	}
	err := h.do(Write, func() error { return write(p) }, func() { _ = write(p[:len(p)/2]) })
	return n, err
}

func (h *file) Size() (int64, error) {
	size := 0
	err := h.do(Read, func() error { size = len(h.data); return nil }, nil)
	return int64(size), err
}

func (h *file) Truncate(size int64) error {
	return h.do(Write, func() error { h.change(change{at: int(size), truncate: true}); return nil }, nil)
}

func (h *file) Sync() error {
	return h.do(Sync, func() error {
		for _, c := range h.pending {
			h.synced = c.apply(h.synced)
		}
		h.pending = nil
		h.fs.syncs++
		return nil
	}, func() { h.pending = nil })
}

func (h *file) Close() error {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	h.closed = true
	return nil
}
