package cloudtrail

import (
	"bytes"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// part is where in a stream of documents the splitter is.
type part uint8

const (
	between part = iota
	junk         // a line that starts no document
	head         // a document, before its array Records
	records
	tail // the rest of the document
)

// splitter cuts the array Records into its items as the bytes arrive, since one file is a single line
// that may be larger than any event. It only follows strings and brackets; its decoders parse.
type splitter struct {
	// record gets each item, and other any text that has no Records.
	record, other plugin.Decoder
	limit         int

	part              part
	depth             int
	inString, escaped bool
	// pending is the unfinished item or other text. It stops growing just past the limit.
	pending []byte
	held    int
}

// Held reaches back to the start of the document, since reading cannot resume inside one.
func (s *splitter) Held() int { return s.held }

func (s *splitter) Decode(b *event.Batch, data string) {
	for data != "" {
		n := 1
		if s.inString && !s.escaped {
			n = max(plainRun(data), 1)
		}
		s.held += n
		s.step(b, data[:n])
		data = data[n:]
		if s.part == between {
			s.held = 0
		}
	}
}

// plainRun returns how many bytes at the start of data mean nothing special in a string.
func plainRun(data string) int {
	for i := range len(data) {
		if c := data[i]; c == '"' || c == '\\' || c == '\n' {
			return i
		}
	}
	return len(data)
}

// step takes one byte, or a plain run of a string.
func (s *splitter) step(b *event.Batch, piece string) {
	c := piece[0]
	switch {
	case s.part == between:
		s.begin(piece)
	case c == '\n' && (s.part == junk || s.inString): // no string spans lines, so the document was cut short
		s.Flush(b)
	case s.part == junk:
		s.keep(piece)
	case s.inString:
		s.inString = s.escaped || c != '"'
		s.escaped = !s.escaped && c == '\\'
		s.keep(piece)
	case s.part == records && s.depth == 2 && (c == ',' || c == ']'):
		s.emit(b, s.record)
		if c == ']' {
			s.part = tail
			s.depth--
		}
	case s.part == head && s.depth == 1 && c == '[' && s.atRecords():
		s.pending = s.pending[:0]
		s.part = records
		s.depth++
	default:
		s.keep(piece)
		s.nest(b, c)
	}
}

func (s *splitter) begin(piece string) {
	const spaceOrMark = " \t\r\n\xef\xbb\xbf"
	switch {
	case strings.IndexByte(spaceOrMark, piece[0]) >= 0:
		return
	case piece == "{":
		s.part = head
		s.depth = 1
	default:
		s.part = junk
	}
	s.keep(piece)
}

func (s *splitter) nest(b *event.Batch, c byte) {
	switch c {
	case '"':
		s.inString = true
	case '{', '[':
		s.depth++
	case '}', ']':
		s.depth--
	}
	if s.depth == 0 {
		s.Flush(b)
	}
}

// atRecords reports whether the key Records and its colon came last.
func (s *splitter) atRecords() bool {
	return bytes.HasSuffix(bytes.TrimRight(s.pending, ": \t\r\n"), []byte(`"Records"`))
}

func (s *splitter) keep(piece string) {
	if s.part != tail {
		s.pending = append(s.pending, piece[:min(len(piece), s.limit+1-len(s.pending))]...)
	}
}

func (s *splitter) emit(b *event.Batch, to plugin.Decoder) {
	text := string(s.pending)
	s.pending = s.pending[:0]
	if strings.TrimSpace(text) != "" {
		to.Decode(b, text)
		b.Decoded(len(text))
	}
}

func (s *splitter) Flush(b *event.Batch) {
	if s.part == records {
		s.emit(b, s.record)
	} else {
		s.emit(b, s.other)
	}
	*s = splitter{record: s.record, other: s.other, limit: s.limit}
}
