package load

import "github.com/sluice/sluice/event"

// MinParcel is the least text that is worth leaving to a worker.
const MinParcel = 16 << 10

// Parcel is whole lines that an input has read and not decoded. The worker that takes it decodes it,
// so one stream can keep every worker busy, and its events stay in the cache of one core.
type Parcel struct {
	// Lines and Bytes measure the text. A line usually gives one event, but may give none or several.
	Lines, Bytes int
	// Awaited says that Open binds the events for a sender that waits.
	Awaited bool
	// Open adds the events to b, as the input would push them. It is called once, on any goroutine.
	Open func(b *event.Batch)
	// Recycle says that nothing points into the text any more. It is called only where that is certain.
	Recycle func()
}

// ParcelSink is a plugin.Sink that also takes parcels.
type ParcelSink interface {
	// WantsParcels reports whether parcels are the quicker way just now.
	WantsParcels() bool
	// PushParcel is Push for a parcel, and keeps its place among the pushes.
	PushParcel(Parcel) error
	// Fault counts and logs a panic that Open has survived.
	Fault(error)
}
