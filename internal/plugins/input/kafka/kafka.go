// Package kafka is the input that reads Kafka topics as a member of a consumer group.
package kafka

import (
	"context"
	_ "embed"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/internal/queue/kafka/consumer"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/jsonevent"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("kafka", doc, newInput) }

type input struct {
	Options
	config consumer.Config
	// metadata is where a record's properties go; it is zero if they are not wanted.
	metadata event.Path
	limits   plugin.Limits
	// registry is nil without schema_registry_url.
	registry   *registry
	newDecoder func() plugin.Decoder
	members    atomic.Pointer[[]*consumer.Consumer]
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	in := &input{Options: o, config: o.config(env), limits: env.Limits, registry: o.open(env)}
	if o.Codec != nil {
		in.newDecoder = o.Codec.NewDecoder
	}
	in.members.Store(new([]*consumer.Consumer))
	if env.Sets(); o.DecorateEvents != "none" && o.DecorateEvents != "false" {
		in.metadata = event.MustPath("[@metadata][kafka]")
		env.Sets(in.metadata)
	}
	if o.Envelope != "" {
		env.Sets(event.Path{})
		load.SiteOf(env).Hooks.Decoder = func() plugin.Decoder {
			return &sample.Decoder{Decoder: sampleEnvelopes{in.newDecoder(), in}, Parses: true}
		}
	}
	if o.Envelope != "" && (env.IsSet("codec") || in.registry != nil) {
		env.Errorf(plugin.CodeInvalidOption, env.At("envelope"), "envelope takes the place of codec and schema_registry_url")
	}
	if in.registry != nil && !env.IsSet("codec") {
		in.newDecoder = jsonDecoders(env)
		load.SiteOf(env).Hooks.Decoder = func() plugin.Decoder { // a sample is a record's JSON
			return &sample.Decoder{Decoder: sample.Messages(in.newDecoder()), Parses: true}
		}
	}
	return in, nil
}

// jsonDecoders returns what makes decoders like those of the json codec.
func jsonDecoders(env *plugin.Env) func() plugin.Decoder {
	json, frames := jsonevent.Target{}.Format(env), framing.Options{}.Format(env)
	return func() plugin.Decoder {
		parser := json.NewParser()
		if env.ECS() {
			parser.Original = jsonevent.OriginalIfAlone
		}
		return frames.Messages(parser.Parse)
	}
}

// Start makes the consumers, which connect in the background.
func (in *input) Start(context.Context) error {
	var members []*consumer.Consumer
	for i := range in.ConsumerThreads {
		config, suffix := in.config, "-"+strconv.Itoa(i)
		config.Client = append(slices.Clone(config.Client), kgo.ClientID(in.ClientID+suffix))
		if in.ConsumerThreads == 1 {
			suffix = ""
		}
		if in.GroupInstanceID != "" {
			config.Client = append(config.Client, kgo.InstanceID(in.GroupInstanceID+suffix))
		}
		c, err := consumer.Start(config)
		if err != nil {
			together(members, (*consumer.Consumer).Close)
			return err
		}
		members = append(members, c)
	}
	in.members.Store(&members)
	return nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var failure atomic.Pointer[error]
	together(*in.members.Load(), func(c *consumer.Consumer) {
		defer stop()
		if _, err := private.Guard(func() error { in.newReader(c).run(ctx, sink); return nil }); err != nil {
			failure.Store(&err)
		}
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close commits what the pipeline's drain has ended.
func (in *input) Close() error {
	together(*in.members.Swap(new([]*consumer.Consumer)), (*consumer.Consumer).Close)
	if in.registry != nil {
		return in.registry.close()
	}
	return nil
}

// Drops implements plugin.Dropping.
func (in *input) Drops() map[string]int64 {
	var expired, oversized int64
	for _, c := range *in.members.Load() {
		expired, oversized = expired+c.Expired(), oversized+c.Skipped()
	}
	return map[string]int64{"expired": expired, "oversized": oversized}
}

func (in *input) Trouble() error {
	for _, c := range *in.members.Load() {
		if err := c.Trouble(); err != nil {
			return err
		}
	}
	if in.registry != nil {
		return in.registry.Trouble()
	}
	return nil
}

func together(members []*consumer.Consumer, do func(*consumer.Consumer)) {
	var all sync.WaitGroup
	for _, c := range members {
		all.Go(func() { do(c) })
	}
	all.Wait()
}
