package gelf

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
)

// writer makes the messages of one attempt.
type writer struct {
	*Options
	arena   event.Arena
	scratch []byte
	err     error // of the current message
}

// append appends the JSON of the message for e.
func (w *writer) append(dst []byte, e *event.Event) ([]byte, error) {
	w.err = nil
	m := w.arena.Object(e.Root().Len() + 8)
	m.Set(&w.arena, "version", event.String("1.0"))
	m.Set(&w.arena, "host", event.String(cmp.Or(w.fill(w.Sender, e), "-")))
	m.Set(&w.arena, "facility", event.String("gelf-rb"))
	if level := w.level(e); level >= 0 && level <= 7 {
		m.Set(&w.arena, "level", event.Int(level))
	}
	if at, ok := e.Timestamp(); ok {
		m.Set(&w.arena, "timestamp", w.seconds(at.UnixMicro()))
	}
	m.Set(&w.arena, "short_message", event.String(w.short(e)))
	m.Set(&w.arena, "full_message", event.String(w.fill(w.FullMessage, e)))
	if w.ShipMetadata {
		for _, f := range e.Root().Fields() {
			w.ship(m, f)
		}
	}
	if tags, ok := e.Root().Get(event.TagsKey); ok && w.ShipTags && !tags.IsNull() {
		m.Set(&w.arena, "_tags", event.String(join(tags)))
	}
	for _, f := range w.CustomFields {
		if f.Key != "id" {
			m.Set(&w.arena, "_"+f.Key, f.Value)
		}
	}
	return m.Value().AppendJSON(dst), w.err
}

// seconds returns a number that is written without an exponent.
func (w *writer) seconds(micros int64) event.Value {
	w.scratch = eventops.AppendRubyFloat(w.scratch[:0], float64(micros)/1e6)
	v, _ := event.Decimal(w.arena.Text(w.scratch))
	return v
}

func (w *writer) fill(t event.Template, e *event.Event) string {
	text, err := t.Append(w.scratch[:0], e)
	w.scratch, w.err = text, errors.Join(w.err, err)
	return w.arena.Text(text)
}

func (w *writer) short(e *event.Event) string {
	v, _ := e.Get(w.ShortMessage)
	if items := v.Items(); len(items) == 1 {
		v = items[0]
	}
	if v.IsNull() || v.Text() == "" {
		v, _ = e.Root().Get("message")
	}
	if v.IsNull() || v.Text() == "" {
		return "-" // servers drop a message without one
	}
	return v.Text()
}

func (w *writer) ship(m *event.Object, f event.Field) {
	name := strings.TrimPrefix(f.Key, "_")
	if name == "id" {
		name = "_id" // GELF reserves _id
	}
	if f.Value.IsNull() || f.Key == "message" || slices.Contains(w.IgnoreMetadata, name) {
		return
	}
	switch f.Value.Kind() {
	case event.KindArray:
		m.Set(&w.arena, "_"+name, event.String(join(f.Value)))
	case event.KindObject:
		for _, inner := range f.Value.Object().Fields() {
			m.Set(&w.arena, "_"+name+"_"+inner.Key, inner.Value)
		}
	default:
		m.Set(&w.arena, "_"+name, f.Value)
	}
}

func join(v event.Value) string {
	if v.Kind() != event.KindArray {
		return v.Text()
	}
	parts := make([]string, len(v.Items()))
	for i, item := range v.Items() {
		parts[i] = join(item)
	}
	return strings.Join(parts, ", ")
}

func (w *writer) level(e *event.Event) int64 {
	var text string
	for _, t := range w.Level {
		if filled := w.fill(t, e); t.IsStatic() || filled != t.String() {
			text = filled
			break
		}
	}
	switch strings.ToLower(text) {
	case "debug", "d":
		return 7
	case "info", "i", "informational":
		return 6
	case "notice", "n":
		return 5
	case "warn", "w", "warning":
		return 4
	case "error":
		return 3
	case "critical", "c":
		return 2
	case "alert", "a":
		return 1
	}
	n, _ := event.ToInt(text).Int() // any other word is 0, emergency, as in Logstash
	return n
}
