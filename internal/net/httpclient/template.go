package httpclient

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

var errNotURL = errors.New("the URL must start with http:// or https:// and a host")

// hostMarks gives back what a port or an IPv6 address needs.
var hostMarks = strings.NewReplacer("%3A", ":", "%5B", "[", "%5D", "]")

func usable(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// URL is the template of a URL, safe for concurrent use. A field's text is escaped for the part
// that it stands in, so it cannot add a segment or a parameter, or change a host that is written
// out. A field at the very start supplies a URL, and one that directly follows the host may
// supply a path.
type URL struct {
	whole                           event.Template
	fields                          []event.Path
	scheme, user, host, path, query event.Template
	hostEndsInField                 bool
}

// NewURL compiles the template that the named option holds, and reports a malformed one to env.
func NewURL(env *plugin.Env, option string, t event.Template) *URL {
	source := t.String()
	u := &URL{whole: t, fields: t.Fields()}
	plain := withoutReferences(source)
	from := 0
	if i := strings.Index(plain, "://"); i >= 0 && !strings.ContainsAny(plain[:i], "/?#") {
		from = i + len("://")
	}
	path := from + strings.IndexAny(plain[from:]+"/", "/?#")
	query := path + strings.IndexAny(plain[path:]+"?", "?#")
	host := from + strings.LastIndexByte(plain[from:path], '@') + 1
	u.scheme, u.user, u.host = event.ParseTemplate(source[:from]), event.ParseTemplate(source[from:host]), event.ParseTemplate(source[host:path])
	u.path, u.query = event.ParseTemplate(source[path:query]), event.ParseTemplate(source[query:])
	u.hostEndsInField = strings.HasSuffix(source[host:path], "}")

	sample := strings.ReplaceAll(plain, "\x00", "1")
	if parsed, err := url.Parse(sample); !strings.HasPrefix(source, "%{") && (err != nil || !usable(parsed)) {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%v", errNotURL)
	}
	return u
}

// withoutReferences returns source with each byte of a reference replaced by NUL.
func withoutReferences(source string) string {
	plain := []byte(source)
	for i := 0; i < len(source); i++ {
		if n := strings.IndexByte(source[i:], '}'); n > 0 && strings.HasPrefix(source[i:], "%{") {
			if source[i+2] == '{' && strings.HasPrefix(source[i+n:], "}}") {
				n++
			}
			clear(plain[i : i+n+1])
			i += n
		}
	}
	return string(plain)
}

// EventChooses reports whether a field of the event, rather than only its time, is part of the URL.
func (u *URL) EventChooses() bool { return len(u.fields) > 0 }

// EventChoosesHost reports whether a field of the event is part of the host.
func (u *URL) EventChoosesHost() bool { return len(u.host.Fields()) > 0 }

// Text returns the URL for e. An error is that event's fault.
func (u *URL) Text(e *event.Event) (string, error) {
	if u.whole.IsStatic() {
		return strings.ReplaceAll(u.whole.String(), " ", "%20"), nil
	}
	if err := u.whole.Err(); err != nil {
		return "", err
	}
	for _, field := range u.fields {
		if v, _ := e.Get(field); v.IsNull() {
			return "", fmt.Errorf("the URL needs the field %s, which the event lacks", field)
		}
	}
	// These cannot fail, since the whole template is well formed.
	text, _ := u.scheme.AppendEscaped(make([]byte, 0, 128), e, appendEscaped)
	text, _ = u.user.AppendEscaped(text, e, appendEscaped)
	hostStart, left, given := len(text), len(u.host.Fields()), 0
	text, _ = u.host.AppendEscaped(text, e, func(dst []byte, field string) []byte {
		left--
		switch {
		case len(dst) == 0:
			given = len(field)
			return append(dst, field...)
		case given > 0 && strings.Contains(string(dst), "?"):
			return appendEscaped(dst, field)
		case len(dst) > hostStart && left == 0 && u.hostEndsInField && (strings.HasPrefix(field, "/") || dst[len(dst)-1] == '/'):
			return append(dst, strings.ReplaceAll(string(appendEscaped(nil, field)), "%2F", "/")...)
		case len(dst) == hostStart || dst[len(dst)-1] == '.':
			return append(dst, hostMarks.Replace(string(appendEscaped(nil, field)))...)
		}
		// An escaped dot makes the URL malformed, where a plain one would name another domain.
		return append(dst, strings.ReplaceAll(string(appendEscaped(nil, field)), ".", "%2E")...)
	})
	text, _ = u.path.AppendEscaped(text, e, appendEscaped)
	if dotSegments(string(text[given:])) > dotSegments(u.path.String()) {
		return "", errors.New(`a field would put ".." into the URL's path`)
	}
	text, _ = u.query.AppendEscaped(text, e, appendEscaped)
	return strings.ReplaceAll(string(text), " ", "%20"), nil
}

// dotSegments also counts those behind an escaped slash, which some servers resolve.
func dotSegments(path string) (n int) {
	for segment := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(path, "%2F", "/"), "%5C", "/"), "/") {
		if segment == ".." {
			n++
		}
	}
	return n
}

func appendEscaped(dst []byte, text string) []byte {
	return append(dst, strings.ReplaceAll(url.QueryEscape(text), "+", "%20")...)
}
