package compare

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
)

// field is a place in events, such as [http][status]. There is one for each name.
type field struct {
	name string
	keys []string
	// id orders the fields by when they were first seen.
	id       int
	children map[string]*field
	ignored  bool
	*fieldSet
}

// fieldSet is what all the fields of a comparison share.
type fieldSet struct {
	count int
	seed  maphash.Seed
	// output stands for the output at which an event arrived, and timestamp is @timestamp.
	output, timestamp *field
}

// newFields returns the top level.
func newFields() *field {
	set := &fieldSet{seed: maphash.MakeSeed(), count: 1}
	top := &field{fieldSet: set}
	set.output = &field{name: "(output)", id: 1, fieldSet: set}
	set.timestamp = top.child(event.TimestampKey)
	return top
}

func (f *field) child(key string) *field {
	if child := f.children[key]; child != nil {
		return child
	}
	if f.children == nil {
		f.children = map[string]*field{}
	}
	f.count++
	child := &field{name: f.name + "[" + key + "]", keys: append(slices.Clip(f.keys), key), id: f.count, fieldSet: f.fieldSet}
	f.children[key] = child
	return child
}

func (f *field) find(keys []string) *field {
	for _, key := range keys {
		f = f.child(key)
	}
	return f
}

// in returns the field's value in an event.
func (f *field) in(o *event.Object) (v event.Value, has bool) {
	for _, key := range f.keys {
		v, has = o.Get(key)
		o = v.Object()
	}
	return v, has
}

// leaf is a value that has no fields of its own. Its hash covers its field too.
type leaf struct {
	*field
	hash uint64
}

// flatten appends the leaves of an object that stands at f.
func (f *field) flatten(leaves []leaf, o *event.Object) []leaf {
	for _, entry := range o.Fields() {
		child, v := f.child(entry.Key), entry.Value
		switch {
		case child.ignored:
		case v.Object().Len() > 0:
			leaves = child.flatten(leaves, v.Object())
		case child == f.timestamp:
			if at, isTime := event.AsTime(v); isTime { // releases of Logstash write different digits
				v = at
			}
			fallthrough
		default:
			leaves = append(leaves, child.leaf(v))
		}
	}
	return leaves
}

func (f *field) leaf(v event.Value) leaf { return leaf{f, f.mix(uint64(f.id), f.hash(v))} }

func (s *fieldSet) mix(a, b uint64) uint64 { return maphash.Comparable(s.seed, [2]uint64{a, b}) }

// hash is the same for values that agree: 1, 1.0 and "1" all differ, and the order of keys does not count.
func (s *fieldSet) hash(v event.Value) uint64 {
	var h uint64
	switch v.Kind() {
	case event.KindObject:
		for _, entry := range v.Object().Fields() {
			h += s.mix(maphash.String(s.seed, entry.Key), s.hash(entry.Value))
		}
	case event.KindArray:
		for _, item := range v.Items() {
			h = s.mix(h, s.hash(item))
		}
	case event.KindFloat:
		h = math.Float64bits(v.Float())
	case event.KindInt:
		n, _ := v.Int()
		h = uint64(n)
	case event.KindTime:
		at, _ := v.Time()
		h = s.mix(uint64(at.Unix()), uint64(at.Nanosecond()))
	default:
		h = maphash.String(s.seed, v.Text())
	}
	return s.mix(uint64(v.Kind()), h)
}

// record is an event of either side, reduced to what pairs it.
type record struct {
	// text is its JSON, and leaves are in the order of their fields' ids.
	text   string
	leaves []leaf
	output string
	// line is, for an expected event, its line in the file. For one of Sluice's it is the index of
	// its sample, or past the samples for what was held until the end.
	line  int
	stamp time.Time
	// partner is the event of the other side that it is paired with.
	partner *record

	// mask and repeat are only for Sluice's events. A repeat is the same as one at an earlier output.
	mask   *mask
	repeat bool
}

func (c *comparison) newRecord(fields *event.Object, text, output string) *record {
	c.scratch = c.fields.flatten(c.scratch[:0], fields)
	if c.byOutput {
		c.scratch = append(c.scratch, c.fields.output.leaf(event.String(output)))
	}
	slices.SortFunc(c.scratch, func(a, b leaf) int { return cmp.Compare(a.id, b.id) })
	r := &record{text: text, leaves: slices.Clone(c.scratch), output: output}
	written, _ := fields.Get(event.TimestampKey)
	if at, isTime := event.AsTime(written); isTime {
		r.stamp, _ = at.Time()
	}
	return r
}

// parse reads JSON that has been read or written before, and so is an object.
func parse(text string) *event.Object {
	v, _ := (&event.JSONDecoder{MaxDepth: math.MaxInt32}).Parse(nil, text)
	return v.Object()
}

// value returns the JSON of one of the record's fields, or nil if it has none there.
func (r *record) value(f *field) []byte {
	if f == f.output {
		return event.AppendJSONString(nil, r.output)
	}
	if v, has := f.in(parse(r.text)); has {
		return v.AppendJSON(nil)
	}
	return nil
}

// key is the same for records that agree. Of a masked field it only counts that it exists.
func (r *record) key(m *mask) (sum uint64) {
	for _, l := range r.leaves {
		if m.has(l.field) {
			sum += l.mix(uint64(l.id), 0)
		} else {
			sum += l.hash
		}
	}
	return sum
}

// differences returns the fields in which one of Sluice's events differs from an expected one, and
// the number of those that are compared and agree.
func (r *record) differences(want *record) (fields []*field, agreeing int) {
	a, b := r.leaves, want.leaves
	for len(a)+len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].id < b[0].id:
			fields, a = append(fields, a[0].field), a[1:]
		case len(a) == 0 || b[0].id < a[0].id:
			fields, b = append(fields, b[0].field), b[1:]
		case r.mask.has(a[0].field):
			a, b = a[1:], b[1:]
		case a[0].hash == b[0].hash:
			agreeing++
			a, b = a[1:], b[1:]
		default:
			fields, a, b = append(fields, a[0].field), a[1:], b[1:]
		}
	}
	return fields, agreeing
}
