package record

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Parts are the options of the formats that make another system's message of a record.
type Parts struct {
	Keys       plugin.Map[string, string] `opt:"keys" help:"For each part of the format's message, the key of the record that holds it."`
	Presets    plugin.Map[string, string] `opt:"presets" help:"Fixed text for parts of that message."`
	TagKey     string                     `opt:"tag_key" help:"In gelf and datadog, a key for the record's tag."`
	Structured []string                   `opt:"structured_keys" help:"In rfc5424, the keys of the maps that become structured data."`
	LongNames  bool                       `opt:"long_names" help:"In rfc5424, keeps names of over 32 bytes in structured data."`
	MaxBytes   int                        `opt:"max_bytes" min:"0" help:"In rfc5424 and rfc3164, the length at which a message is cut."`
}

// checkParts refuses the parts that the format does not have.
func (c *codec) checkParts(env *plugin.Env) {
	const syslog = "message severity facility hostname appname procid msgid"
	keys := map[string]string{"gelf": "short_message full_message host timestamp level", "rfc5424": syslog, "rfc3164": syslog, "datadog": "message"}
	presets := map[string]string{"rfc5424": syslog, "rfc3164": syslog, "datadog": "ddsource service hostname ddtags"}
	check := func(option string, written plugin.Map[string, string], known string) {
		for _, part := range written {
			if !slices.Contains(strings.Fields(known), part.Key) {
				env.Errorf(plugin.CodeInvalidOption, env.Within(option, part.Key), "the format %s has no part %q in %s", c.Format, part.Key, option)
			}
		}
	}
	check("keys", c.Keys, keys[c.Format])
	check("presets", c.Presets, presets[c.Format])
}

func valueOf(parts plugin.Map[string, string], name string) string {
	for _, part := range parts {
		if part.Key == name {
			return part.Value
		}
	}
	return ""
}

// appendDatadog appends an item for Datadog's log intake. The record's own fields win over those that are added.
func (c *codec) appendDatadog(dst []byte, e *event.Event) []byte {
	t, _ := e.Timestamp()
	item := new(event.Object)
	item.Set(nil, c.DateKey, event.Int((t.UnixMicro()+500)/1000))
	if c.TagKey != "" {
		item.Set(nil, c.TagKey, event.String(record.Tag(e)))
	}
	for _, preset := range c.Presets {
		item.Set(nil, preset.Key, event.String(preset.Value))
	}
	messageKey := valueOf(c.Keys, "message")
	_, hasMessage := e.Root().Get("message")
	for _, f := range e.Root().Fields() {
		if f.Key == messageKey && !hasMessage {
			f.Key = "message"
		}
		item.Set(nil, f.Key, f.Value)
	}
	return item.Value().AppendJSON(dst)
}

// appendNewRelic appends an item for New Relic's Log API, whose message is the key log, or else message.
func appendNewRelic(dst []byte, e *event.Event) []byte {
	t, _ := e.Timestamp()
	dst = strconv.AppendInt(append(dst, `{"timestamp":`...), t.UnixMilli(), 10)
	attributes := e.Root()
	for _, key := range []string{"log", "message"} {
		if message, found := attributes.Get(key); found {
			dst = message.AppendJSON(append(dst, `,"message":`...))
			attributes = record.Edit(nil, attributes, func(f *event.Field) bool { return f.Key != key })
			break
		}
	}
	return append(attributes.Value().AppendJSON(append(dst, `,"attributes":`...)), '}')
}
