package mutate

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// templates plans coerce, update and replace. Without a condition the field is always set.
func (p *planner) templates(option string, entries plugin.Map[string, event.Value], when func(old event.Value, exists bool) bool) {
	for _, entry := range entries {
		field, ok := p.path(option, entry.Key)
		if !ok {
			continue
		}
		template := p.template(option, entry.Value.Text())
		u := use{key: entry.Key, reads: template.Fields(), writes: []event.Path{field}}
		if when == nil {
			u.creates = u.writes
		} else {
			u.needs = field
		}
		p.add(option, u, func(s *scratch, e *event.Event) error {
			if when != nil && !when(e.Get(field)) {
				return nil
			}
			text, err := template.Text(e)
			if err != nil {
				return err
			}
			if err := s.makeRoom(e, field, len(text)); err != nil {
				return err
			}
			return e.Set(field, event.String(text))
		})
	}
}

// makeRoom counts so many bytes that are about to replace a field.
func (s *scratch) makeRoom(e *event.Event, field event.Path, bytes int) error {
	if bytes > s.growth.Limit/64 { // only then is it worth finding what they replace
		old, _ := e.Get(field)
		bytes -= load.ValueBytes(old)
	}
	return s.growth.Add(bytes)
}

func (p *planner) rename(entries plugin.Map[string, event.Value]) {
	for _, entry := range entries {
		from, to := p.templatedField("rename", entry.Key), p.templatedField("rename", entry.Value.Text())
		u := use{
			key: entry.Key, needs: from.Static(), creates: []event.Path{to.Static()},
			reads: slices.Concat(from.Fields(), to.Fields()), writes: []event.Path{shifted(from.Static()), to.Static()},
		}
		if source, target := from.Static(), to.Static(); !source.IsZero() && !target.IsZero() {
			p.add("rename", u, move(source, target))
			continue
		}
		p.add("rename", u, func(_ *scratch, e *event.Event) error {
			source, err := from.Path(e)
			if err != nil {
				return err
			}
			target, err := to.Path(e)
			v, exists := e.Remove(source)
			if !exists {
				return nil
			}
			if err != nil {
				return err
			}
			return e.Set(target, v)
		})
	}
}

func move(source, target event.Path) operation {
	return func(_ *scratch, e *event.Event) error {
		v, exists := e.Remove(source)
		if !exists {
			return nil
		}
		return e.Set(target, v)
	}
}

func (p *planner) copy(entries plugin.Map[string, event.Value]) {
	for _, entry := range entries {
		source, ok := p.path("copy", entry.Key)
		if !ok {
			continue
		}
		target, malformed := event.ParsePath(entry.Value.Text())
		if entry.Value.Kind() >= event.KindArray {
			target, malformed = event.Path{}, fmt.Errorf("%s is not one field; use a filter for each copy", entry.Value)
		}
		p.warn("copy", entry.Key, malformed)
		targets := []event.Path{target}
		u := use{key: entry.Key, needs: source, creates: targets, reads: []event.Path{source}, writes: targets}
		p.add("copy", u, func(s *scratch, e *event.Event) error {
			v, _ := e.Get(source)
			if v.IsNull() {
				return nil
			}
			if malformed != nil {
				return malformed
			}
			if err := s.makeRoom(e, target, load.ValueBytes(v)); err != nil {
				return err
			}
			return e.Set(target, v.Clone(e.Arena()))
		})
	}
}

func (p *planner) merge(entries plugin.Map[string, []string]) {
	for _, entry := range entries {
		target, ok := p.path("merge", entry.Key)
		if !ok {
			continue
		}
		var sources []event.Path
		var malformed error
		for _, ref := range entry.Value {
			source, err := event.ParsePath(ref)
			malformed = err
			if err != nil {
				p.warn("merge", ref, err)
				break
			}
			sources = append(sources, source)
		}
		targets := []event.Path{target}
		p.add("merge", use{key: entry.Key, creates: targets, reads: sources, writes: targets}, func(s *scratch, e *event.Event) error {
			if err := s.merge(e, target, sources); err != nil {
				return err
			}
			return malformed
		})
	}
}

// merge keeps a quirk of Logstash: an array or object gathers all the sources, but any other
// target is merged with each afresh, so that the last one wins.
func (s *scratch) merge(e *event.Event, target event.Path, sources []event.Path) error {
	a := e.Arena()
	base, _ := e.Get(target)
	for _, source := range sources {
		added, _ := e.Get(source)
		if (base.Kind() == event.KindObject) != (added.Kind() == event.KindObject) {
			continue
		}
		if err := s.growth.Add(load.ValueBytes(added)); err != nil {
			return err
		}
		added = added.Clone(a)
		var merged event.Value
		if added.Kind() == event.KindObject {
			merged = base.Mutable(a)
			for _, f := range added.Object().Fields() {
				merged.Object().Set(a, f.Key, f.Value)
			}
		} else {
			s.values = appendElements(appendElements(s.values[:0], base), added)
			merged = a.Array(s.values...)
		}
		if err := e.Set(target, merged); err != nil {
			return err
		}
		if base.Kind() >= event.KindArray {
			base = merged
		}
	}
	return nil
}

func appendElements(dst []event.Value, v event.Value) []event.Value {
	if v.IsNull() || v.Kind() == event.KindArray {
		return append(dst, v.Items()...)
	}
	return append(dst, v)
}
