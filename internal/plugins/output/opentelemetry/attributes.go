package opentelemetry

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/otlp"
)

// flattener turns nested fields into attributes with dotted names, as OpenTelemetry spells them.
type flattener struct {
	arena event.Arena
	flat  *event.Object
	name  []byte
}

// start begins new attributes, with a copy of those given and room for more.
func (f *flattener) start(given *event.Object, more int) {
	f.flat = f.arena.Object(given.Len() + more)
	for _, field := range given.Fields() {
		f.flat.Set(&f.arena, field.Key, field.Value)
	}
}

func (f *flattener) flatten(field event.Field) {
	above := len(f.name)
	f.name = append(f.name, field.Key...)
	nested := field.Value.Object()
	_, isBytes := otlp.Bytes(nested)
	switch {
	case nested.Len() > 0 && !isBytes:
		f.name = append(f.name, '.')
		for _, inner := range nested.Fields() {
			f.flatten(inner)
		}
	case above == 0:
		f.flat.Set(&f.arena, field.Key, field.Value)
	default:
		f.flat.Set(&f.arena, f.arena.Text(f.name), field.Value)
	}
	f.name = f.name[:above]
}

// resourceCache remembers the latest resource and what it was made of, since neighbours mostly have the same.
type resourceCache struct {
	given, made *event.Object
	sources     []event.Field
}

// addToResource adds m.sources and the option resource_attributes to the record's resource.
func (m *eventMapper) addToResource(r *otlp.Record, e *event.Event) error {
	for _, pair := range m.opts.ResourceAttributes {
		if slices.ContainsFunc(pair.Value.Fields(), func(p event.Path) bool { return !e.Has(p) }) {
			continue
		}
		text, err := pair.Value.Text(e)
		if err != nil {
			return err
		}
		m.sources = append(m.sources, event.Field{Key: pair.Key, Value: event.String(text)})
	}
	c := &m.resources
	if c.made == nil || c.given != r.Resource || !slices.EqualFunc(c.sources, m.sources, sameField) {
		c.given, c.made = r.Resource, m.resource(r.Resource)
		c.sources = append(c.sources[:0], m.sources...)
	}
	r.Resource = c.made
	return nil
}

func sameField(a, b event.Field) bool {
	shared := a.Value.Object() != nil && a.Value.Object() == b.Value.Object()
	return a.Key == b.Key && (shared || event.Equal(a.Value, b.Value))
}

func (m *eventMapper) resource(given *event.Object) *event.Object {
	m.start(nil, 4*len(m.sources))
	for _, f := range m.sources {
		m.flatten(f)
	}
	added := m.flat
	m.start(dig(given, otlp.KeyAttributes).Object(), added.Len())
	for _, f := range added.Fields() {
		m.flat.Set(&m.arena, conventional(f.Key), f.Value)
	}
	attributes := m.flat
	m.start(given, 1)
	m.flat.Set(&m.arena, otlp.KeyAttributes, attributes.Value())
	return m.flat
}

// conventional returns the name that the semantic conventions have for an attribute of a resource.
func conventional(name string) string {
	switch name {
	case "host", "service", "container":
		return name + ".name"
	case "kubernetes.namespace":
		return "k8s.namespace.name"
	case "kubernetes.container.id":
		return "container.id"
	}
	for _, prefix := range [...][2]string{
		{"kubernetes.labels.", "k8s.pod.label."},
		{"kubernetes.annotations.", "k8s.pod.annotation."},
		{"kubernetes.namespace_labels.", "k8s.namespace.label."},
		{"kubernetes.namespace_annotations.", "k8s.namespace.annotation."},
		{"kubernetes.", "k8s."},
	} {
		if rest, found := strings.CutPrefix(name, prefix[0]); found {
			return prefix[1] + rest
		}
	}
	return name
}
