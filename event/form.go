package event

import "slices"

// maxFormObjects is the most objects, with the top level, that a form writes to. Fields in further
// ones are left to the caller.
const maxFormObjects = 32

// form stores parts of a text in a fixed list of fields. That costs far less than a SetNew for
// each, as the objects above the fields are found or made once, with the room that they need.
type form struct {
	blanks  []blank
	objects []formObject // the first is the top level
}

// blank is one field of a form.
type blank struct {
	key     string
	hash    keyHash
	object  int // that holds it, or -1 if it is left to the caller
	part    int
	convert func(string) Value
}

type formObject struct {
	key    string
	hash   keyHash
	parent int
	room   int
}

// NewForm returns a form that has no fields yet.
func (ops) NewForm() *form { return &form{objects: make([]formObject, 1)} }

// Add appends a field, which takes one part of the text, through convert unless that is nil. A zero
// Path stands for a field that is always left to the caller.
func (f *form) Add(field Path, part int, convert func(string) Value) {
	b := blank{object: -1, part: part, convert: convert}
	if !field.IsZero() && field.p.class <= classNested {
		steps := field.p.steps
		last := len(steps) - 1
		b.key, b.hash, b.object = steps[last].key, steps[last].hash, f.objectAt(steps[:last])
	}
	f.blanks = append(f.blanks, b)
}

// objectAt returns the object that the steps lead to, or -1, and gives it room for one more field.
func (f *form) objectAt(steps []step) int {
	at := 0
	for _, s := range steps {
		next := 1 + slices.IndexFunc(f.objects[1:], func(o formObject) bool { return o.parent == at && o.key == s.key })
		if next == 0 {
			if len(f.objects) == maxFormObjects {
				return -1
			}
			f.objects[at].room++
			next, f.objects = len(f.objects), append(f.objects, formObject{key: s.key, hash: s.hash, parent: at})
		}
		at = next
	}
	f.objects[at].room++
	return at
}

// Fill does what SetNew would for each field from the given one on. Part n of the text is from
// bounds[2n] to bounds[2n+1]. A field is passed over if its part ends below 0, or is empty and has
// no conversion. Fill returns the first field that it leaves to the caller, because it exists or
// is not an ordinary one, or else the number of fields.
func (f *form) Fill(e *Event, text string, bounds []int32, from int) int {
	var objects [maxFormObjects]*Object
	objects[0] = &e.root
	for i := from; i < len(f.blanks); i++ {
		b := &f.blanks[i]
		start, end := bounds[2*b.part], bounds[2*b.part+1]
		if end < 0 || start == end && b.convert == nil {
			continue
		}
		if b.object < 0 {
			return i
		}
		o := objects[b.object]
		if o == nil {
			o = f.open(e, &objects, b.object)
			if o == nil {
				return i
			}
		}
		v := String(text[start:end])
		if b.convert != nil {
			v = b.convert(text[start:end])
		}
		if o.addQuickly(b.key, b.hash, v) {
			continue
		}
		if o.find(b.key, b.hash) >= 0 {
			return i
		}
		e.addTo(o, b.key, b.hash, v)
	}
	return len(f.blanks)
}

// open finds or makes an object of the form. It returns nil if something else is in its place.
func (f *form) open(e *Event, objects *[maxFormObjects]*Object, i int) *Object {
	place := &f.objects[i]
	parent := objects[place.parent]
	if parent == nil {
		parent = f.open(e, objects, place.parent)
		if parent == nil {
			return nil
		}
	}
	if slot := parent.slot(place.key, place.hash); slot != nil {
		*slot = slot.Mutable(e.arena)
		objects[i] = slot.Object()
	} else {
		objects[i] = e.arena.Object(max(place.room, e.arena.roomBelow(place.hash)))
		e.addTo(parent, place.key, place.hash, objects[i].Value())
	}
	return objects[i]
}

// addTo appends a key that is known to be new to one of the event's objects.
func (e *Event) addTo(o *Object, key string, h keyHash, v Value) {
	if o == &e.root {
		e.addTop(key, h, v)
	} else {
		o.add(e.arena, key, h, v)
	}
}
