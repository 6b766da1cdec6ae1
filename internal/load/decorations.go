package load

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// Decorations are the common options that change events. They are safe for concurrent use.
type Decorations struct {
	eventType   event.Value
	addField    []addition
	removeField []event.PathTemplate
	addTag      []event.Template
	removeTag   []event.Template
	growth      Growth // that of an event to which nothing is added yet
}

// addition is one entry of add_field. What is the same for every event is at hand.
type addition struct {
	field  event.Path  // zero unless name is plain text
	fixed  event.Value // null unless the only value is plain text
	name   event.PathTemplate
	values []event.Template
}

func newAddition(name event.PathTemplate, values []event.Template) addition {
	a := addition{field: name.Static(), name: name, values: values}
	if len(values) == 1 && values[0].IsStatic() {
		a.fixed = event.String(values[0].String())
	}
	return a
}

var tagsPath, typePath = event.MustPath(event.TagsKey), event.MustPath("type")

func (d *Decorations) orNil() *Decorations {
	if d.eventType.IsNull() && len(d.addField)+len(d.removeField)+len(d.addTag)+len(d.removeTag) == 0 {
		return nil
	}
	return d
}

func compileAddField(env *Site, written plugin.Map[event.PathTemplate, event.Value]) []addition {
	var fields []addition
	for i, f := range written {
		if f.Value.IsNull() {
			env.Warnf(plugin.CodeSuspicious, env.Within("add_field", f.Key.String()), "add_field has no value for %q, so it adds nothing", f.Key.String()).
				Hintf(`write "" for empty text, and put quotes round a value that starts with #`)
		}
		values := compileTemplates(env, "add_field", f.Value)
		fields = append(fields, newAddition(f.Key, values))
		for _, t := range values {
			for _, read := range t.Fields() {
				j := slices.IndexFunc(written, func(other plugin.Pair[event.PathTemplate, event.Value]) bool { return other.Key.Static().Equal(read) })
				if j >= 0 {
					env.WarnOrder("add_field", written[max(i, j)].Key.String(), written[min(i, j)].Key.String())
				}
			}
		}
	}
	return fields
}

// compileTemplates reads a value as Ruby's Array() does, and makes a template of each element.
func compileTemplates(env *Site, option string, v event.Value) []event.Template {
	items := v.Items()
	switch v.Kind() {
	case event.KindNull, event.KindArray:
	case event.KindObject:
		for _, f := range v.Object().Fields() {
			items = append(items, event.Array(event.String(f.Key), f.Value))
		}
	default:
		items = []event.Value{v}
	}
	templates := make([]event.Template, len(items))
	for i, item := range items {
		if templates[i] = env.Template(item.Text()); templates[i].Err() != nil {
			env.warnMalformed(env.Within(option, item.Text()), templates[i].Err())
		}
	}
	return templates
}

// declare adds the fields that the decorations set to those of the component, and takes its limit.
func (d *Decorations) declare(env *Site) {
	if d == nil {
		return
	}
	d.growth.Limit = cmp.Or(env.templateLimit(), math.MaxInt)
	if !d.eventType.IsNull() {
		env.Sets(typePath)
	}
	for _, f := range d.addField {
		env.Sets(f.field)
	}
	for _, removed := range d.removeField {
		field := removed.Static()
		if !field.IsZero() && (Original().Inside(field) || graph.SecretName(field.Keys()[len(field.Keys())-1])) {
			env.Scrubs(env.Within("remove_field", field.String()), field)
		}
	}
}

// Apply carries out the options on e, in Logstash's order. It stops at the first error.
func (d *Decorations) Apply(e *event.Event) error {
	if !d.eventType.IsNull() {
		if _, _, err := e.SetNew(typePath, d.eventType); err != nil {
			return err
		}
	}
	growth := d.growth
	for i := range d.addField {
		if err := d.addField[i].apply(e, &growth); err != nil {
			return err
		}
	}
	for i := range d.removeField {
		p, err := d.removeField[i].Path(e)
		if err != nil {
			return err
		}
		e.Remove(p)
	}
	if len(d.addTag) > 0 {
		if err := d.addTags(e, &growth); err != nil {
			return err
		}
	}
	if len(d.removeTag) > 0 {
		return d.removeTags(e)
	}
	return nil
}

func (a *addition) apply(e *event.Event, growth *Growth) (err error) {
	p := a.field
	if p.IsZero() {
		p, err = a.name.Path(e)
		if err == nil {
			err = growth.Add(len(p.String()))
		}
		if err != nil {
			return err
		}
	}
	if text, ok := a.fixed.Str(); ok {
		return addText(e, p, text, growth)
	}
	for i := range a.values {
		text, err := a.values[i].Text(e)
		if err == nil {
			err = addText(e, p, text, growth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func addText(e *event.Event, p event.Path, text string, growth *Growth) error {
	if err := growth.Add(len(text)); err != nil {
		return err
	}
	_, exists, err := e.SetNew(p, event.String(text))
	if exists {
		return e.Append(p, event.String(text))
	}
	return err
}

// currentTags appends the event's tags to dst, and reports whether it has the field.
func currentTags(dst []event.Value, e *event.Event) ([]event.Value, bool) {
	tags, ok := e.Get(tagsPath)
	if tags.Kind() == event.KindString {
		return append(dst, tags), ok
	}
	return append(dst, tags.Items()...), ok
}

func (d *Decorations) addTags(e *event.Event, growth *Growth) error {
	tags, _ := currentTags(make([]event.Value, 0, 8), e)
	for i := range d.addTag {
		tag, err := d.addTag[i].Text(e)
		if err == nil {
			err = growth.Add(len(tag))
		}
		if err != nil {
			return err
		}
		tags = append(tags, event.String(tag))
	}
	return e.Set(tagsPath, e.Arena().Array(tags...))
}

func (d *Decorations) removeTags(e *event.Event) error {
	tags, ok := currentTags(make([]event.Value, 0, 8), e)
	if !ok {
		return nil
	}
	for i := range d.removeTag {
		tag, err := d.removeTag[i].Text(e)
		if err != nil {
			return err
		}
		tags = slices.DeleteFunc(tags, func(v event.Value) bool { return event.Equal(v, event.String(tag)) })
	}
	return e.Set(tagsPath, e.Arena().Array(tags...))
}
