package loki

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/textview"
)

// line returns the line of e. It is valid until the next call.
func (b *batch) line(e *event.Event) string {
	o := &b.out.opts
	if o.LineFormat == "message" {
		if v, _ := e.Get(o.MessageField); !v.IsNull() {
			return v.Text()
		}
	}
	data := e.Root().Value()
	for _, path := range o.OmitFields {
		data = without(&b.arena, data, path.Keys())
	}
	if fields := data.Object().Fields(); len(fields) == 1 && o.DropSingleKey != "off" {
		data = fields[0].Value
		if text, ok := data.Str(); ok && (o.DropSingleKey == "raw" || o.LineFormat == "key_value") {
			return text
		}
		if o.LineFormat == "key_value" {
			b.text = appendLogfmtValue(b.text[:0], data)
			return textview.Of(b.text)
		}
	}
	if o.LineFormat == "key_value" {
		b.text = appendLogfmt(b.text[:0], data.Object())
	} else {
		b.text = data.AppendJSON(b.text[:0])
	}
	return textview.Of(b.text)
}

// without returns v less the part that the keys lead to. It only reads v.
func without(a *event.Arena, v event.Value, keys []string) event.Value {
	if v.Kind() == event.KindArray {
		i, err := strconv.Atoi(keys[0])
		if err != nil || i < 0 || i >= len(v.Items()) {
			return v
		}
		items := slices.Clone(v.Items())
		if len(keys) == 1 {
			return event.Array(slices.Delete(items, i, i+1)...)
		}
		items[i] = without(a, items[i], keys[1:])
		return event.Array(items...)
	}
	if _, found := v.Object().Get(keys[0]); !found {
		return v
	}
	rest := a.Object(v.Object().Len())
	for _, f := range v.Object().Fields() {
		switch {
		case f.Key != keys[0]:
			rest.Set(a, f.Key, f.Value)
		case len(keys) > 1:
			rest.Set(a, f.Key, without(a, f.Value, keys[1:]))
		}
	}
	return rest.Value()
}

func appendLogfmt(dst []byte, o *event.Object) []byte {
	for i, f := range o.Fields() {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, strings.Map(keyRune, f.Key)...)
		dst = appendLogfmtValue(append(dst, '='), f.Value)
	}
	return dst
}

// keyRune replaces what would end a key.
func keyRune(r rune) rune {
	if r <= ' ' || r == '=' || r == '"' {
		return '_'
	}
	return r
}

// appendLogfmtValue appends v as Fluent Bit does, but escapes what is between the outer quotes.
func appendLogfmtValue(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindArray, event.KindObject:
		quoted := appendUnescaped(nil, v)
		return event.AppendJSONString(dst, textview.Of(quoted[1:len(quoted)-1]))
	case event.KindFloat:
		return append(dst, record.NumberText(v)...)
	}
	return v.AppendJSON(dst)
}

func appendUnescaped(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindString:
		dst = append(append(dst, '"'), v.Text()...)
		return append(dst, '"')
	case event.KindArray:
		dst = append(dst, `"[`...)
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = appendUnescaped(dst, item)
		}
	case event.KindObject:
		dst = append(dst, `"map[`...)
		for i, f := range v.Object().Fields() {
			if i > 0 {
				dst = append(dst, ' ')
			}
			dst = append(append(dst, f.Key...), ':')
			dst = appendUnescaped(dst, f.Value)
		}
	default:
		return appendLogfmtValue(dst, v)
	}
	return append(dst, `]"`...)
}
