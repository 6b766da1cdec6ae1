package event

import (
	"errors"
	"fmt"
	"slices"
)

// maxArrayGap bounds the nulls that one write past the end of an array may add.
const maxArrayGap = 1 << 16

var errTags = errors.New("tags must be a string or an array of strings")

// Get returns the value at p, and whether the field exists; a null field does. An object or
// array is still the event's own: Clone it before storing it elsewhere.
func (e *Event) Get(p Path) (Value, bool) {
	o := &e.root
	if p.p.class >= classMetadata {
		if p.p.class == classMetadata {
			return e.metadataValue(), true
		}
		o = e.meta
		if o == nil {
			return Value{}, false
		}
	}
	steps := p.p.steps
	for {
		i := o.find(steps[0].key, steps[0].hash)
		if i < 0 {
			return Value{}, false
		}
		v := o.fields[i].Value
		if len(steps) == 1 {
			return v, true
		}
		o, steps = v.Object(), steps[1:]
		if o == nil {
			return v.below(steps)
		}
	}
}

func (e *Event) metadataValue() Value {
	if e.meta == nil {
		return new(Object).Value()
	}
	return e.meta.Value()
}

// below returns what the steps lead to from v.
func (v Value) below(steps []step) (Value, bool) {
	for i := range steps {
		slot := v.slot(&steps[i])
		if slot == nil {
			return Value{}, false
		}
		v = *slot
	}
	return v, true
}

// Text returns the string at p, and whether the field holds one.
func (e *Event) Text(p Path) (string, bool) {
	v, _ := e.Get(p)
	return v.Str()
}

// Has reports whether the field exists.
func (e *Event) Has(p Path) bool {
	_, ok := e.Get(p)
	return ok
}

// slot returns the place of a key in an object or array, or nil.
func (v Value) slot(s *step) *Value {
	if o := v.Object(); o != nil {
		return o.slot(s.key, s.hash)
	}
	items := v.Items()
	if i, ok := s.place(len(items)); ok && 0 <= i && i < len(items) {
		return &items[i]
	}
	return nil
}

func (o *Object) slot(key string, h keyHash) *Value {
	if i := o.find(key, h); i >= 0 {
		return &o.fields[i].Value
	}
	return nil
}

// put sets a top-level field.
func (e *Event) put(key string, v Value) { e.putHashed(key, hashKey(key), v) }

func (e *Event) putHashed(key string, h keyHash, v Value) {
	if e.root.addQuickly(key, h, v) {
		return
	}
	if slot := e.root.slot(key, h); slot != nil {
		*slot = v
		return
	}
	e.addTop(key, h, v)
}

func (e *Event) addTop(key string, h keyHash, v Value) {
	if n := len(e.root.fields); n == cap(e.root.fields) {
		e.root.grow(e.arena, e.arena.widen(n))
	}
	e.root.add(e.arena, key, h, v)
}

// SetNew is Set for a field that does not exist yet. If it does exist, nothing changes, and
// SetNew returns its value and true.
func (e *Event) SetNew(p Path, v Value) (old Value, exists bool, err error) {
	switch p.p.class {
	case classTop:
		s := &p.p.room[0]
		if e.root.addQuickly(s.key, s.hash, v) {
			return Value{}, false, nil
		}
		if slot := e.root.slot(s.key, s.hash); slot != nil {
			return *slot, true, nil
		}
		e.addTop(s.key, s.hash, v)
		return Value{}, false, nil
	case classNested, classBelowMetadata:
		return e.setBelow(p, v, false)
	}
	if old, exists = e.Get(p); exists {
		return old, true, nil
	}
	return Value{}, false, e.Set(p, v)
}

// Set stores v at p, taking ownership of it and creating the objects above it. It fails where
// Logstash raises: below a value that is not an object or array, for an @timestamp that is not
// a timestamp, and for tags that are not strings.
func (e *Event) Set(p Path, v Value) error {
	switch p.p.class {
	case classNested, classBelowMetadata:
		_, _, err := e.setBelow(p, v, true)
		return err
	case classMetadata:
		if v.Kind() != KindObject {
			return fmt.Errorf("%s must be an object, not of type %s", MetadataKey, v.Kind())
		}
		e.meta = v.Mutable(e.arena).Object()
		return nil
	case classBelowTags:
		return errTags
	case classTags:
		if !legalTags(v) {
			return errTags
		}
	case classTimestamp:
		if v.Kind() != KindTime {
			return fmt.Errorf("%s must be a timestamp, not of type %s", TimestampKey, v.Kind())
		}
	}
	e.putHashed(p.p.room[0].key, p.p.room[0].hash, v)
	return nil
}

// SetRef is Set for a reference that comes from the event, such as a parsed key. An ordinary name
// costs no allocation.
func (e *Event) SetRef(ref string, v Value) error {
	if ref != "" && ref[0] != '@' && ref != TagsKey && !hasBracket(ref) {
		e.put(ref, v)
		return nil
	}
	p, err := ParsePath(ref)
	if err != nil {
		return err
	}
	return e.Set(p, v)
}

// top returns the object from which the steps of p start, which may be nil for the metadata.
func (e *Event) top(p Path) *Object {
	if p.p.class == classBelowMetadata {
		return e.meta
	}
	return &e.root
}

// setBelow stores v at a field that is not at the top level. Its results are those of SetNew.
func (e *Event) setBelow(p Path, v Value, replace bool) (old Value, exists bool, err error) {
	if p.p.class == classBelowMetadata && e.meta == nil {
		e.meta = e.arena.Object(e.arena.roomBelow(metadataHash))
	}
	parent, steps := e.top(p).Value(), p.p.steps
	owner := metadataHash // of the key that parent is under
	for {
		slot := parent.slot(&steps[0])
		if slot == nil {
			break
		}
		if len(steps) == 1 {
			old = *slot
			if replace {
				*slot = v
			}
			return old, true, nil
		}
		if o := slot.Object(); o == nil || o.frozen() {
			*slot = slot.Mutable(e.arena)
		}
		parent, owner, steps = *slot, steps[0].hash, steps[1:]
	}
	for i := len(steps) - 1; i > 0; i-- {
		o := e.arena.Object(e.arena.roomBelow(steps[i-1].hash))
		o.add(e.arena, steps[i].key, steps[i].hash, v)
		v = o.Value()
	}
	s := &steps[0]
	switch parent.Kind() {
	case KindObject:
		if o := parent.Object(); o == &e.root {
			e.addTop(s.key, s.hash, v)
		} else {
			o.add(e.arena, s.key, s.hash, v)
			e.arena.noteWidth(owner, len(o.fields))
		}
	case KindArray:
		l := parent.array()
		i, ok := s.place(len(l.items))
		if !ok {
			return old, false, nil // Logstash ignores a name used on an array
		}
		if i < 0 || i-len(l.items) > maxArrayGap {
			return old, false, fmt.Errorf("cannot set %s: index %s is out of range", p, s.key)
		}
		l.items = append(append(l.items, make([]Value, i-len(l.items))...), v)
	default:
		return old, false, fmt.Errorf("cannot set %s: the field above %q is of type %s, not an object", p, s.key, parent.Kind())
	}
	return old, false, nil
}

// Remove deletes the field and returns its value, if it existed.
func (e *Event) Remove(p Path) (Value, bool) {
	if p.p.class == classMetadata {
		v := e.metadataValue()
		e.meta = nil
		return v, true
	}
	steps := p.p.steps
	for o := e.top(p); o != nil; steps = steps[1:] {
		i := o.find(steps[0].key, steps[0].hash)
		if i < 0 {
			break
		}
		if len(steps) == 1 {
			return o.deleteAt(i), true
		}
		o = o.fields[i].Value.Object()
		if o == nil || o.frozen() {
			return e.removeWithCare(p)
		}
	}
	return Value{}, false
}

// removeWithCare is Remove for a field below an array or a frozen object.
func (e *Event) removeWithCare(p Path) (Value, bool) {
	v, ok := e.Get(p)
	if !ok {
		return v, false
	}
	parent, last := e.top(p).Value(), len(p.p.steps)-1
	for i := range last {
		slot := parent.slot(&p.p.steps[i])
		*slot = slot.Mutable(e.arena)
		parent = *slot
	}
	s := &p.p.steps[last]
	if o := parent.Object(); o != nil {
		return o.Delete(s.key)
	}
	l := parent.array()
	i, _ := s.place(len(l.items))
	l.items = slices.Delete(l.items, i, i+1)
	return v, true
}

// Append adds v to the end of the field, in amortised constant time. A field that is not an
// array becomes one first, as by Ruby's Array(): null or missing is empty, an object is its
// [key, value] pairs, and anything else is the only element.
func (e *Event) Append(p Path, v Value) error {
	old, _ := e.Get(p)
	if old.Kind() == KindArray && !old.array().frozen {
		if p.p.class == classTags && v.Kind() != KindString {
			return errTags
		}
		l := old.array()
		if n := len(l.items); n == cap(l.items) {
			l.items = append(e.arena.newValues(2*n+2), l.items...)
		}
		l.items = append(l.items, v)
		return nil
	}
	var l *array
	switch old.Kind() {
	case KindNull, KindArray:
		l = e.arena.newArray(old.Items(), 2)
	case KindObject:
		l = e.arena.newArray(nil, old.Object().Len()+1)
		for _, f := range old.Object().fields {
			l.items = append(l.items, e.arena.Array(String(f.Key), f.Value))
		}
	default:
		l = e.arena.newArray([]Value{old}, 1)
	}
	l.items = append(l.items, v)
	return e.Set(p, l.value())
}

func legalTags(v Value) bool {
	if v.Kind() != KindArray {
		return v.Kind() == KindString
	}
	return !slices.ContainsFunc(v.Items(), func(tag Value) bool { return tag.Kind() != KindString })
}

// HasTag reports whether tag is one of the event's tags.
func (e *Event) HasTag(tag string) bool {
	tags, _ := e.root.Get(TagsKey)
	is := func(v Value) bool { s, ok := v.Str(); return ok && s == tag }
	return is(tags) || slices.ContainsFunc(tags.Items(), is)
}

// Tag adds each tag that the event does not have yet.
func (e *Event) Tag(tags ...string) {
	for _, tag := range tags {
		if e.HasTag(tag) {
			continue
		}
		old, _ := e.root.Get(TagsKey)
		items := old.Items()
		if old.Kind() == KindString {
			items = []Value{old}
		}
		l := e.arena.newArray(items, 2)
		l.items = append(l.items, String(tag))
		e.putHashed(TagsKey, tagsHash, l.value())
	}
}
