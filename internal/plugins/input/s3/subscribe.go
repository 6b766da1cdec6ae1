package s3

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/internal/wire/sqsreader"
	"github.com/sluice/sluice/plugin"
)

// subscriber finds objects from the notifications in a queue.
type subscriber struct {
	*sqsreader.Reader
	in *input
	// partly has what has been read of a message that will come back for its other objects.
	partly    *cache.Cache[uint64, progress]
	allowance *cache.Allowance
}

// progress has the objects of a message that are done with, by their place in it.
type progress map[int]object

func messageKey(m sqsreader.Message) uint64 { return xxhash.Sum64String(m.ID + m.Body) }

// objectBytes is about what an object takes in memory, its key included.
const objectBytes = 512

func (in *input) newSubscriber(env *plugin.Env) *subscriber {
	link := in.link.To(env, "SQS", "sqs_endpoint", cmp.Or(in.SQSEndpoint, in.Endpoint))
	allowance := cache.NewAllowance(env)
	return &subscriber{in.New(env, link, in.Queue, in.Threads), in, cache.New[uint64, progress](maxAwaited, allowance), allowance}
}

func (s *subscriber) Close() error { return errors.Join(s.Reader.Close(), s.allowance.Close()) }

func (s *subscriber) Run(ctx context.Context, sink plugin.Sink) error {
	return s.Reader.Run(ctx, sink, s.handle)
}

func (s *subscriber) handle(ctx context.Context, messages []sqsreader.Message, push func([]*event.Event) error) {
	for _, m := range messages {
		receipt := s.in.sequels.begin(ctx, push)
		if receipt == nil {
			m.End(ctx.Err())
			continue
		}
		done, unread := s.readAll(ctx, m, receipt.push)
		if unread != nil {
			s.in.fail(unread)
		}
		id, end, objects := messageKey(m), m.End, slices.Collect(maps.Values(done))
		receipt.sequel = func(ctx context.Context, err error) bool {
			switch {
			case err != nil:
			case unread == nil:
				objects = s.tidyAll(ctx, objects)
				if len(objects) > 0 { // the message stays hidden, since its return would repeat the events
					return false
				}
			case len(done) > 0:
				s.partly.Put(id, done, len(done)*objectBytes)
			}
			end(cmp.Or(err, unread))
			return true
		}
		receipt.Close(nil)
	}
}

// readAll pushes the events of the objects that a message announces, apart from those whose events
// became safe when it came before. It goes on past an object that is denied, and returns the first error.
func (s *subscriber) readAll(ctx context.Context, m sqsreader.Message, push func([]*event.Event) error) (done progress, unread error) {
	news, err := parseNotification(m.Body)
	if err != nil {
		s.in.notices.Warn(s.in.log, "a message is not a notification of S3; it is in the field message", "tag", tagUnreadable)
		var b event.Batch
		record.Fail(&b, m.Body, tagUnreadable)
		return nil, push(b.Events)
	}
	earlier, _ := s.partly.Get(messageKey(m))
	done = progress{}
	maps.Copy(done, earlier)
	for i, a := range news {
		if _, isDone := done[i]; isDone {
			continue
		}
		o, err := s.read(ctx, a, push)
		switch {
		case err == nil:
			done[i] = o
		case isGone(err):
			s.in.lose(err)
			done[i] = object{kept: true}
		case isFinal(err):
			unread = cmp.Or(unread, err)
		default: // the next would fare no better
			return done, cmp.Or(unread, err)
		}
	}
	return done, unread
}

// read reads an object, unless the options leave it out.
func (s *subscriber) read(ctx context.Context, a announced, push func([]*event.Event) error) (o object, err error) {
	keys := []string{a.key}
	if a.otherKey != "" && a.otherKey != a.key {
		keys = append(keys, a.otherKey)
	}
	for _, key := range keys {
		if !s.in.wants(a.bucket, key) {
			continue
		}
		var failure error
		o, failure = s.in.read(ctx, s.in.bucket(a.bucket), aws.Stored{Key: key, Version: a.version}, push)
		if !isFinal(failure) { // without the right to list, a missing object is denied
			return o, failure
		}
		if err == nil || isGone(err) {
			err = failure
		}
	}
	return object{kept: true}, err
}

// tidyAll returns the objects that have to be tried again.
func (s *subscriber) tidyAll(ctx context.Context, objects []object) (left []object) {
	for _, o := range objects {
		if !s.in.tidies(o) {
			continue
		}
		if err := s.in.tidy(ctx, o); err != nil {
			s.in.fail(err)
			left = append(left, o)
		}
	}
	if len(left) == 0 {
		s.in.failure.SetTrouble(nil)
	}
	return left
}
