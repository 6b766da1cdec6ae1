// Package ec2 is the filter that adds what EC2 knows of the machine, as Fluent Bit's aws filter does.
package ec2

import (
	"context"
	_ "embed"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Keys          []string      `opt:"keys" default:"az,ec2_instance_id" enum:"az,ec2_instance_id,ec2_instance_type,private_ip,vpc_id,ami_id,account_id,hostname" help:"The fields to add."`
	Tags          bool          `opt:"instance_tags" help:"Adds the instance's tags as fields too."`
	TagsInclude   []string      `opt:"tags_include" help:"The only tags to add."`
	TagsExclude   []string      `opt:"tags_exclude" help:"Tags to leave out."`
	RetryInterval time.Duration `opt:"retry_interval" default:"300" min:"0" help:"The wait before asking again after a failure."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("ec2", doc, newFilter) }

type filter struct {
	Options
	instance aws.Instance
	log      *slog.Logger

	mu       sync.Mutex
	fields   []event.Field
	complete bool
	retryAt  time.Time
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	return &filter{Options: o, instance: aws.NewInstance(httpclient.Transport{}.New()), log: env.Log}, nil
}

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	fields := f.known(ctx)
	for e := range b.All() {
		for _, field := range fields {
			e.Root().Set(b.Arena, field.Key, field.Value)
		}
		b.Matched(e)
	}
	return nil
}

// known returns the fields that are known, having asked for them if some are missing and it is time to.
func (f *filter) known(ctx context.Context) []event.Field {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.complete || time.Now().Before(f.retryAt) {
		return f.fields
	}
	fields, err := f.ask(ctx)
	if len(fields) >= len(f.fields) {
		f.fields = fields
	}
	f.complete, f.retryAt = err == nil, time.Now().Add(f.RetryInterval)
	if err != nil {
		f.log.Warn("cannot read the instance's metadata; events go on without what is missing", "retry_in", f.RetryInterval, "error", err)
	}
	return f.fields
}

// ask returns the fields that it got before the first failure.
func (f *filter) ask(ctx context.Context) (fields []event.Field, err error) {
	for _, key := range f.Keys {
		text, err := f.value(ctx, key)
		if err != nil {
			return fields, err
		}
		fields = append(fields, event.Field{Key: key, Value: event.String(text)})
	}
	if !f.Tags {
		return fields, nil
	}
	names, err := f.instance.Metadata(ctx, "tags/instance")
	for name := range strings.FieldsSeq(names) {
		if slices.Contains(f.TagsExclude, name) || len(f.TagsInclude) > 0 && !slices.Contains(f.TagsInclude, name) {
			continue
		}
		text, err := f.instance.Metadata(ctx, "tags/instance/"+name)
		if err != nil {
			return fields, err
		}
		fields = append(fields, event.Field{Key: name, Value: event.String(text)})
	}
	return fields, err
}

func (f *filter) value(ctx context.Context, key string) (string, error) {
	switch key {
	case "account_id":
		return f.instance.Account(ctx)
	case "vpc_id":
		mac, err := f.instance.Metadata(ctx, "mac")
		if err != nil {
			return "", err
		}
		return f.instance.Metadata(ctx, "network/interfaces/macs/"+mac+"/vpc-id")
	}
	paths := map[string]string{
		"az": "placement/availability-zone", "ec2_instance_id": "instance-id", "ec2_instance_type": "instance-type",
		"private_ip": "local-ipv4", "ami_id": "ami-id", "hostname": "hostname",
	}
	return f.instance.Metadata(ctx, paths[key])
}
