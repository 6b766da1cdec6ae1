package netflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
)

const (
	v5HeaderSize    = 24
	v5RecordSize    = 48
	ipfixHeaderSize = 16
	firstDataSet    = 256
	variableLength  = 65535
)

var errShort = errors.New("the packet ends too soon")

// number reads up to eight big-endian bytes.
func number(s string) (n uint64) {
	for i := range len(s) {
		n = n<<8 | uint64(s[i])
	}
	return n
}

// wire reads a packet. Once it has run out, it is short and gives nothing.
type wire struct {
	rest  string
	short bool
}

func (w *wire) take(n int) (s string) {
	if n > len(w.rest) {
		w.rest, w.short = "", true
		return ""
	}
	s, w.rest = w.rest[:n], w.rest[n:]
	return s
}

func (w *wire) number(size int) int64 { return int64(number(w.take(size))) }

// header is what the flows of one packet share.
type header struct {
	version int64
	domain  uint32
	stamp   event.Value
	// uptime is the milliseconds for which the exporter had run when the packet was sent.
	sent   time.Time
	uptime int64
	fields []event.Field
}

func (h *header) add(key string, n int64) {
	h.fields = append(h.fields, event.Field{Key: key, Value: event.Int(n)})
}

func (d *decoder) packet(b *event.Batch, data string) error {
	w := &wire{rest: data}
	h := &header{version: w.number(2)}
	count := w.number(2)
	if h.version != 5 && h.version != 9 && h.version != 10 {
		return fmt.Errorf("%d is no version of NetFlow", h.version)
	}
	if !slices.Contains(d.Versions, int(h.version)) {
		d.ignored.Warn(d.log, "ignoring a packet of a version that the option versions leaves out", "sender", d.sender, "version", h.version)
		return nil
	}
	h.add("version", h.version)
	if h.version != 10 {
		h.uptime = w.number(4)
	}
	h.sent = time.Unix(w.number(4), 0)
	if h.version == 5 {
		return d.version5(b, h, w, count)
	}
	if sequence := w.number(4); h.version == 9 {
		h.add("flow_seq_num", sequence)
	}
	h.domain, h.stamp = uint32(w.number(4)), event.Time(h.sent)
	return d.sets(b, h, w)
}

// version5Template holds the fixed record, in terms of the fields of version 9.
var version5Template = sync.OnceValue(func() *template {
	var specs []fieldSpec
	for _, f := range [][2]uint16{
		{8, 4}, {12, 4}, {15, 4}, {10, 2}, {14, 2}, {2, 4}, {1, 4}, {22, 4}, {21, 4}, {7, 2}, {11, 2},
		{0, 1}, {6, 1}, {4, 1}, {5, 1}, {16, 2}, {17, 2}, {9, 1}, {13, 1}, {0, 2},
	} {
		specs = append(specs, fieldSpec{ID: f[0], Length: f[1]})
	}
	return builtIn().compile(9, specs)
})

func (d *decoder) version5(b *event.Batch, h *header, w *wire, count int64) error {
	h.sent = h.sent.Add(time.Duration(w.number(4))).Truncate(time.Microsecond)
	h.stamp = event.Time(h.sent)
	h.add("flow_seq_num", w.number(4))
	h.add("engine_type", w.number(1))
	h.add("engine_id", w.number(1))
	sampling := w.number(2)
	h.add("sampling_algorithm", sampling>>14)
	h.add("sampling_interval", sampling&(1<<14-1))
	h.add("flow_records", count)
	if count < 1 || count > 30 {
		return fmt.Errorf("a version 5 packet has 1 to 30 records, not %d", count)
	}
	records := w.take(int(count) * v5RecordSize)
	if w.short {
		return errShort
	}
	return d.records(b, h, version5Template(), records)
}

func (d *decoder) sets(b *event.Batch, h *header, w *wire) error {
	for len(w.rest) >= 4 {
		id, size := w.number(2), int(w.number(2))
		if size == 0 {
			break // padding
		}
		if size < 4 {
			return fmt.Errorf("set %d has a length of %d", id, size)
		}
		body := w.take(size - 4)
		var err error
		switch {
		case w.short:
		case id >= firstDataSet:
			err = d.dataSet(b, h, uint16(id), body)
		case h.version == 9 && id <= 1 || h.version == 10 && (id == 2 || id == 3):
			err = d.templateSet(b, h, id%2 == 1, &wire{rest: body})
		default:
			err = fmt.Errorf("the set ID %d is reserved", id)
		}
		if err != nil {
			return err
		}
	}
	if w.short {
		return errShort
	}
	return nil
}

func (d *decoder) key(h *header, id uint16) templateKey {
	return templateKey{Exporter: d.sender, Version: uint8(h.version), Domain: h.domain, ID: id}
}

func (d *decoder) templateSet(b *event.Batch, h *header, options bool, w *wire) error {
	for len(w.rest) >= 4 {
		id, count, scopes := w.number(2), w.number(2), int64(0)
		if count == 0 && (h.version == 10 || !options) {
			continue // padding, or a withdrawal, which the next definition makes good
		}
		if options && h.version == 9 {
			if id == 0 {
				break
			}
			scopes = count / 4
			count = scopes + w.number(2)/4
		} else if options {
			w.take(2)
		}
		var specs []fieldSpec
		for i := int64(0); i < count && !w.short; i++ {
			spec := fieldSpec{ID: uint16(w.number(2)), Length: uint16(w.number(2)), Scope: i < scopes}
			if h.version == 10 && spec.ID >= 1<<15 {
				spec.ID, spec.Enterprise = spec.ID-1<<15, uint32(w.number(4))
			}
			specs = append(specs, spec)
		}
		if w.short {
			return fmt.Errorf("template %d: %w", id, errShort)
		}
		t, early := d.templates.put(d.key(h, uint16(id)), specs)
		for _, set := range early {
			if err := d.records(b, &set.header, t, set.body); err != nil {
				d.fail(b, set.body, err)
			}
			b.Decoded(len(set.body))
		}
	}
	return nil
}

func (d *decoder) dataSet(b *event.Batch, h *header, id uint16, body string) error {
	own := *h
	if h.version == 9 || d.IncludeFlowsetID {
		own.add("flowset_id", int64(id))
	}
	t := d.templates.getOrHold(d.key(h, id), &own, body)
	if t == nil {
		return nil
	}
	return d.records(b, &own, t, body)
}

func (d *decoder) records(b *event.Batch, h *header, t *template, body string) error {
	a := &b.Arena
	for w := (wire{rest: body}); t.leastSize > 0 && len(w.rest) >= t.leastSize; {
		flow, start := a.Object(len(h.fields)+len(t.fields)), w.rest
		for _, f := range h.fields {
			flow.Set(a, f.Key, f.Value)
		}
		for i := range t.fields {
			f := &t.fields[i]
			size := f.length
			if size == variableLength {
				if size = int(w.number(1)); size == 255 {
					size = int(w.number(2))
				}
			}
			if raw := w.take(size); f.format != skipped {
				flow.Set(a, f.name, d.value(a, h, f.format, raw))
			}
		}
		if w.short {
			if strings.Trim(start, "\x00") == "" {
				break
			}
			return errShort
		}
		e := b.New()
		e.Root().Set(a, event.TimestampKey, h.stamp)
		e.Root().Set(a, d.Target, flow.Value())
	}
	return nil
}
