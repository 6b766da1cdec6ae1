package deflate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"
)

var (
	errZlibHeader = errors.New("zlib: invalid header")
	errGzipHeader = errors.New("gzip: invalid header")
	errChecksum   = errors.New("the compressed data has an invalid checksum")
)

// Reader reads the text of a compressed message. It gives io.EOF only once the checksum has held.
type Reader struct {
	inflater
	gzip      bool
	unread    []byte
	sum, size uint32
	err       error
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// NewZlibReader returns a reader of the zlib stream that data starts with.
func NewZlibReader(data []byte) *Reader {
	r := readers.Get().(*Reader)
	r.gzip = false
	r.err = r.beginZlib(data)
	return r
}

// NewGzipReader returns a reader of all the gzip members of data.
func NewGzipReader(data []byte) *Reader {
	r := readers.Get().(*Reader)
	r.gzip = true
	r.err = r.beginMember(data)
	return r
}

// Release gives the reader's buffers to the next one. It must not be used afterwards.
func (r *Reader) Release() {
	r.src, r.unread = nil, nil
	readers.Put(r)
}

// Read implements io.Reader.
func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.fill()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *Reader) fill() (err error) {
	if r.done() && r.gzip {
		return r.endMember(r.rest())
	} else if r.done() {
		return r.endZlib(r.rest())
	}
	r.unread, err = r.step()
	if r.gzip {
		r.sum = crc32.Update(r.sum, crc32.IEEETable, r.unread)
		r.size += uint32(len(r.unread))
	} else {
		r.sum = updateAdler(r.sum, r.unread)
	}
	return err
}

const methodDeflate = 8

func (r *Reader) beginZlib(data []byte) error {
	const largestWindow, hasDictionary = 7, 0x20
	if len(data) < 2 {
		return io.ErrUnexpectedEOF
	}
	if data[0]&15 != methodDeflate || data[0]>>4 > largestWindow || data[1]&hasDictionary != 0 || binary.BigEndian.Uint16(data)%31 != 0 {
		return errZlibHeader
	}
	r.reset(data[2:])
	r.sum = 1
	return nil
}

func (r *Reader) endZlib(trailer []byte) error {
	if len(trailer) < 4 {
		return io.ErrUnexpectedEOF
	}
	if binary.BigEndian.Uint32(trailer) != r.sum {
		return errChecksum
	}
	return io.EOF
}

const (
	gzipMagic       = "\x1f\x8b\x08"
	gzipHeaderBytes = 10
)

// The flags of a gzip header say which further parts it has.
const (
	hasHeaderSum = 2 << iota
	hasExtra
	hasName
	hasComment
)

func (r *Reader) beginMember(data []byte) error {
	if len(data) < gzipHeaderBytes {
		return io.ErrUnexpectedEOF
	}
	if string(data[:len(gzipMagic)]) != gzipMagic {
		return errGzipHeader
	}
	flags, rest := data[len(gzipMagic)], data[gzipHeaderBytes:]
	if flags&hasExtra != 0 {
		if len(rest) < 2 || len(rest)-2 < int(binary.LittleEndian.Uint16(rest)) {
			return io.ErrUnexpectedEOF
		}
		rest = rest[2+int(binary.LittleEndian.Uint16(rest)):]
	}
	for _, text := range []byte{hasName, hasComment} {
		if flags&text != 0 {
			_, rest, _ = bytes.Cut(rest, []byte{0}) // without its end, nothing is left
		}
	}
	if flags&hasHeaderSum != 0 {
		if len(rest) < 2 {
			return io.ErrUnexpectedEOF
		}
		if binary.LittleEndian.Uint16(rest) != uint16(crc32.ChecksumIEEE(data[:len(data)-len(rest)])) {
			return errGzipHeader
		}
		rest = rest[2:]
	}
	r.reset(rest)
	r.sum, r.size = 0, 0
	return nil
}

func (r *Reader) endMember(trailer []byte) error {
	switch {
	case len(trailer) < 8:
		return io.ErrUnexpectedEOF
	case binary.LittleEndian.Uint32(trailer) != r.sum || binary.LittleEndian.Uint32(trailer[4:]) != r.size:
		return errChecksum
	case len(trailer) == 8:
		return io.EOF
	}
	return r.beginMember(trailer[8:])
}
