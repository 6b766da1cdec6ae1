package file

import (
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"
)

// identity tells a file from the others that exist at the same time.
type identity struct{ device, inode uint64 }

// markBytes is how much of a file each checksum of a mark covers. It is part of the stored format.
const markBytes = 1024

// mark tells a file from those that had or will have its identity: it holds checksums of the first
// and the last bytes before end. The zero mark fits every file.
type mark struct {
	end        int64
	head, tail uint64
}

// markOf fails with io.EOF if r is shorter than end.
func markOf(r io.ReaderAt, end int64) (m mark, err error) {
	if end == 0 {
		return m, nil
	}
	buf := make([]byte, min(end, markBytes))
	if _, err := r.ReadAt(buf, 0); err != nil {
		return m, err
	}
	head := xxhash.Sum64(buf)
	if _, err := r.ReadAt(buf, end-int64(len(buf))); err != nil {
		return m, err
	}
	return mark{end, head, xxhash.Sum64(buf)}, nil
}

var errReplaced = errors.New("the file was truncated or rewritten")

// check fails with errReplaced unless r still has the bytes that the mark was made of.
func (m mark) check(r io.ReaderAt) error {
	now, err := markOf(r, m.end)
	if errors.Is(err, io.EOF) || err == nil && now != m {
		return errReplaced
	}
	return err
}

// starts reports whether head, the start of some file, is how the marked file started.
func (m mark) starts(head []byte) bool {
	n := int(min(m.end, markBytes))
	return n > 0 && len(head) >= n && xxhash.Sum64(head[:n]) == m.head
}

// record is what is stored of a file. The watcher changes it only through book.update, and reads
// all but offset without the book's lock.
type record struct {
	serial uint64
	id     identity
	mark   mark
	// offset is where the first line starts that is not safe yet; in a packed file, once unpacked.
	offset int64
	// path is the name that events carry. origin is where the file was found, without symbolic links.
	path, origin string
	// since is the latest known time at which the file was still at origin, in nanoseconds; for a
	// retired file, when it retired.
	since int64
	flags flags
	// extent is its size when it was last seen, or 0 once its absence is accounted for.
	extent int64
	// header is the row that names the columns of a table. Until that is known, it is the header of
	// the file that was at its path before.
	header string
}

// maxHeader is the longest header that is stored.
const maxHeader = 16 << 10

type flags uint64

const (
	// rotated: the file has left its origin, and the files that came after it there are known.
	rotated flags = 1 << iota
	// retired: the file is no longer followed.
	retired
	// completed: all of it, as far as the mark, is safe, and read mode has acted on that.
	completed
	packed
	// forgotten: the record ends here.
	forgotten
)

func (r *record) is(f flags) bool { return r.flags&f != 0 }

// append writes thirteen varints, and then the path, the origin and the header, whose lengths are
// among them. Version 1 lacks the last two varints and the header.
func (r *record) append(dst []byte) []byte {
	for _, n := range [...]uint64{
		r.serial, uint64(r.flags), r.id.device, r.id.inode, uint64(r.mark.end), r.mark.head, r.mark.tail,
		uint64(r.offset), uint64(r.since), uint64(len(r.path)), uint64(len(r.origin)), uint64(len(r.header)), uint64(r.extent),
	} {
		dst = binary.AppendUvarint(dst, n)
	}
	return append(append(append(dst, r.path...), r.origin...), r.header...)
}

// parseRecord returns nil unless data starts with a whole record of that format version.
func parseRecord(data []byte, version int) (r *record, rest []byte) {
	var n [13]uint64
	count := len(n)
	if version == 1 {
		count -= 2
	}
	for i := range count {
		var size int
		if n[i], size = binary.Uvarint(data); size <= 0 {
			return nil, nil
		}
		data = data[size:]
	}
	if version == 1 {
		n[12] = n[4] // it was at least as long as its mark
	}
	var texts [3]string
	for i, length := range n[9:12] {
		if length > uint64(len(data)) {
			return nil, nil
		}
		texts[i], data = string(data[:length]), data[length:]
	}
	if int64(n[4]) < 0 || int64(n[7]) < 0 {
		return nil, nil
	}
	return &record{
		serial: n[0], flags: flags(n[1]), id: identity{n[2], n[3]}, mark: mark{int64(n[4]), n[5], n[6]},
		offset: int64(n[7]), since: int64(n[8]), path: texts[0], origin: texts[1], header: texts[2], extent: int64(n[12]),
	}, data
}

// fitsPacked reports whether a packed file holds the marked file.
func (m mark) fitsPacked(handle *os.File) bool {
	if !m.starts(headOf(handle, true, markBytes)) {
		return false
	}
	tail := make([]byte, min(m.end, markBytes))
	r, err := unpackFrom(handle, m.end-int64(len(tail)))
	if err == nil {
		_, err = io.ReadFull(r, tail)
	}
	return err == nil && xxhash.Sum64(tail) == m.tail
}
