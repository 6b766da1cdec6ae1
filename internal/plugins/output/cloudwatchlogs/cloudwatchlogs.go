// Package cloudwatchlogs is the output that sends events to Amazon CloudWatch Logs.
package cloudwatchlogs

import (
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/parallel"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Group        []string   `opt:"log_group_name,required" help:"The log group, which may be a template. Of several, the first whose fields the event has counts."`
	Stream       []string   `opt:"log_stream_name,required" help:"The log stream, chosen like the group."`
	MessageField event.Path `opt:"message_field" help:"The field to send. Without this option, or if the field is missing or empty, the whole event is sent as JSON."`
	pick.Syntax

	CreateGroup bool   `opt:"auto_create_group" default:"true" help:"Creates a group that is missing. A stream always is."`
	Retention   int    `opt:"log_retention_days" help:"How long a group that is created keeps events. Default: for ever."`
	GroupClass  string `opt:"log_group_class" enum:"STANDARD,INFREQUENT_ACCESS" help:"The class of a group that is created."`
	LogFormat   string `opt:"log_format,advanced" help:"With json/emf, CloudWatch takes metrics from the events."`
	aws.Connection
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("cloudwatch_logs", doc, newOutput) }

// streamsAtOnce is how many streams one attempt writes to at the same time.
const streamsAtOnce = 8

type output struct {
	opts          Options
	link          *aws.Link
	api           *aws.API
	header        http.Header
	group, stream namer
	log           *slog.Logger
	now           func() time.Time
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	link := o.Open(env, "CLOUDWATCH_LOGS")
	out := &output{
		opts: o, link: link, api: link.API("logs", "Logs_20140328"), log: env.Log, now: time.Now,
		group:  newNamer(env, o.Syntax, "log_group_name", o.Group, checkGroup),
		stream: newNamer(env, o.Syntax, "log_stream_name", o.Stream, checkStream),
	}
	if o.LogFormat != "" {
		out.header = http.Header{"X-Amzn-Logs-Format": {httpclient.HeaderValue(o.LogFormat)}}
	}
	days := []int{1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653}
	if o.Retention != 0 && !slices.Contains(days, o.Retention) {
		env.Errorf(plugin.CodeInvalidOption, env.At("log_retention_days"), "log_retention_days takes one of %v", days)
	}
	return out, nil
}

func (out *output) Policy() plugin.Policy { return plugin.Policy{MaxEvents: maxEvents} }

func (out *output) Close() error {
	out.link.Transport.CloseIdleConnections()
	return nil
}

// Probe asks for one group. A denial is a good answer, since a sender needs no right to that.
func (out *output) Probe(ctx context.Context) error {
	_, err := out.api.Call(ctx, "DescribeLogGroups", nil, []byte(`{"limit":1}`))
	if aws.RefusalOf(err).Code == codeDenied {
		return nil
	}
	return err
}

func (out *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	outcomes := make([]error, len(events))
	parallel.Each(out.sort(events, outcomes), streamsAtOnce, func(s *stream) { out.sendStream(ctx, s, outcomes) })
	for i, err := range outcomes {
		if err != nil {
			r.Set(i, err)
		}
	}
	return nil
}
