package stream

import (
	"sync"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
)

// Feeder decodes one stream and pushes its events. While the stream is silent it releases what a
// plugin.Joiner holds, on a timer; push is never called twice at once, or after End.
type Feeder struct {
	decoder plugin.Decoder
	joiner  plugin.Joiner
	push    func([]*event.Event) error

	mu    sync.Mutex
	batch event.Batch
	timer *time.Timer
	due   time.Time // zero if nothing is to be released
	err   error     // of push
}

// NewFeeder returns a Feeder, whose owner must call End.
func NewFeeder(d plugin.Decoder, push func([]*event.Event) error) *Feeder {
	return &Feeder{decoder: d, joiner: plugin.AsJoiner(d), push: push}
}

// Feed decodes data and pushes the events that it completes. Once push has failed, so does Feed.
func (f *Feeder) Feed(data string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil || data == "" {
		return f.err
	}
	f.decoder.Decode(&f.batch, data)
	if f.err = Push(&f.batch, f.push); f.err == nil && f.joiner != nil && f.joiner.Patience() > 0 {
		wait := f.joiner.Patience()
		if f.due = time.Now().Add(wait); f.timer == nil {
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
		f.err = Push(&f.batch, f.push)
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
	f.batch = event.Batch{}
}

// End pushes the decoder's remainder, and returns the first error of push.
func (f *Feeder) End() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.due = (time.Time{}); f.timer != nil {
		f.timer.Stop()
	}
	if f.err == nil {
		f.decoder.Flush(&f.batch)
		f.err = Push(&f.batch, f.push)
	}
	return f.err
}
