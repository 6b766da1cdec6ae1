package splunkhec

import (
	"slices"
	"strconv"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

// format writes an event as the collector takes it.
type format struct {
	envelope, withTime bool
	keys               []key
	fields             []pick.Named
	event              *pick.Template // nil for the whole event
	// eventAsText follows Fluent Bit, which makes text of whatever its event_key names.
	eventAsText       bool
	eventChoosesIndex bool
}

// key is a key of the envelope that holds text.
type key struct {
	name string
	pick.Choice
}

func newFormat(o Options, env *plugin.Env) format {
	index := o.Choice(env, "index", o.Index)
	f := format{
		envelope: o.Envelope, withTime: !o.FindTime, eventAsText: o.Accessors,
		eventChoosesIndex: index.EventChooses() || !o.Envelope,
		fields:            o.Hash(env, "fields", o.Fields),
		keys: []key{
			{"host", o.Choice(env, "host", o.Host)},
			{"source", o.Choice(env, "source", o.Source)},
			{"sourcetype", o.Choice(env, "sourcetype", o.Sourcetype)},
			{"index", index},
		},
	}
	if o.Event != "" {
		f.event = new(o.Template(env, "event", o.Event))
	}
	for _, option := range []string{"host", "source", "sourcetype", "index", "fields"} {
		if !o.Envelope && env.IsSet(option) {
			env.Warnf(plugin.CodeIgnored, env.At(option), "%s has no effect without an envelope", option)
		}
	}
	return f
}

func (f *format) append(dst []byte, e *event.Event) []byte {
	if !f.envelope {
		return f.appendEvent(dst, e)
	}
	dst = append(dst, '{')
	if at, ok := e.Timestamp(); ok && f.withTime {
		seconds := float64(at.Unix()) + float64(at.Nanosecond())/1e9
		dst = strconv.AppendFloat(append(dst, `"time":`...), seconds, 'f', 6, 64)
		dst = append(dst, ',')
	}
	for _, k := range f.keys {
		if text := k.Text(e); text != "" {
			dst = append(event.AppendJSONString(dst, k.name), ':')
			dst = append(event.AppendJSONString(dst, text), ',')
		}
	}
	if len(f.fields) > 0 {
		dst = f.appendFields(append(dst, `"fields":`...), e)
		dst = append(dst, ',')
	}
	dst = f.appendEvent(append(dst, `"event":`...), e)
	return append(dst, '}')
}

func (f *format) appendFields(dst []byte, e *event.Event) []byte {
	dst = append(dst, '{')
	start := len(dst)
	for _, field := range f.fields {
		v, found := field.Value(e)
		if !found || v.IsNull() {
			continue
		}
		if v.Kind() == event.KindObject || slices.ContainsFunc(v.Items(), hasParts) { // which Splunk would refuse
			v = event.String(pick.Plain(v))
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = append(event.AppendJSONString(dst, field.Name), ':')
		dst = v.AppendJSON(dst)
	}
	return append(dst, '}')
}

func hasParts(v event.Value) bool {
	return v.Kind() == event.KindObject || v.Kind() == event.KindArray
}

func (f *format) appendEvent(dst []byte, e *event.Event) []byte {
	var v event.Value
	switch {
	case f.event == nil:
	case f.eventAsText:
		text, _ := f.event.Text(e)
		v = event.String(text)
	default:
		v, _ = f.event.Value(e)
	}
	if text, isText := v.Str(); v.IsNull() || isText && text == "" { // Splunk refuses a blank event
		return e.AppendJSON(dst)
	}
	return v.AppendJSON(dst)
}
