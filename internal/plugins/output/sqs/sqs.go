// Package sqs is the output that sends events to an Amazon SQS queue.
package sqs

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Queue         string          `opt:"queue,required" help:"The name or the URL of the queue."`
	Owner         string          `opt:"queue_owner_aws_account_id" help:"The account that owns the queue, if it is another."`
	Codec         plugin.Codec    `opt:"codec" default:"json" help:"How an event becomes a message."`
	BatchEvents   int             `opt:"batch_events" default:"10" min:"1" max:"10" help:"The most messages in one request."`
	MaxSize       plugin.Size     `opt:"message_max_size" default:"256KiB" min:"1" help:"The most bytes in a message, and in a request. A larger message is dead-lettered."`
	Group         *event.Template `opt:"message_group_id" help:"The message's group, within which a FIFO queue keeps order. By default all the messages for such a queue are in one."`
	Deduplication *event.Template `opt:"message_deduplication_id" help:"A FIFO queue drops a message whose id it has seen in the last five minutes. By default each attempt has a new one."`
	aws.Connection
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("sqs", doc, newOutput) }

type output struct {
	Options
	link  *aws.Link
	queue *aws.Queue
	fifo  bool
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	link := o.Open(env, "SQS")
	out := &output{Options: o, link: link, queue: link.Queue(env, o.Queue, o.Owner), fifo: strings.HasSuffix(o.Queue, ".fifo")}
	if o.Group != nil {
		env.Reads("message_group_id", o.Group.Fields()...)
	}
	if o.Deduplication != nil {
		env.Reads("message_deduplication_id", o.Deduplication.Fields()...)
	}
	if o.Deduplication != nil && !out.fifo {
		env.Errorf(plugin.CodeInvalidOption, env.At("message_deduplication_id"), "message_deduplication_id needs a FIFO queue, whose name ends in .fifo")
	}
	if o.Deduplication != nil && o.Deduplication.IsStatic() {
		env.Errorf(plugin.CodeInvalidOption, env.At("message_deduplication_id"), "with one message_deduplication_id for all events, the queue would drop them").
			Hintf(`use a field, as in "%%{[event][id]}"`)
	}
	return out, nil
}

func (o *output) Policy() plugin.Policy { return plugin.Policy{MaxEvents: o.BatchEvents} }

func (o *output) Probe(ctx context.Context) error { return o.queue.Probe(ctx) }

func (o *output) Close() error {
	o.link.Transport.CloseIdleConnections()
	return nil
}

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	var messages []aws.Outgoing
	var indexes []int
	bytes := 0
	for i, e := range events {
		m, err := o.message(e)
		if err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		messages = append(messages, m)
		indexes = append(indexes, i)
		bytes += len(m.Body)
	}
	if len(messages) == 0 {
		return nil
	}
	if bytes > int(o.MaxSize) || len(messages) > o.BatchEvents {
		return plugin.ErrTooLarge
	}
	each, err := o.queue.Send(ctx, messages)
	for i, outcome := range each {
		r.Set(indexes[i], classify(outcome))
	}
	return classify(err)
}

func (o *output) message(e *event.Event) (m aws.Outgoing, err error) {
	body, err := o.Codec.Encode(nil, e)
	switch {
	case err != nil:
		return m, err
	case len(body) > int(o.MaxSize):
		return m, fmt.Errorf("the message has %d bytes, and message_max_size is %d", len(body), o.MaxSize)
	case len(body) == 0:
		return m, errors.New("the message is empty")
	case !utf8.Valid(body):
		return m, errors.New("the message is not UTF-8 text")
	}
	m.Body = string(body)
	if o.fifo {
		m.Group = "default"
		m.Deduplication = uuid.NewString()
	}
	if o.Group != nil {
		if m.Group, err = o.Group.Text(e); err != nil {
			return m, fmt.Errorf("message_group_id: %w", err)
		}
	}
	if o.Deduplication != nil && hasAll(e, o.Deduplication.Fields()) { // or all events that lack a field would share an id
		if m.Deduplication, err = o.Deduplication.Text(e); err != nil {
			return m, fmt.Errorf("message_deduplication_id: %w", err)
		}
	}
	return m, nil
}

func hasAll(e *event.Event, fields []event.Path) bool {
	for _, field := range fields {
		if v, _ := e.Get(field); v.IsNull() {
			return false
		}
	}
	return true
}

// classify returns the outcome for the error of a request, or of one of its messages.
func classify(err error) error {
	refusal := aws.RefusalOf(err)
	code := strings.TrimPrefix(refusal.Code, "AWS.SimpleQueueService.")
	if strings.Contains(code, "Throttl") || refusal.Status == http.StatusTooManyRequests {
		return plugin.Throttled(err, 0)
	}
	if code == "BatchRequestTooLong" || refusal.Status == http.StatusRequestEntityTooLarge {
		return plugin.Divisible(err)
	}
	if code != "InvalidMessageContents" && code != "InvalidParameterValue" && code != "MissingParameter" {
		return err // such as a missing queue or right, which is no fault of the events
	}
	if refusal.Status == 0 {
		return plugin.Rejected(err)
	}
	return plugin.Divisible(err)
}
