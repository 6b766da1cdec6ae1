package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"math"

	"github.com/sluice/sluice/event"
)

// Encoder writes an ExportLogsServiceRequest. Records keep their order, and neighbours share their
// resource and scope where those are equal.
type Encoder struct {
	buf                 []byte
	resource, scope     *event.Object
	resourceAt, scopeAt int // where the open ResourceLogs and ScopeLogs start, or 0
}

// NewEncoder returns an encoder that appends to dst.
func NewEncoder(dst []byte) *Encoder { return &Encoder{buf: dst} }

// Add writes a record. Its Resource and Scope must not change until Finish.
func (w *Encoder) Add(r *Record) {
	if w.resourceAt == 0 || !sameObject(w.resource, r.Resource) {
		w.Finish()
		w.buf, w.resourceAt = begin(w.buf, 1)
		w.buf = appendOrigin(w.buf, r.Resource, 1)
	}
	if w.scopeAt == 0 || !sameObject(w.scope, r.Scope) {
		w.endScope()
		w.buf, w.scopeAt = begin(w.buf, 2)
		w.buf = appendOrigin(w.buf, r.Scope, 3)
	}
	w.resource, w.scope = r.Resource, r.Scope
	w.buf = appendRecord(w.buf, r)
}

// Finish returns dst with the request.
func (w *Encoder) Finish() []byte {
	w.endScope()
	if w.resourceAt > 0 {
		w.buf, w.resourceAt = end(w.buf, w.resourceAt), 0
	}
	return w.buf
}

func (w *Encoder) endScope() {
	if w.scopeAt > 0 {
		w.buf, w.scopeAt = end(w.buf, w.scopeAt), 0
	}
}

func sameObject(a, b *event.Object) bool {
	return a == b || a != nil && b != nil && event.Equal(a.Value(), b.Value())
}

// appendOrigin writes a Resource or an InstrumentationScope, and the schema URL beside it. In both,
// the count of dropped attributes is the field after the attributes.
func appendOrigin(dst []byte, origin *event.Object, attributesField byte) []byte {
	dst, start := begin(dst, 1)
	var schemaURL string
	for _, f := range origin.Fields() {
		text, _ := f.Value.Str()
		switch f.Key {
		case KeyName:
			dst = appendIfAny(dst, 1, text)
		case KeyVersion:
			dst = appendIfAny(dst, 2, text)
		case KeyAttributes:
			dst = appendPairs(dst, attributesField, f.Value.Object())
		case KeyDropped:
			dropped, _ := Count(f.Value)
			dst = appendVarint(dst, attributesField+1, uint64(dropped))
		case KeySchemaURL:
			schemaURL = text
		}
	}
	return appendIfAny(end(dst, start), 3, schemaURL)
}

func appendRecord(dst []byte, r *Record) []byte {
	dst, start := begin(dst, 2)
	if r.Time != 0 {
		dst = appendFixed64(dst, 1, r.Time)
	}
	if r.SeverityNumber != 0 {
		dst = appendVarint(dst, 2, uint64(int32(r.SeverityNumber)))
	}
	dst = appendIfAny(dst, 3, r.SeverityText)
	if !r.Body.IsNull() {
		dst = appendValue(dst, 5, r.Body)
	}
	dst = appendPairs(dst, 6, r.Attributes)
	if r.Dropped != 0 {
		dst = appendVarint(dst, 7, uint64(r.Dropped))
	}
	if r.Flags != 0 {
		dst = appendFixed32(dst, 8, r.Flags)
	}
	dst = appendID(dst, 9, r.TraceID)
	dst = appendID(dst, 10, r.SpanID)
	if r.Observed != 0 {
		dst = appendFixed64(dst, 11, r.Observed)
	}
	return end(appendIfAny(dst, 12, r.EventName), start)
}

func appendID(dst []byte, field byte, id string) []byte {
	if id == "" {
		return dst
	}
	dst, start := begin(dst, field)
	dst, _ = hex.AppendDecode(dst, []byte(id)) // a Record's ids are hexadecimal
	return end(dst, start)
}

// appendPairs writes a KeyValue for each field of o.
func appendPairs(dst []byte, field byte, o *event.Object) []byte {
	for _, f := range o.Fields() {
		var start int
		dst, start = begin(dst, field)
		dst = appendString(dst, 1, f.Key)
		dst = end(appendValue(dst, 2, f.Value), start)
	}
	return dst
}

// appendValue writes an AnyValue. Timestamps, and integers beyond 64 bits, become text.
func appendValue(dst []byte, field byte, v event.Value) []byte {
	dst, start := begin(dst, field)
	switch v.Kind() {
	case event.KindNull:
	case event.KindString:
		text, _ := v.Str()
		dst = appendString(dst, 1, text)
	case event.KindBool:
		dst = appendBool(dst, 2, v.Bool())
	case event.KindInt:
		n, _ := v.Int()
		dst = appendVarint(dst, 3, uint64(n))
	case event.KindFloat, event.KindDecimal:
		dst = appendFixed64(dst, 4, math.Float64bits(v.Float()))
	case event.KindArray:
		var list int
		dst, list = begin(dst, 5)
		for _, item := range v.Items() {
			dst = appendValue(dst, 1, item)
		}
		dst = end(dst, list)
	case event.KindObject:
		dst = appendObject(dst, v.Object())
	default:
		dst = appendString(dst, 1, v.Text())
	}
	return end(dst, start)
}

func appendBool(dst []byte, field byte, b bool) []byte {
	if b {
		return appendVarint(dst, field, 1)
	}
	return appendVarint(dst, field, 0)
}

func appendObject(dst []byte, o *event.Object) []byte {
	if data, ok := Bytes(o); ok {
		dst, start := begin(dst, 7)
		return end(append(dst, data...), start)
	}
	dst, start := begin(dst, 6)
	return end(appendPairs(dst, 1, o), start)
}

// Bytes returns the bytes that o stands for, if it stands for any; see BytesKey.
func Bytes(o *event.Object) ([]byte, bool) {
	if o.Len() != 1 || o.Fields()[0].Key != BytesKey {
		return nil, false
	}
	text, isText := o.Fields()[0].Value.Str()
	data, err := base64.StdEncoding.DecodeString(text)
	return data, isText && err == nil
}
