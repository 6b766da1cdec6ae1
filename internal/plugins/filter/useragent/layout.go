package useragent

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
)

// fact is one piece of text about a client.
type fact int

const (
	name fact = iota
	device
	major
	minor
	patch
	version
	osMajor
	osMinor
	osPatch
	osVersion
	osName
	osFull
	factCount
)

// client is what an agent names. A fact that is not known is empty.
type client [factCount]string

// appendKey appends bytes that differ for any two clients.
func (c *client) appendKey(dst []byte) []byte {
	for i := range c {
		dst = append(binary.AppendUvarint(dst, uint64(len(c[i]))), c[i]...)
	}
	return dst
}

// result is a client's frozen objects, one for each root of the layout.
type result [2]event.Value

// bytes estimates the memory of the objects, with their JSON.
func (r *result) bytes() int { return 2 * (load.ValueBytes(r[0]) + load.ValueBytes(r[1])) }

// layout says where the facts go: below the target and, with ECS, below @metadata.
type layout struct {
	fields []event.Path
	roots  []*place
}

// place is a field that the filter writes, and those below it.
type place struct {
	key   string
	path  event.Path
	below []*place
	fact  fact // if there are none below
}

func newLayout(target event.Path, prefix string, ecs bool) *layout {
	l := &layout{roots: []*place{{path: target}}}
	if ecs {
		l.roots = append(l.roots, &place{path: event.MustPath("[@metadata][filter][user_agent]")})
	}
	for _, field := range []struct {
		fact        fact
		legacy, ecs string
		root        int // with ECS
	}{
		{name, "name", "name", 0},
		{device, "device", "device.name", 0},
		{major, "major", "version.major", 1},
		{minor, "minor", "version.minor", 1},
		{patch, "patch", "version.patch", 1},
		{version, "version", "version", 0},
		{osMajor, "os_major", "os.version.major", 1},
		{osMinor, "os_minor", "os.version.minor", 1},
		{osPatch, "os_patch", "os.version.patch", 1},
		{osVersion, "os_version", "os.version", 0},
		{osName, "os_name", "os.name", 0},
		{osName, "os", "", 0},
		{osFull, "os_full", "os.full", 0},
	} {
		if !ecs {
			l.add(l.roots[0], field.fact, prefix+field.legacy)
		} else if field.ecs != "" {
			l.add(l.roots[field.root], field.fact, strings.Split(field.ecs, ".")...)
		}
	}
	return l
}

func (l *layout) add(p *place, f fact, keys ...string) {
	l.fields = append(l.fields, p.path.Join(keys...))
	for _, key := range keys {
		i := slices.IndexFunc(p.below, func(q *place) bool { return q.key == key })
		if i < 0 {
			i, p.below = len(p.below), append(p.below, &place{key: key, path: p.path.Join(key)})
		}
		p = p.below[i]
	}
	p.fact = f
}

func (l *layout) result(c client) *result {
	r := new(result)
	for i, root := range l.roots {
		r[i] = root.value(&c).Freeze()
	}
	return r
}

// value returns what belongs at p, or null if nothing is known.
func (p *place) value(c *client) event.Value {
	if p.below == nil {
		if c[p.fact] == "" {
			return event.Null()
		}
		return event.String(c[p.fact])
	}
	o := (*event.Arena)(nil).Object(len(p.below))
	for _, q := range p.below {
		if v := q.value(c); !v.IsNull() {
			o.Set(nil, q.key, v)
		}
	}
	if o.Len() == 0 {
		return event.Null()
	}
	return o.Value()
}

func (l *layout) store(e *event.Event, r *result) error {
	for i, root := range l.roots {
		if r[i].IsNull() {
			continue
		}
		if err := root.store(e, r[i]); err != nil {
			return err
		}
	}
	return nil
}

// store shares a whole frozen object where the event has none, and otherwise adds to the event's.
func (p *place) store(e *event.Event, v event.Value) error {
	if p.below == nil {
		return e.Set(p.path, v)
	}
	if !p.path.IsZero() {
		if _, exists, err := e.SetNew(p.path, v); !exists {
			return err
		}
	}
	fields := v.Object().Fields()
	for _, q := range p.below {
		if len(fields) > 0 && fields[0].Key == q.key {
			if err := q.store(e, fields[0].Value); err != nil {
				return err
			}
			fields = fields[1:]
		}
	}
	return nil
}
