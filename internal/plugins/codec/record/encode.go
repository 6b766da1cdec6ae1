package record

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/wire/fluent"
)

func (c *codec) Encode(dst []byte, e *event.Event) ([]byte, error) {
	t, _ := e.Timestamp()
	switch c.Format {
	case "json_stream":
		return c.AppendJSON(dst, e), nil
	case "msgpack":
		dst = fluent.AppendTime(msgp.AppendArrayHeader(msgp.AppendArrayHeader(dst, 2), 2), t)
		dst = fluent.AppendValue(dst, attributesOf(e))
		return fluent.AppendValue(dst, e.Root().Value()), nil
	case "msgpack_map":
		return c.appendMap(dst, e, t), nil
	case "gelf":
		message, err := c.appendGELF(dst, e)
		return append(message, c.Separator...), err
	case "rfc5424", "rfc3164":
		return append(c.appendSyslog(dst, e), c.Separator...), nil
	case "datadog":
		return c.appendDatadog(dst, e), nil
	case "newrelic":
		return appendNewRelic(dst, e), nil
	case "json":
		dst = append(c.AppendJSON(append(dst, '['), e), ']')
	case "plain":
		dst = e.AppendJSON(dst)
	case "tagged":
		dst = append(append(dst, record.Tag(e)...), ": ["...)
		dst = append(appendNanos(dst, t), ", "...)
		dst = append(e.AppendJSON(dst), ']')
	case "printed":
		dst = append(append(append(dst, "[0] "...), record.Tag(e)...), ": [["...)
		dst = append(appendNanos(dst, t), ", "...)
		dst = append(appendPrinted(dst, attributesOf(e)), "], "...)
		dst = append(appendPrinted(dst, e.Root().Value()), ']')
	case "csv":
		dst = appendNanos(dst, t)
		for _, f := range e.Root().Fields() {
			dst = appendCell(append(dst, cmp.Or(c.Delimiter, ",")...), f.Value)
		}
	case "ltsv":
		dst = c.appendLTSV(dst, e, t)
	case "template":
		dst = c.appendTemplate(dst, e, t)
	case "value", "raw":
		v, found := c.value.Get(e.Root())
		if !found {
			return dst, fmt.Errorf("the record has no %s", c.ValueKey)
		}
		if v.Kind() == event.KindArray {
			dst = v.AppendJSON(dst)
		}
		dst = record.AppendText(dst, v)
		if c.Format == "raw" {
			return dst, nil
		}
	default:
		dst = c.AppendJSON(dst, e)
	}
	return append(dst, '\n'), nil
}

// Heading returns what a file starts with if e is its first record.
func (c *codec) Heading(e *event.Event) []byte {
	if !c.ColumnNames || c.Format != "csv" {
		return nil
	}
	names := []byte("timestamp")
	for _, f := range e.Root().Fields() {
		names = appendCell(append(names, cmp.Or(c.Delimiter, ",")...), event.String(f.Key))
	}
	return append(names, '\n')
}

// appendMap appends what AppendJSON does, as MessagePack.
func (c *codec) appendMap(dst []byte, e *event.Event, t time.Time) []byte {
	if _, has := e.Root().Get(c.DateKey); has || c.DateKey == "false" {
		return fluent.AppendValue(dst, e.Root().Value())
	}
	date, _ := new(event.JSONDecoder).Parse(nil, string(c.AppendDate(nil, t))) // it is one number or string
	dst = msgp.AppendMapHeader(dst, uint32(e.Root().Len()+1))
	dst = fluent.AppendValue(msgp.AppendString(dst, c.DateKey), date)
	for _, f := range e.Root().Fields() {
		dst = fluent.AppendValue(msgp.AppendString(dst, f.Key), f.Value)
	}
	return dst
}

func attributesOf(e *event.Event) event.Value {
	return cmp.Or(record.Attributes(e), new(event.Object)).Value()
}

// appendNanos appends seconds since 1970, with nine decimals.
func appendNanos(dst []byte, t time.Time) []byte {
	dst = strconv.AppendInt(dst, t.Unix(), 10)
	point := len(dst)
	dst = strconv.AppendInt(dst, 1e9+int64(t.Nanosecond()), 10)
	dst[point] = '.'
	return dst
}

// appendMicros appends seconds since 1970, with six decimals.
func appendMicros(dst []byte, t time.Time) []byte {
	return strconv.AppendFloat(dst, float64(t.Unix())+float64(t.Nanosecond())/1e9, 'f', 6, 64)
}

// appendPrinted appends a value as Fluent Bit prints one, with nothing escaped.
func appendPrinted(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindNull:
		return append(dst, "nil"...)
	case event.KindString, event.KindTime:
		return append(append(append(dst, '"'), v.Text()...), '"')
	case event.KindArray:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendPrinted(dst, item)
		}
		return append(dst, ']')
	case event.KindObject:
		dst = append(dst, '{')
		for i, f := range v.Object().Fields() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = append(appendPrinted(dst, event.String(f.Key)), "=>"...)
			dst = appendPrinted(dst, f.Value)
		}
		return append(dst, '}')
	}
	return record.AppendText(dst, v)
}

// appendCell is appendPrinted with the quotes of a text doubled, so that they cannot end the cell.
func appendCell(dst []byte, v event.Value) []byte {
	if text, isText := v.Str(); isText {
		v = event.String(strings.ReplaceAll(text, `"`, `""`))
	}
	return appendPrinted(dst, v)
}

func (c *codec) appendLTSV(dst []byte, e *event.Event, t time.Time) []byte {
	dst = appendMicros(append(append(dst, `"time"`...), c.LabelDelimiter...), t)
	for _, f := range e.Root().Fields() {
		dst = appendUnbroken(append(dst, cmp.Or(c.Delimiter, "\t")...), event.String(f.Key))
		dst = appendUnbroken(append(dst, c.LabelDelimiter...), f.Value)
	}
	return dst
}

// appendUnbroken is appendPrinted, but writes a text with a tab or a newline as JSON does.
func appendUnbroken(dst []byte, v event.Value) []byte {
	if text, _ := v.Str(); strings.ContainsAny(text, "\t\r\n") {
		return v.AppendJSON(dst)
	}
	return appendPrinted(dst, v)
}

// appendTemplate fills in the template. A {key} that the record lacks stays as it is.
func (c *codec) appendTemplate(dst []byte, e *event.Event, t time.Time) []byte {
	for part := range strings.SplitAfterSeq(c.Template, "}") {
		open := strings.LastIndexByte(part, '{')
		if open < 0 || !strings.HasSuffix(part, "}") {
			dst = append(dst, part...)
			continue
		}
		dst = append(dst, part[:open]...)
		key := part[open+1 : len(part)-1]
		v, found := e.Root().Get(key)
		switch {
		case key == "time":
			dst = appendMicros(dst, t)
		case !found:
			dst = append(dst, part[open:]...)
		case v.Kind() == event.KindString:
			dst = append(dst, v.Text()...)
		default:
			dst = appendPrinted(dst, v)
		}
	}
	return dst
}
