package beats

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sluice/sluice/internal/text/deflate"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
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
	// pairBytes is what a key and value are charged besides their text.
	pairBytes = 64
)

// payload is an event as it was sent: an object, or else keys and values by turns.
type payload struct {
	json  string
	pairs []string
	size  int
	// slab is where json is, if that memory may be reused once the payload has given it back.
	slab *slab
	// cut says that its end is missing, since it was longer than limits.event_bytes.
	cut bool
}

// receiver takes what frames hold.
type receiver interface {
	// window starts a window of the given size.
	window(version byte, size uint32) error
	// event takes a payload, whose strings are not overwritten unless it gives its slab back.
	event(version byte, sequence uint32, p payload) error
	// expects reports whether the window has room for another event.
	expects() bool
	// hold waits until bytes more may be held. They count as given up with the part that they are in.
	hold(bytes int) error
	// unpacking says that a compressed frame has arrived whole. Until intact, nothing waits for the sender.
	unpacking(size int) error
	// intact says that the frames so far have passed every check.
	intact() error
}

// parser reads the frames of one connection. Memory is taken as bytes arrive: a length on the wire
// gets no more than a slab beforehand.
type parser struct {
	limits plugin.Limits
	to     receiver
	free   []byte
	slab   *slab // that free is the rest of, if it has the full size
	taken  int   // since free was last given up
	// unpacked bounds the compressed frame that is being read, and is nil outside one.
	unpacked *io.LimitedReader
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
			p.slab.giveBack()
			p.free, p.slab, p.taken = nil, nil, 0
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
	text, cut, err := p.text(r, p.limits.EventBytes)
	if err != nil {
		return err
	}
	got := payload{json: text, size: len(text), cut: cut}
	if len(text) <= maxInSlab {
		got.slab = p.slab
	}
	return p.to.event(version, n, got)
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

// text reads a length and that many bytes, and returns at most room of them.
func (p *parser) text(r *bufio.Reader, room int) (text string, cut bool, err error) {
	length, err := number(r)
	if err != nil {
		return "", false, err
	}
	if int64(length) > int64(max(p.limits.DecompressedBytes, p.limits.EventBytes)) {
		return "", false, fmt.Errorf("an event is announced as longer than limits.decompressed_bytes, %d", p.limits.DecompressedBytes)
	}
	if p.unpacked != nil && p.unpacked.N > 0 && p.to.expects() {
		p.unpacked.N += int64(length) // a window is pushed in parts, so its events may take any size in all
	}
	n := min(int(length), room)
	data, err := p.bytes(r, n)
	cut = n < int(length)
	if cut && err == nil {
		_, err = r.Discard(int(length) - n)
	}
	return textview.Of(data), cut, err
}

func (p *parser) bytes(r *bufio.Reader, n int) ([]byte, error) {
	if n > maxInSlab {
		return p.readLong(r, n)
	}
	p.taken += n
	if n > len(p.free) {
		size := min(max(n, 4*(p.taken-n)), slabBytes)
		if err := p.to.hold(size); err != nil {
			return nil, err
		}
		p.slab.giveBack()
		p.free, p.slab = newSlab(size)
	}
	p.slab.use()
	data := p.free[:n]
	p.free = p.free[n:]
	_, err := io.ReadFull(r, data)
	return data, err
}

// readLong reads n bytes, into a buffer that grows only once they have filled it.
func (p *parser) readLong(r io.Reader, n int) (data []byte, err error) {
	for len(data) < n && err == nil {
		have := len(data)
		size := min(n, max(slabBytes, 4*have))
		if err := p.to.hold(size - have); err != nil {
			return nil, err
		}
		data = append(make([]byte, 0, size), data...)[:size]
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
		return fmt.Errorf("an event is announced with more fields than fit limits.event_bytes, %d", p.limits.EventBytes)
	}
	var got payload
	for range 2 * int64(count) {
		text, cut, err := p.text(r, int(room-min(room/8, 64<<10))) // which leaves room for the fields after a long one
		if err != nil {
			return err
		}
		got.pairs, got.cut, room = append(got.pairs, text), got.cut || cut, room-int64(len(text))
	}
	got.size = p.limits.EventBytes - int(room)
	return p.to.event(version, sequence, got)
}

// unpackedReaders are the buffers of compressed frames, which idle connections do without.
var unpackedReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, readBuffer) }}

func (p *parser) compressed(r *bufio.Reader, length uint32) (err error) {
	tooLarge := func() error {
		return fmt.Errorf("a compressed frame holds more than limits.decompressed_bytes, %d", p.limits.DecompressedBytes)
	}
	if int64(length) > int64(p.limits.DecompressedBytes) {
		return tooLarge()
	}
	data, err := p.readLong(r, int(length))
	if err != nil {
		return err
	}
	if err := p.to.unpacking(len(data)); err != nil {
		return err
	}
	zlib, frames := deflate.NewZlibReader(data), unpackedReaders.Get().(*bufio.Reader)
	defer zlib.Release()
	defer unpackedReaders.Put(frames)
	unpacked := &io.LimitedReader{R: zlib, N: int64(p.limits.DecompressedBytes) + 1}
	p.unpacked = unpacked
	defer func() { p.unpacked = nil }()
	for frames.Reset(unpacked); err == nil && unpacked.N > 0; {
		err = p.frame(frames, false)
	}
	if unpacked.N == 0 {
		return tooLarge()
	} else if !errors.Is(err, io.EOF) {
		return fmt.Errorf("in a compressed frame: %w", err)
	}
	return nil
}
