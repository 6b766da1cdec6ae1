package framing

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Lines returns a decoder whose frames are the lines of a stream, empty ones included. However the
// stream is split across calls, the frames are the same.
//
// Held counts source bytes back to the start of the unfinished line, also while the rest of a cut
// line is skipped, so a checkpoint is always the start of a line. To resume there, call StartFile
// on a new decoder.
func (f *Format) Lines(handle Handler) plugin.Decoder { return f.PlacedLines(handle) }

// lines splits before it converts, at the delimiter as the charset writes it, which is what keeps
// Held exact.
type lines struct {
	source
	handle Handler

	started       bool // any byte order mark has been read, and the fields below are set
	charset       charset.Charset
	delimiter, cr string
	unit          int

	held     int    // bytes of the unfinished line
	pending  []byte // those bytes; while skipping, only the last, which may begin a delimiter
	behind   int    // see Placed
	skipping bool   // the line was too long, and its start has been delivered
	pieces   bool   // the line's start has been delivered by Cut
}

func (l *lines) Held() int { return l.held }

func (l *lines) Decode(b *event.Batch, data string) {
	if !l.started {
		data = string(l.pending) + data
		if l.awaitsMark(data) {
			l.pending, l.held = []byte(data), len(data)
			return
		}
		data = l.start(data)
	}
	if l.held > 0 || l.pieces {
		end := l.lineEnd(data)
		if end < 0 {
			l.hold(b, data)
			return
		}
		l.behind = l.held + len(data)
		l.finish(b, data[:end])
		data = data[end:]
	}
	checked := !l.format.raw && l.charset.IsUTF8() && utf8.ValidString(l.delimiter) &&
		utf8.ValidString(data[:max(strings.LastIndex(data, l.delimiter), 0)])
	for {
		i := l.index(data, 0)
		if i < 0 {
			break
		}
		l.behind = len(data)
		l.deliver(b, data[:i], checked)
		b.Decoded(i)
		data = data[i+len(l.delimiter):]
	}
	l.hold(b, data)
}

func (l *lines) Flush(b *event.Batch) {
	if !l.started {
		l.Decode(b, l.start(string(l.pending)))
	}
	if l.held > 0 && !l.skipping {
		l.deliverUnended(b)
	}
	*l = lines{source: l.source, handle: l.handle}
}

// awaitsMark reports whether the start of a stream is too short to show a byte order mark. A whole
// line never waits.
func (l *lines) awaitsMark(head string) bool {
	return l.file == nil && len(head) < charset.MaxMark && !strings.Contains(head, l.format.charset.Encode(l.format.delimiter))
}

// start settles the charset, and returns what follows the byte order mark.
func (l *lines) start(head string) string {
	c, mark := l.charsetOf(head)
	l.started, l.charset, l.unit = true, c, c.Unit()
	l.pending, l.held = nil, 0
	l.delimiter = c.Encode(l.format.delimiter)
	if l.format.delimiter == "\n" {
		l.cr = c.Encode("\r")
	}
	return head[mark:]
}

// index returns the place of the first delimiter in data, which begins offset bytes into a line.
func (l *lines) index(data string, offset int) int {
	if len(l.delimiter) == 1 {
		return strings.IndexByte(data, l.delimiter[0])
	}
	for from := 0; ; from++ {
		i := strings.Index(data[from:], l.delimiter)
		if i < 0 {
			return -1
		}
		from += i
		if (offset+from)%l.unit == 0 {
			return from
		}
	}
}

// lineEnd returns how many bytes of data complete the unfinished line and its delimiter, or -1.
func (l *lines) lineEnd(data string) int {
	for n := min(len(l.delimiter)-1, len(l.pending)); n > 0; n-- {
		if (l.held-n)%l.unit == 0 && string(l.pending[len(l.pending)-n:]) == l.delimiter[:n] && strings.HasPrefix(data, l.delimiter[n:]) {
			return len(l.delimiter) - n
		}
	}
	if i := l.index(data, l.held); i >= 0 {
		return i + len(l.delimiter)
	}
	return -1
}

// room is the length at which a line is too long, even if its last bytes are a CR and the delimiter.
func (l *lines) room() int { return l.format.limit + len(l.cr) + len(l.delimiter) + 1 }

// keep adds to pending as much of data as there is room for, and returns the rest.
func (l *lines) keep(data string) string {
	n := min(len(data), l.room()-len(l.pending))
	if need := len(l.pending) + n; need > cap(l.pending) {
		size := need + need/2
		if size >= l.format.limit {
			size = l.room()
		}
		l.pending = append(make([]byte, 0, size), l.pending...)
	}
	l.pending = append(l.pending, data[:n]...)
	return data[n:]
}

// finish ends the unfinished line with rest, which ends where its delimiter does.
func (l *lines) finish(b *event.Batch, rest string) {
	if !l.skipping {
		l.keep(rest)
		l.deliverHeld(b, textview.Of(l.pending[:len(l.pending)-len(l.delimiter)]))
	}
	l.pending, l.held, l.skipping, l.pieces = nil, 0, false, false
}

// hold adds data, which completes no delimiter, to the unfinished line.
func (l *lines) hold(b *event.Batch, data string) {
	l.held += len(data)
	if !l.skipping {
		data = l.keep(data)
		if len(l.pending) < l.room() {
			return
		}
		l.deliverUnended(b)
		l.skipping = true
	}
	n := len(l.delimiter) - 1
	tail := last(textview.Of(l.pending), n) + last(data, n)
	l.pending = []byte(last(tail, n))
}

// deliverUnended delivers pending, for which no delimiter came.
func (l *lines) deliverUnended(b *event.Batch) {
	raw := textview.Of(l.pending)
	if l.cr != "" && strings.Contains(strings.TrimSuffix(raw, l.cr), l.cr) {
		l.format.bareCR.Warn(l.format.log, "read text with carriage returns but no newline as one line; "+
			`if they end its lines, set the codec's delimiter to "\r" and turn on config.support_escapes`)
	}
	l.behind = l.held
	l.deliverHeld(b, raw)
}

func (l *lines) deliverHeld(b *event.Batch, raw string) {
	before := b.Mark()
	l.deliver(b, raw, false)
	if l.pieces {
		for _, e := range b.Since(before) {
			e.Tag(TagPiece)
		}
	}
}

// Buffered implements Cutter.
func (l *lines) Buffered() int { return len(l.pending) }

// Cut implements Cutter. It keeps the last bytes if they may begin a character or a delimiter.
func (l *lines) Cut(b *event.Batch) {
	piece := textview.Of(l.pending)
	if !l.started || l.skipping || len(piece) <= len(l.delimiter) {
		return
	}
	if len(l.delimiter) > 1 || piece[len(piece)-1] >= utf8.RuneSelf {
		piece = l.charset.Cut(piece, len(piece)-len(l.delimiter))
	}
	l.pieces, l.behind = true, l.held
	l.deliverHeld(b, piece)
	l.pending = []byte(string(l.pending[len(piece):]))
	l.held = len(l.pending)
}

func last(s string, n int) string { return s[max(len(s)-n, 0):] }

func (l *lines) deliver(b *event.Batch, raw string, checked bool) {
	n := len(raw) - len(l.cr)
	if n >= 0 && n < len(raw) && raw[n] == l.cr[0] && raw[n:] == l.cr && n%l.unit == 0 {
		raw = raw[:n]
	}
	l.format.deliver(b, l.handle, &l.charset, raw, checked)
}
