package s3

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/text/record"
	"github.com/sluice/sluice/internal/wire/sqsreader"
	"github.com/sluice/sluice/plugin"
)

// subscriber finds objects from the notifications in a queue.
type subscriber struct {
	*sqsreader.Reader
	in *input
}

func (in *input) newSubscriber(env *plugin.Env) *subscriber {
	link := in.link.To(env, "SQS", "sqs_endpoint", cmp.Or(in.SQSEndpoint, in.Endpoint))
	return &subscriber{in.New(env, link, in.Queue, in.Threads), in}
}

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
		objects, err := s.readAll(ctx, m.Body, receipt.push)
		if err != nil {
			s.in.fail(err)
		}
		end := m.End
		receipt.sequel = func(ctx context.Context, err error) bool {
			if err == nil {
				objects = s.tidyAll(ctx, objects)
				if len(objects) > 0 { // the message stays hidden, since its return would repeat the events
					return false
				}
			}
			end(err)
			return true
		}
		receipt.Close(err)
	}
}

// readAll pushes the events of the objects that a message announces, and returns those objects.
func (s *subscriber) readAll(ctx context.Context, body string, push func([]*event.Event) error) (objects []object, err error) {
	news, err := parseNotification(body)
	if err != nil {
		s.in.notices.Warn(s.in.log, "a message is not a notification of S3; it is in the field message", "tag", tagUnreadable)
		var b event.Batch
		record.Fail(&b, body, tagUnreadable)
		return nil, push(b.Events)
	}
	for _, a := range news {
		o, err := s.read(ctx, a, push)
		if isGone(err) {
			s.in.lose(err)
			continue
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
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
