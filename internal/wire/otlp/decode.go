package otlp

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Decoder reads an ExportLogsServiceRequest. It belongs to one goroutine.
type Decoder struct {
	// Arena is where values come from. Their strings point into the request.
	Arena  *event.Arena
	Limits plugin.Limits
	// Take gets each record and its size, and may keep its values.
	Take func(r *Record, bytes int)

	result  Result
	seen    int
	record  Record
	left    int           // the values that the record may still have
	fields  []event.Field // of the objects being read, innermost last
	items   []event.Value // of the arrays being read
	scratch []byte
}

// freezeFrom is the number of records from which they share one frozen resource or scope. For fewer,
// a copy each is cheaper.
const freezeFrom = 8

// Decode gives each record to Take. A request whose outline is malformed is an error before any
// record is taken. A record that is malformed or past a limit is left out, and counted in the result.
func (d *Decoder) Decode(request []byte) (Result, error) {
	d.result, d.seen = Result{}, 0
	err := each(request, 1, func(resourceLogs []byte) error {
		return each(resourceLogs, 2, func(scopeLogs []byte) error {
			return each(scopeLogs, 2, func([]byte) error { return nil })
		})
	})
	if err != nil {
		return Result{}, fmt.Errorf("the body is not an OTLP logs request: %w", err)
	}
	err = each(request, 1, d.resourceLogs)
	return d.result, err
}

func (d *Decoder) resourceLogs(message []byte) error {
	resource := d.origin(message, 1)
	return each(message, 2, func(scopeLogs []byte) error {
		scope := d.origin(scopeLogs, 3)
		return each(scopeLogs, 2, func(record []byte) error {
			d.seen++
			err := cmp.Or(resource.err, scope.err)
			if err == nil {
				err = d.readRecord(record)
			}
			if err != nil {
				d.reject(err)
				return nil
			}
			d.record.Resource, d.record.Scope = resource.share(d.Arena), scope.share(d.Arena)
			d.Take(&d.record, len(record)+resource.copied()+scope.copied())
			return nil
		})
	})
}

func (d *Decoder) reject(err error) {
	d.result.Rejected++
	if d.result.Message == "" {
		d.result.Message = fmt.Sprintf("log record %d: %v", d.seen, err)
	}
}

// origin is a resource or a scope, which several records have.
type origin struct {
	object     *event.Object
	size, uses int
	err        error
}

// share returns the origin for one more record. Records may change what they get as soon as they
// have it, so none gets the original.
func (o *origin) share(a *event.Arena) *event.Object {
	if o.object.Len() == 0 {
		return nil
	}
	o.uses++
	if o.uses == freezeFrom {
		o.object = o.object.Value().Freeze().Object()
	}
	return o.object.Value().Clone(a).Object()
}

// copied returns the size of what share has just copied.
func (o *origin) copied() int {
	if o.uses >= freezeFrom {
		return 0
	}
	return o.size
}

// origin reads the resource of a ResourceLogs or the scope of a ScopeLogs, and its schema URL.
func (d *Decoder) origin(logs []byte, attributesField uint32) origin {
	var message []byte
	var schemaURL string
	outer := reader{rest: logs}
	for outer.next() {
		switch outer.FieldNum {
		case 1:
			message = outer.bytes()
		case 3:
			schemaURL = outer.text()
		}
	}
	r := reader{rest: message, err: cmp.Or(outer.err, d.start(message))}
	o := d.Arena.Object(int(attributesField))
	setText := func(key, text string) {
		if text != "" {
			o.Set(d.Arena, key, event.String(text))
		}
	}
	for r.next() {
		switch r.FieldNum {
		case attributesField:
			r.fail(d.pair(r.bytes(), 0))
		case attributesField + 1:
			if dropped := uint32(r.varint()); dropped > 0 {
				o.Set(d.Arena, KeyDropped, event.Int(int64(dropped)))
			}
		case 1: // of a scope, since a resource's first two fields are the cases above
			setText(KeyName, r.text())
		case 2:
			setText(KeyVersion, r.text())
		}
	}
	if r.err != nil {
		return origin{err: fmt.Errorf("its resource or scope: %w", r.err)}
	}
	if len(d.fields) > 0 {
		o.Set(d.Arena, KeyAttributes, d.object(0).Value())
	}
	setText(KeySchemaURL, schemaURL)
	return origin{object: o, size: len(message)}
}

// start begins a record, a resource or a scope, each of which has the limits to itself.
func (d *Decoder) start(message []byte) error {
	d.fields, d.items = d.fields[:0], d.items[:0]
	d.left = cmp.Or(d.Limits.JSONValues, math.MaxInt)
	if len(message) > d.Limits.EventBytes {
		return fmt.Errorf("it is larger than limits.event_bytes, %d bytes", d.Limits.EventBytes)
	}
	return nil
}

func (d *Decoder) readRecord(message []byte) error {
	d.record = Record{}
	to := &d.record
	r := reader{rest: message, err: d.start(message)}
	for r.next() {
		switch r.FieldNum {
		case 1:
			to.Time = r.fixed64()
		case 2:
			to.SeverityNumber = uint32(r.varint())
		case 3:
			to.SeverityText = r.text()
		case 5:
			body, err := d.value(r.bytes(), 0)
			to.Body = body
			r.fail(err)
		case 6:
			r.fail(d.pair(r.bytes(), 0))
		case 7:
			to.Dropped = uint32(r.varint())
		case 8:
			to.Flags = r.fixed32()
		case 9:
			to.TraceID = d.hex(r.bytes())
		case 10:
			to.SpanID = d.hex(r.bytes())
		case 11:
			to.Observed = r.fixed64()
		case 12:
			to.EventName = r.text()
		}
	}
	if r.err == nil && len(d.fields) > 0 {
		to.Attributes = d.object(0)
	}
	return r.err
}

func (d *Decoder) hex(id []byte) string {
	d.scratch = hex.AppendEncode(d.scratch[:0], id)
	return d.Arena.Text(d.scratch)
}

// pair reads a KeyValue onto d.fields.
func (d *Decoder) pair(message []byte, depth int) error {
	var key string
	var content []byte
	r := reader{rest: message}
	for r.next() {
		switch r.FieldNum {
		case 1:
			key = r.text()
		case 2:
			content = r.bytes()
		}
	}
	if r.err != nil {
		return r.err
	}
	v, err := d.value(content, depth)
	d.fields = append(d.fields, event.Field{Key: key, Value: v})
	return err
}

// object takes d.fields[from:]. Of two with one key, the later counts.
func (d *Decoder) object(from int) *event.Object {
	o := d.Arena.Object(len(d.fields) - from)
	for _, f := range d.fields[from:] {
		o.Set(d.Arena, f.Key, f.Value)
	}
	d.fields = d.fields[:from]
	return o
}

// value reads an AnyValue.
func (d *Decoder) value(message []byte, depth int) (v event.Value, err error) {
	d.left--
	if d.left < 0 {
		return v, fmt.Errorf("it has more than %d values, the most that limits.memory allows", d.Limits.JSONValues)
	}
	if depth > d.Limits.Nesting {
		return v, fmt.Errorf("it is nested deeper than limits.nesting, %d", d.Limits.Nesting)
	}
	r := reader{rest: message}
	for r.next() {
		switch r.FieldNum {
		case 1:
			v = event.String(r.text())
		case 2:
			v = event.Bool(r.varint() != 0)
		case 3:
			v = event.Int(int64(r.varint()))
		case 4:
			v = event.Float(math.Float64frombits(r.fixed64()))
		case 5:
			v, err = d.array(r.bytes(), depth+1)
			r.fail(err)
		case 6:
			v, err = d.pairs(r.bytes(), depth+1)
			r.fail(err)
		case 7:
			o := d.Arena.Object(1)
			o.Set(d.Arena, BytesKey, event.String(base64.StdEncoding.EncodeToString(r.bytes())))
			v = o.Value()
		}
	}
	return v, r.err
}

func (d *Decoder) array(message []byte, depth int) (event.Value, error) {
	from := len(d.items)
	err := each(message, 1, func(content []byte) error {
		item, err := d.value(content, depth)
		d.items = append(d.items, item)
		return err
	})
	array := d.Arena.Array(d.items[from:]...)
	d.items = d.items[:from]
	return array, err
}

func (d *Decoder) pairs(message []byte, depth int) (event.Value, error) {
	from := len(d.fields)
	err := each(message, 1, func(content []byte) error { return d.pair(content, depth) })
	return d.object(from).Value(), err
}
