package httpclient

import (
	"encoding/binary"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Headers are templates of headers, safe for concurrent use.
type Headers struct {
	names  []string
	values []event.Template
}

// NewHeaders compiles the hash that the named option holds, and reports a malformed name to env.
func NewHeaders(env *plugin.Env, option string, written plugin.Map[string, event.Template]) Headers {
	var h Headers
	for _, pair := range written {
		if !httpguts.ValidHeaderFieldName(pair.Key) {
			env.Errorf(plugin.CodeInvalidOption, env.Within(option, pair.Key), "%q cannot be the name of a header", pair.Key)
		}
		h.names, h.values = append(h.names, http.CanonicalHeaderKey(pair.Key)), append(h.values, pair.Value)
	}
	return h
}

// StaticHeaders returns the option headers of an output whose requests hold many events.
func StaticHeaders(env *plugin.Env, written plugin.Map[string, event.Template]) http.Header {
	headers := NewHeaders(env, "headers", written)
	if !headers.IsStatic() {
		env.Errorf(plugin.CodeInvalidOption, env.At("headers"), "a request holds many events, so its headers cannot be templates").
			Hintf("use an output for each value")
	}
	header, _ := headers.For(nil) // it reads no event, so it cannot fail
	return header
}

// IsStatic reports whether the headers are the same for every event.
func (h Headers) IsStatic() bool {
	return !slices.ContainsFunc(h.values, func(t event.Template) bool { return !t.IsStatic() })
}

// For returns new headers filled in from e. If e is nil, they are as written.
func (h Headers) For(e *event.Event) (http.Header, error) {
	header := make(http.Header, len(h.names)+2)
	for i, t := range h.values {
		value := t.String()
		if e != nil && !t.IsStatic() {
			filled, err := t.Append(nil, e)
			if err != nil {
				return nil, err
			}
			value = string(filled)
		}
		header[h.names[i]] = []string{HeaderValue(value)}
	}
	return header, nil
}

// HeaderValue returns text with a space for each control character, so that it is one header's value.
func HeaderValue(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' || r == 0x7F {
			return ' '
		}
		return r
	}, text)
}

// AppendKey appends text that is the same only for events with the same headers.
func (h Headers) AppendKey(dst []byte, e *event.Event) ([]byte, error) {
	for _, t := range h.values {
		if t.IsStatic() {
			continue
		}
		start := len(dst)
		var err error
		dst, err = t.Append(dst, e)
		if err != nil {
			return dst, err
		}
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(dst)-start))
	}
	return dst, nil
}
