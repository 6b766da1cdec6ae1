package file

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// check notices that f has changed, or is no longer at its name.
func (w *watcher) check(f *file) {
	if f.at != "" {
		info, err := os.Stat(f.at)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			w.troubles.set(f.at, err)
			w.wake(f)
			f.size = -1
			return
		}
		if err == nil && w.same(f, identify(f.at, info)) {
			w.observe(f, info)
			return
		}
		w.lose(f)
	}
	if f.handle != nil {
		if info, err := f.handle.Stat(); err == nil {
			w.observe(f, info)
		}
	}
}

// same allows for a device that got another number while the file was closed, as on a new mount.
func (w *watcher) same(f *file, id identity) bool {
	if id != f.id && id.inode == f.id.inode && f.handle == nil && w.byID[id] == nil {
		w.rekey(f, id)
	}
	return id == f.id
}

// disown says that the identity of f no longer stands for it.
func (w *watcher) disown(f *file) {
	if w.byID[f.id] == f {
		delete(w.byID, f.id)
	}
}

func (w *watcher) rekey(f *file, id identity) {
	w.disown(f)
	w.byID[id] = f
	w.book.update(f.record, func() { f.id = id })
}

// observe takes in the size and time of f. If they are new, it makes sure that the content is still
// that of f, and gives it a turn.
func (w *watcher) observe(f *file, info os.FileInfo) {
	size := info.Size()
	if size == f.size && info.ModTime().Equal(f.modified) {
		return
	}
	err := w.reopen(f)
	if err == nil {
		err = f.mark.check(f.handle)
	}
	if err == nil && f.mark.end == 0 && f.next > 0 {
		err = w.markInherited(f, size)
	}
	if err == nil && f.mark.end == 0 && size > 0 {
		err = w.markStart(f, size)
	}
	if err != nil {
		w.failed(f, err)
		return
	}
	if f.size >= 0 && f.shed != nil { // reading will not show it until it is past what was shed
		f.stirred = time.Now()
	}
	f.modified = info.ModTime()
	w.measure(f, size)
	if done := f.is(completed) && size == f.mark.end; !done && (size > f.next || f.is(packed) || !w.tails()) {
		w.enqueue(f)
	} else {
		w.troubles.clear(f.at)
	}
}

// measure records the size of f.
func (w *watcher) measure(f *file, size int64) {
	f.size = size
	if size != f.extent {
		w.book.update(f.record, func() { f.extent = size })
	}
}

// markStart gives a first mark to a file that has not been read yet, so that it is known again if it
// is rotated before its turn.
func (w *watcher) markStart(f *file, size int64) error {
	m, err := markOf(f.handle, min(size, markBytes))
	if errors.Is(err, io.EOF) {
		return errLater
	} else if err != nil {
		return err
	}
	w.book.update(f.record, func() { f.mark, f.flags = m, f.flags&^completed })
	if w.tails() {
		w.suspect(f) // a copy and truncation of an empty file leaves no trace in it
	}
	return nil
}

// markInherited gives a mark to a record from Logstash, whose offset in a gzip file means all or nothing.
func (w *watcher) markInherited(f *file, size int64) error {
	if size < f.next {
		return errReplaced
	}
	m, err := markOf(f.handle, f.next)
	w.book.update(f.record, func() {
		f.mark = m
		if size == f.next && (f.is(packed) || !w.tails()) {
			f.flags |= completed
		} else if f.is(packed) {
			f.offset, f.next = 0, 0
		}
	})
	return err
}

// failed deals with an error in opening or reading f, which the next look tries again.
func (w *watcher) failed(f *file, err error) {
	if errors.Is(err, errReplaced) {
		w.replaced(f)
		w.nextLook = time.Time{}
		return
	}
	w.wake(f)
	f.size = -1
	if !errors.Is(err, errLater) && f.at != "" {
		w.troubles.set(f.at, err)
	}
}

// lose notes that f has left its name, where a new file may appear.
func (w *watcher) lose(f *file) {
	w.troubles.clear(f.at)
	if f.watched {
		w.awaited[f.at] = false
	}
	if f.watched && f.header != "" && !f.is(rotated) && w.tails() {
		w.headers[f.at] = f.header
	}
	w.name(f, "", false)
	f.stirred = time.Now()
	w.suspect(f)
}

// replaced notes that the inode of f holds other content. What f held may live on in a copy.
func (w *watcher) replaced(f *file) {
	w.disown(f)
	w.close(f)
	w.lose(f)
}
