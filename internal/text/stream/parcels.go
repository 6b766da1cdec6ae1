package stream

import (
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// These keep a parcel of several lines to the size of a large batch, however much was read at once.
const maxParcelLines, maxParcelBytes = 1536, 512 << 10

// Parcels leaves the decoding of an input's streams to the workers, when they want that. It is safe
// for concurrent use.
type Parcels struct {
	sink     load.ParcelSink
	decoders sync.Pool
	texts    sync.Pool // of *[]byte
}

// NewParcels returns nil if the sink takes no parcels. newDecoder is how the input makes the decoder
// of a stream.
func NewParcels(sink plugin.Sink, newDecoder func() plugin.Decoder) *Parcels {
	taker, ok := sink.(load.ParcelSink)
	if !ok {
		return nil
	}
	p := &Parcels{sink: taker}
	p.decoders.New = func() any {
		d := newDecoder()
		framing.StartFile(d, "") // a parcel is from the middle of a stream, where nothing is a byte order mark
		return d
	}
	return p
}

// Wanted reports whether the workers want parcels just now.
func (p *Parcels) Wanted() bool { return p != nil && p.sink.WantsParcels() }

// Finisher is called for each parcel as it is pushed. What it returns, unless that is nil, later gets
// the parcel's events, on any goroutine.
type Finisher func() func([]*event.Event)

// Offer pushes a copy of the lines that data completes, and reports whether it has. If it has not,
// data is still to be decoded. d may be nil.
func (p *Parcels) Offer(d framing.Divider, data string, finisher Finisher) (taken bool, err error) {
	if d == nil || len(data) < load.MinParcel || !p.Wanted() {
		return false, nil
	}
	held, lines, ok := d.Divide(data)
	if !ok {
		return false, nil
	}
	return true, p.push(held, lines, finisher)
}

func (p *Parcels) push(held, lines string, finisher Finisher) error {
	count := strings.Count(lines, "\n")
	if count > maxParcelLines || count > 1 && len(lines) > maxParcelBytes {
		half := max(strings.LastIndexByte(lines[:len(lines)/2], '\n'), strings.IndexByte(lines, '\n')) + 1
		if err := p.push(held, lines[:half], finisher); err != nil {
			return err
		}
		return p.push("", lines[half:], finisher)
	}
	text, finish := p.copyOf(held, lines), finisher()
	open := func(b *event.Batch) {
		if p.decode(b, textview.Of(*text)) != nil {
			p.salvage(b, textview.Of(*text))
		}
		if finish != nil {
			finish(b.Events)
		}
	}
	return p.sink.PushParcel(load.Parcel{Lines: count, Bytes: cap(*text), Open: open, Recycle: func() { p.texts.Put(text) }})
}

// decode adds the events of whole lines to b, or none if the decoder panics. That one is not used again.
func (p *Parcels) decode(b *event.Batch, lines string) error {
	before := len(b.Events)
	panicked, err := private.Guard(func() error {
		d := p.decoders.Get().(plugin.Decoder)
		d.Decode(b, lines)
		p.decoders.Put(d)
		return nil
	})
	if panicked {
		b.Events = b.Events[:before]
	}
	return err
}

// salvage decodes one line at a time. Each that makes the decoder panic becomes a tagged event.
func (p *Parcels) salvage(b *event.Batch, lines string) {
	for line := range strings.Lines(lines) {
		if err := p.decode(b, line); err != nil {
			text, _ := charset.Charset{}.Decode(&b.Arena, strings.TrimSuffix(line[:len(line)-1], "\r"))
			e := b.New()
			e.Root().Set(&b.Arena, "message", event.String(text))
			e.Tag(plugin.InputFailureTag)
			p.sink.Fault(err)
		}
	}
}

func (p *Parcels) copyOf(held, lines string) *[]byte {
	text, _ := p.texts.Get().(*[]byte)
	if size := len(held) + len(lines); text == nil || cap(*text) < size {
		text = new(make([]byte, 0, size+size/16))
	}
	*text = append(append((*text)[:0], held...), lines...)
	return text
}
