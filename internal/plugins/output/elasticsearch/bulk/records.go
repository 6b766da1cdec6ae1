package bulk

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// RecordOptions say how Fluent Bit's records become documents.
type RecordOptions struct {
	Index            string `opt:"index" default:"fluent-bit" help:"The index. It may hold strftime directives for the current time."`
	IndexAccessors   bool   `opt:"index_accessors" help:"Fills in the record accessors of an index that has any."`
	Type             string `opt:"document_type" help:"The _type, for a server before version 8."`
	LogstashFormat   bool   `opt:"logstash_format" help:"Names the index by a prefix and the record's date, in place of index."`
	Prefix           string `opt:"logstash_prefix" default:"logstash" help:"That prefix."`
	PrefixKey        string `opt:"logstash_prefix_key" help:"A key or record accessor whose value is the prefix, in records that have it."`
	Separator        string `opt:"logstash_prefix_separator" default:"-" help:"What follows the prefix."`
	DateFormat       string `opt:"logstash_dateformat" default:"%Y.%m.%d" help:"The strftime format of the date."`
	CurrentTimeIndex bool   `opt:"current_time_index" help:"Takes that date from the clock."`
	TimeKey          string `opt:"time_key" default:"@timestamp" help:"The key of the record's time. A record that has this key keeps its own value."`
	TimeFormat       string `opt:"time_key_format" default:"%Y-%m-%dT%H:%M:%S" help:"The strftime format of that time. Milliseconds and a Z follow it."`
	TimeNanos        bool   `opt:"time_key_nanos" help:"Writes nanoseconds in place of milliseconds."`
	TagKey           string `opt:"tag_key" help:"A key for the record's tag."`
	ReplaceDots      bool   `opt:"replace_dots" help:"Writes an underscore for each dot in a key, unless the record has that key too."`
	Operation        string `opt:"write_operation" default:"create" enum:"create,index,update,upsert" help:"The bulk action. update and upsert need an id."`
	IDKey            string `opt:"id_key" help:"A key or record accessor whose text is the document's id."`
	GenerateID       bool   `opt:"generate_id" help:"Without id_key, makes the id a hash of the document and its time, so that a record that is sent twice is stored once."`
}

// Records is the compiled form of RecordOptions.
type Records struct {
	RecordOptions
	// index is nil unless the option holds accessors.
	index, prefix record.Template
	id            record.Accessor
	updates       bool
}

// Compile reports wrong options to env.
func (o RecordOptions) Compile(env *plugin.Env) *Records {
	r := &Records{RecordOptions: o, updates: o.Operation == "update" || o.Operation == "upsert"}
	if o.IndexAccessors && strings.Contains(o.Index, "$") {
		r.index = record.ParseTemplate(o.Index)
	}
	if o.PrefixKey != "" {
		r.prefix = record.ParseTemplate("$" + strings.TrimPrefix(o.PrefixKey, "$"))
	}
	r.id, _ = record.ParseAccessor(o.IDKey)
	if r.updates && o.IDKey == "" && !o.GenerateID {
		env.Errorf(plugin.CodeMissingOption, env.At("write_operation"), "%s needs id_key or generate_id", o.Operation)
	}
	return r
}

// noID holds the place of a generated id until the document is written.
const noID = "00000000-0000-0000-0000-000000000000"

// encodeRecord is encode for a record.
func (c *encoder) encodeRecord(r *Records, e *event.Event) error {
	at, _ := e.Timestamp()
	at = at.UTC()
	action := r.Operation
	if r.updates {
		action = "update"
	}
	c.body = append(append(append(c.body, `{"`...), action...), `":{"_index":`...)
	start := len(c.body)
	c.text = r.appendIndex(c.text[:0], e, at)
	c.body, c.chosen = event.AppendJSONString(c.body, textview.Of(c.text)), span{}
	if r.index != nil || r.prefix != nil {
		c.chosen = span{start, len(c.body)}
	}
	if r.Type != "" {
		c.member(`,"_type":`, r.Type)
	}
	id, err := r.idOf(e)
	if err != nil {
		return err
	}
	if id != "" {
		c.member(`,"_id":`, id)
	}
	idEnd := len(c.body) - len(`"`)
	c.body = append(c.body, "}}\n"...)
	if r.Operation == "upsert" {
		c.body = append(c.body, `{"doc_as_upsert":true,"doc":`...)
	} else if r.updates {
		c.body = append(c.body, `{"doc":`...)
	}
	start = len(c.body)
	c.recordDocument(r, e, at)
	if r.GenerateID && r.IDKey == "" {
		sum := sha256.Sum256(binary.BigEndian.AppendUint64(c.body[start:], uint64(at.UnixNano())))
		c.text = fmt.Appendf(c.text[:0], "%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
		copy(c.body[idEnd-len(noID):], c.text)
	}
	if r.updates {
		c.body = append(c.body, '}')
	}
	c.body = append(c.body, '\n')
	return nil
}

func (r *Records) appendIndex(dst []byte, e *event.Event, at time.Time) []byte {
	switch {
	case r.LogstashFormat:
		dst, _ = r.prefix.Append(dst, e, nil)
		if len(dst) == 0 {
			dst = append(dst, r.Prefix...)
		}
		if r.CurrentTimeIndex {
			at = time.Now().UTC()
		}
		return strftime.AppendFormat(append(dst, r.Separator...), r.DateFormat, at)
	case r.index != nil:
		dst, _ = r.index.Append(dst, e, nil)
		return dst
	case strings.Contains(r.Index, "%"):
		return strftime.AppendFormat(dst, r.Index, time.Now().UTC())
	}
	return append(dst, r.Index...)
}

// idOf returns the record's id, noID if one is to be generated, or "" for none.
func (r *Records) idOf(e *event.Event) (string, error) {
	if r.IDKey == "" {
		if r.GenerateID {
			return noID, nil
		}
		return "", nil
	}
	v, _ := r.id.Get(e.Root())
	id, _ := v.Str()
	switch {
	case len(id) > maxID:
		return "", fmt.Errorf("the document's id has %d bytes, and the most is %d", len(id), maxID)
	case id == "" && r.updates:
		return "", fmt.Errorf("%s needs an id, and the record has no text in %s", r.Operation, r.IDKey)
	}
	return id, nil
}

func (c *encoder) recordDocument(r *Records, e *event.Event, at time.Time) {
	start := len(c.body)
	if _, has := e.Root().Get(r.TimeKey); !has {
		fraction := ".000Z"
		if r.TimeNanos {
			fraction = ".000000000Z"
		}
		c.text = at.AppendFormat(strftime.AppendFormat(c.text[:0], r.TimeFormat, at), fraction)
		c.member(",", r.TimeKey)
		c.member(":", textview.Of(c.text))
	}
	if _, has := e.Root().Get(r.TagKey); !has && r.TagKey != "" {
		c.member(",", r.TagKey)
		c.member(":", record.Tag(e))
	}
	own := len(c.body)
	switch {
	case e.Root().Len() == 0:
		c.body = append(c.body, '}')
	case r.ReplaceDots:
		c.body = appendUndotted(c.body, e.Root().Value())
		c.body[own] = ','
	default:
		c.body = e.AppendJSON(c.body)
		c.body[own] = ','
	}
	c.body[start] = '{'
}

// appendUndotted appends the JSON of v with underscores for the dots in its keys.
func appendUndotted(dst []byte, v event.Value) []byte {
	start := len(dst)
	switch {
	case len(v.Items()) > 0:
		for _, item := range v.Items() {
			dst = appendUndotted(append(dst, ','), item)
		}
		dst[start] = '['
		return append(dst, ']')
	case v.Object().Len() > 0:
		for _, f := range v.Object().Fields() {
			key := strings.ReplaceAll(f.Key, ".", "_")
			if _, taken := v.Object().Get(key); taken {
				key = f.Key
			}
			dst = event.AppendJSONString(append(dst, ','), key)
			dst = appendUndotted(append(dst, ':'), f.Value)
		}
		dst[start] = '{'
		return append(dst, '}')
	}
	return v.AppendJSON(dst)
}
