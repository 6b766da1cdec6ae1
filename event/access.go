package event

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// maxArrayGap bounds the nulls that one write past the end of an array may add.
const maxArrayGap = 1 << 16

var errTags = errors.New("tags must be a string or an array of strings")

// Get returns the value at p, and whether the field exists; a null field does. An object or
// array is still the event's own: Clone it before storing it elsewhere.
func (e *Event) Get(p Path) (Value, bool) {
	keys, top := p.p.keys, &e.root
	switch p.p.class {
	case classTop:
		if top.absent&p.p.bit != 0 {
			return Value{}, false
		}
		if i := top.search(keys[0]); i >= 0 {
			return top.fields[i].Value, true
		}
		return Value{}, false
	case classMetadata:
		if e.meta == nil {
			return new(Object).Value(), true
		}
		return e.meta.Value(), true
	case classBelowMetadata:
		keys, top = keys[1:], e.meta
	}
	v, ok := top.Get(keys[0])
	for _, key := range keys[1:] {
		slot := v.slot(key)
		if slot == nil {
			return Value{}, false
		}
		v = *slot
	}
	return v, ok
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

// slot returns the place of key in an object or array, or nil.
func (v Value) slot(key string) *Value {
	switch v.Kind() {
	case KindObject:
		o := v.Object()
		if i := o.find(key); i >= 0 {
			return &o.fields[i].Value
		}
	case KindArray:
		items := v.Items()
		if i, ok := arrayIndex(key, len(items)); ok && 0 <= i && i < len(items) {
			return &items[i]
		}
	}
	return nil
}

// arrayIndex reads key as an index, where -1 is the last of n elements.
func arrayIndex(key string, n int) (int, bool) {
	i, err := strconv.ParseInt(key, 10, 32)
	if i < 0 {
		i += int64(n)
	}
	return int(i), err == nil
}

// put sets a top-level field.
func (e *Event) put(key string, v Value) {
	if i := e.root.find(key); i >= 0 {
		e.root.fields[i].Value = v
		return
	}
	e.addTop(key, v)
}

func (e *Event) addTop(key string, v Value) {
	if n := len(e.root.fields); n == cap(e.root.fields) {
		e.root.grow(e.arena, e.arena.widen(n))
	}
	e.root.add(e.arena, key, v)
}

// SetNew is Set for a field that does not exist yet. If it does exist, nothing changes, and
// SetNew returns its value and true.
func (e *Event) SetNew(p Path, v Value) (old Value, exists bool, err error) {
	if p.p.class == classTop {
		key, o := p.p.keys[0], &e.root
		if n := len(o.fields); o.absent&p.p.bit != 0 && n < cap(o.fields) && n < wideObject && o.extra == nil {
			o.fields, o.absent = o.fields[:n+1], o.absent&^p.p.bit
			o.fields[n] = Field{key, v}
			return Value{}, false, nil
		}
		if i := e.root.search(key); i >= 0 {
			return e.root.fields[i].Value, true, nil
		}
		e.addTop(key, v)
		return Value{}, false, nil
	}
	if p.p.class == classNested {
		return e.setBelow(e.root.Value(), p, p.p.keys, v, false)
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
	keys := p.p.keys
	switch p.p.class {
	case classNested:
		_, _, err := e.setBelow(e.root.Value(), p, keys, v, true)
		return err
	case classBelowMetadata:
		if e.meta == nil {
			e.meta = e.arena.Object(2)
		}
		_, _, err := e.setBelow(e.meta.Value(), p, keys[1:], v, true)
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
	e.put(keys[0], v)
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

// setBelow stores v at the keys below parent. Its results are those of SetNew.
func (e *Event) setBelow(parent Value, p Path, keys []string, v Value, replace bool) (old Value, exists bool, err error) {
	bits := p.p.bits[len(p.p.bits)-len(keys):]
	for {
		var slot *Value
		if o := parent.Object(); o == nil {
			slot = parent.slot(keys[0])
		} else if o.absent&bits[0] == 0 {
			if i := o.search(keys[0]); i >= 0 {
				slot = &o.fields[i].Value
			}
		}
		if slot == nil {
			break
		}
		if len(keys) == 1 {
			if old = *slot; replace {
				*slot = v
			}
			return old, true, nil
		}
		if o := slot.Object(); o == nil || o.frozen() {
			*slot = slot.Mutable(e.arena)
		}
		parent, keys, bits = *slot, keys[1:], bits[1:]
	}
	for i := len(keys) - 1; i > 0; i-- {
		o := e.arena.newObject()
		o.fields, o.absent = append(e.arena.newFields(2), Field{keys[i], v}), ^bits[i]
		v = o.Value()
	}
	switch parent.Kind() {
	case KindObject:
		if o := parent.Object(); o == &e.root {
			e.addTop(keys[0], v)
		} else {
			o.add(e.arena, keys[0], v)
		}
	case KindArray:
		l := parent.array()
		i, ok := arrayIndex(keys[0], len(l.items))
		if !ok {
			return old, false, nil // Logstash ignores a name used on an array
		}
		if i < 0 || i-len(l.items) > maxArrayGap {
			return old, false, fmt.Errorf("cannot set %s: index %s is out of range", p, keys[0])
		}
		l.items = append(append(l.items, make([]Value, i-len(l.items))...), v)
	default:
		return old, false, fmt.Errorf("cannot set %s: the field above %q is of type %s, not an object", p, keys[0], parent.Kind())
	}
	return old, false, nil
}

// owner returns the object or array that holds the existing field p, made mutable.
func (e *Event) owner(p Path) (parent Value, key string) {
	keys := p.p.keys
	parent = e.root.Value()
	if p.p.class == classBelowMetadata {
		keys, parent = keys[1:], e.meta.Value()
	}
	for _, k := range keys[:len(keys)-1] {
		slot := parent.slot(k)
		*slot = slot.Mutable(e.arena)
		parent = *slot
	}
	return parent, keys[len(keys)-1]
}

// Remove deletes the field and returns its value, if it existed.
func (e *Event) Remove(p Path) (Value, bool) {
	if p.p.class == classTop {
		return e.root.Delete(p.p.keys[0])
	}
	v, ok := e.Get(p)
	if !ok {
		return v, false
	}
	if p.p.class == classMetadata {
		e.meta = nil
		return v, true
	}
	parent, key := e.owner(p)
	if o := parent.Object(); o != nil {
		return o.Delete(key)
	}
	l := parent.array()
	i, _ := arrayIndex(key, len(l.items))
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
		e.put(TagsKey, l.value())
	}
}
