// Package sqs is the input that reads an Amazon SQS queue.
package sqs

import (
	"context"
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/wire/sqsreader"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Queue     string       `opt:"queue,required" help:"The name or the URL of the queue."`
	Codec     plugin.Codec `opt:"codec" default:"json" help:"How a message becomes events."`
	Threads   int          `opt:"threads" default:"1" min:"1" max:"1024" help:"How many requests, each for up to ten messages, are made at once."`
	IDField   event.Path   `opt:"id_field" help:"The field that takes the message's id."`
	MD5Field  event.Path   `opt:"md5_field" help:"The field that takes the MD5 of the message."`
	SentField event.Path   `opt:"sent_timestamp_field" help:"The field that takes the time, in whole seconds, at which the message was sent."`
	sqsreader.Options
	aws.Connection
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("sqs", doc, newInput) }

type input struct {
	*sqsreader.Reader
	options Options
	link    *aws.Link
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	env.Sets()
	for _, field := range []event.Path{o.IDField, o.MD5Field, o.SentField} {
		if !field.IsZero() {
			env.Sets(field)
		}
	}
	link := o.Open(env, "SQS")
	return &input{o.New(env, link, o.Queue, o.Threads), o, link}, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	return in.Reader.Run(ctx, sink, in.handle)
}

func (in *input) Close() error {
	defer in.link.Transport.CloseIdleConnections()
	return in.Reader.Close()
}

func (in *input) handle(_ context.Context, messages []sqsreader.Message, push func([]*event.Event) error) {
	var b event.Batch
	decoder := in.options.Codec.NewDecoder()
	for _, m := range messages {
		start := b.Mark()
		decoder.Decode(&b, m.Body)
		decoder.Flush(&b)
		events := b.Since(start)
		if len(events) == 0 {
			m.End(nil)
			continue
		}
		for _, e := range events {
			set(e, in.options.IDField, event.String(m.ID))
			set(e, in.options.MD5Field, event.String(m.MD5))
			set(e, in.options.SentField, event.Unix(m.Sent.Unix(), 0))
		}
		event.Bind(events, true, m.End)
	}
	if len(b.Events) > 0 {
		_ = push(b.Events) // a refusal reaches the acknowledgements, and ends Run
	}
}

func set(e *event.Event, field event.Path, v event.Value) {
	if !field.IsZero() && e.Set(field, v) != nil {
		e.Tag(plugin.InputFailureTag)
	}
}
