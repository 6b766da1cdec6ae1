package event

// Batch collects the events that a decoder or an input makes. It belongs to one goroutine, and
// the zero Batch is ready to use.
type Batch struct {
	Arena  Arena
	Events []*Event
	// Drain, if not nil, takes the events whenever a decoder has made a full part of them, so that
	// a large message is never in memory as events all at once. It owns the slice and its events.
	Drain func([]*Event) error

	now     Value
	bytes   int // decoded since the last part
	drained int // events
	err     error
}

// A part is full at either bound.
const partEvents, partBytes = 1024, 256 << 10

// Decoded says that bytes have been decoded, and that every event so far is finished. A decoder
// calls it between the events of one message. It drains the events if they are a full part.
func (b *Batch) Decoded(bytes int) {
	b.bytes += bytes
	if (len(b.Events) >= partEvents || b.bytes >= partBytes) && b.Drain != nil {
		_ = b.Finish() // the owner's own call reports it
	}
}

// Finish drains the events, if there are any, and returns the first error that Drain has had.
// After an error, events are discarded.
func (b *Batch) Finish() error {
	if len(b.Events) == 0 {
		return b.err
	}
	if b.err == nil {
		b.err = b.Drain(b.Events)
	}
	b.drained += len(b.Events)
	b.Take() // only now, so that the fields which Drain adds share no slab with the next part
	return b.err
}

// Mark returns the place of the next event, for Since.
func (b *Batch) Mark() int { return b.drained + len(b.Events) }

// Since returns the events that were added after Mark, and have not been drained.
func (b *Batch) Since(mark int) []*Event { return b.Events[max(mark-b.drained, 0):] }

// Now returns the time of the batch. The clock is read once, on first use.
func (b *Batch) Now() Value {
	if b.now.IsNull() {
		b.now = Now()
	}
	return b.now
}

// SetNow makes now the time of the batch.
func (ops) SetNow(b *Batch, now Value) { b.now = now }

// New appends and returns an event that has only @timestamp and @version.
func (b *Batch) New() *Event { return b.add(New(&b.Arena, b.Now())) }

// FromObject appends and returns the event that FromObject makes of data.
func (b *Batch) FromObject(data *Object) *Event { return b.add(FromObject(&b.Arena, data, b.Now())) }

func (b *Batch) add(e *Event) *Event {
	b.Events = append(b.Events, e)
	return e
}

// Take returns the events, which the caller now owns, and starts the next batch.
func (b *Batch) Take() []*Event {
	events := b.Events
	b.Events, b.now, b.bytes = make([]*Event, 0, len(events)+len(events)/8), Value{}, 0
	b.Arena.Reset()
	return events
}
