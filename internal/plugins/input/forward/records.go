package forward

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/wire/fluent"
	"github.com/sluice/sluice/plugin"
)

// RecordOptions are the options with which the input makes Fluent Bit's records.
type RecordOptions struct {
	Records   bool   `opt:"records" help:"Makes Fluent Bit's records, which have the sender's tag and none of Logstash's fields."`
	RecordTag string `opt:"record_tag,advanced" help:"With records, a tag in place of the sender's."`
	TagPrefix string `opt:"tag_prefix,advanced" help:"With records, text to put before the sender's tag."`
}

func (o *RecordOptions) check(env *plugin.Env) {
	for _, option := range []string{"target", "tag_field"} {
		if o.Records && env.IsSet(option) {
			env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s does not apply to records", option)
		}
	}
	if !o.Records && o.RecordTag+o.TagPrefix != "" {
		env.Errorf(plugin.CodeMissingOption, env.At("records"), "record_tag and tag_prefix need records")
	}
}

// tagOf returns the tag of records that were sent with the given one.
func (o *RecordOptions) tagOf(sent string) string {
	if o.RecordTag != "" && o.TagPrefix == "" {
		return o.RecordTag
	}
	return o.TagPrefix + sent
}

// addRecord adds the record of an entry, whose first value is header.
func addRecord(b *event.Batch, tag string, header, body event.Value) {
	fields := body.Object()
	if fields == nil {
		fields = b.Arena.Object(1)
		fields.Set(&b.Arena, "log", body)
	}
	at := fluent.RecordTime(header, b.Now())
	e := record.New(&b.Arena, fields, at, event.String(tag))
	record.SetAttributes(e, fluent.EntryMetadata(header))
	b.Events = append(b.Events, e)
}

// sampleRecords reads each sample line of a trial as the JSON of a record, or of [tag, time, record].
type sampleRecords struct{ *input }

func (s sampleRecords) Decode(b *event.Batch, line string) {
	v, err := s.limits.JSON(false).Parse(&b.Arena, line)
	if err != nil {
		v = event.String(line)
	}
	if message := v.Items(); len(message) == 3 {
		addRecord(b, s.records.tagOf(message[0].Text()), message[1], message[2])
		return
	}
	addRecord(b, s.records.tagOf("sample"), event.Null(), v)
}

func (sampleRecords) Flush(*event.Batch) {}

func (sampleRecords) Held() int { return 0 }
