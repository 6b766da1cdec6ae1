package event

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/sluice/sluice/internal/textview"
)

// Event is one record: its fields, its metadata (which outputs do not write), and its share of
// an acknowledgement.
type Event struct {
	root   Object
	meta   *Object
	arena  *Arena
	ack    *ack
	seq    int32
	weight int32   // its size when it was last weighed, or 0
	sub    *string // orders the children of one event; see Follow
}

// newEventWidth leaves room for what inputs usually add: message, host and event.
const newEventWidth = 5

// New returns an event with @timestamp set to now and @version to "1". Changes to it allocate
// from a, which may be nil.
func New(a *Arena, now Value) *Event {
	e := a.newEvent()
	width := newEventWidth
	if a != nil {
		width = max(width, a.width) // which is known if the arena also serves the filters
	}
	e.root.fields = append(a.newFields(width), Field{TimestampKey, now}, Field{VersionKey, String("1")})
	e.root.marks[0] = uint64(timestampHash.mark()) | uint64(versionHash.mark())<<8
	return e
}

// Restore returns an event with exactly the given fields and metadata, and takes ownership of
// both. The metadata may be nil.
func Restore(a *Arena, fields, metadata *Object) *Event {
	e := a.newEvent()
	e.root = *fields.Value().Mutable(a).Object()
	if metadata != nil {
		e.meta = metadata.Value().Mutable(a).Object()
	}
	return e
}

// FromObject turns decoded data into an event, as Logstash does, and takes ownership of it.
// A missing @timestamp becomes now. One that cannot be read, tags that are not strings, and
// @metadata that is not an object move to a field with a leading underscore, and add a tag.
func FromObject(a *Arena, data *Object, now Value) *Event {
	e := Restore(a, data, nil)
	stamp, version := e.root.slot(TimestampKey, timestampHash), e.root.slot(VersionKey, versionHash)
	tags, meta := e.root.slot(TagsKey, tagsHash), e.root.slot(MetadataKey, metadataHash)
	// Settle what the pointers lead to before any field is added or removed.
	var badStamp Value
	if stamp != nil {
		t, ok := AsTime(*stamp)
		if !ok {
			t, badStamp = now, *stamp
		}
		*stamp = t
	}
	if tags != nil && !legalTags(*tags) {
		bad := *tags
		*tags = a.Array(String("_tagsparsefailure"))
		e.put("_tags", a.Array(bad))
	}
	if meta != nil {
		v, _ := e.root.Delete(MetadataKey)
		e.meta = v.Mutable(a).Object()
		if e.meta == nil && !v.IsNull() {
			e.put("_"+MetadataKey, v)
			e.Tag("_metadataparsefailure")
		}
	}
	if stamp == nil {
		e.putHashed(TimestampKey, timestampHash, now)
	}
	if version == nil {
		e.putHashed(VersionKey, versionHash, String("1"))
	}
	if !badStamp.IsNull() {
		e.Tag("_timestampparsefailure")
		e.put("_"+TimestampKey, badStamp)
	}
	return e
}

// Arena returns the arena to build this event's new values from. It may be nil, which is valid.
// Outputs must not use it.
func (e *Event) Arena() *Arena { return e.arena }

// Root returns the top-level fields, without the metadata. Writing to it skips the rules of Set.
func (e *Event) Root() *Object { return &e.root }

// Metadata returns the @metadata object, or nil if nothing was ever put in it.
func (e *Event) Metadata() *Object { return e.meta }

// Timestamp returns @timestamp, which a config may have removed. A record that has no Logstash
// fields keeps its time in the metadata, under the same key.
func (e *Event) Timestamp() (time.Time, bool) {
	v, _ := e.root.Get(TimestampKey)
	if v.Kind() != KindTime {
		v, _ = e.meta.Get(TimestampKey)
	}
	return v.Time()
}

// Size estimates the bytes of memory that the event keeps alive.
func (e *Event) Size() int {
	n := 48 + e.root.size()
	if e.meta != nil {
		n += e.meta.size()
	}
	return n
}

// Clone is Copy for an event that goes on in the pipeline: it takes a further share of e's
// acknowledgement, which is withheld until the clone has ended too.
func (e *Event) Clone(a *Arena) *Event {
	c := e.Copy(a)
	c.seq, c.sub, c.ack, c.weight = e.seq, e.sub, e.ack, e.weight
	c.ack.retain(1)
	return c
}

// Copy returns an independent copy, from a, which has no part in e's acknowledgement.
func (e *Event) Copy(a *Arena) *Event {
	c := a.newEvent()
	c.root.cloneFrom(a, &e.root, 2)
	if e.meta != nil {
		c.meta = e.meta.Value().Clone(a).Object()
	}
	return c
}

// Adopt makes a the arena of the events and numbers them in order. A worker calls it on the
// batch that it takes.
func (ops) Adopt(a *Arena, events []*Event) {
	for i, e := range events {
		e.arena, e.seq, e.sub = a, int32(i), nil
	}
}

// Follow orders the children, in turn, after parent and the earlier ones that it has been given, and
// before whatever followed it. Call Lead after the last of them.
func (ops) Follow(parent *Event, children []*Event, earlier int) {
	for i, child := range children {
		child.place(parent, earlier+i+1)
	}
}

// Lead makes room directly after parent, for children that are to go before those that it has.
func (ops) Lead(parent *Event) { parent.place(parent, 0) }

func (e *Event) place(parent *Event, i int) {
	sub := textview.Of(binary.BigEndian.AppendUint32([]byte(parent.subOrder()), uint32(i)))
	e.seq, e.sub = parent.seq, &sub
}

func (e *Event) subOrder() string {
	if e.sub == nil {
		return ""
	}
	return *e.sub
}

// CompareOrder compares two events of one batch by their place in the input.
func (ops) CompareOrder(a, b *Event) int {
	if a.seq != b.seq {
		return int(a.seq - b.seq)
	}
	return cmp.Compare(a.subOrder(), b.subOrder())
}
