// Package fluent is the wire format of the Fluent forward protocol: MessagePack to and from
// values, and the shared-key handshake.
package fluent

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/textview"
)

// ErrTooLong says that a value is longer than the limit given to ReadFrame.
var ErrTooLong = errors.New("the message is too long")

var errMalformed = errors.New("this is not MessagePack")

// shape says what follows a type byte: a length of width bytes, then extra bytes and that many
// bytes or, if per is not 0, per times that many values. For a width of 0 the length is n.
type shape struct{ width, n, extra, per int }

func shapeOf(lead byte) (s shape, ok bool) {
	switch c := int(lead); {
	case c < 0x80 || c >= 0xe0 || c == 0xc0 || c == 0xc2 || c == 0xc3:
	case c < 0x90:
		s = shape{n: c & 15, per: 2}
	case c < 0xa0:
		s = shape{n: c & 15, per: 1}
	case c < 0xc0:
		s.n = c & 31
	case c == 0xc1:
		return s, false
	case c <= 0xc6: // bin
		s.width = 1 << (c - 0xc4)
	case c <= 0xc9: // ext
		s = shape{width: 1 << (c - 0xc7), extra: 1}
	case c <= 0xcb: // float
		s.n = 4 << (c - 0xca)
	case c <= 0xd3: // integer
		s.n = 1 << (c & 3)
	case c <= 0xd8: // fixed ext
		s = shape{n: 1 << (c - 0xd4), extra: 1}
	case c <= 0xdb: // str
		s.width = 1 << (c - 0xd9)
	default: // array and map
		s = shape{width: 2 << (c & 1), per: 1 + (c-0xdc)/2}
	}
	return s, true
}

func (s shape) length(field []byte) int64 {
	n := int64(s.n)
	for _, b := range field {
		n = n<<8 | int64(b)
	}
	return n
}

// ReadFrame returns the bytes of the next whole value, in memory that grows only as they arrive.
// The error is io.EOF only if the stream ends before the value begins.
// It asks hold before the frame takes size bytes of memory.
func ReadFrame(r *bufio.Reader, limit int, hold func(size int) error) (frame []byte, err error) {
	if _, err := r.Peek(1); err != nil {
		return nil, err
	}
	frame = make([]byte, 0, 256)
	for pending := int64(1); pending > 0; pending-- {
		lead, err := r.ReadByte()
		if err != nil {
			return nil, unexpected(err)
		}
		if len(frame) == cap(frame) {
			if frame, err = grow(frame, 1, hold); err != nil {
				return nil, err
			}
		}
		s, ok := shapeOf(lead)
		if !ok {
			return nil, errMalformed
		}
		if frame, err = readMore(r, append(frame, lead), s.width, hold); err != nil {
			return nil, err
		}
		n := s.length(frame[len(frame)-s.width:])
		if s.per > 0 {
			pending, n = pending+n*int64(s.per), 0
		}
		if int64(len(frame)+s.extra)+n+pending-1 > int64(limit) {
			return nil, ErrTooLong
		}
		if frame, err = readMore(r, frame, int(n)+s.extra, hold); err != nil {
			return nil, err
		}
	}
	return frame, nil
}

func readMore(r io.Reader, frame []byte, n int, hold func(int) error) (_ []byte, err error) {
	for n > 0 {
		if len(frame) == cap(frame) {
			if frame, err = grow(frame, n, hold); err != nil {
				return nil, err
			}
		}
		have, step := len(frame), min(n, cap(frame)-len(frame))
		frame, n = frame[:have+step], n-step
		if _, err := io.ReadFull(r, frame[have:]); err != nil {
			return nil, unexpected(err)
		}
	}
	return frame, nil
}

// grow makes room in a full frame, of which at least missing bytes are still to come.
func grow(frame []byte, missing int, hold func(int) error) ([]byte, error) {
	const options = 256 // which may follow
	more := len(frame) / 2
	if missing > more {
		more = min(missing+options, max(3*len(frame), 16<<10))
	}
	if err := hold(len(frame) + more); err != nil {
		return nil, err
	}
	return append(make([]byte, 0, len(frame)+more), frame...), nil
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Split returns the first value of data without decoding it, and what follows.
func Split(data []byte) (value, rest []byte, err error) {
	rest = data
	for pending := int64(1); pending > 0; pending-- {
		s, n, after, err := head(rest)
		if err != nil {
			return nil, nil, err
		}
		rest = after
		if s.per > 0 {
			pending += int64(n) * int64(s.per)
		} else {
			rest = rest[n+s.extra:]
		}
	}
	return data[:len(data)-len(rest)], rest, nil
}

// head reads a type and its length, which is within what follows.
func head(data []byte) (s shape, n int, rest []byte, err error) {
	if len(data) == 0 {
		return s, 0, nil, io.ErrUnexpectedEOF
	}
	s, ok := shapeOf(data[0])
	if !ok || len(data) <= s.width {
		return s, 0, nil, errMalformed
	}
	length, rest := s.length(data[1:1+s.width]), data[1+s.width:]
	if length+int64(s.extra) > int64(len(rest)) {
		return s, 0, nil, io.ErrUnexpectedEOF
	}
	return s, int(length), rest, nil
}

// Decoder turns MessagePack into values whose strings point into it.
type Decoder struct {
	// Arena may be nil.
	Arena *event.Arena
	// Nesting is limits.nesting.
	Nesting int
	// Binary keeps strings as they are. Otherwise what is not UTF-8 becomes U+FFFD.
	Binary bool
}

// smallCollection is the most room that an announced length can reserve.
const smallCollection = 32

// Next returns the first value of data, and what follows it. An EventTime becomes a timestamp,
// and any other extension null.
func (d Decoder) Next(data []byte) (v event.Value, rest []byte, err error) {
	s, n, rest, err := head(data)
	if err != nil {
		return v, nil, err
	}
	if s.per > 0 {
		return d.collection(rest, n, s.per == 2)
	}
	body, rest := rest[:n+s.extra], rest[n+s.extra:]
	switch c := data[0]; {
	case s.extra > 0:
		if body[0] == 0 && n == 8 {
			v = event.Time(time.Unix(int64(binary.BigEndian.Uint32(body[1:])), int64(binary.BigEndian.Uint32(body[5:]))))
		}
	case s.width > 0 || c >= 0xa0 && c < 0xc0:
		text := textview.Of(body)
		if !d.Binary && !utf8.ValidString(text) {
			text = strings.ToValidUTF8(text, "\uFFFD")
		}
		v = event.String(text)
	case c == 0xc0:
	case c == 0xc2 || c == 0xc3:
		v = event.Bool(c == 0xc3)
	case c == 0xca || c == 0xcb:
		var f float64
		f, _, err = msgp.ReadFloat64Bytes(data)
		v = event.Float(f)
	case c == 0xcf:
		v = event.BigInt(new(big.Int).SetBytes(body))
	default:
		var i int64
		i, _, err = msgp.ReadInt64Bytes(data)
		v = event.Int(i)
	}
	return v, rest, err
}

func (d Decoder) collection(data []byte, n int, keyed bool) (v event.Value, rest []byte, err error) {
	d.Nesting--
	if d.Nesting < 0 {
		return v, nil, errors.New("the message is nested deeper than limits.nesting")
	}
	if !keyed {
		items := make([]event.Value, 0, min(n, smallCollection))
		for range n {
			if v, data, err = d.Next(data); err != nil {
				return v, nil, err
			}
			items = append(items, v)
		}
		return event.Array(items...), data, nil
	}
	const spare = 3 // for what an event adds to a record
	o := d.Arena.Object(min(n, smallCollection) + spare)
	for range n {
		var key event.Value
		if key, data, err = d.Next(data); err == nil {
			v, data, err = d.Next(data)
		}
		if err != nil {
			return v, nil, err
		}
		o.Set(d.Arena, key.Text(), v)
	}
	return o.Value(), data, nil
}

func uncharged(int) error { return nil }

// ReadValue reads one small value of the protocol itself, such as an acknowledgement.
func ReadValue(r *bufio.Reader) (event.Value, error) {
	frame, err := ReadFrame(r, 64<<10, uncharged)
	if err != nil {
		return event.Null(), fmt.Errorf("reading a reply: %w", err)
	}
	v, _, err := Decoder{Nesting: 8, Binary: true}.Next(frame)
	return v, err
}

// AppendValue appends v. A timestamp, and an integer beyond 64 bits, become text.
func AppendValue(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindNull:
		return msgp.AppendNil(dst)
	case event.KindBool:
		return msgp.AppendBool(dst, v.Bool())
	case event.KindInt:
		n, _ := v.Int()
		if n >= 0 {
			return msgp.AppendUint64(dst, uint64(n))
		}
		return msgp.AppendInt64(dst, n)
	case event.KindFloat, event.KindDecimal:
		return msgp.AppendFloat64(dst, v.Float())
	case event.KindArray:
		dst = msgp.AppendArrayHeader(dst, uint32(len(v.Items())))
		for _, item := range v.Items() {
			dst = AppendValue(dst, item)
		}
		return dst
	case event.KindObject:
		dst = msgp.AppendMapHeader(dst, uint32(v.Object().Len()))
		for _, f := range v.Object().Fields() {
			dst = AppendValue(msgp.AppendString(dst, f.Key), f.Value)
		}
		return dst
	}
	return msgp.AppendString(dst, v.Text())
}

// AppendTime appends t as an EventTime, or as whole seconds if it is outside that type's range.
func AppendTime(dst []byte, t time.Time) []byte {
	if t.Unix()>>32 != 0 {
		return msgp.AppendInt64(dst, t.Unix())
	}
	return binary.BigEndian.AppendUint64(append(dst, 0xd7, 0), uint64(t.Unix())<<32|uint64(t.Nanosecond()))
}
