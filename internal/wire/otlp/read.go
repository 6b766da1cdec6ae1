package otlp

import (
	"fmt"

	"github.com/VictoriaMetrics/easyproto"
)

// reader goes through the fields of one protobuf message. Its first error ends it.
type reader struct {
	easyproto.FieldContext
	rest []byte
	err  error
}

func (r *reader) next() bool {
	if len(r.rest) == 0 || r.err != nil {
		return false
	}
	r.rest, r.err = r.NextField(r.rest)
	return r.err == nil
}

// want ends the reader unless the field had the wire type that was asked for.
func (r *reader) want(ok bool) {
	if !ok {
		r.err = fmt.Errorf("field %d has the wrong type", r.FieldNum)
	}
}

// fail ends the reader if err is not nil.
func (r *reader) fail(err error) {
	if err != nil {
		r.err = err
	}
}

func (r *reader) bytes() []byte {
	data, ok := r.Bytes()
	r.want(ok)
	return data
}

// text points into the message.
func (r *reader) text() string {
	text, ok := r.String()
	r.want(ok)
	return text
}

func (r *reader) varint() uint64 {
	n, ok := r.Uint64()
	r.want(ok)
	return n
}

func (r *reader) fixed64() uint64 {
	n, ok := r.Fixed64()
	r.want(ok)
	return n
}

func (r *reader) fixed32() uint32 {
	n, ok := r.Fixed32()
	r.want(ok)
	return n
}

// each calls visit with every field of the message that has the number, until one fails.
func each(message []byte, field uint32, visit func(content []byte) error) error {
	r := reader{rest: message}
	for r.next() {
		if r.FieldNum != field {
			continue
		}
		content := r.bytes()
		if r.err == nil {
			r.err = visit(content)
		}
	}
	return r.err
}
