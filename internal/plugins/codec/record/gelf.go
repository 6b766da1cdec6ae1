package record

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

// appendGELF appends a message for Graylog.
func (c *codec) appendGELF(dst []byte, e *event.Event) ([]byte, error) {
	t, _ := e.Timestamp()
	seconds, _ := event.Decimal(fmt.Sprintf("%d.%03d", t.Unix(), t.Nanosecond()/1e6))
	m := new(event.Object)
	m.Set(nil, "version", event.String("1.1"))
	m.Set(nil, "timestamp", seconds)
	for _, f := range e.Root().Fields() {
		if !f.Value.IsNull() {
			setFlat(m, c.gelfKey(f), f.Value)
		}
	}
	if c.TagKey != "" {
		tag := event.Field{Key: c.TagKey, Value: event.String(record.Tag(e))}
		setFlat(m, c.gelfKey(tag), tag.Value)
	}
	if _, found := m.Get("short_message"); !found {
		return dst, fmt.Errorf("the record has no %s for the short message", cmp.Or(valueOf(c.Keys, "short_message"), "short_message"))
	}
	level, _ := m.Get("level")
	if n, known := codeOf(level.Text(), severities); known {
		m.Set(nil, "level", event.Int(int64(n)))
	}
	return m.Value().AppendJSON(dst), nil
}

// gelfKey returns the name of a field in the message. All but GELF's own start with an underscore.
func (c *codec) gelfKey(f event.Field) string {
	for _, part := range [...]string{"host", "short_message", "timestamp", "level", "full_message"} {
		if f.Key == cmp.Or(valueOf(c.Keys, part), part) && f.Value.Kind() != event.KindObject {
			return part
		}
	}
	if f.Key == "id" {
		return "__id" // GELF reserves _id
	}
	return "_" + gelfName(f.Key)
}

func gelfName(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '.' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, key)
}

// setFlat sets a field, or one for each value in a map. GELF has only numbers and text.
func setFlat(m *event.Object, key string, v event.Value) {
	switch v.Kind() {
	case event.KindObject:
		for _, f := range v.Object().Fields() {
			setFlat(m, key+"_"+gelfName(f.Key), f.Value)
		}
	case event.KindArray, event.KindBool:
		m.Set(nil, key, event.String(listText("", v)))
	default:
		m.Set(nil, key, v)
	}
}

// listText returns a value as it shows in a list: items between commas, and a map as key=value
// between spaces. prefix goes before each key.
func listText(prefix string, v event.Value) string {
	var parts []string
	switch v.Kind() {
	case event.KindArray:
		for _, item := range v.Items() {
			parts = append(parts, listText("", item))
		}
		return strings.Join(parts, ", ")
	case event.KindObject:
		for _, f := range v.Object().Fields() {
			key := prefix + gelfName(f.Key)
			if f.Value.Kind() == event.KindObject {
				parts = append(parts, listText(key+"_", f.Value))
			} else {
				parts = append(parts, key+"="+listText("", f.Value))
			}
		}
		return strings.Join(parts, " ")
	}
	return string(record.AppendText(nil, v))
}
