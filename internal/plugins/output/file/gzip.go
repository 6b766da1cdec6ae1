package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice/sluice/internal/text/stream"
)

// memberHeader starts each gzip member that Sluice writes: no time, an unknown system, and a
// comment. It lets the last member be found from the end of a file of any size.
const (
	memberComment = "sluice"
	memberHeader  = gzipMagic + "\x08\x10\x00\x00\x00\x00\x00\xff" + memberComment + "\x00"
	gzipMagic     = "\x1f\x8b"
)

type compressor struct {
	zip *gzip.Writer
	out bytes.Buffer
}

var compressors = sync.Pool{New: func() any { return &compressor{zip: gzip.NewWriter(nil)} }}

// compress replaces the bytes of b by one gzip member.
func compress(b *stream.Buffer) error {
	c := compressors.Get().(*compressor)
	defer compressors.Put(c)
	c.out.Reset()
	c.zip.Reset(&c.out)
	c.zip.Comment, c.zip.ModTime = memberComment, time.Unix(0, 0)
	_, err := c.zip.Write(b.Bytes)
	if err = errors.Join(err, c.zip.Close()); err == nil {
		b.Replace(c.out.Bytes())
	}
	return err
}

// cutTornMember cuts whatever follows the last whole member, since nothing appended after it could
// be read. Unless that is an unfinished member of ours, which was never reported as delivered, it
// is first copied to a file beside this one.
func (h *handle) cutTornMember() error {
	info, err := h.file.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	start, err := lastHeader(h.file, size)
	if err != nil {
		return err
	}
	end, damage := wholeMembers(h.file, start, size)
	if _, unreadable := errors.AsType[*fs.PathError](damage); unreadable || damage == nil {
		return damage
	}
	head := make([]byte, min(size-end, int64(len(memberHeader))))
	if _, err := h.file.ReadAt(head, end); err != nil {
		return err
	}
	details := []any{"file", h.path, "bytes", size - end}
	if !strings.HasPrefix(memberHeader, string(head)) || !errors.Is(damage, io.ErrUnexpectedEOF) {
		if end == 0 && head[0] != 0 && !bytes.HasPrefix(head, []byte(gzipMagic)) {
			return fmt.Errorf("%s is not a gzip file; move it away, or choose another path", h.path)
		}
		aside, err := h.saveTail(end, size, info.Mode())
		if err != nil {
			return err
		}
		details = append(details, "saved_as", aside)
	}
	if err := h.file.Truncate(end); err != nil {
		return err
	}
	h.log.Warn("cut the torn end of a gzip file", details...)
	return nil
}

// lastHeader returns the place of the last memberHeader in r, or 0.
func lastHeader(r io.ReaderAt, size int64) (int64, error) {
	const block = 32 << 10
	buf := make([]byte, block+len(memberHeader))
	for end := size; end > 0; end -= block {
		start := max(end-block, 0)
		window := buf[:min(size-start, int64(len(buf)))]
		if _, err := r.ReadAt(window, start); err != nil {
			return 0, err
		}
		if i := bytes.LastIndex(window, []byte(memberHeader)); i >= 0 {
			return start + int64(i), nil
		}
	}
	return 0, nil
}

// wholeMembers returns where the valid members from start on end and, unless that is size, why.
func wholeMembers(r io.ReaderAt, start, size int64) (end int64, damage error) {
	section := io.NewSectionReader(r, start, size-start)
	buffered := bufio.NewReader(section)
	var member gzip.Reader
	for end = start; end < size; {
		err := member.Reset(buffered)
		if err == nil {
			member.Multistream(false)
			_, err = io.Copy(io.Discard, struct{ io.Reader }{&member})
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return end, err
		}
		read, _ := section.Seek(0, io.SeekCurrent) // cannot fail
		end = start + read - int64(buffered.Buffered())
	}
	return end, nil
}
