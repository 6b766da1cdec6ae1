package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// pageBytes divides every page size. A write that is killed stops between two pages.
const pageBytes = 4 << 10

// moveTornLine moves what follows the last newline to a file of its own. size is whole pages.
func (h *handle) moveTornLine(size int64) error {
	start, page := size, make([]byte, pageBytes)
	for found := -1; found < 0 && start > 0; start += int64(found) + 1 {
		start -= pageBytes
		if _, err := h.file.ReadAt(page, start); err != nil {
			return err
		}
		found = bytes.LastIndexByte(page, '\n')
	}
	aside, err := h.saveTail(start, size, h.info.Mode())
	if err != nil { // then the line has to stay
		_, err := h.file.Write([]byte{'\n'})
		return err
	}
	h.log.Warn("moved half a line from the end of a file", "file", h.path, "bytes", size-start, "saved_as", aside)
	return h.file.Truncate(start)
}

// saveTail copies the bytes from start to end to a new file beside this one, and returns its path.
func (h *handle) saveTail(start, end int64, mode fs.FileMode) (string, error) {
	path := fmt.Sprintf("%s.torn-%d", h.path, time.Now().UnixNano())
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(f, io.NewSectionReader(h.file, start, end-start))
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
