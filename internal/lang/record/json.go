package record

import (
	"cmp"
	"strconv"
	"time"

	"github.com/sluice/sluice/event"
)

// Dated are the options of a plugin that writes a record as a JSON object that starts with its time.
type Dated struct {
	DateKey    string `opt:"date_key" default:"date" help:"The key of the record's time in JSON, or false for none. A record that has this key keeps its own value."`
	DateFormat string `opt:"date_format" default:"double" enum:"double,iso8601,iso8601_ns,java_sql_timestamp,epoch,epoch_ms" help:"How that time is written."`
	Metadata   bool   `opt:"with_metadata" help:"Writes a record's metadata, and its OpenTelemetry resource and scope, under the key __internal__ in JSON, if it has any."`
}

const internalKey = "__internal__"

// AppendJSON appends the record.
func (d *Dated) AppendJSON(dst []byte, e *event.Event) []byte {
	start := len(dst)
	if _, has := e.Root().Get(d.DateKey); !has && d.DateKey != "false" {
		t, _ := e.Timestamp()
		dst = d.AppendDate(append(event.AppendJSONString(append(dst, ','), d.DateKey), ':'), t)
	}
	if d.Metadata {
		dst = appendInternal(dst, e)
	}
	if len(dst) == start {
		return e.AppendJSON(dst)
	}
	dst[start] = '{'
	if e.Root().Len() == 0 {
		return append(dst, '}')
	}
	brace := len(dst)
	dst = e.AppendJSON(dst)
	dst[brace] = ','
	return dst
}

// appendInternal appends a comma and the field with a record's metadata, if there is any.
func appendInternal(dst []byte, e *event.Event) []byte {
	attributes, group := Attributes(e), Origin(nil, e)
	if attributes.Len() == 0 && group == nil {
		return dst
	}
	if _, has := e.Root().Get(internalKey); has {
		return dst
	}
	dst = append(dst, `,"`+internalKey+`":{`...)
	if group != nil {
		dst = append(group.Value().AppendJSON(append(dst, `"group_attributes":`...)), ',')
	}
	dst = cmp.Or(attributes, new(event.Object)).Value().AppendJSON(append(dst, `"log_metadata":`...))
	return append(dst, '}')
}

// AppendDate appends a time as JSON.
func (d *Dated) AppendDate(dst []byte, t time.Time) []byte {
	switch d.DateFormat {
	case "iso8601":
		dst = t.AppendFormat(dst, `"2006-01-02T15:04:05.000000Z"`)
	case "iso8601_ns":
		dst = t.AppendFormat(dst, `"2006-01-02T15:04:05.000000000Z"`)
	case "java_sql_timestamp":
		dst = t.AppendFormat(dst, `"2006-01-02 15:04:05.000000"`)
	case "epoch":
		dst = strconv.AppendInt(dst, t.Unix(), 10)
	case "epoch_ms":
		dst = strconv.AppendInt(dst, t.UnixMilli(), 10)
	default:
		dst = AppendFloat(dst, float64(t.Unix())+float64(t.Nanosecond())/1e9)
	}
	return dst
}

// AppendFloat appends a float as Fluent Bit writes one: with a fraction, in up to 16 digits.
func AppendFloat(dst []byte, f float64) []byte {
	if f == float64(int64(f)) {
		return strconv.AppendFloat(dst, f, 'f', 1, 64)
	}
	return strconv.AppendFloat(dst, f, 'g', 16, 64)
}
