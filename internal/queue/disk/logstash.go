package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/store"
)

// refuseLogstashPages is an error if Logstash's queue for the same pipeline, under the same root,
// still holds events, which would otherwise never be sent.
func refuseLogstashPages(fsys store.FS, root, pipelineID string) error {
	dir := filepath.Join(root, store.Name(pipelineID))
	if filepath.IsLocal(pipelineID) {
		dir = filepath.Join(root, pipelineID) // Logstash escapes nothing
	}
	entries, _ := fsys.List(dir) // where there is no folder to list, Logstash had none either
	head, hasHead := readLogstashCheckpoint(fsys, filepath.Join(dir, "checkpoint.head"))
	for _, entry := range entries {
		digits, isPage := strings.CutPrefix(entry.Name, "page.")
		page, err := strconv.ParseUint(digits, 10, 31)
		if !isPage || err != nil || entry.Dir || hasHead && page < head.firstOpenPage {
			continue
		}
		// Without a checkpoint, no event of the page is known to have been sent.
		own := head
		if !hasHead || page != head.page {
			own, _ = readLogstashCheckpoint(fsys, filepath.Join(dir, "checkpoint."+digits))
		}
		held, err := pageHoldsEvents(fsys, filepath.Join(dir, entry.Name), own.firstUnacked)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot tell whether Logstash's queue is drained: %w", err)
		}
		if held {
			return fmt.Errorf("%s holds a Logstash queue with events that were never sent (in %s), and Sluice cannot read it: "+
				"run Logstash with queue.drain: true and stop it, then start Sluice; or, to leave those events behind, set another path.queue", dir, entry.Name)
		}
	}
	return nil
}

type logstashCheckpoint struct {
	page, firstOpenPage, firstUnacked uint64
}

// readLogstashCheckpoint reads, big-endian: version (2 bytes), page (4), first page with
// unacknowledged events (4), first unacknowledged event (8), first event (8), count (4), CRC (4).
func readLogstashCheckpoint(fsys store.FS, path string) (logstashCheckpoint, bool) {
	be := binary.BigEndian
	data, _ := store.ReadFile(fsys, path)
	if len(data) != 34 || be.Uint16(data) != 1 || crc32.ChecksumIEEE(data[:30]) != be.Uint32(data[30:]) {
		return logstashCheckpoint{}, false
	}
	return logstashCheckpoint{page: uint64(be.Uint32(data[2:])), firstOpenPage: uint64(be.Uint32(data[6:])), firstUnacked: be.Uint64(data[10:])}, true
}

// pageHoldsEvents reports whether a page has an event numbered firstUnacked or higher. The page
// decides, not its checkpoint's count, which trails it by up to queue.checkpoint.writes.
//
// A page is a version byte, and then for each event its number (8 bytes, never 0), its length (4),
// its bytes and their CRC (4). Zeros fill the rest.
func pageHoldsEvents(fsys store.FS, path string, firstUnacked uint64) (bool, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	var header [12]byte
	for at := int64(1); ; at += int64(len(header)) + int64(binary.BigEndian.Uint32(header[8:])) + 4 {
		if _, err := file.ReadAt(header[:], at); errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if seq := binary.BigEndian.Uint64(header[:]); seq == 0 || seq >= firstUnacked {
			return seq != 0, nil
		}
	}
}
