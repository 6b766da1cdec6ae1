package fluent

import (
	"io"

	"github.com/sluice/sluice/event"
)

// Stream is the decoder of a codec. It cuts bytes that arrive in pieces into MessagePack values,
// and looks at each byte once.
type Stream struct {
	// Limit is the size of the largest value.
	Limit int
	// Value adds the events of one value, which they may point into, or else fails having added none.
	Value func(b *event.Batch, value []byte) error
	// Fail adds the event for bytes that cannot be read. Unless they are one whole map or array, it
	// gets all that has arrived, since MessagePack has no mark at which to go on.
	Fail func(b *event.Batch, data []byte, err error)

	held []byte
	// end is how far the first value is known to reach, and pending counts its parts beyond that.
	end, pending int64
}

// Decode implements plugin.Decoder.
func (s *Stream) Decode(b *event.Batch, data string) {
	s.held = append(s.held, data...)
	for len(s.held) > 0 {
		whole, err := s.scan()
		if whole {
			err = s.take(b, s.held[:s.end:s.end])
		}
		if err != nil {
			s.fail(b, err)
		}
		if err != nil || !whole {
			return
		}
		b.Decoded(int(s.end))
		s.held, s.end = s.held[s.end:], 0
	}
	s.held = nil
}

// take adds the events of a whole value. A bad map or array fails alone. Any other bad value is an
// error, since it is most likely one byte of something that is not MessagePack.
func (s *Stream) take(b *event.Batch, value []byte) error {
	err := s.Value(b, value)
	if first, _ := shapeOf(value[0]); err != nil && first.per > 0 {
		s.Fail(b, value, err)
		return nil
	}
	return err
}

// scan reports whether the first value has arrived.
func (s *Stream) scan() (whole bool, err error) {
	if s.end == 0 {
		s.pending = 1
	}
	have := int64(len(s.held))
	for s.pending > 0 && s.end < have {
		part, ok := shapeOf(s.held[s.end])
		if !ok {
			return false, errMalformed
		}
		body := s.end + 1 + int64(part.width)
		if body > have {
			return false, nil
		}
		n := part.length(s.held[s.end+1 : body])
		s.pending += n*int64(part.per) - 1
		s.end = body
		if part.per == 0 {
			s.end += n + int64(part.extra)
		}
		if s.end+s.pending > int64(s.Limit) {
			return false, ErrTooLong
		}
	}
	return s.pending == 0 && s.end <= have, nil
}

func (s *Stream) fail(b *event.Batch, err error) {
	s.Fail(b, s.held[:min(len(s.held), s.Limit)], err)
	s.held, s.end = nil, 0
}

// Flush implements plugin.Decoder.
func (s *Stream) Flush(b *event.Batch) {
	if len(s.held) > 0 {
		s.fail(b, io.ErrUnexpectedEOF)
	}
}

// Held implements plugin.Decoder.
func (s *Stream) Held() int { return len(s.held) }

// Binary tells framing.ReadsASCII that this is no text.
func (*Stream) Binary() {}
