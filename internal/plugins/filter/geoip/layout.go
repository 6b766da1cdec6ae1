package geoip

import (
	"github.com/sluice/sluice/event"
)

// A layout says where the wanted fields go below the target.
type layout struct {
	wanted        fieldSet
	root          node
	needsPosition bool // a record without one counts as not found
}

func newLayout(k kind, wanted fieldSet, ecs bool) layout {
	l := layout{wanted: wanted, needsPosition: k.marker == cityMarker}
	for f := range wanted.all {
		path := fieldNames[f].legacy
		if ecs {
			path = fieldNames[f].ecs
		}
		insideLocation := ecs && wanted.has(location) && (f == latitude || f == longitude)
		if path != "" && !insideLocation {
			l.root.add(path, f)
		}
	}
	return l
}

// build returns the object, from a, that the facts of a record make, or null if they make none.
// It has room for the fields of the address.
func (l *layout) build(a *event.Arena, v *facts) event.Value {
	lat, lon := v[latitude], v[longitude]
	if l.needsPosition && lat.IsNull() && lon.IsNull() {
		return event.Null()
	}
	if l.wanted.has(location) && !lat.IsNull() && !lon.IsNull() {
		point := a.Object(2)
		point.Set(a, "lat", lat)
		point.Set(a, "lon", lon)
		v[location] = point.Value()
	}
	country, hasCountry := v[countryCode2].Str()
	if region, ok := v[regionCode].Str(); ok && hasCountry && l.wanted.has(regionISOCode) {
		var scratch [16]byte
		v[regionISOCode] = event.String(a.Text(append(append(append(scratch[:0], country...), '-'), region...)))
	}
	v[countryCode3] = v[countryCode2] // the databases have no three-letter code; Logstash repeats this one
	var known fieldSet
	for f := range (l.wanted &^ addressFields).all {
		if anonymityFields.has(f) {
			v[f] = event.Bool(v[f].Bool())
		}
		if !v[f].IsNull() || f == domain {
			known |= 1 << f
		}
	}
	if known == 0 && l.wanted&addressFields == 0 {
		return event.Null()
	}
	return l.root.fill(a, event.Null(), v, known)
}

// fill sets the given fields below n in the object base, which may be null or frozen.
func (n *node) fill(a *event.Arena, base event.Value, v *facts, fields fieldSet) event.Value {
	o := base.Mutable(a).Object()
	if o == nil {
		o = a.Object(len(n.children))
	}
	for i := range n.children {
		switch child := &n.children[i]; {
		case child.below&fields == 0:
		case child.children == nil:
			o.Set(a, child.key, v[child.field])
		default:
			inner, _ := o.Get(child.key)
			o.Set(a, child.key, child.fill(a, inner, v, fields))
		}
	}
	return o.Value()
}

// merge adds a result to what the target held before. It reports false if that has
// something other than an object where one is needed.
func (n *node) merge(a *event.Arena, old, result event.Value) (merged event.Value, ok bool) {
	o := old.Mutable(a).Object()
	if o == nil {
		return old, false
	}
	for i := range n.children {
		child := &n.children[i]
		v, has := result.Object().Get(child.key)
		if !has {
			continue
		}
		if child.children != nil {
			if inner, _ := o.Get(child.key); !inner.IsNull() {
				if v, ok = child.merge(a, inner, v); !ok {
					return old, false
				}
			}
		}
		o.Set(a, child.key, v)
	}
	return o.Value(), true
}
