package message

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Host gives events the name of this machine. It is safe for concurrent use.
type Host struct {
	top, field  event.Path
	whole, name event.Value
}

// NewHost returns the Host that sets host, or under ECS [host][key], and declares that field.
func NewHost(env *plugin.Env, key string) *Host {
	top, name := event.PathOf("host"), event.String(env.Hostname)
	h := &Host{top: top, field: top, whole: name, name: name}
	if env.ECS() {
		o := new(event.Object)
		o.Set(nil, key, name)
		h.field, h.whole = top.Join(key), o.Value().Freeze()
	}
	env.Sets(h.field)
	return h
}

// Annotate sets the field on each event that lacks it. A host that is not an object stays as it is.
func (h *Host) Annotate(events []*event.Event) {
	for _, e := range events {
		if old, _, _ := e.SetNew(h.top, h.whole); old.Kind() == event.KindObject {
			_, _, _ = e.SetNew(h.field, h.name) // cannot fail below an object
		}
	}
}
