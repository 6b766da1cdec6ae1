package event

// Batch collects the events that a decoder or an input makes. It belongs to one goroutine, and
// the zero Batch is ready to use.
type Batch struct {
	Arena  Arena
	Events []*Event
	now    Value
}

// Now returns the time of the batch. The clock is read once, on first use.
func (b *Batch) Now() Value {
	if b.now.IsNull() {
		b.now = Now()
	}
	return b.now
}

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
	b.Events, b.now = make([]*Event, 0, len(events)+len(events)/8), Value{}
	b.Arena.Reset()
	return events
}
