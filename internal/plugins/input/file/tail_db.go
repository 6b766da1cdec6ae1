package file

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/text/sqlite"
)

// The columns of Fluent Bit's table in_tail_files. Its older versions lack the last two.
const (
	columnName = 1 + iota
	columnOffset
	columnInode
	columnCreated
	columnRotated
	columnMarker
	columnMarkerSize
)

// markerBytes is how much of a file before its offset Fluent Bit keeps a checksum of.
const markerBytes = 32

// readTailDB returns records without marks for the files in Fluent Bit's database, and whether
// there is one. Then a file that it lacks appeared after Fluent Bit last looked, and is all new.
func readTailDB(path string, g globs, log *slog.Logger) (records []*record, exists bool, err error) {
	data, written, err := readIfThere(path)
	if err != nil || len(data) == 0 {
		return nil, false, err
	}
	wal, logged, err := readIfThere(path + "-wal")
	if err != nil {
		return nil, false, err
	}
	rows, err := sqlite.Rows(data, wal, "in_tail_files")
	if err != nil {
		return nil, false, fmt.Errorf("cannot take up from Fluent Bit's database %s: %w; remove it to start afresh", path, err)
	}
	log.Info("taking up from Fluent Bit's database, which is left as it is", "path", path, "files", len(rows))
	var present []string
	for _, pattern := range g.paths {
		found, _ := g.expand(pattern) // the first look reports what cannot be searched
		present = append(present, found...)
	}
	known := map[identity]bool{}
	for _, row := range slices.Backward(rows) { // of one inode, the last row counts
		r := recordOfRow(row)
		r.since = min(time.Unix(row.Int(columnCreated)+1, 0).UnixNano(), max(written, logged))
		if row.Int(columnRotated) != 0 {
			r.traceBack(present)
		}
		if !known[r.id] {
			known[r.id], records = true, append(records, r)
		}
	}
	slices.Reverse(records)
	return records, true, nil
}

// readIfThere returns a file and the time of its last change, or nothing if there is none.
func readIfThere(path string) (data []byte, modified int64, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	data, err = os.ReadFile(path)
	return data, info.ModTime().UnixNano(), err
}

// recordOfRow takes the device, which the row lacks, from what is at its path or else its folder.
func recordOfRow(row sqlite.Row) *record {
	path := filepath.Clean(row.Text(columnName))
	r := &record{path: path, origin: resolve(path), offset: max(row.Int(columnOffset), 0)}
	if isPacked(path) {
		r.flags = packed
	}
	for _, near := range []string{path, filepath.Dir(path)} {
		if info, err := os.Stat(near); err == nil {
			r.id = identify(near, info)
			break
		}
	}
	inode := uint64(row.Int(columnInode))
	if r.id.inode == inode && !r.is(packed) && row.Int(columnMarkerSize) == markerBytes && !hasMarker(path, r.offset, uint64(row.Int(columnMarker))) {
		r.offset = 0 // the inode holds other content now
	}
	r.id.inode = inode
	return r
}

// traceBack gives a record that has the name of a rotation the path that it was rotated from.
func (r *record) traceBack(paths []string) {
	if slices.Contains(paths, r.path) {
		return
	}
	for _, path := range paths {
		origin := resolve(path)
		dir, _ := filepath.Abs(filepath.Dir(origin)) // on failure it is no folder's
		if dir == filepath.Dir(r.origin) && namingOf(r.origin, origin) != unrelated {
			r.path, r.origin, r.flags = path, origin, r.flags|rotated
			return
		}
	}
}

// hasMarker reports whether the bytes before an offset have the checksum, or cannot be read.
func hasMarker(path string, offset int64, marker uint64) bool {
	handle, err := openFile(path)
	if err != nil {
		return true
	}
	defer handle.Close()
	var data [markerBytes]byte
	_, err = handle.ReadAt(data[:], offset-markerBytes)
	return err != nil || xxh3(data) == marker
}

// xxh3 is the 64-bit hash XXH3, for this one length.
func xxh3(data [markerBytes]byte) uint64 {
	secret := [4]uint64{0xbe4ba423396cfeb8, 0x1cad21f72c81017c, 0xdb979083e96dd4de, 0x1f67b3b7a4a44072}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) ^ secret[i] }
	sum := uint64(len(data))
	sum *= 0x9e3779b185ebca87
	for i := 0; i < len(secret); i += 2 {
		high, low := bits.Mul64(word(i), word(i+1))
		sum += high ^ low
	}
	sum = (sum ^ sum>>37) * 0x165667919e3779f9
	return sum ^ sum>>32
}
