package http

import (
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/intake"
	"github.com/sluice/sluice/plugin"
)

// fields says where the facts of a request go. The zero fields adds none.
type fields struct {
	host, headers event.Path
	// copies are the headers that ECS has fields for. It is empty with ECS off.
	copies       []headerCopy
	domain, port event.Path
}

type headerCopy struct {
	header string
	to     event.Path
}

func newFields(o Options, env *plugin.Env) fields {
	f := fields{host: o.RemoteHostField, headers: o.HeadersField}
	if f.host.IsZero() {
		f.host = event.MustPath(env.Pick("host", "[host][ip]"))
	}
	if f.headers.IsZero() {
		f.headers = event.MustPath(env.Pick("headers", "[@metadata][input][http][request][headers]"))
	}
	env.Sets(f.host, f.headers)
	if env.ECS() {
		f.domain, f.port = event.PathOf("url", "domain"), event.PathOf("url", "port")
		f.copies = []headerCopy{
			{"http_version", event.PathOf("http", "version")},
			{"http_user_agent", event.PathOf("user_agent", "original")},
			{"request_method", event.PathOf("http", "method")},
			{"request_path", event.PathOf("url", "path")},
			{"content_length", event.PathOf("http", "request", "body", "bytes")},
			{"content_type", event.PathOf("http", "request", "mime_type")},
		}
		env.Sets(f.domain, f.port)
		for _, c := range f.copies {
			env.Sets(c.to)
		}
	}
	return f
}

// origin is what each event of one request gets.
type origin []assignment

type assignment struct {
	field event.Path
	value event.Value
}

func (f *fields) of(r *http.Request, length int) origin {
	if f.host.IsZero() {
		return nil
	}
	headers := headersOf(r, length)
	o := make(origin, 0, len(f.copies)+4)
	for _, c := range f.copies {
		if v, _ := headers.Get(c.header); !v.IsNull() {
			o = append(o, assignment{c.to, v})
		}
	}
	if len(f.copies) > 0 && r.Host != "" {
		domain, port, _ := net.SplitHostPort(r.Host) // without a port both are empty
		if n, err := strconv.ParseUint(port, 10, 32); err == nil {
			o = append(o, assignment{f.domain, text(domain)}, assignment{f.port, event.Int(int64(n))})
		} else {
			o = append(o, assignment{f.domain, text(r.Host)})
		}
	}
	ip, _, _ := net.SplitHostPort(r.RemoteAddr) // the server made it
	return append(o, assignment{f.headers, headers.Value().Freeze()}, assignment{f.host, event.String(ip)})
}

func (o origin) apply(events []*event.Event) {
	for _, e := range events {
		for _, a := range o {
			_ = e.Set(a.field, a.value) // fails below a field that the body made a scalar, which stays
		}
	}
}

// headersOf describes the request as Logstash sees it: unpacked, in one piece, and without its credentials.
func headersOf(r *http.Request, length int) *event.Object {
	o := new(event.Object)
	var accept, host, userAgent event.Value
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		values := r.Header[name]
		key, v := strings.ReplaceAll(strings.ToLower(name), "-", "_"), text(values[len(values)-1])
		switch {
		case key == "authorization" || key == "expect" || key == "content_encoding" && intake.Packed(intake.ContentEncoding(r)):
		case key == "accept":
			accept = v
		case key == "user_agent":
			userAgent = v
		default:
			o.Set(nil, key, v)
		}
	}
	if r.Host != "" {
		host = text(r.Host)
	}
	o.Set(nil, "content_length", event.String(strconv.Itoa(length)))
	o.Set(nil, "http_accept", accept)
	o.Set(nil, "http_host", host)
	o.Set(nil, "http_user_agent", userAgent)
	o.Set(nil, "http_version", event.String(r.Proto))
	o.Set(nil, "request_method", event.String(r.Method))
	o.Set(nil, "request_path", text(r.RequestURI))
	return o
}

func text(s string) event.Value { return event.String(strings.ToValidUTF8(s, "\uFFFD")) }
