package journald

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
)

// The layout is that of systemd's document "Journal File Format". All numbers are little-endian.
const (
	signature = "LPKSHHRH"

	headerIncompatible = 12
	headerState        = 16
	headerFileID       = 24
	headerSequenceID   = 72
	headerEntries      = 152
	headerEntryArray   = 176
	headerBytes        = 208

	flagCompact   = 1 << 4
	knownFlags    = 1<<5 - 1 // the three compressions, keyed hashes and compact
	stateArchived = 2

	objectData       = 1
	objectEntry      = 3
	objectEntryArray = 6
	objectSize       = 8

	dataUses    = 56
	dataPayload = 64 // 8 later in a compact file

	entrySequence = 16
	entryTime     = 24
	entryItems    = 64

	arrayNext  = 16
	arrayItems = 24
)

var (
	// errUnfinished is for what the writer has announced and not written yet.
	errUnfinished = errors.New("not written yet")
	errTooLarge   = errors.New("larger than limits.event_bytes")
)

func number(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at:]) }

// file reads the entries of one journal file, which may be growing.
type file struct {
	from io.ReaderAt
	// limit bounds an object, packed or not.
	limit uint64
	// id stays when the file is rotated. The files of one sequenceID number their entries together.
	id, sequenceID    string
	compact, archived bool
	entries           uint64
	// arrays are the part of the chain of entry arrays that has been followed.
	arrays     []array
	firstArray uint64
	scratch    [512]byte
}

// array lists the places of the entries from first to end.
type array struct{ offset, first, end uint64 }

// entry is the head of an entry.
type entry struct {
	sequence, micros uint64
	// fields are the places of its data objects.
	fields []uint64
}

// readHeader learns how many entries the file has now.
func (f *file) readHeader() error {
	h := f.scratch[:headerBytes]
	if _, err := f.from.ReadAt(h, 0); errors.Is(err, io.EOF) {
		return errUnfinished
	} else if err != nil {
		return err
	}
	if !bytes.HasPrefix(h, []byte(signature)) {
		return errors.New("it is not a journal file")
	}
	flags := binary.LittleEndian.Uint32(h[headerIncompatible:])
	if flags&^knownFlags != 0 {
		return fmt.Errorf("it uses features of a newer systemd (flags %#x)", flags&^knownFlags)
	}
	f.id, f.sequenceID = hex.EncodeToString(h[headerFileID:][:16]), hex.EncodeToString(h[headerSequenceID:][:16])
	f.compact, f.archived = flags&flagCompact != 0, h[headerState] == stateArchived
	f.entries, f.firstArray = number(h, headerEntries), number(h, headerEntryArray)
	return nil
}

// start returns the first bytes of an object, at least the given number, and its size. They last
// until the next read.
func (f *file) start(offset uint64, kind byte, least int) ([]byte, uint64, error) {
	if offset == 0 {
		return nil, 0, errUnfinished
	}
	n, err := f.from.ReadAt(f.scratch[:], int64(offset))
	if n < least {
		return nil, 0, fmt.Errorf("the object at byte %d cannot be read: %w", offset, err)
	}
	size := number(f.scratch[:], objectSize)
	if f.scratch[0] != kind || size < uint64(least) {
		return nil, 0, fmt.Errorf("the object at byte %d is damaged", offset)
	}
	return f.scratch[:min(uint64(n), size)], size, nil
}

// object is start for all of an object.
func (f *file) object(offset uint64, kind byte, least int) ([]byte, error) {
	data, size, err := f.start(offset, kind, least)
	if err != nil || uint64(len(data)) == size {
		return data, err
	}
	if size > f.limit {
		return nil, errTooLarge
	}
	data = make([]byte, size)
	_, err = f.from.ReadAt(data, int64(offset))
	return data, err
}

// width is the bytes of an offset in an array or an entry.
func (f *file) width() uint64 {
	if f.compact {
		return 4
	}
	return 8
}

func (f *file) offsetIn(data []byte) uint64 {
	if f.compact {
		return uint64(binary.LittleEndian.Uint32(data))
	}
	return number(data, 0)
}

// arrayOf returns the array that lists the entry with an index.
func (f *file) arrayOf(index uint64) (array, error) {
	var last array
	for _, last = range f.arrays {
		if index < last.end {
			return last, nil
		}
	}
	for index >= last.end {
		next := f.firstArray
		if last.offset != 0 {
			data, _, err := f.start(last.offset, objectEntryArray, arrayItems)
			if err != nil {
				return last, err
			}
			next = number(data, arrayNext)
		}
		if next != 0 && next <= last.offset {
			return last, fmt.Errorf("the list of entries at byte %d leads backwards", last.offset)
		}
		_, size, err := f.start(next, objectEntryArray, arrayItems)
		if err != nil {
			return last, err
		}
		last = array{next, last.end, last.end + (size-arrayItems)/f.width()}
		f.arrays = append(f.arrays, last)
	}
	return last, nil
}

// locate returns the place of the entry with an index. After an error, no later one can be found.
func (f *file) locate(index uint64) (uint64, error) {
	a, err := f.arrayOf(index)
	if err != nil {
		return 0, err
	}
	item := f.scratch[:f.width()]
	if _, err := f.from.ReadAt(item, int64(a.offset+arrayItems+(index-a.first)*f.width())); err != nil {
		return 0, fmt.Errorf("the list of entries at byte %d cannot be read: %w", a.offset, err)
	}
	if f.offsetIn(item) == 0 {
		return 0, errUnfinished
	}
	return f.offsetIn(item), nil
}

func (f *file) entry(offset uint64) (*entry, error) {
	data, err := f.object(offset, objectEntry, entryItems)
	if err != nil {
		return nil, err
	}
	step := 16 // an offset and a hash
	if f.compact {
		step = 4
	}
	e := &entry{number(data, entrySequence), number(data, entryTime), make([]uint64, 0, (len(data)-entryItems)/step)}
	for items := data[entryItems:]; len(items) >= step; items = items[step:] {
		e.fields = append(e.fields, f.offsetIn(items))
	}
	return e, nil
}

// field returns a data object's NAME=value, and whether other entries have it too.
func (f *file) field(offset uint64, u *unpacker) (text string, shared bool, err error) {
	payload := dataPayload
	if f.compact {
		payload += 8
	}
	data, err := f.object(offset, objectData, payload)
	if err != nil {
		return "", false, err
	}
	plain, err := u.unpack(data[1], data[payload:])
	return string(plain), number(data, dataUses) > 1, err
}
