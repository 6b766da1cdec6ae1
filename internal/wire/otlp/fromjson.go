package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// FromJSON converts the JSON of a message to protobuf. Unknown fields are skipped, as the
// specification asks, but a request with nothing else is an error, since it was meant for another API.
func FromJSON(m Message, json string, limits plugin.Limits) ([]byte, error) {
	o := outline{
		text: json, rest: strings.TrimPrefix(json, "\uFEFF"), resetAt: len(json), decoder: limits.JSON(false), out: make([]byte, 0, len(json)/2),
	}
	err := o.message(m)
	if err == nil && o.rest != "" {
		err = o.syntaxError("text after the value")
	}
	if syntax, ok := errors.AsType[*event.JSONError](err); ok {
		return nil, syntax
	}
	if err != nil {
		return nil, fmt.Errorf("the JSON is not OTLP: $%w", err)
	}
	if m == RequestMessage && len(o.out) == 0 && o.firstKey != "" && fieldNamed(m, o.firstKey) == nil {
		return nil, fmt.Errorf("the JSON is not an OTLP logs request: it has %.40q, and no resourceLogs", o.firstKey)
	}
	return o.out, nil
}

// fieldNamed takes a name in lower camel case, or as the .proto file has it.
func fieldNamed(m Message, name string) *field {
	fields := schema[m]
	for i := range fields {
		if fields[i].name == name {
			return &fields[i]
		}
	}
	name = strings.ReplaceAll(name, "_", "")
	for i := range fields {
		if strings.EqualFold(fields[i].name, name) {
			return &fields[i]
		}
	}
	return nil
}

// appendFromJSON appends the fields of a message. An error's text goes on from the message's path.
func appendFromJSON(dst []byte, m Message, v event.Value) (_ []byte, err error) {
	if v.Kind() != event.KindObject && !v.IsNull() {
		return nil, errors.New(" must be an object")
	}
	for _, member := range v.Object().Fields() {
		dst, err = appendMember(dst, fieldNamed(m, member.Key), member.Value)
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// appendMember appends nothing for a null, or for an unknown field, which is nil.
func appendMember(dst []byte, f *field, v event.Value) ([]byte, error) {
	if f == nil || v.IsNull() {
		return dst, nil
	}
	dst, err := f.appendFromJSON(dst, v)
	if err != nil {
		return nil, fmt.Errorf(".%s%w", f.name, err)
	}
	return dst, nil
}

func (f *field) appendFromJSON(dst []byte, v event.Value) (_ []byte, err error) {
	switch f.kind {
	case kindMessage:
		return f.appendMessage(dst, v)
	case kindList:
		if v.Kind() != event.KindArray {
			return nil, errors.New(" must be an array")
		}
		for i, item := range v.Items() {
			dst, err = f.appendMessage(dst, item)
			if err != nil {
				return nil, fmt.Errorf("[%d]%w", i, err)
			}
		}
		return dst, nil
	}
	dst, ok := f.appendScalar(dst, v)
	if !ok {
		return nil, fmt.Errorf(" must be %s, not %.60s", expected[f.kind], v.AppendJSON(nil))
	}
	return dst, nil
}

var expected = [...]string{
	kindString: "a string", kindBool: "true or false", kindInt64: "an integer", kindCount: "a count", kindSeverity: "a severity's number",
	kindFlags: "an integer", kindTime: "nanoseconds since 1970", kindDouble: "a number", kindBytes: "base64", kindID: "hexadecimal",
}

func (f *field) appendMessage(dst []byte, v event.Value) ([]byte, error) {
	dst, start := begin(dst, f.number)
	dst, err := appendFromJSON(dst, f.of, v)
	if err != nil {
		return nil, err
	}
	return end(dst, start), nil
}

// appendScalar takes a number as a number or as a string, and reports whether v had the field's type.
func (f *field) appendScalar(dst []byte, v event.Value) ([]byte, bool) {
	text, isText := v.Str()
	switch f.kind {
	case kindString:
		return appendString(dst, f.number, text), isText
	case kindBool:
		return appendBool(dst, f.number, v.Bool()), v.Kind() == event.KindBool
	case kindID:
		dst, start := begin(dst, f.number)
		dst, err := hex.AppendDecode(dst, []byte(text))
		return end(dst, start), isText && err == nil
	case kindBytes: // in either alphabet, padded or not
		encoding := base64.RawStdEncoding
		if strings.ContainsAny(text, "-_") {
			encoding = base64.RawURLEncoding
		}
		dst, start := begin(dst, f.number)
		dst, err := encoding.AppendDecode(dst, []byte(strings.TrimRight(text, "=")))
		return end(dst, start), isText && err == nil
	case kindDouble:
		n, err := strconv.ParseFloat(v.Text(), 64)
		return appendFixed64(dst, f.number, math.Float64bits(n)), err == nil
	case kindInt64:
		n, err := strconv.ParseInt(digits(v), 10, 64)
		return appendVarint(dst, f.number, uint64(n)), err == nil
	case kindTime:
		n, err := strconv.ParseUint(digits(v), 10, 64)
		return appendFixed64(dst, f.number, n), err == nil
	}
	if name, named := strings.CutPrefix(text, "SEVERITY_NUMBER_"); named && f.kind == kindSeverity {
		return appendVarint(dst, f.number, uint64(Severity(name))), true
	}
	n, err := strconv.ParseUint(digits(v), 10, 32)
	if f.kind == kindFlags {
		return appendFixed32(dst, f.number, uint32(n)), err == nil
	}
	return appendVarint(dst, f.number, n), err == nil
}

// digits returns the text of an integer, which JSON may have written as 1e3 or 5.0.
func digits(v event.Value) string {
	if v.Kind() == event.KindFloat {
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	}
	return v.Text()
}
