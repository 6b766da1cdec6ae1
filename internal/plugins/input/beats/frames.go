package beats

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
)

// A frame is a version, '1' or '2', a kind, and big-endian numbers of four bytes.
const (
	kindWindow     = 'W' // how many events come before the sender waits
	kindJSON       = 'J' // sequence number, length, object
	kindPairs      = 'D' // sequence number, count, and then lengths and texts of keys and values
	kindCompressed = 'C' // length, frames in zlib
	kindAck        = 'A' // sequence number; 0 only says that we are alive
)

const (
	readBuffer = 16 << 10
	slabBytes  = 64 << 10
	// pairBytes is what a key and value are charged besides their text.
	pairBytes = 64
)

// payload is an event as it was sent: an object, or else keys and values by turns.
type payload struct {
	json  string
	pairs []string
	size  int
}

// receiver takes what frames hold.
type receiver interface {
	// window starts a window of the given size.
	window(version byte, size uint32) error
	// event takes a payload, whose strings are never overwritten.
	event(version byte, sequence uint32, p payload) error
	// unpacking says that a compressed frame has arrived whole. Until intact, nothing waits for the sender.
	unpacking()
	// intact says that the frames so far have passed every check.
	intact() error
}

// parser reads the frames of one connection. Memory is taken as bytes arrive: a length on the wire
// gets no more than a slab beforehand.
type parser struct {
	limits plugin.Limits
	to     receiver
	slab   []byte
	taken  int // since the slab was last given up
}

// run reads frames until r ends or fails. The end of r between frames is io.EOF.
func (p *parser) run(r *bufio.Reader) error {
	for {
		if err := p.frame(r, true); err != nil {
			return err
		}
		if err := p.to.intact(); err != nil {
			return err
		}
		if r.Buffered() == 0 { // the connection may stay silent for long
			p.slab, p.taken = nil, 0
		}
	}
}

func (p *parser) frame(r *bufio.Reader, outer bool) (err error) {
	version, err := r.ReadByte()
	if err != nil {
		return err
	}
	if version != '1' && version != '2' {
		return notLumberjack(version)
	}
	defer func() {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
	}()
	kind, err := r.ReadByte()
	if err != nil {
		return err
	}
	if kind != kindWindow && kind != kindJSON && kind != kindPairs && (kind != kindCompressed || !outer) {
		return fmt.Errorf("unexpected Lumberjack frame of kind %q", kind)
	}
	n, err := number(r)
	if err != nil {
		return err
	}
	switch kind {
	case kindWindow:
		return p.to.window(version, n)
	case kindCompressed:
		return p.compressed(r, n)
	case kindPairs:
		return p.pairs(r, version, n)
	}
	text, err := p.text(r, p.limits.EventBytes)
	if err != nil {
		return err
	}
	return p.to.event(version, n, payload{json: text, size: len(text)})
}

func notLumberjack(first byte) error {
	const tlsHandshake = 22
	if first == tlsHandshake {
		return errors.New("the sender speaks TLS; set ssl_enabled here, or turn it off there")
	}
	return fmt.Errorf("the sender does not speak Lumberjack: a frame starts with %q; a Beat needs output.logstash", first)
}

func number(r *bufio.Reader) (uint32, error) {
	data, err := r.Peek(4)
	if err != nil {
		return 0, err
	}
	n := binary.BigEndian.Uint32(data)
	_, err = r.Discard(4)
	return n, err
}

func (p *parser) tooLong() error {
	return fmt.Errorf("an event is longer than limits.event_bytes, %d", p.limits.EventBytes)
}

// text reads a length, of at most room, and that many bytes.
func (p *parser) text(r *bufio.Reader, room int) (string, error) {
	length, err := number(r)
	if err != nil {
		return "", err
	}
	if int64(length) > int64(room) {
		return "", p.tooLong()
	}
	n := int(length)
	if n > slabBytes/4 {
		long, err := readBytes(r, n)
		return event.View(long), err
	}
	if p.taken += n; n > len(p.slab) {
		p.slab = make([]byte, min(max(n, 4*(p.taken-n)), slabBytes))
	}
	text := p.slab[:n]
	p.slab = p.slab[n:]
	_, err = io.ReadFull(r, text)
	return event.View(text), err
}

// readBytes reads n bytes, into a buffer that grows only once they have filled it.
func readBytes(r io.Reader, n int) (data []byte, err error) {
	for len(data) < n && err == nil {
		have := len(data)
		data = append(make([]byte, 0, min(n, max(slabBytes, 4*have))), data...)
		data = data[:cap(data)]
		_, err = io.ReadFull(r, data[have:])
	}
	return data, err
}

func (p *parser) pairs(r *bufio.Reader, version byte, sequence uint32) error {
	count, err := number(r)
	if err != nil {
		return err
	}
	room := int64(p.limits.EventBytes) - int64(count)*pairBytes
	if count == 0 {
		return errors.New("an event has no fields")
	} else if room < 0 {
		return p.tooLong()
	}
	var texts []string
	for range 2 * int64(count) {
		text, err := p.text(r, int(room))
		if err != nil {
			return err
		}
		texts, room = append(texts, text), room-int64(len(text))
	}
	return p.to.event(version, sequence, payload{pairs: texts, size: p.limits.EventBytes - int(room)})
}

// inflater is the buffers of one compressed frame, which idle connections do without.
type inflater struct {
	zlib   io.ReadCloser
	frames *bufio.Reader
}

var inflaters = sync.Pool{New: func() any { return &inflater{frames: bufio.NewReaderSize(nil, readBuffer)} }}

func (p *parser) compressed(r *bufio.Reader, length uint32) (err error) {
	tooLarge := func() error {
		return fmt.Errorf("a compressed frame holds more than limits.decompressed_bytes, %d", p.limits.DecompressedBytes)
	}
	if int64(length) > int64(p.limits.DecompressedBytes) {
		return tooLarge()
	}
	data, err := readBytes(r, int(length))
	if err != nil {
		return err
	}
	p.to.unpacking()
	in, packed := inflaters.Get().(*inflater), bytes.NewReader(data)
	defer inflaters.Put(in)
	defer packed.Reset(nil)
	if in.zlib == nil {
		in.zlib, err = zlib.NewReader(packed)
	} else {
		err = in.zlib.(zlib.Resetter).Reset(packed, nil)
	}
	if err != nil {
		in.zlib = nil
		return fmt.Errorf("in a compressed frame: %w", err)
	}
	unpacked := &io.LimitedReader{R: in.zlib, N: int64(p.limits.DecompressedBytes) + 1}
	for in.frames.Reset(unpacked); err == nil && unpacked.N > 0; {
		err = p.frame(in.frames, false)
	}
	if unpacked.N == 0 {
		return tooLarge()
	} else if !errors.Is(err, io.EOF) {
		return fmt.Errorf("in a compressed frame: %w", err)
	}
	return nil
}
