package file

import "os"

// candidate is a file that has been opened to see what it is.
type candidate struct {
	path   string
	handle *os.File // nil once a followed file holds it
	info   os.FileInfo
	id     identity
}

// inspect opens a file, and first makes room for it.
func (w *watcher) inspect(path string) (*candidate, error) {
	for e := w.open.Front(); e != nil && w.open.Len() >= w.maxOpen; {
		f := e.Value.(*file)
		e = e.Next()
		if f.at != "" && f.unpacked == nil { // the others could not go on where they are
			w.close(f)
		}
	}
	handle, err := openFile(path)
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err != nil {
		_ = handle.Close() // it was only opened
		return nil, err
	}
	return &candidate{path, handle, info, identifyOpen(handle, info)}, nil
}

func (c *candidate) discard() {
	if c.handle != nil {
		_ = c.handle.Close() // it was only read
	}
}

// hold gives f the candidate's handle, and a turn if it needs one.
func (w *watcher) hold(f *file, c *candidate) {
	if f.handle == nil {
		w.keep(f, c)
	}
	f.size = -1
	w.observe(f, c.info)
}

func (w *watcher) keep(f *file, c *candidate) {
	f.handle, c.handle, f.used = c.handle, nil, w.open.PushBack(f)
}

// reopen makes sure that f is open. It fails with errLater if f is not where it was.
func (w *watcher) reopen(f *file) error {
	if f.handle != nil {
		w.open.MoveToBack(f.used)
		return nil
	}
	c, err := w.inspect(f.at)
	if os.IsNotExist(err) {
		return errLater
	} else if err != nil {
		return err
	}
	if c.id != f.id {
		c.discard()
		return errLater
	}
	w.keep(f, c)
	return nil
}

func (w *watcher) close(f *file) {
	if f.handle != nil {
		_ = f.handle.Close() // it was only read
		w.open.Remove(f.used)
		f.handle, f.unpacked = nil, nil
	}
}
