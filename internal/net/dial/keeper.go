package dial

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// Keeper keeps an input connected to a server. Embedding it makes the input plugin.Troubled.
type Keeper struct {
	Dialer *Dialer
	Log    *slog.Logger
	// MaxWait is the longest wait between attempts.
	MaxWait time.Duration
	// LastTrouble is why the latest connection failed, until another is up.
	plugin.LastTrouble

	failures notice.Limiter
}

// Consumer reads one connection until that fails or ctx ends, and pushes its events. Until it calls
// up, a stop or the Dialer's timeout closes the connection; from then on, ending is up to it.
type Consumer func(ctx context.Context, c net.Conn, up func(), push func([]*event.Event) error) error

// Keep is Input.Run for n connections at once.
func (k *Keeper) Keep(ctx context.Context, sink plugin.Sink, n int, consume Consumer) error {
	return Readers(ctx, sink, n, func(ctx context.Context, push func([]*event.Event) error) {
		k.Repeat(ctx, func() error { return k.connect(ctx, consume, push) })
	})
}

// Readers runs n readers at once, and waits for them. Their context also ends when the sink refuses
// a push, and that refusal is returned.
func Readers(ctx context.Context, sink plugin.Sink, n int, read func(ctx context.Context, push func([]*event.Event) error)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var refusal error
	var once sync.Once
	push := func(events []*event.Event) error {
		err := sink.Push(events)
		if err != nil {
			once.Do(func() { refusal = err })
			stop()
		}
		return err
	}
	var readers sync.WaitGroup
	for range n {
		readers.Go(func() { read(ctx, push) })
	}
	readers.Wait()
	return refusal
}

// Repeat calls read again whenever it fails, until ctx ends. It serves a client that makes its own
// connections, and needs no Dialer.
func (k *Keeper) Repeat(ctx context.Context, read func() error) {
	const firstWait = 50 * time.Millisecond
	retry := backoff.Retry{First: firstWait, Most: max(firstWait, k.MaxWait)}
	for ctx.Err() == nil {
		since := time.Now()
		err := read()
		if ctx.Err() != nil {
			return
		}
		if time.Since(since) > k.MaxWait {
			retry.Reset()
		}
		k.SetTrouble(err)
		k.failures.Warn(k.Log, "cannot read from the server; trying again", "error", err)
		retry.Wait(ctx.Done())
	}
}

func (k *Keeper) connect(ctx context.Context, consume Consumer, push func([]*event.Event) error) error {
	c, err := k.Dialer.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	greeting, cancel := context.WithTimeout(ctx, k.Dialer.Patience())
	defer cancel()
	spare := context.AfterFunc(greeting, c.abort)
	return c.Do(context.WithoutCancel(ctx), func() error {
		err := consume(ctx, c.Conn, func() {
			spare()
			cancel()
			k.SetTrouble(nil)
		}, push)
		if err != nil && errors.Is(greeting.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("no answer in time: %w", err)
		}
		return err
	})
}
