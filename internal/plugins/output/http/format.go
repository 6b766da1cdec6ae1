package http

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

// format writes the body for one event.
type format struct {
	name    string
	message event.Template
	mapping *pick.Mapping
	encoder plugin.Codec
	field   event.Path
}

func newFormat(o Options, env *plugin.Env) format {
	f := format{name: o.Format, message: o.Message, encoder: o.Encoder, field: o.BodyField}
	switch {
	case o.Format != "message" && env.IsSet("message"):
		env.Warnf(plugin.CodeIgnored, env.At("message"), "message has no effect with the format %s", o.Format).Hintf("set format to message")
	case o.Format != "message":
	case !env.IsSet("message") && o.BodyField.IsZero():
		env.Errorf(plugin.CodeMissingOption, env.At("format"), "the format message needs the option message")
	case o.Mapping != nil:
		env.Warnf(plugin.CodeIgnored, env.At("mapping"), "mapping has no effect with the format message")
	}
	if o.Mapping != nil {
		f.mapping = pick.NewMapping(*o.Mapping, o.KeepTypes)
	}
	for _, need := range []struct {
		option, what string
		met          bool
	}{
		{"keep_types", "a mapping", o.Mapping != nil},
		{"encoder", "the format encoded", o.Format == "encoded"},
		{"separator", "the format encoded", o.Format == "encoded"},
		{"mapping", "another format than encoded", o.Format != "encoded"},
		{"body_field", "the format message", o.Format == "message"},
		{"envelope", "the format json_batch, ndjson or encoded", o.batches()},
	} {
		if env.IsSet(need.option) && !need.met {
			env.Errorf(plugin.CodeInvalidOption, env.At(need.option), "%s needs %s", need.option, need.what)
		}
	}
	if o.Format == "encoded" && o.Encoder == nil {
		env.Errorf(plugin.CodeMissingOption, env.At("format"), "the format encoded needs the option encoder")
	}
	return f
}

func (f format) contentType() string {
	switch f.name {
	case "form":
		return "application/x-www-form-urlencoded"
	case "message", "encoded":
		return "text/plain"
	case "ndjson":
		return "application/x-ndjson"
	}
	return "application/json"
}

func (f format) append(dst []byte, e *event.Event) ([]byte, error) {
	switch {
	case !f.field.IsZero():
		body, ok := e.Text(f.field)
		if !ok {
			return dst, fmt.Errorf("the body_field %s holds no text", f.field)
		}
		return append(dst, body...), nil
	case f.name == "message":
		return f.message.Append(dst, e)
	case f.name == "encoded":
		return f.encoder.Encode(dst, e)
	case f.mapping == nil && f.name != "form":
		return e.AppendJSON(dst), nil
	}
	data := e.Root().Value()
	if f.mapping != nil {
		var err error
		if data, err = f.mapping.Fill(e); err != nil {
			return dst, err
		}
	}
	if f.name != "form" {
		return data.AppendJSON(dst), nil
	}
	for i, field := range data.Object().Fields() {
		if i > 0 {
			dst = append(dst, '&')
		}
		dst = append(append(append(dst, formText(field.Key)...), '='), formText(field.Value.Text())...)
	}
	return dst, nil
}

// formText escapes as Ruby's CGI.escape does.
func formText(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "%2A", "*") }
