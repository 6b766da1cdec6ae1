package opentelemetry

import (
	"cmp"
	"math"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/plugin"
)

// RecordOptions make the input's events Fluent Bit's records.
type RecordOptions struct {
	Format      string `opt:"format,advanced" default:"event" enum:"event,fluent_bit" help:"fluent_bit makes records as Fluent Bit's input does: the body is the record, and the rest is its metadata."`
	Tag         string `opt:"tag,advanced" default:"v1_logs" help:"With the format fluent_bit, the records' tag."`
	BodyKey     string `opt:"body_key,advanced" help:"With the format fluent_bit, the key for the body. Default: a map is the record itself, and anything else goes under log."`
	MetadataKey string `opt:"metadata_key,advanced" default:"otlp" help:"With the format fluent_bit, the key in the record's metadata for its severity, attributes and ids."`
}

// adder returns the function that makes an event of a log record, and declares its fields.
func (o RecordOptions) adder(env *plugin.Env) func(*event.Batch, *otlp.Record) {
	if o.Format == "fluent_bit" {
		return o.addRecord
	}
	for _, option := range []string{"tag", "body_key", "metadata_key"} {
		if env.IsSet(option) {
			env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s applies only to the format fluent_bit", option).Hintf("remove it, or set format")
		}
	}
	for _, key := range []string{
		otlp.KeyMessage, otlp.KeyBody, otlp.KeyObserved, otlp.KeySeverityText, otlp.KeySeverityNumber, otlp.KeyTraceID, otlp.KeySpanID,
		otlp.KeyFlags, otlp.KeyEventName, otlp.KeyAttributes, otlp.KeyDropped, otlp.KeyResource, otlp.KeyScope,
	} {
		env.Sets(event.PathOf(key))
	}
	env.Sets(event.PathOf(event.MetadataKey, otlp.KeyUntimed))
	return addEvent
}

func (o RecordOptions) addRecord(b *event.Batch, r *otlp.Record) {
	a := &b.Arena
	root := r.Body.Object()
	_, isBytes := otlp.Bytes(root)
	if root == nil || isBytes || o.BodyKey != "" {
		root = a.Object(2)
		root.Set(a, cmp.Or(o.BodyKey, "log"), r.Body)
	}
	details := newFields(a, 8)
	if r.Observed != 0 {
		details.value(otlp.KeyObserved, event.Int(int64(min(r.Observed, math.MaxInt64))))
	}
	if r.Time != 0 {
		details.value(otlp.KeyTimestamp, event.Int(int64(min(r.Time, math.MaxInt64))))
	}
	details.details(r)
	details.value(otlp.KeyFlags, event.Int(int64(r.Flags))) // Fluent Bit has it even if it is 0
	attributes := newFields(a, 1)
	attributes.object(o.MetadataKey, details.Object)
	metadata := newFields(a, 5)
	metadata.value(event.TimestampKey, timeOf(b, r))
	metadata.value("tag", event.String(o.Tag))
	metadata.object("attributes", attributes.Object)
	metadata.object(otlp.KeyResource, r.Resource)
	metadata.object(otlp.KeyScope, r.Scope)
	b.Events = append(b.Events, event.Restore(a, root, metadata.Object))
}
