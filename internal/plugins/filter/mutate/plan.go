package mutate

import (
	"slices"
	"strconv"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// planner turns the options into steps, and tells `check` what each touches.
type planner struct {
	allowance *cache.Allowance // made by the first gsub that needs one
	env       *plugin.Env
	steps     []step
	needs     []event.Path // of each step
	// created is what earlier steps can have set; the zero Path is any field.
	created []event.Path
	// earlier are the entries of the current option.
	earlier []use
}

// use is what one entry does. A zero Path is a field whose name comes from the event.
type use struct {
	key           string
	needs         event.Path // without it the entry does nothing
	creates       []event.Path
	reads, writes []event.Path
}

func (p *planner) add(option string, u use, run operation) {
	if n := len(p.steps); n > 0 && p.steps[n-1].option != option {
		p.earlier = nil
	}
	p.steps = append(p.steps, step{option, u.key, run})
	p.needs = append(p.needs, u.needs)
	if !u.needs.IsZero() && !slices.ContainsFunc(p.created, func(c event.Path) bool { return u.needs.Inside(c) || c.Inside(u.needs) }) {
		p.env.Reads(option, u.needs)
	}
	p.env.Sets(u.creates...)
	p.created = append(p.created, u.creates...)

	for _, other := range p.earlier {
		if overlap(u.writes, other.writes) || overlap(u.writes, other.reads) || overlap(u.reads, other.writes) {
			load.SiteOf(p.env).WarnOrder(option, u.key, other.key)
		}
	}
	p.earlier = append(p.earlier, u)
}

func overlap(these, those []event.Path) bool {
	for _, a := range these {
		for _, b := range those {
			if !a.IsZero() && !b.IsZero() && (a.Inside(b) || b.Inside(a)) {
				return true
			}
		}
	}
	return false
}

// shifted returns what changes when field is removed: for an element, its whole array.
func shifted(field event.Path) event.Path {
	if keys := field.Keys(); len(keys) > 1 {
		if _, err := strconv.Atoi(keys[len(keys)-1]); err == nil {
			return event.PathOf(keys[:len(keys)-1]...)
		}
	}
	return field
}

func (p *planner) warn(option, text string, err error) {
	if err != nil {
		p.env.Warnf(plugin.CodeSuspicious, p.env.Within(option, text), "in %s, %v", option, err).
			Hintf("as in Logstash, this fails for every event that reaches it")
	}
}

// path parses a field. For a malformed one it adds a step that always fails.
func (p *planner) path(option, ref string) (event.Path, bool) {
	field, err := event.ParsePath(ref)
	if err != nil {
		p.warn(option, ref, err)
		p.add(option, use{key: ref}, func(*scratch, *event.Event) error { return err })
	}
	return field, err == nil
}

func (p *planner) template(option, text string) event.Template {
	t := load.SiteOf(p.env).Template(text)
	p.warn(option, text, t.Err())
	return t
}

func (p *planner) templatedField(option, text string) event.PathTemplate {
	f := load.SiteOf(p.env).TemplatedField(text)
	p.warn(option, text, f.Err())
	return f
}

// edit adds a step that depends on one field alone.
func (p *planner) edit(option, ref string, build func(event.Path) operation) {
	if field, ok := p.path(option, ref); ok {
		p.add(option, use{key: ref, needs: field, writes: []event.Path{field}}, build(field))
	}
}
