package load

import (
	"context"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Runner calls filters, one at a time, on the goroutine that owns it. The type that plugin.Private
// returns says what each method does.
type Runner interface {
	Run(ctx context.Context, f plugin.Filter, decorate func(*event.Event) error, events []*event.Event) ([]*event.Event, private.Tally)
	RunFlush(ctx context.Context, f plugin.Flusher, decorate func(*event.Event) error, final bool) ([]*event.Event, private.Tally)
	Memory() *event.Arena
	Paused() bool
	Resume() ([]*event.Event, private.Tally)
	Detach()
	Unfinished() []*event.Event
	Seize() (done, unfinished []*event.Event)
}

// NewRunner returns a runner whose filters allocate from a. With ordered, emitted events keep their
// place when branches join. room is the bytes that a filter may add before it is paused, or 0.
func NewRunner(a *event.Arena, ordered bool, room int) Runner {
	return plugin.Private(private.Key{}, a, ordered, room)
}
