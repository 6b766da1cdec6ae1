package redact

import (
	"context"
	"slices"
	"strconv"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// walker visits the keys and values of one worker's events.
type walker struct {
	*scrubber
	arena *event.Arena
	// path is the keys down to the value being visited.
	path []string
}

func (w *walker) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		w.arena, w.found, w.err = e.Arena(), false, nil
		w.top(e.Root())
		w.top(e.Metadata(), event.MetadataKey)
		switch {
		case w.err != nil:
			b.Fail(e, w.err, "_redactfailure")
		case w.found:
			b.Matched(e)
		}
	}
	w.arena, w.last, w.lastClean = nil, "", "" // so that nothing keeps the batch alive
	return nil
}

func (w *walker) top(fields *event.Object, path ...string) {
	w.path = append(w.path[:0], path...)
	covered := len(w.Fields) == 0 || w.isAt(w.Fields)
	if w.isAt(w.Except) {
		return
	}
	if clean := w.object(fields, covered); clean != nil {
		*fields = *clean
	}
}

func (w *walker) isAt(fields []event.Path) bool {
	return slices.ContainsFunc(fields, func(p event.Path) bool { return slices.Equal(p.Keys(), w.path) })
}

// below returns the clean form of the value under a key, and whether that differs. Shared values
// may be frozen, so whatever changes is built anew.
func (w *walker) below(key string, v event.Value, covered bool) (event.Value, bool) {
	w.path = append(w.path, key)
	defer func() { w.path = w.path[:len(w.path)-1] }()
	covered = covered || w.isAt(w.Fields)
	switch kind := v.Kind(); {
	case w.isAt(w.Except):
	case kind == event.KindObject:
		if clean := w.object(v.Object(), covered); clean != nil {
			return clean.Value(), true
		}
	case kind == event.KindArray:
		return w.array(v, covered)
	case !covered, kind != event.KindString && !v.IsNumber():
	case w.secretKeys && w.underSecretKey() && v.Text() != "":
		w.found = true
		return event.String(w.arena.Text(w.replace(nil, "password", v.Text()))), true
	default:
		text := v.Text()
		if clean := w.scrub(w.arena, text); clean != text {
			return event.String(clean), true
		}
	}
	return v, false
}

// underSecretKey reports whether the nearest key that is no index names a password.
func (w *walker) underSecretKey() bool {
	for _, key := range slices.Backward(w.path) {
		if key == "" || key[0] < '0' || key[0] > '9' {
			return namesPassword(key)
		}
	}
	return false
}

// object returns the clean form of o, or nil if it is clean.
func (w *walker) object(o *event.Object, covered bool) *event.Object {
	var clean *event.Object
	for i, f := range o.Fields() {
		key := f.Key
		if covered {
			key = w.scrub(w.arena, key)
		}
		v, changed := w.below(f.Key, f.Value, covered)
		if clean == nil && (changed || key != f.Key) {
			clean = w.arena.Object(o.Len())
			for _, earlier := range o.Fields()[:i] {
				clean.Set(w.arena, earlier.Key, earlier.Value)
			}
		}
		if clean == nil {
			continue
		}
		if _, taken := clean.Get(key); taken { // two keys have the same mask
			key += "-" + strconv.Itoa(i)
		}
		clean.Set(w.arena, key, v)
	}
	return clean
}

func (w *walker) array(v event.Value, covered bool) (event.Value, bool) {
	var items []event.Value
	for i, item := range v.Items() {
		clean, changed := w.below(strconv.Itoa(i), item, covered)
		if !changed {
			continue
		}
		if items == nil {
			items = slices.Clone(v.Items())
		}
		items[i] = clean
	}
	if items == nil {
		return v, false
	}
	return event.Array(items...), true
}
