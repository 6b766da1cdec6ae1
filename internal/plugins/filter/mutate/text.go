package mutate

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/plugin"
)

// elementBytes is what an element of an array takes besides its content.
const elementBytes = 16

// change returns what one value becomes.
type change func(*scratch, *event.Event, event.Value) (event.Value, error)

// each applies a change to the field, or to each element if it is an array. It leaves alone a
// field that is null or an object, and one on which the change fails.
func each(field event.Path, apply change) operation {
	return func(s *scratch, e *event.Event) (err error) {
		v, _ := e.Get(field)
		switch v.Kind() {
		case event.KindNull, event.KindObject:
			return nil
		case event.KindArray:
			s.values = append(s.values[:0], v.Items()...)
			for i, item := range s.values {
				if s.values[i], err = apply(s, e, item); err != nil {
					return err
				}
			}
			v = e.Arena().Array(s.values...)
		default:
			if v, err = apply(s, e, v); err != nil {
				return err
			}
		}
		return e.Set(field, v)
	}
}

func (p *planner) recase(option string, fields []string, recase func(*event.Arena, string) string) {
	for _, ref := range fields {
		p.edit(option, ref, func(field event.Path) operation {
			return each(field, func(_ *scratch, e *event.Event, v event.Value) (event.Value, error) {
				if text, ok := v.Str(); ok {
					v = event.String(recase(e.Arena(), text))
				}
				return v, nil
			})
		})
	}
}

func (p *planner) strip(fields []string) {
	for _, ref := range fields {
		p.edit("strip", ref, func(field event.Path) operation {
			return each(field, func(_ *scratch, e *event.Event, v event.Value) (event.Value, error) {
				if text, ok := v.Str(); ok {
					return event.String(rubystr.Strip(text)), nil
				}
				if whole, _ := e.Get(field); whole.Kind() == event.KindArray {
					return v, fmt.Errorf("an element is of type %s, not a string", v.Kind())
				}
				return v, nil
			})
		})
	}
}

func (p *planner) split(entries plugin.Map[string, string]) {
	for _, entry := range entries {
		p.edit("split", entry.Key, func(field event.Path) operation {
			return func(s *scratch, e *event.Event) error {
				text, ok := e.Text(field)
				if !ok {
					return nil
				}
				if len(text)*elementBytes > s.growth.Left() { // only then is it worth counting the pieces
					if err := s.growth.Add(strings.Count(text, entry.Value) * elementBytes); err != nil {
						return err
					}
				}
				s.values = rubystr.AppendSplit(s.values[:0], text, entry.Value)
				return e.Set(field, e.Arena().Array(s.values...))
			}
		})
	}
}

func (p *planner) join(entries plugin.Map[string, string]) {
	for _, entry := range entries {
		p.edit("join", entry.Key, func(field event.Path) operation {
			return func(s *scratch, e *event.Event) error {
				v, _ := e.Get(field)
				if v.Kind() != event.KindArray {
					return nil
				}
				if err := s.growth.Add(countElements(v) * len(entry.Value)); err != nil {
					return err
				}
				s.bytes = appendJoined(s.bytes[:0], v, entry.Value)
				return e.Set(field, event.String(e.Arena().Text(s.bytes)))
			}
		})
	}
}

func countElements(v event.Value) int {
	n := len(v.Items())
	for _, item := range v.Items() {
		n += countElements(item)
	}
	return n
}

// appendJoined is Ruby's Array#join, which flattens.
func appendJoined(dst []byte, v event.Value, separator string) []byte {
	switch v.Kind() {
	case event.KindNull, event.KindString:
		return append(dst, v.Text()...)
	case event.KindArray:
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, separator...)
			}
			dst = appendJoined(dst, item, separator)
		}
		return dst
	}
	return v.AppendInspect(dst)
}
