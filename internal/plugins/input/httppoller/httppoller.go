// Package httppoller is the input that requests URLs on a schedule.
package httppoller

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/schedule"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	URLs           plugin.Map[string, event.Value] `opt:"urls,required" help:"Names and their requests: a URL, or a hash of url, method, headers, body, params, query, user and password."`
	Schedule       plugin.Map[string, string]      `opt:"schedule,required" help:"One of cron, every, interval, at and in, with its value."`
	Codec          plugin.Codec                    `opt:"codec" default:"json" help:"Turns each response into events."`
	Target         event.Path                      `opt:"target" help:"The field that takes what the codec gives. Without it, that is the event."`
	MetadataTarget event.Path                      `opt:"metadata_target" default:"@metadata" help:"The field that takes the details of the request and response."`
	httpclient.Options
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("http_poller", doc, newInput) }

type input struct {
	Options
	*httpclient.Client
	when     schedule.Schedule
	requests []request
	ecs      bool
	host     event.Value
	log      *slog.Logger
	memory   *budget.Account
	notices  notice.Limiter
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := &input{Options: o, Client: o.New(env), ecs: env.ECS(), host: event.String(env.Hostname), log: env.Log, memory: env.Memory(plugin.Reading)}
	for _, entry := range o.URLs {
		r, err := newRequest(entry.Key, entry.Value)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("urls", entry.Key), "the request %q: %v", entry.Key, err)
		}
		in.requests = append(in.requests, r)
	}
	err := errors.New("it takes exactly one of cron, every, interval, at and in")
	if len(o.Schedule) == 1 && slices.Contains(schedule.Kinds(), o.Schedule[0].Key) {
		in.when, err = schedule.Parse(o.Schedule[0].Key, o.Schedule[0].Value)
		if o.Schedule[0].Key == "every" {
			in.when = in.when.AtOnce()
		}
	}
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("schedule"), "schedule: %v", err).Hintf(`write, for example, { every => "1m" } or { cron => "0 * * * * UTC" }`)
	}
	return in, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	return in.when.Run(ctx, func() error {
		var polls sync.WaitGroup
		failures := make([]error, len(in.requests))
		for i := range in.requests {
			polls.Go(func() { failures[i] = in.poll(ctx, &in.requests[i], sink) })
		}
		polls.Wait()
		return cmp.Or(failures...)
	})
}

// poll fails only if the sink does. It waits for as much memory as the last response took.
func (in *input) poll(ctx context.Context, r *request, sink plugin.Sink) error {
	if in.memory.Reserve(ctx, r.lastBytes) != nil {
		return nil // stopping is no failure
	}
	defer in.memory.Release(r.lastBytes)
	start := time.Now()
	response, err := in.Do(ctx, r.Request)
	took := time.Since(start)
	details, target := in.requestDetails(r, took), event.Path{}
	var b event.Batch
	b.Drain = func(events []*event.Event) error {
		for i, e := range events {
			if !target.IsZero() {
				e = nest(&b, e, target)
			}
			for _, d := range details {
				if err := e.Set(d.field, d.value); err != nil {
					in.notices.Warn(in.log, "cannot add the details of a request", "name", r.name, "error", err)
				}
			}
			events[i] = e
		}
		return sink.Push(events)
	}
	switch {
	case err != nil && ctx.Err() != nil: // stopping is no failure of the request
	case err != nil:
		in.notices.Warn(in.log, "a request failed", "name", r.name, "error", err)
		b.New().Tag("_http_request_failure")
		details = append(details, in.failureDetails(r, took, err)...)
	case len(response.Body) == 0:
		b.New()
		details = append(details, in.responseDetails(response)...)
	default:
		more := max(len(response.Body)-r.lastBytes, 0)
		in.memory.Charge(more)
		defer in.memory.Release(more)
		r.lastBytes = len(response.Body)
		details, target = append(details, in.responseDetails(response)...), in.Target
		d := in.Codec.NewDecoder()
		d.Decode(&b, textview.Of(response.Body))
		d.Flush(&b)
	}
	return b.Finish()
}

// nest returns an event that has the fields of decoded at target, or decoded if it cannot.
func nest(b *event.Batch, decoded *event.Event, target event.Path) *event.Event {
	e := event.New(&b.Arena, b.Now())
	if e.Set(target, decoded.Root().Value()) != nil {
		return decoded
	}
	return e
}
