package file

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

const (
	// strayTime is how long a row that looks stuck behind a stray quote may wait for its end.
	strayTime = 10 * time.Second
	// keptBytes is the largest buffer that a codec keeps from one joined event to the next.
	keptBytes = 64 << 10
	// headerChunk is how much is read at a time in search of a header.
	headerChunk = 4096
)

// lines cuts one file into lines, gives each to the codec, and knows how far events have been made.
type lines struct {
	*format
	split   framing.Placed
	decoder plugin.Decoder
	// Each of these is the decoder, if it is one. Only these hold whole lines back.
	gathering *gathering
	joiner    framing.Joiner
	table     framing.Table
	// start is the offset after the file's byte order mark, and nul is the character NUL in the
	// file's charset.
	start int64
	nul   string
	// end is the offset after the bytes given, and held that of the first line that the decoder holds.
	end, held int64
	// peak is the most that the decoder has held.
	peak int
	// seeking says that only the header is wanted.
	seeking bool
}

// lines returns the state for reading the file at path on from offset. open gives its contents from the
// start, and header is that of the file which it continues.
func (f *format) lines(path string, open func() (io.Reader, error), offset int64, header string) (*lines, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	buf := make([]byte, charset.MaxMark)
	n, _ := io.ReadFull(r, buf) // reading on reports the error
	head := string(buf[:n])
	found, mark := f.charset.OfFile(head)
	l := &lines{format: f, start: int64(mark), nul: found.Encode("\x00")}
	if f.gather != nil {
		l.gathering = f.gather(path, head)
		l.decoder = l.gathering
	} else {
		l.decoder = f.codec.NewDecoder()
	}
	framing.StartFile(l.decoder, head)
	l.joiner = framing.AsJoiner(l.decoder)
	l.splitFrom(0, head)
	if l.table, _ = l.decoder.(framing.Table); l.table != nil {
		l.table.Follow(header)
	}
	if l.awaitsHeader() {
		err := l.seekHeader(io.LimitReader(io.MultiReader(strings.NewReader(head), r), offset))
		if err != nil || l.awaitsHeader() { // then all before offset has been given, and reading goes on
			return l, err
		}
	}
	l.splitFrom(offset, head)
	return l, nil
}

// splitFrom starts to cut lines at an offset of the file that begins with head.
func (l *lines) splitFrom(offset int64, head string) {
	l.end, l.split = offset, l.frames.PlacedLines(l.line)
	framing.StartFile(l.split, head)
}

func (l *lines) awaitsHeader() bool {
	if l.table == nil {
		return false
	}
	_, awaited := l.table.Header()
	return awaited
}

// seekHeader gives the table the lines of r until it has its header. Their events are not wanted.
func (l *lines) seekHeader(r io.Reader) error {
	l.seeking = true
	defer func() { l.seeking = false }()
	for l.awaitsHeader() {
		buf := make([]byte, headerChunk)
		n, err := r.Read(buf)
		l.decode(new(event.Batch), textview.Of(buf[:n]))
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (l *lines) line(b *event.Batch, frame framing.Frame) {
	text := frame.Text
	switch {
	case l.gathering != nil:
		l.gathering.line(b, text, l.end-int64(l.split.Behind()))
		return
	case l.seeking && !l.awaitsHeader():
		return
	case l.table != nil:
		l.table.Line(b, text, l.delimiter)
	case l.joiner != nil:
		l.joiner.Join(b, text)
	default:
		decodeWhole(l.decoder, b, text)
		return
	}
	held := l.decoder.Held()
	l.peak = max(l.peak, held)
	if held <= len(text) {
		l.held = l.end - int64(l.split.Behind())
	}
}

func decodeWhole(d plugin.Decoder, b *event.Batch, text string) {
	d.Decode(b, text)
	if d.Held() > 0 { // a codec that splits lines itself
		d.Flush(b)
	}
}

// decode passes over the NULs with which a line starts. They are a hole, such as a writer leaves
// that goes on at its old offset after a truncation.
func (l *lines) decode(b *event.Batch, data string) {
	if l.end < l.start {
		mark := min(l.start-l.end, int64(len(data)))
		l.end, data = l.end+mark, data[mark:]
	}
	unit := len(l.nul)
	for data != "" {
		run := len(data) - len(strings.TrimLeft(data, "\x00"))
		if l.split.Held() == 0 && run >= unit {
			run -= run % unit
			l.end, data = l.end+int64(run), data[run:]
			continue
		}
		n := len(data)
		if i := strings.Index(data[run:], l.nul); i >= 0 {
			n = run + i
			n += int(-(l.end + int64(n)) & int64(unit-1)) // to the start of a character
		}
		l.end += int64(n)
		l.split.Decode(b, data[:n])
		data = data[n:]
	}
}

// holding reports whether the decoder holds whole lines.
func (l *lines) holding() bool {
	if l.gathering != nil {
		return !l.gathering.joiner.Due().IsZero()
	}
	return (l.joiner != nil || l.table != nil) && l.decoder.Held() > 0
}

// releasable reports whether those lines may become events although the file is not finished.
func (l *lines) releasable() bool {
	if l.table != nil {
		return l.table.Stuck() && l.split.Held() == 0
	}
	return l.holding()
}

func (l *lines) release(b *event.Batch) {
	if l.joiner != nil {
		l.joiner.Release(b)
	} else {
		l.decoder.Flush(b)
	}
}

// due returns until when releasable lines wait for the next one, or the zero time for as long as it takes.
func (l *lines) due() time.Time {
	switch {
	case l.gathering != nil:
		return l.gathering.joiner.Due()
	case l.table != nil:
		return time.Now().Add(strayTime)
	case l.joiner.Patience() > 0:
		return time.Now().Add(l.joiner.Patience())
	}
	return time.Time{}
}

// offset returns from where the file must be read again, to get every line that is not in an event yet.
func (l *lines) offset() int64 {
	if l.gathering != nil {
		if at, holds := l.gathering.joiner.Resume(); holds {
			return at
		}
	} else if l.holding() {
		return l.held
	}
	return l.end - int64(l.split.Held())
}

// skipping reports whether the unfinished line is beyond the limit. Its start then goes to the
// codec, and the rest is not kept.
func (l *lines) skipping() bool { return l.split.Held() > l.limit }

// memory returns the bytes that are held, in buffers that grow by doubling.
func (l *lines) memory() int {
	bytes := max(l.decoder.Held(), min(l.peak, keptBytes))
	if !l.skipping() {
		bytes += l.split.Held()
	}
	return 2 * bytes
}
