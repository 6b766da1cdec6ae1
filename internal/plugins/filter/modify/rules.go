package modify

import (
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

type rule func(e *event.Event, s *record.Search)

func rules() map[string]verb[rule] {
	return map[string]verb[rule]{
		"set": {"ww", set}, "add": {"ww", func(a arguments) rule { return unless(a.key, set(a)) }},
		"hard_rename": {"ww", rename}, "rename": {"ww", func(a arguments) rule { return unless(a.value, rename(a)) }},
		"hard_copy": {"ww", copyKey}, "copy": {"ww", func(a arguments) rule { return unless(a.value, copyKey(a)) }},
		"remove": {"w", remove}, "remove_wildcard": {"w", removeWildcard}, "remove_regex": {"r", removeRegex},
		"move_to_start": {"w", func(a arguments) rule { return move(a.key, true) }},
		"move_to_end":   {"w", func(a arguments) rule { return move(a.key, false) }},
	}
}

// unless returns the rule for records that lack a key.
func unless(key string, r rule) rule {
	return func(e *event.Event, s *record.Search) {
		if _, has := e.Root().Get(key); !has {
			r(e, s)
		}
	}
}

func set(a arguments) rule {
	return func(e *event.Event, _ *record.Search) {
		e.Root().Delete(a.key) // so that it comes last
		e.Root().Set(e.Arena(), a.key, event.String(a.value))
	}
}

func rename(a arguments) rule {
	return func(e *event.Event, _ *record.Search) { record.Rename(e.Arena(), e.Root(), a.key, a.value) }
}

// copyKey puts the copy straight after its original.
func copyKey(a arguments) rule {
	return func(e *event.Event, _ *record.Search) {
		if _, has := e.Root().Get(a.key); !has || a.key == a.value {
			return
		}
		fields := e.Arena().Object(e.Root().Len() + 1)
		for _, f := range e.Root().Fields() {
			if f.Key != a.value {
				fields.Set(e.Arena(), f.Key, f.Value)
			}
			if f.Key == a.key {
				fields.Set(e.Arena(), a.value, f.Value.Clone(e.Arena()))
			}
		}
		record.Replace(e, fields)
	}
}

func remove(a arguments) rule {
	return func(e *event.Event, _ *record.Search) { e.Root().Delete(a.key) }
}

func removeWildcard(a arguments) rule {
	return func(e *event.Event, _ *record.Search) {
		record.Replace(e, record.Edit(e.Arena(), e.Root(), func(f *event.Field) bool { return !strings.HasPrefix(f.Key, a.key) }))
	}
}

func removeRegex(a arguments) rule {
	return func(e *event.Event, s *record.Search) {
		record.Replace(e, record.Edit(e.Arena(), e.Root(), func(f *event.Field) bool { return !s.Matches(a.keys, f.Key) }))
	}
}

// move puts the keys that start with prefix first, or else last.
func move(prefix string, first bool) rule {
	return func(e *event.Event, _ *record.Search) {
		fields := record.Edit(e.Arena(), e.Root(), func(f *event.Field) bool { return strings.HasPrefix(f.Key, prefix) == first })
		for _, f := range e.Root().Fields() {
			fields.Set(e.Arena(), f.Key, f.Value)
		}
		record.Replace(e, fields)
	}
}
