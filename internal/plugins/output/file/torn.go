package file

import (
	"bytes"
	"fmt"
	"io"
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
	aside := fmt.Sprintf("%s.torn-%d", h.path, time.Now().UnixNano())
	if save(aside, io.NewSectionReader(h.file, start, size-start), h.info.Mode()) != nil { // then the line has to stay
		_, err := h.file.Write([]byte{'\n'})
		return err
	}
	h.log.Warn("moved half a line from the end of a file", "file", h.path, "bytes", size-start, "saved_as", aside)
	return h.file.Truncate(start)
}
