package s3

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/sluice/sluice/internal/store"
)

// A spool file holds one object, and is named TIME-SALT.spool, both in hexadecimal. Its first
// frame is the object's key, and each further one a batch. The key is fixed from the start, so an
// upload that a crash makes us repeat replaces its own object.
const (
	formatVersion = 1
	fileSuffix    = ".spool"

	kindKey  = 1
	kindText = 2
	// kindDeflate is the CRC-32 and the length of the text (4 and 8 bytes, little-endian), then its
	// deflate blocks, none of them final. In a row they make a gzip file of one member, which some
	// readers insist on.
	kindDeflate   = 3
	deflatePrefix = 12
)

var (
	gzipHeader = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}
	finalBlock = []byte{1, 0, 0, 0xff, 0xff}
	deflaters  sync.Pool
)

func fileName(nanos int64, salt uint32) string {
	return fmt.Sprintf("%016x-%08x%s", nanos, salt, fileSuffix)
}

func saltOf(name string) (salt uint32, ok bool) {
	stem, ok := strings.CutSuffix(name, fileSuffix)
	_, digits, _ := strings.Cut(stem, "-")
	n, err := strconv.ParseUint(digits, 16, 32)
	return uint32(n), ok && err == nil
}

// pack returns the frame for a batch's text.
func pack(text []byte, gzip bool) store.Frame {
	if !gzip {
		return store.Frame{Version: formatVersion, Kind: kindText, Payload: text}
	}
	prefix := binary.LittleEndian.AppendUint32(make([]byte, 0, deflatePrefix+len(text)/4), crc32.ChecksumIEEE(text))
	packed := bytes.NewBuffer(binary.LittleEndian.AppendUint64(prefix, uint64(len(text))))
	w, _ := deflaters.Get().(*flate.Writer)
	if w == nil {
		w, _ = flate.NewWriter(nil, flate.DefaultCompression) // fails only for an unknown level
	}
	w.Reset(packed)
	_, _ = w.Write(text) // a bytes.Buffer never fails
	_ = w.Flush()
	deflaters.Put(w)
	return store.Frame{Version: formatVersion, Kind: kindDeflate, Payload: packed.Bytes()}
}

// body is an object ready to upload.
type body struct {
	key    string
	gzip   bool
	size   int64
	sha256 [sha256.Size]byte
	parts  []*io.SectionReader
	// damaged counts the bytes of the file that had to be left out.
	damaged int64
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func textBody(key, text string) *body {
	return &body{key: key, size: int64(len(text)), sha256: sha256.Sum256([]byte(text)), parts: []*io.SectionReader{section([]byte(text))}}
}

func (b *body) reader() io.Reader {
	readers := make([]io.Reader, len(b.parts))
	for i, part := range b.parts {
		readers[i] = io.NewSectionReader(part, 0, part.Size())
	}
	return io.MultiReader(readers...)
}

var errLaterFormat = errors.New("needs a later release")

// readBody checks a spool file, and returns the object that its intact frames make.
func readBody(file io.ReaderAt, o *object) (*body, error) {
	var (
		b           body
		crc, length uint32
		hash        = sha256.New()
		frames      = store.Reader{File: file, Salt: o.salt, Limit: o.size}
	)
	add := func(data []byte, part *io.SectionReader) {
		hash.Write(data)
		b.size, b.parts = b.size+part.Size(), append(b.parts, part)
	}
	for {
		f, err := frames.Next()
		if damage, ok := errors.AsType[*store.Damage](err); ok {
			if !damage.Torn {
				b.damaged += damage.Length
			}
			continue
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		data := f.Payload
		switch {
		case f.Version != formatVersion:
			return nil, fmt.Errorf("%s has format version %d, and %w", o.path, f.Version, errLaterFormat)
		case f.Kind == kindKey:
			b.key = string(data)
			continue
		case f.Kind == kindDeflate && len(data) >= deflatePrefix:
			if !b.gzip {
				add(gzipHeader, section(gzipHeader))
			}
			n := binary.LittleEndian.Uint64(data[4:])
			crc, length = joinCRC(crc, binary.LittleEndian.Uint32(data), n), length+uint32(n)
			b.gzip, data = true, data[deflatePrefix:]
		}
		add(data, io.NewSectionReader(file, frames.Offset-int64(len(data)), int64(len(data))))
	}
	if b.gzip {
		trailer := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(bytes.Clone(finalBlock), crc), length)
		add(trailer, section(trailer))
	}
	if b.key == "" {
		b.key = "ls.s3.recovered." + strings.TrimSuffix(filepath.Base(o.path), fileSuffix) + extension(b.gzip)
	}
	hash.Sum(b.sha256[:0])
	return &b, nil
}

// joinCRC returns the CRC-32 of two texts in a row, the second of n bytes: the first's, times
// x to the power 8n, plus the second's.
func joinCRC(first, second uint32, n uint64) uint32 {
	const xToThe8 = 1 << (31 - 8) // the polynomial's bits are reversed
	for power := uint32(xToThe8); n > 0; n, power = n>>1, multiply(power, power) {
		if n&1 != 0 {
			first = multiply(first, power)
		}
	}
	return first ^ second
}

// multiply multiplies modulo the polynomial of CRC-32.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a, b = a<<1, b>>1^crc32.IEEE*(b&1) {
		product ^= b * (a >> 31)
	}
	return product
}
