package event

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/internal/textview"
)

// binaryVersion is the first byte of every record that AppendBinary writes. Stored records must
// stay readable, so a change to the format below takes a new version.
//
//	record  version event*
//	event   fields (0 | 1 fields)      the second list is @metadata
//	fields  count (text value)*
//	value   tag, and what the tag calls for
//	text    length×2 bytes | length×2+1 offset      the latter repeats earlier bytes of the record
//
// Counts, lengths and offsets are unsigned varints.
const binaryVersion = private.BinaryVersion

const (
	tagNull = iota
	tagFalse
	tagTrue
	tagInt     // signed varint
	tagFloat   // 8 bytes, little-endian
	tagTime    // nanoseconds since 1970: 8 bytes, little-endian
	tagFarTime // seconds as a signed varint, then nanoseconds
	tagString  // text
	tagBigInt  // length, digits
	tagDecimal // length, digits
	tagArray   // count value*
	tagObject  // fields
)

const (
	// maxBinaryDepth keeps a decoder, and whatever walks its result, within the stack.
	maxBinaryDepth = 100_000
	// minRepeat is the shortest text that an offset saves bytes on.
	minRepeat = 4
	// maxRepeatedKey keeps the work of indexing keys linear in the size of a record.
	maxRepeatedKey = 256
)

// AppendBinary appends one record that holds the events, with their metadata and the kind and
// bytes of every value. Only what is nested more than 100,000 deep is stored as its JSON text.
// It does not write to the events.
func (ops) AppendBinary(dst []byte, events ...*Event) []byte {
	dst, _ = engine.AppendBinaryUpTo(dst, events, math.MaxInt)
	return dst
}

// AppendBinaryUpTo is AppendBinary that ends the record with the event that takes it to size
// bytes. It also returns how many events the record holds.
func (ops) AppendBinaryUpTo(dst []byte, events []*Event, size int) ([]byte, int) {
	w := binaryEncoder{start: len(dst)}
	dst = append(dst, binaryVersion)
	for i, e := range events {
		dst = w.fields(dst, e.root.fields, 0)
		if e.meta == nil {
			dst = append(dst, 0)
		} else {
			dst = w.fields(append(dst, 1), e.meta.fields, 0)
		}
		if len(dst)-w.start >= size {
			return dst, i + 1
		}
	}
	return dst, len(events)
}

type binaryEncoder struct {
	start int
	// recent finds text that the record holds already: keys, a host name, a copy of the message.
	recent [256]writtenText
	// frozen finds the bytes of shared objects, which serve again, since no offset depends on its own place.
	frozen [256]writtenObject
	// spelt counts the bytes of the texts that were written out, and that a later one can repeat.
	spelt int
}

// goldenRatio mixes all the bits of a word into the top ones of their product.
const goldenRatio = 0x9e3779b97f4a7c15

type writtenText struct {
	ends           uint64 // its first four bytes and its last four, which are all of a short one
	offset, length uint32
}

type writtenObject struct {
	object        *Object
	offset        uint32
	length, depth uint16
}

// object copies the earlier bytes of a frozen object, unless writing it again would take far fewer.
func (w *binaryEncoder) object(dst []byte, o *Object, depth int) []byte {
	if o == nil || !o.frozen() {
		return w.fields(dst, o.Fields(), depth)
	}
	slot := &w.frozen[uint64(uintptr(unsafe.Pointer(o)))*goldenRatio>>56]
	if slot.object == o && int(slot.depth) == depth {
		return append(dst, dst[w.start+int(slot.offset):][:slot.length]...)
	}
	from, spelt := len(dst), w.spelt
	dst = w.fields(dst, o.fields, depth)
	if length := len(dst) - from; w.spelt-spelt <= length/3 && max(length, depth) <= math.MaxUint16 {
		*slot = writtenObject{o, uint32(from - w.start), uint16(length), uint16(depth)}
	}
	return dst
}

func (w *binaryEncoder) fields(dst []byte, fields []Field, depth int) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(fields)))
	for i := range fields {
		dst = w.text(dst, fields[i].Key, maxRepeatedKey)
		if v := fields[i].Value; v.Kind() == KindString { // most are, and this saves a call
			dst = w.text(append(dst, tagString), v.raw(), math.MaxInt)
		} else {
			dst = w.value(dst, v, depth)
		}
	}
	return dst
}

func (w *binaryEncoder) text(dst []byte, s string, maxRepeat int) []byte {
	n := len(s)
	if n < minRepeat || n > maxRepeat {
		return append(binary.AppendUvarint(dst, uint64(n)<<1), s...)
	}
	ends := load32(s)<<32 | load32(s[n-4:])
	slot := &w.recent[(ends+uint64(s[n/2])<<20+uint64(n))*goldenRatio>>56]
	if int(slot.length) == n && slot.ends == ends && (n <= 8 || textview.Of(dst[w.start+int(slot.offset):][:n]) == s) {
		return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(n)<<1|1), uint64(slot.offset))
	}
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	*slot = writtenText{ends, uint32(len(dst) - w.start), uint32(n)}
	w.spelt += n
	return append(dst, s...)
}

func (w *binaryEncoder) value(dst []byte, v Value, depth int) []byte {
	kind := v.Kind()
	if kind >= KindArray && depth >= maxBinaryDepth {
		v, kind = String(textview.Of(v.AppendJSON(nil))), KindString
	}
	switch kind {
	case KindString:
		return w.text(append(dst, tagString), v.raw(), math.MaxInt)
	case KindInt:
		return binary.AppendVarint(append(dst, tagInt), int64(v.n))
	case KindObject:
		return w.object(append(dst, tagObject), v.Object(), depth+1)
	case KindArray:
		items := v.array().items
		dst = binary.AppendUvarint(append(dst, tagArray), uint64(len(items)))
		for _, item := range items {
			dst = w.value(dst, item, depth+1)
		}
		return dst
	case KindTime:
		if v.p == scalar(KindTime, 0).p {
			return binary.LittleEndian.AppendUint64(append(dst, tagTime), v.n)
		}
		t, _ := v.Time()
		return binary.AppendUvarint(binary.AppendVarint(append(dst, tagFarTime), t.Unix()), uint64(t.Nanosecond()))
	case KindFloat:
		return binary.LittleEndian.AppendUint64(append(dst, tagFloat), v.n)
	case KindBool:
		return append(dst, tagFalse+byte(v.n))
	case KindBigInt:
		return append(binary.AppendUvarint(append(dst, tagBigInt), v.n&lenMask), v.raw()...)
	case KindDecimal:
		return append(binary.AppendUvarint(append(dst, tagDecimal), v.n&lenMask), v.raw()...)
	}
	return append(dst, tagNull)
}

// DecodeBinary appends the events of a record to dst, or none of them if it returns an error.
// Their strings point into record, so nothing may write to it afterwards.
func (ops) DecodeBinary(a *Arena, dst []*Event, record []byte) ([]*Event, error) {
	var d binaryDecoder
	if err := d.Reset(record); err != nil {
		return dst, err
	}
	before := len(dst)
	for d.More() {
		e, err := d.Next(a)
		if err != nil {
			return dst[:before], err
		}
		dst = append(dst, e)
	}
	return dst, nil
}

// binaryDecoder reads a record one event at a time. Any bytes are safe to give it: its time and
// memory are linear in their number. The zero binaryDecoder has no events.
type binaryDecoder struct {
	src   string
	at    int
	items int // how many more fields and elements the record is long enough to hold
	err   error
}

// Reset starts on a record. Strings will point into it, so nothing may write to it afterwards.
func (d *binaryDecoder) Reset(record []byte) error {
	*d = binaryDecoder{}
	if len(record) == 0 {
		return errors.New("the stored events are empty")
	}
	if record[0] != binaryVersion {
		return fmt.Errorf("%w (version %d)", private.ErrBinaryVersion, record[0])
	}
	d.src, d.at, d.items = textview.Of(record), 1, len(record)
	return nil
}

// More reports whether the record has another event. After an error it has none.
func (d *binaryDecoder) More() bool { return d.at < len(d.src) }

// Next returns the next event, allocated from a, with no acknowledgement.
func (d *binaryDecoder) Next(a *Arena) (*Event, error) {
	e := a.newEvent()
	n := d.count()
	room := n + 2
	if a != nil {
		room = max(room, a.width) // what filters made of recent events
	}
	e.root.fields = a.newFields(room)
	d.fields(a, &e.root, n, 0)
	switch d.uvarint() {
	case 0:
	case 1:
		e.meta = d.object(a, 0)
	default:
		d.fail("a bad metadata marker")
	}
	if d.err != nil {
		return nil, d.err
	}
	return e, nil
}

// fail keeps the first error, and moves to the end, so that every later read fails at once.
func (d *binaryDecoder) fail(reason string) {
	if d.err == nil {
		d.err = fmt.Errorf("the stored events are invalid at byte %d: %s", d.at, reason)
	}
	d.at = len(d.src)
}

func (d *binaryDecoder) uvarint() uint64 {
	if s, i := d.src, d.at; uint(i) < uint(len(s)) && s[i] < 0x80 {
		d.at++
		return uint64(s[i])
	}
	var n uint64
	for i, shift := d.at, uint(0); i < len(d.src) && shift < 64; i, shift = i+1, shift+7 {
		c := d.src[i]
		if n |= uint64(c&0x7f) << shift; c < 0x80 {
			d.at = i + 1
			return n
		}
	}
	d.fail("a number is cut short")
	return 0
}

func (d *binaryDecoder) varint() int64 {
	n := d.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// count reads a number of fields or elements. Each takes a byte at least, so all the counts of a
// record together cannot exceed its length, however they nest.
func (d *binaryDecoder) count() int {
	n := d.uvarint()
	if n > uint64(d.items) {
		d.fail("a count is larger than the record")
		return 0
	}
	d.items -= int(n)
	return int(n)
}

func (d *binaryDecoder) bytes(n uint64) string {
	if n > uint64(len(d.src)-d.at) {
		d.fail("a value is cut short")
		return ""
	}
	s := d.src[d.at:][:n]
	d.at += int(n)
	return s
}

func (d *binaryDecoder) word() uint64 {
	if s := d.bytes(8); s != "" {
		return binary.LittleEndian.Uint64([]byte(s))
	}
	return 0
}

func (d *binaryDecoder) text(maxRepeat uint64) string {
	// Most texts are short, and repeat one near the start of the record, so their numbers take three bytes at most.
	if s, i := d.src, d.at; i+3 <= len(s) && s[i]&0x81 == 1 && s[i+1]&s[i+2] < 0x80 {
		n, longer := int(s[i]>>1), int(s[i+1]>>7)
		offset := int(s[i+1]&0x7f) | int(s[i+2])<<7&-longer
		if offset+n <= i {
			d.at = i + 2 + longer
			return s[offset : offset+n]
		}
	}
	head := d.uvarint()
	n := head >> 1
	if head&1 == 0 {
		return d.bytes(n)
	}
	offset := d.uvarint()
	if n > maxRepeat || offset > uint64(d.at) || n > uint64(d.at)-offset {
		d.fail("repeated text is out of range")
		return ""
	}
	return d.src[offset:][:n]
}

func (d *binaryDecoder) object(a *Arena, depth int) *Object {
	n := d.count()
	o := a.Object(n)
	d.fields(a, o, n, depth)
	return o
}

func (d *binaryDecoder) fields(a *Arena, o *Object, n, depth int) {
	for i := 0; i < n && d.err == nil; i++ {
		key := d.text(maxRepeatedKey)
		h := hashKey(key)
		if n > narrowObject && o.find(key, h) >= 0 { // an index cannot hold a key twice
			d.fail("a key is repeated")
			return
		}
		var v Value
		if d.at < len(d.src) && d.src[d.at] == tagString { // most are, and this saves two calls
			d.at++
			v = String(d.text(math.MaxInt))
		} else {
			v = d.value(a, depth)
		}
		o.add(a, key, h, v)
	}
}

func (d *binaryDecoder) value(a *Arena, depth int) Value {
	tag := d.uvarint()
	if tag >= tagArray && depth >= maxBinaryDepth {
		d.fail("values are nested too deep")
		return Value{}
	}
	switch tag {
	case tagString:
		return String(d.text(math.MaxInt))
	case tagInt:
		return Int(d.varint())
	case tagObject:
		return d.object(a, depth+1).Value()
	case tagArray:
		n := d.count()
		l := a.newArray(nil, n)
		for i := 0; i < n && d.err == nil; i++ {
			l.items = append(l.items, d.value(a, depth+1))
		}
		return l.value()
	case tagTime:
		return scalar(KindTime, d.word())
	case tagFarTime:
		if sec, nsec := d.varint(), d.uvarint(); nsec < 1e9 {
			return Unix(sec, int64(nsec))
		}
	case tagFloat:
		return scalar(KindFloat, d.word())
	case tagFalse, tagTrue:
		return Bool(tag == tagTrue)
	case tagBigInt:
		if s := d.bytes(d.uvarint()); isWhole(strings.TrimPrefix(s, "-")) {
			return text(KindBigInt, s)
		}
	case tagDecimal:
		if s := d.bytes(d.uvarint()); isDecimal(s) {
			return text(KindDecimal, s)
		}
	case tagNull:
		return Value{}
	}
	d.fail("not a value")
	return Value{}
}

func isDigits(s string) bool { return s != "" && countDigits(s) == len(s) }

func isWhole(s string) bool { return isDigits(s) && (s[0] != '0' || s == "0") }

// isDecimal reports whether s is a number in JSON, where it is written as it stands.
func isDecimal(s string) bool {
	if at := strings.IndexAny(s, "eE"); at >= 0 {
		if _, exponent := cutSign(s[at+1:]); !isDigits(exponent) {
			return false
		}
		s = s[:at]
	}
	whole, fraction, point := strings.Cut(strings.TrimPrefix(s, "-"), ".")
	return isWhole(whole) && (!point || isDigits(fraction))
}
