package disk

import (
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/store"
)

const (
	// frameBytes ends a frame, which bounds what one flipped bit costs and what a read allocates.
	frameBytes = 128 << 10
	// maxKeptBytes is the largest buffer that is kept for reuse.
	maxKeptBytes = 2 << 20
	// maxCompressors bounds the memory of compression, which is large at the highest level.
	maxCompressors = 4
)

// push is one Push, encoded and waiting to be synced.
type push struct {
	// events is nil unless they may be handed to the workers. The collector need not mark the others.
	events   []*event.Event
	count    int
	shares   eventops.Shares
	payloads []byte // of the frames, end to end
	frames   []packed
	rawSize  int  // before compression
	awaited  bool // a sender waits for each of the events, and will send them again if told to
	at       time.Time
	end      int64 // the offset after its frames, once they are written
	pool     *sync.Pool
	scratch  []byte
}

type packed struct {
	kind        uint8
	events, end int
}

// size returns the bytes that the push takes in a segment.
func (p *push) size() int64 { return int64(len(p.payloads) + len(p.frames)*store.HeaderSize) }

// memory estimates what the push keeps alive: its payloads, and the events that they were made of.
func (p *push) memory() int {
	if p.events == nil {
		return len(p.payloads)
	}
	return len(p.payloads) + p.eventBytes()
}

func (p *push) eventBytes() int { return p.rawSize + p.count*eventOverhead }

// restore returns the events with their acknowledgements, which it makes again if they were let go.
func (p *push) restore() []*event.Event {
	if p.events != nil {
		return p.events
	}
	var k packer
	defer k.closeReader()
	var events []*event.Event
	start := 0
	for _, f := range p.frames {
		record, err := k.unpack(store.Frame{Kind: f.kind, Payload: p.payloads[start:f.end]})
		if err == nil {
			events, err = eventops.DecodeBinary(new(event.Arena), events, record)
		}
		if err != nil {
			panic(fmt.Sprint("disk: cannot read what we have just encoded: ", err))
		}
		start = f.end
	}
	p.shares.MoveTo(events)
	return events
}

// eventOverhead is about what a small event takes in memory besides its text.
const eventOverhead = 400

func (p *push) recycle() {
	if pool := p.pool; cap(p.payloads) <= maxKeptBytes {
		*p = push{payloads: p.payloads[:0], frames: p.frames[:0], scratch: p.scratch, pool: pool}
		pool.Put(p)
	}
}

// packer turns events into the payloads of frames, on any goroutine, and back, on one at a time.
type packer struct {
	pushes     sync.Pool
	compressor func() (*zstd.Encoder, error) // nil without compression
	reader     *zstd.Decoder
}

func newPacker(compression string) *packer {
	k := new(packer)
	k.pushes.New = func() any { return &push{pool: &k.pushes} }
	levels := map[string]zstd.EncoderLevel{"speed": zstd.SpeedFastest, "balanced": zstd.SpeedDefault, "size": zstd.SpeedBestCompression}
	if level, ok := levels[compression]; ok {
		k.compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
			return zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderCRC(false), zstd.WithWindowSize(2*frameBytes),
				zstd.WithEncoderConcurrency(min(runtime.GOMAXPROCS(0), maxCompressors)))
		})
	}
	return k
}

func (k *packer) pack(events []*event.Event) *push {
	p := k.pushes.Get().(*push)
	p.events, p.count, p.shares, p.awaited = events, len(events), eventops.SharesOf(events), true
	for i := 0; i < len(events) && p.awaited; i++ {
		p.awaited = events[i].Awaited()
	}
	for len(events) > 0 {
		headroom.Make(events[0].Size())
		start, frame := len(p.payloads), packed{kind: kindEvents}
		p.payloads, frame.events = eventops.AppendBinaryUpTo(p.payloads, events, frameBytes)
		p.rawSize += len(p.payloads) - start
		if k.compressor != nil {
			compressor, err := k.compressor()
			if err != nil {
				panic(fmt.Sprint("disk: our own zstd options are invalid: ", err))
			}
			if p.scratch = compressor.EncodeAll(p.payloads[start:], p.scratch[:0]); len(p.scratch) < len(p.payloads)-start {
				p.payloads, frame.kind = append(p.payloads[:start], p.scratch...), kindZstdEvents
			}
		}
		frame.end = len(p.payloads)
		p.frames, events = append(p.frames, frame), events[frame.events:]
	}
	return p
}

// unpack returns the record of events in a frame.
func (k *packer) unpack(f store.Frame) (record []byte, err error) {
	switch f.Kind {
	case kindEvents:
		return f.Payload, nil
	case kindZstdEvents:
		if k.reader == nil {
			if k.reader, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
				return nil, err
			}
		}
		return k.reader.DecodeAll(f.Payload, nil)
	}
	return nil, fmt.Errorf("a frame is of the unknown kind %d", f.Kind)
}

func (k *packer) closeReader() {
	if k.reader != nil {
		k.reader.Close()
		k.reader = nil
	}
}
