// Package queue is the one contract that every kind of queue keeps.
//
// A queue owns the events between Push and Take, and counts them as backlog until they end. A
// volatile queue passes acknowledgements through: an input hears of its events only once they
// have ended below. A Durable one releases them once they are stored safely, and binds the events
// that it hands out to acknowledgements of its own, marked replayable; if one of those reports an
// error, the events stay stored.
package queue

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// Queue hands events from inputs, or from the workers above it, to its own workers. It is safe
// for concurrent use, and keeps the order of pushes. One with a store is also a plugin.Starter
// and an io.Closer.
type Queue interface {
	// Base returns the part that all queues share.
	Base() *Base
	// Push takes ownership of the slice, which is not empty, and its events. While there is no
	// room it waits, counted by Pressure.Waiting. If ctx ends first, or had ended and there is no
	// room, it takes nothing and returns ErrFull.
	Push(ctx context.Context, events []*event.Event) error
	// AwaitRoom waits as Push does, and has its errors, but reserves nothing.
	AwaitRoom(ctx context.Context) error
	// Take appends to dst what is waiting, at most limit events, and does not linger for more. It
	// allocates from a. With nothing waiting it blocks, counted by Pressure.Idle. It returns io.EOF
	// once the queue is sealed and empty, and ctx's error if ctx ends while it is blocked.
	Take(ctx context.Context, a *event.Arena, dst []*event.Event, limit int) ([]*event.Event, error)
	// Seal says that there will be no more pushes.
	Seal()
	// Stats returns the current measurements.
	Stats() Stats
}

// Durable is a queue whose events outlive the process.
type Durable interface {
	// Suspend says that the pipeline is stopping, and that what is stored may wait for the next
	// start: Take returns io.EOF from now on, unless the queue was told to drain and force is
	// false. It comes after Seal, except with force, when the pipeline is being abandoned.
	Suspend(force bool)
	// Drain returns once all that was pushed is stored, set aside, or left to Close. It comes after Seal.
	Drain(context.Context)
}

// Elastic is a queue whose batches grow while Base.Quick is set: Take may then return more than a
// batch of the usual size, up to MaxQuickEvents or all that a parcel holds.
type Elastic interface {
	// PushParcel is Push for a parcel, without a deadline.
	PushParcel(load.Parcel)
}

// These bound a batch that has grown. It should still fit the cache of one core.
const (
	MaxQuickEvents = 2048
	quickBytes     = 512 << 10
)

// ErrFull says that a push gave up waiting for room.
var ErrFull = errors.New("the queue is full")

// Stats are a queue's own measurements.
type Stats struct {
	// Backlog counts the events that were pushed and have not ended, those with workers included.
	Backlog int64
	// Oldest is when the oldest of them was pushed; it is zero if there is none.
	Oldest time.Time
	// Acked counts the events that have ended since the start.
	Acked int64
	// Bytes is the space in use. MaxBytes and MaxEvents are the limits; 0 is none.
	Bytes, MaxBytes, MaxEvents int64
	// Path, FreeBytes and SegmentBytes describe the store of a queue on disk.
	Path                    string
	FreeBytes, SegmentBytes int64
	// Damaged counts the stored records that were set aside as unreadable.
	Damaged int64
	// Expired counts the stored records that the store deleted before they were read.
	Expired int64
	// Err is why the queue cannot store events just now, if it cannot.
	Err error
}

// Options are the options of every queue. Each kind embeds them in its own.
type Options struct {
	Workers   int    `opt:"workers" min:"1" max:"4096" help:"How many workers run the vertices below this queue. Default: pipeline.workers."`
	BatchSize int    `opt:"batch_size" min:"1" help:"The most events that a worker takes at once. Default: pipeline.batch.size."`
	Ordered   string `opt:"ordered" enum:"auto,true,false" help:"Keep input order, which needs one worker; auto keeps it if there is one. Default: pipeline.ordered."`
}

// Base is the state that every queue has.
type Base struct {
	// Options are as written, until the engine fills in the pipeline's settings before the start.
	Options  Options
	Pressure monitor.Pressure
	// Quick is set while the workers spend very little time on each event.
	Quick atomic.Bool
	// Root is the folder that holds the queues of all pipelines, for a queue on disk.
	Root string

	// The engine sets the rest before the start.

	// Memory is charged for the pushes that the queue holds in memory.
	Memory *budget.Account
	// Forgets says that nothing below the queue keeps any part of a batch, so Take may have its arena
	// borrow memory that is reused.
	Forgets bool
	// BatchBytes is for BatchLimit.
	BatchBytes int
	// Working ends when the pipeline is abandoned.
	Working context.Context
	// SetAside takes the events that the queue still cannot store when it is closed.
	SetAside func([]*event.Event)
}

// Stretch returns how many events a worker takes in place of a batch of the usual size. Each takes
// about eventBytes, and share is as many as leave the other workers as much.
func (b *Base) Stretch(limit, eventBytes, share int) int {
	if !b.Quick.Load() || limit != b.Options.BatchSize {
		return limit
	}
	return max(limit, min(MaxQuickEvents, quickBytes/max(eventBytes, 1), share))
}

// Define describes a kind of queue.
func Define[O any](name, doc string, build func(O, *plugin.Env) (Queue, error)) plugin.Spec {
	return plugin.Define(plugin.KindQueue, name, doc, build)
}
