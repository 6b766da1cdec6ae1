package file

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/text/stream"
)

// handle is one open file. Its methods are for a regular file, in which a write is all or nothing.
type handle struct {
	*settings
	path   string
	file   osFile
	info   fs.FileInfo
	device *stream.Writer // set for a FIFO or device

	// These are under the turn of the set of files.
	active  bool // written since the last sweep
	removed bool // from the set
	users   int

	turn     turn  // for the rest
	prepared bool  // what an earlier run left at the end has been seen to
	torn     *span // what a failed write left, until it is cut
}

type span struct{ start, end int64 }

// closeIfDone closes the file if it has been removed and nobody uses it.
func (h *handle) closeIfDone() error {
	if !h.removed || h.users > 0 {
		return nil
	}
	return errors.Join(h.undo(), h.file.Close())
}

func (h *handle) write(ctx context.Context, data []byte) error {
	if err := h.turn.lock(ctx); err != nil {
		return err
	}
	defer h.turn.unlock()
	unlock, err := lockFile(ctx, h.file)
	if err != nil {
		return err
	}
	defer unlock()
	if err := h.undo(); err != nil {
		return err
	}
	if err := h.prepare(data); err != nil {
		return err
	}
	info, err := h.file.Stat()
	if err != nil {
		return err
	}
	n, err := h.file.Write(data)
	if err == nil && h.sync {
		err = h.file.Sync() // after a failure the bytes are cut and written anew, not synced again
	}
	if err != nil && n > 0 {
		h.torn = &span{info.Size(), info.Size() + int64(n)}
		return errors.Join(err, h.undo())
	}
	return err
}

// undo cuts what a failed write left, unless another program has changed the file since.
func (h *handle) undo() error {
	if h.torn == nil {
		return nil
	}
	info, err := h.file.Stat()
	if err != nil {
		return err
	}
	if info.Size() != h.torn.end {
		h.prepared = false
	} else if err := h.file.Truncate(h.torn.start); err != nil {
		return err
	}
	h.torn = nil
	return nil
}

// prepare makes the file ready for data to be appended.
func (h *handle) prepare(data []byte) (err error) {
	switch {
	case h.overwrite:
		err = h.file.Truncate(0)
	case h.prepared:
	case h.gzip:
		err = h.cutTornMember()
	case len(data) > 0 && data[len(data)-1] == '\n':
		err = h.endLine()
	}
	if err == nil && h.sync && !h.prepared {
		err = store.OS{}.SyncDir(filepath.Dir(h.path))
	}
	h.prepared = err == nil
	return err
}

// endLine ends a last line that a crash or another program left open, so that it does not spoil
// the next event. It may not be ours, so it stays, unless it ends where a killed write would.
func (h *handle) endLine() error {
	info, err := h.file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	var last [1]byte
	if _, err := h.file.ReadAt(last[:], info.Size()-1); err != nil || last[0] == '\n' {
		return err
	}
	if info.Size()%pageBytes == 0 {
		return h.moveTornLine(info.Size())
	}
	_, err = h.file.Write([]byte{'\n'})
	return err
}
