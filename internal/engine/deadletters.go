package engine

import (
	"context"

	"github.com/sluice/sluice/internal/event"
)

// deadLetter returns where an output's undeliverable events go. The Sender logs and counts them.
func (p *Pipeline) deadLetter(*Node) func(context.Context, []*event.Event, []error) error {
	return func(context.Context, []*event.Event, []error) error { return nil }
}
