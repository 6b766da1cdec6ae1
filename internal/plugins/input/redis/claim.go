package redis

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/acks"
	"github.com/sluice/sluice/plugin"
)

// releaseDelay is how long acknowledged items wait for the next batch's step to release them.
const releaseDelay = 20 * time.Millisecond

// claim is the items that one thread has in flight. It outlasts a broken connection, and is void once
// its events are given up or the server's copy is not what we left there. The methods belong to
// that thread.
type claim struct {
	list *list
	name string
	// tried says that items have been asked for, so the server may hold some.
	tried bool
	// acknowledgements counts items in acknowledged, in the order of the claim.
	acknowledgements *acks.Queue
	acknowledged     atomic.Int64
	due              chan struct{}

	valid  context.Context
	void   context.CancelCauseFunc
	keeper sync.WaitGroup

	stepping sync.Mutex
	receipt  string
}

var errGivenUp = errors.New("the pipeline gave up events; their items go back on the list")

func newClaim(l *list) *claim {
	c := &claim{list: l, name: l.newClaimName(), due: make(chan struct{}, 1)}
	c.valid, c.void = context.WithCancelCause(context.Background())
	c.acknowledgements = acks.New(c.valid, func() { c.void(errGivenUp) })
	c.keeper.Go(c.keep)
	return c
}

// step releases what is acknowledged, renews the claim, and returns up to count new items.
func (c *claim) step(count int) ([]string, error) {
	c.stepping.Lock()
	defer c.stepping.Unlock()
	if count == 0 && c.receipt == "" {
		return nil, nil
	}
	release := c.acknowledged.Load()
	receipt, items, err := c.list.step(c.name, c.receipt, release, count)
	if err != nil {
		if strings.Contains(err.Error(), "STALECLAIM") {
			c.void(err)
		}
		return nil, err
	}
	c.receipt = receipt
	c.acknowledged.Add(-release)
	return items, nil
}

// keep releases and renews while the thread waits for items, or for room in the pipeline.
func (c *claim) keep() {
	renewal := time.NewTicker(c.list.timeout / 4)
	defer renewal.Stop()
	for {
		select {
		case <-c.valid.Done():
			return
		case <-renewal.C:
		case <-c.due:
			time.Sleep(releaseDelay)
			if c.acknowledged.Load() == 0 {
				continue
			}
		}
		_, _ = c.step(0) // the thread's own next step meets a lasting failure, and reports it
	}
}

// releaseLater releases the next count items once all the events so far are acknowledged.
func (c *claim) releaseLater(count int) {
	c.acknowledgements.Then(func() error {
		c.acknowledged.Add(int64(count))
		select {
		case c.due <- struct{}{}:
		default:
		}
		return nil
	})
}

// end waits for the acknowledgements, unless the claim is void, and releases what it can.
func (c *claim) end() {
	_ = c.acknowledgements.Close() // what was given up stays in the claim
	c.void(nil)
	c.keeper.Wait()
	_, _ = c.step(0) // after a failure, those items are read again
}

// consume is one thread. It reads the list until ctx ends.
func (in *input) consume(ctx context.Context, push func([]*event.Event) error) {
	current := newClaim(in.list)
	// unreturned is the name of an ended claim that may hold items. They go back before any are read.
	unreturned := ""
	in.Repeat(ctx, func() error {
		if unreturned != "" {
			if err := in.list.putBack(unreturned, ""); err != nil {
				return err
			}
			unreturned = ""
		}
		err := in.read(ctx, current, push)
		if current.valid.Err() != nil {
			current.end()
			unreturned = current.name
			current = newClaim(in.list)
		}
		return err
	})
	current.end()
	if !current.tried && unreturned == "" {
		return
	}
	if err := in.list.putBack(cmp.Or(unreturned, current.name), ""); err != nil {
		in.Log.Warn("items in flight stay claimed until the next start, or for claim_timeout", "error", err)
	}
}

func (in *input) read(ctx context.Context, c *claim, push func([]*event.Event) error) error {
	b := event.Batch{Drain: func(events []*event.Event) error {
		c.acknowledgements.Await(events)
		return push(events)
	}}
	decoder := in.Codec.NewDecoder()
	for ctx.Err() == nil && in.memory.Reserve(ctx, 0) == nil {
		if err := context.Cause(c.valid); err != nil {
			return err
		}
		if err := in.list.recoverAbandoned(); err != nil {
			return err
		}
		c.tried = true
		items, err := c.step(in.BatchCount)
		if err != nil {
			return err
		}
		in.SetTrouble(nil)
		if len(items) == 0 {
			err = in.list.wait()
		} else {
			err = in.deliver(&b, decoder, items)
		}
		if err != nil {
			return err
		}
		if len(items) > 0 {
			c.releaseLater(len(items))
		}
	}
	return nil
}

// deliver pushes the events of items, which are charged meanwhile.
func (in *input) deliver(b *event.Batch, d plugin.Decoder, items []string) error {
	bytes := 0
	for _, item := range items {
		bytes += len(item)
	}
	in.memory.Charge(bytes)
	defer in.memory.Release(bytes)
	for _, item := range items {
		d.Decode(b, item)
		d.Flush(b)
		b.Decoded(len(item))
	}
	return b.Finish()
}
