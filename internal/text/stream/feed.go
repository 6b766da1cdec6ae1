package stream

import (
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// Route is where the events of one stream go.
type Route struct {
	// Finish, unless it is nil, adds the input's own fields. With Parcels it runs on any goroutine.
	Finish func([]*event.Event)
	Push   func([]*event.Event) error
	// Parcels may be nil.
	Parcels *Parcels
}

// Feeder decodes one stream and pushes its events. While the stream is silent it releases what a
// framing.Joiner holds, on a timer; push is never called twice at once, or after End.
type Feeder struct {
	decoder plugin.Decoder
	joiner  framing.Joiner
	cutter  framing.Cutter
	divider framing.Divider
	to      Route

	mu    sync.Mutex
	batch event.Batch
	timer *time.Timer
	due   time.Time // zero if nothing is to be released
	err   error     // of push
	// pieces counts the next events that are part of a line which Cut has flushed.
	pieces int
}

// NewFeeder returns a Feeder, whose owner must call End.
func NewFeeder(d plugin.Decoder, to Route) *Feeder {
	f := &Feeder{decoder: d, joiner: framing.AsJoiner(d), cutter: framing.AsCutter(d), divider: framing.AsDivider(d), to: to}
	f.batch.Drain = f.drain
	return f
}

func (f *Feeder) drain(events []*event.Event) error {
	for _, e := range events[:min(f.pieces, len(events))] {
		e.Tag(framing.TagPiece)
		f.pieces--
	}
	if f.to.Finish != nil {
		f.to.Finish(events)
	}
	return f.to.Push(events)
}

// Copies reports whether Feed is likely to copy its data anyway, so that it may as well be lent.
func (f *Feeder) Copies() bool { return f.divider != nil && f.to.Parcels.Wanted() }

// Buffered returns the bytes that the decoder has in memory.
func (f *Feeder) Buffered() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cutter != nil {
		return f.cutter.Buffered()
	}
	return min(f.decoder.Held(), plugin.DefaultLimits().EventBytes) // Held also counts what is skipped
}

// Cut pushes what the decoder holds as a tagged piece, to free its memory. The stream goes on.
func (f *Feeder) Cut() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cutter != nil {
		f.cutter.Cut(&f.batch)
	} else {
		f.decoder.Flush(&f.batch)
		f.pieces = len(f.batch.Events) + 1
	}
	f.err = f.batch.Finish()
	return f.err
}

// Feed decodes data and pushes the events that it completes. Once push has failed, so does Feed.
// If data is lent, no event points into it.
func (f *Feeder) Feed(data string, lent bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil || data == "" {
		return f.err
	}
	if taken, err := f.to.Parcels.Offer(f.divider, data, func() func([]*event.Event) { return f.to.Finish }); taken {
		f.err = err
		return err
	}
	if lent {
		data = strings.Clone(data)
	}
	f.decoder.Decode(&f.batch, data)
	if f.err = f.batch.Finish(); f.err == nil && f.joiner != nil && f.joiner.Patience() > 0 {
		wait := f.joiner.Patience()
		f.due = time.Now().Add(wait)
		if f.timer == nil {
			f.timer = time.AfterFunc(wait, f.release)
		} else {
			f.timer.Reset(wait)
		}
	}
	return f.err
}

func (f *Feeder) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil && !f.due.IsZero() && !time.Now().Before(f.due) {
		f.joiner.Release(&f.batch)
		f.err = f.batch.Finish()
	}
}

// MidLine reports whether ending the stream now would make an event of part of a line.
func (f *Feeder) MidLine() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.joiner != nil {
		return f.joiner.MidLine()
	}
	return f.decoder.Held() > 0
}

// Shrink gives up the buffers that a burst made it grow.
func (f *Feeder) Shrink() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.batch = event.Batch{Drain: f.drain}
}

// End pushes the decoder's remainder, and returns the first error of push.
func (f *Feeder) End() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.due = time.Time{}
	if f.timer != nil {
		f.timer.Stop()
	}
	if f.err == nil {
		f.decoder.Flush(&f.batch)
		f.err = f.batch.Finish()
	}
	return f.err
}
