// Package sqsreader reads an SQS queue for the sqs and s3 inputs. It keeps each message hidden from
// other readers until its events have ended, and deletes it only if they are safe.
package sqsreader

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/parallel"
	"github.com/sluice/sluice/plugin"
)

// Options are those of every input that reads a queue.
type Options struct {
	Owner      string        `opt:"queue_owner_aws_account_id" help:"The account that owns the queue, if it is another."`
	Wait       time.Duration `opt:"polling_frequency,advanced" default:"20" min:"0" max:"20" help:"How long one request waits for messages. They are read as soon as they arrive."`
	Visibility time.Duration `opt:"visibility_timeout,advanced" default:"60" min:"1" max:"43200" help:"How long a message stays hidden after a crash or a failure. While its events are under way, that time is renewed."`
}

const (
	// maxHeld bounds the messages that are hidden at once, since each has to be renewed.
	maxHeld = 5000
	// renewers is how many requests renew them at once.
	renewers = 16
	// patience bounds a request, apart from its wait for messages.
	patience = 15 * time.Second
	// farewell bounds the requests of Close.
	farewell = 5 * time.Second
)

// Reader is safe for concurrent use.
type Reader struct {
	Options
	queue   *aws.Queue
	threads int
	log     *slog.Logger
	memory  *plugin.Account

	keeper   dial.Keeper
	deleting plugin.LastTrouble
	notices  notice.Limiter

	mu sync.Mutex
	// held has the receipt of each hidden message, and whether its events are safe.
	held map[string]bool
	// safe has the receipts that wait to be deleted. No more are ever held than it has room for.
	safe chan string

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Message is one whose reader must call End, once.
type Message struct {
	aws.Message
	// End deletes the message if it is given nil. Otherwise the message comes back when its visibility
	// timeout ends. It does not block.
	End func(error)
}

// New returns a reader of the named queue, with so many requests for messages at once.
func (o Options) New(env *plugin.Env, link *aws.Link, queue string, threads int) *Reader {
	return &Reader{
		Options: o, queue: link.Queue(env, queue, o.Owner), threads: threads, log: env.Log, memory: env.Memory(plugin.Reading),
		keeper: dial.Keeper{Log: env.Log, MaxWait: 30 * time.Second}, held: map[string]bool{},
	}
}

// Start begins to renew and delete messages. That goes on after Run, while the pipeline drains.
func (r *Reader) Start(ctx context.Context) error {
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.safe = make(chan string, maxHeld+r.threads*aws.MaxBatch)
	r.background.Go(func() { r.keepHidden(ctx) })
	for range 2 * r.threads {
		r.background.Go(func() { r.keepDeleting(ctx) })
	}
	return nil
}

// Handler makes events of the messages of one request, and pushes them.
type Handler func(ctx context.Context, messages []Message, push func([]*event.Event) error)

// Run is plugin.Input's Run.
func (r *Reader) Run(ctx context.Context, sink plugin.Sink, handle Handler) error {
	return dial.Readers(ctx, sink, r.threads, func(ctx context.Context, push func([]*event.Event) error) {
		r.keeper.Repeat(ctx, func() error {
			for r.awaitRoom(ctx) {
				messages, bytes, err := r.receive(ctx)
				if err != nil {
					return err
				}
				r.keeper.SetTrouble(nil)
				r.memory.Charge(bytes)
				handle(ctx, messages, push)
				r.memory.Release(bytes)
			}
			return nil
		})
	})
}

// awaitRoom reports whether more messages may be held, and false once ctx has ended.
func (r *Reader) awaitRoom(ctx context.Context) bool {
	retry := backoff.Retry{First: 5 * time.Millisecond, Most: 200 * time.Millisecond}
	for ctx.Err() == nil {
		r.mu.Lock()
		room := len(r.held) < maxHeld
		r.mu.Unlock()
		if room {
			return true
		}
		retry.Wait(ctx.Done())
	}
	return false
}

func (r *Reader) receive(ctx context.Context) (messages []Message, bytes int, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.Wait+patience)
	defer cancel()
	received, err := r.queue.Receive(ctx, max(r.Wait, time.Second), r.Visibility) // with no wait, an idle input would spin
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range received {
		receipt := m.Receipt
		r.held[receipt] = false
		messages = append(messages, Message{m, func(err error) { r.end(receipt, err) }})
		bytes += len(m.Body)
	}
	return messages, bytes, err
}

func (r *Reader) end(receipt string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	safe, held := r.held[receipt]
	switch {
	case !held || safe: // some servers give each delivery of a message the same receipt
	case errors.Is(err, context.Canceled): // the input is stopping, and Close shows the message at once
	case err != nil:
		delete(r.held, receipt)
	default:
		r.held[receipt] = true
		r.safe <- receipt
	}
}

// keepHidden renews every message three times in each visibility timeout, so that one failure does no harm.
func (r *Reader) keepHidden(ctx context.Context) {
	ticks := time.NewTicker(r.Visibility / 3)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		r.mu.Lock()
		receipts := slices.Collect(maps.Keys(r.held))
		r.mu.Unlock()
		inBatches(receipts, func(batch []string) { r.renew(ctx, batch) })
	}
}

func (r *Reader) renew(ctx context.Context, receipts []string) {
	request, cancel := context.WithTimeout(ctx, min(patience, r.Visibility))
	defer cancel()
	each, err := r.queue.Hide(request, receipts, r.Visibility)
	r.mu.Lock()
	for i, refusal := range each {
		safe, held := r.held[receipts[i]]
		if refusal != nil && held && !safe { // any other may just have been deleted
			err = refusal
		}
	}
	r.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		r.notices.Warn(r.log, "cannot keep messages hidden, so they may be read twice", "error", err)
	}
}

func (r *Reader) keepDeleting(ctx context.Context) {
	retry := backoff.Retry{First: 100 * time.Millisecond, Most: 10 * time.Second}
	for {
		batch := r.nextSafe(ctx)
		if batch == nil {
			return
		}
		for {
			var err error
			batch, err = r.delete(ctx, batch)
			if ctx.Err() != nil {
				return
			}
			r.deleting.SetTrouble(err)
			if err == nil {
				break
			}
			r.notices.Warn(r.log, "cannot delete messages whose events are safe; trying again", "error", err)
			retry.Wait(ctx.Done())
		}
		retry.Reset()
	}
}

// nextSafe waits for a receipt, and a moment longer to fill its request. It returns nil when ctx ends.
func (r *Reader) nextSafe(ctx context.Context) (batch []string) {
	var gathered <-chan time.Time
	for len(batch) < aws.MaxBatch {
		select {
		case <-ctx.Done():
			return nil
		case <-gathered:
			return batch
		case receipt := <-r.safe:
			batch = append(batch, receipt)
		}
		if gathered == nil {
			gathered = time.After(10 * time.Millisecond)
		}
	}
	return batch
}

// delete makes one request, and returns the receipts to try again, with the reason.
func (r *Reader) delete(ctx context.Context, receipts []string) (again []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	each, err := r.queue.Delete(ctx, receipts)
	if err != nil {
		return receipts, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, outcome := range each {
		refusal, refused := errors.AsType[*aws.EntryError](outcome)
		if refused && !refusal.SenderFault {
			again = append(again, receipts[i])
			err = refusal
			continue
		}
		if refused {
			r.notices.Warn(r.log, "a message cannot be deleted, and will be read again", "error", refusal)
		}
		delete(r.held, receipts[i])
	}
	return again, err
}

// inBatches calls do for each request's worth of receipts, several at once, and waits.
func inBatches(receipts []string, do func(batch []string)) {
	parallel.Each(slices.Collect(slices.Chunk(receipts, aws.MaxBatch)), renewers, do)
}

// Trouble implements plugin.Troubled.
func (r *Reader) Trouble() error { return errors.Join(r.keeper.Trouble(), r.deleting.Trouble()) }

// Close deletes the messages whose events are safe, and shows the others to the queue's next reader.
func (r *Reader) Close() error {
	if r.stop == nil {
		return nil
	}
	r.stop()
	r.background.Wait()
	var safe, unfinished []string
	r.mu.Lock()
	for receipt, isSafe := range r.held {
		if isSafe {
			safe = append(safe, receipt)
		} else {
			unfinished = append(unfinished, receipt)
		}
	}
	clear(r.held)
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	inBatches(safe, func(batch []string) {
		if _, err := r.delete(ctx, batch); err != nil {
			r.notices.Warn(r.log, "messages could not be deleted, and will be read again", "error", err)
		}
	})
	inBatches(unfinished, func(batch []string) {
		_, _ = r.queue.Hide(ctx, batch, 0) // or else they come back a little later
	})
	return nil
}
