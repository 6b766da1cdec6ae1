package beats

import (
	"context"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
)

// parcelSink returns the sink if a worker is to decode a part of so many bytes, or else nil. A codec
// that the user has chosen may have state, and so stays with the connection.
func (s *session) parcelSink(bytes int) load.ParcelSink {
	if sink, ok := s.sink.(load.ParcelSink); ok && s.codec == nil && bytes >= load.MinParcel && sink.WantsParcels() {
		return sink
	}
	return nil
}

// pushParcel is deliver that leaves the decoding to a worker.
func (s *session) pushParcel(sink load.ParcelSink, bytes int, safe chan<- error) error {
	payloads, own := s.payloads, &builder{format: s.format, about: s.builder.about}
	s.payloads = make([]payload, 0, len(payloads))
	parcel := load.Parcel{
		Lines: len(payloads), Bytes: bytes, Awaited: true,
		Open: func(b *event.Batch) { own.open(b, payloads, safe) },
		Recycle: func() {
			for _, p := range payloads {
				p.slab.giveBack()
			}
		},
	}
	return s.from.While(func(ctx context.Context) error {
		if err := ctx.Err(); err != nil {
			safe <- err
			return err
		}
		return sink.PushParcel(parcel)
	})
}

// open adds an event for each of the payloads, and tells safe their outcome.
func (b *builder) open(batch *event.Batch, payloads []payload, safe chan<- error) {
	t := scratches.Get().(*scratch)
	_, err := private.Guard(func() error {
		b.decode(batch, &t.json, payloads)
		return nil
	})
	if err != nil {
		batch.Events = nil
		safe <- err
		return
	}
	scratches.Put(t)
	event.BindAwaited(batch.Events, func(err error) { safe <- err })
}
