package load

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Growth counts the bytes that one filter adds to one event, so that a config which multiplies
// text stops at limits.event_bytes.
type Growth struct {
	// Limit is limits.event_bytes.
	Limit int
	added int
}

// Reset starts on another event.
func (g *Growth) Reset() { g.added = 0 }

// Left returns the bytes that may still be added.
func (g *Growth) Left() int { return g.Limit - g.added }

// Add counts bytes, which may be negative. If they do not fit, it counts nothing and returns a
// event.TooLarge.
func (g *Growth) Add(bytes int) error {
	if bytes > g.Left() {
		return event.TooLarge(g.Limit)
	}
	g.added += bytes
	return nil
}

// ValueBytes estimates the memory of a value, as if it shared none.
func ValueBytes(v event.Value) int {
	const each = 16
	if text, ok := v.Str(); ok {
		return each + len(text)
	}
	bytes := each
	for _, item := range v.Items() {
		bytes += ValueBytes(item)
	}
	for _, f := range v.Object().Fields() {
		bytes += each + len(f.Key) + ValueBytes(f.Value)
	}
	return bytes
}

// Template compiles a template of the component. A filter's cannot make more text than
// limits.event_bytes. An output's has no limit, since it must be able to write any event.
func (env *Site) Template(source string) event.Template {
	return event.ParseTemplate(source).Within(env.templateLimit())
}

// TemplatedField is Template for a field reference.
func (env *Site) TemplatedField(source string) event.PathTemplate {
	f := event.ParsePathTemplate(source)
	f.Template = f.Within(env.templateLimit())
	return f
}

func (env *Site) templateLimit() int {
	if env.Vertex.Kind() == plugin.KindFilter {
		return env.Limits.EventBytes
	}
	return 0
}
