package ruby

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

// URI is a URI, or an Addressable::URI, which accepts more. It never changes.
type URI struct {
	scheme, user, password, host, port, path, query, fragment optional
	// opaque says that the path is not one, as in mailto:a@example.com.
	opaque      bool
	addressable bool
}

// optional is a text that may be missing, and is then nil to code.
type optional struct {
	text    string
	present bool
}

func (u *URI) kind() kind {
	if u.addressable {
		return kindAddressable
	}
	return kindURI
}

func (p optional) value(m *Machine) Value {
	if !p.present {
		return nil
	}
	return m.str(p.text)
}

// between returns the part with what is written round it, or "" if it is missing.
func (p optional) between(before, after string) string {
	if !p.present {
		return ""
	}
	return before + p.text + after
}

func cutPart(text, separator string) (before string, after optional) {
	before, after.text, after.present = strings.Cut(text, separator)
	return before, after
}

// splitURI cuts a text into its parts without judging them.
func splitURI(text string) *URI {
	u := new(URI)
	text, u.fragment = cutPart(text, "#")
	text, u.query = cutPart(text, "?")
	if scheme, rest, ok := strings.Cut(text, ":"); ok && scheme != "" && !strings.Contains(scheme, "/") {
		u.scheme, text = optional{scheme, true}, rest
	}
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		end := strings.IndexByte(rest+"/", '/')
		u.splitAuthority(rest[:end])
		text = rest[end:]
	}
	u.path = optional{text, true}
	return u
}

func (u *URI) splitAuthority(authority string) {
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		u.user.text, u.password = cutPart(authority[:at], ":")
		u.user.present, authority = true, authority[at+1:]
	}
	if at := strings.LastIndexByte(authority, ':'); at > strings.LastIndexByte(authority, ']') {
		u.port, authority = optional{authority[at+1:], at+1 < len(authority)}, authority[:at]
	}
	u.host = optional{authority, true}
}

// The bytes that RFC 3986 allows everywhere, besides letters and digits.
const (
	unreserved    = "-._~"
	subDelimiters = "!$&'()*+,;="
)

// consistsOf reports whether a text has only letters, digits, escapes and the other bytes.
func consistsOf(text, others string) bool {
	for i := range len(text) {
		if digitValue(text[i]) == 36 && strings.IndexByte(others, text[i]) < 0 && !isEscape(text[i:]) {
			return false
		}
	}
	return true
}

func isScheme(text string) bool {
	return digitValue(text[0]) >= 10 && digitValue(text[0]) < 36 && consistsOf(text, "+-.")
}

func toURI(v Value) *URI {
	if u, ok := v.(*URI); ok {
		return u
	}
	s, ok := v.(*String)
	if !ok {
		raise("URI::InvalidURIError", "bad URI(is not URI?): %s", describe(v))
	}
	if !isASCII(s.text) {
		raise("URI::InvalidURIError", "URI must be ascii only %s", strconv.QuoteToASCII(s.text))
	}
	const plain = unreserved + subDelimiters
	u := splitURI(s.text)
	hostFits := consistsOf(u.host.text, plain)
	if strings.HasPrefix(u.host.text, "[") && strings.HasSuffix(u.host.text, "]") {
		hostFits = strings.Trim(u.host.text[1:len(u.host.text)-1], "0123456789abcdefABCDEF:.") == ""
	}
	if u.scheme.present && !isScheme(u.scheme.text) || !hostFits || !rubystr.AllDigits(u.port.text) || strings.HasPrefix(s.text, ":") ||
		!consistsOf(u.user.text+u.password.text, plain+":") || !consistsOf(u.path.text, plain+":@/") || !consistsOf(u.fragment.text, plain+":@/?") {
		raise("URI::InvalidURIError", "bad URI(is not URI?): %s", appendQuoted(nil, s.text, utf8Text))
	}
	u.scheme.text = strings.ToLower(u.scheme.text)
	u.opaque = u.scheme.present && !u.host.present && u.path.text != "" && u.path.text[0] != '/'
	if u.opaque {
		u.path.text, u.query = u.path.text+u.query.between("?", ""), optional{}
	}
	u.query.text = escape(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(u.query.text), "!$%&()*+,-./:;=?@[\\]^_`{|}~")
	return u
}

func (u *URI) defaultPort() Value {
	if port, ok := map[string]Int{"http": 80, "https": 443, "ftp": 21, "ldap": 389, "ldaps": 636, "ws": 80, "wss": 443}[strings.ToLower(u.scheme.text)]; ok {
		return port
	}
	return nil
}

func (u *URI) portNumber() Value {
	if !u.port.present {
		return nil
	}
	n, _ := parseInteger(u.port.text, 10)
	return n
}

func (u *URI) effectivePort() Value {
	if u.port.present {
		return u.portNumber()
	}
	return u.defaultPort()
}

func (u *URI) userinfo() optional {
	return optional{u.user.text + u.password.between(":", ""), u.user.present}
}

func (u *URI) hostAndPort() string {
	if !u.addressable && u.portNumber() == u.defaultPort() {
		return u.host.text
	}
	return u.host.text + u.port.between(":", "")
}

func (u *URI) String() string {
	authority := optional{u.userinfo().between("", "@") + u.hostAndPort(), u.host.present}
	return u.scheme.between("", ":") + authority.between("//", "") + u.path.text + u.query.between("?", "") + u.fragment.between("#", "")
}

// defineURIParts defines what both kinds of URI have.
func defineURIParts(d definer[*URI]) {
	for name, part := range map[string]func(*URI) optional{
		"scheme": func(u *URI) optional { return u.scheme }, "user": func(u *URI) optional { return u.user },
		"password": func(u *URI) optional { return u.password }, "userinfo": (*URI).userinfo,
		"host": func(u *URI) optional { return u.host }, "path": func(u *URI) optional { return optional{u.path.text, !u.opaque} },
		"hostname": func(u *URI) optional { return optional{strings.Trim(u.host.text, "[]"), u.host.present} },
		"query":    func(u *URI) optional { return u.query }, "fragment": func(u *URI) optional { return u.fragment },
		"to_s": func(u *URI) optional { return optional{u.String(), true} },
		"request_uri": func(u *URI) optional {
			return optional{"/" + strings.TrimPrefix(u.path.text, "/") + u.query.between("?", ""), true}
		},
		"origin": func(u *URI) optional { return optional{u.scheme.text + "://" + u.hostAndPort(), true} },
	} {
		d.get(name, func(c call, u *URI) Value { return part(u).value(c.Machine) })
	}
	d.get("default_port", func(_ call, u *URI) Value { return u.defaultPort() })
	d.get("absolute?", func(_ call, u *URI) Value { return Bool(u.scheme.present) })
	d.get("relative?", func(_ call, u *URI) Value { return Bool(!u.scheme.present) })
	d.def("==", 1, 1, func(c call, u *URI) Value { return Bool(c.sameKey(u, c.args[0])) })
	d.get("inspect", func(c call, u *URI) Value { return c.made("#<" + classOf(u).name + " " + u.String() + ">") })
}

// class returns the class of a URI, which goes by its scheme.
func (u *URI) class() *Class {
	if c := lib.classes["URI::"+strings.ToUpper(u.scheme.text)]; c != nil && !u.addressable {
		return c
	}
	return lib.byKind[u.kind()]
}

// resolve follows references from a base.
func (m *Machine) resolve(base *URI, references []Value) *URI {
	for _, reference := range references {
		from, err := url.Parse(base.String())
		if err == nil {
			from, err = from.Parse(toURI(reference).String())
		}
		if err != nil || !from.IsAbs() {
			raise("URI::Error", "both URI are relative")
		}
		base = toURI(m.made(from.String()))
	}
	return base
}

func defineURI() {
	d := classFor[*URI](kindURI, "URI::Generic", module("URI").Class)
	class[Value]("URI::HTTPS", class[Value]("URI::HTTP", d.Class).Class)
	defineURIParts(d)
	d.get("port", func(_ call, u *URI) Value { return u.effectivePort() })
	d.get("opaque", func(c call, u *URI) Value { return optional{u.path.text, u.opaque}.value(c.Machine) })
	d.def("merge +", 1, 1, func(c call, u *URI) Value { return c.resolve(u, c.args) })
	d.def("select", 0, many, func(c call, u *URI) Value {
		return c.mapped(c.args, func(part Value) Value { return c.send(u, toName(part)) })
	})
	module("URI").static("parse", 1, 1, func(c call) Value { return toURI(c.args[0]) })
	module("URI").static("join", 1, many, func(c call) Value { return c.resolve(toURI(c.args[0]), c.args[1:]) })
}

func toAddressable(c call) Value {
	if c.args[0] == nil || kindOf(c.args[0]) == kindAddressable {
		return c.args[0]
	}
	u := splitURI(c.scan(toString(c.args[0])))
	u.addressable = true
	badHost := c.regexp(`[<>{}/\\?\#@"[:space:]]`, regex.Options{})
	invalid := func(format string, args ...any) { raise("Addressable::URI::InvalidURIError", format, args...) }
	switch {
	case u.scheme.present && !isScheme(u.scheme.text):
		invalid("Invalid scheme format: '%s'", u.scheme.text)
	case !rubystr.AllDigits(u.port.text):
		invalid("Invalid port number: %q", u.port.text)
	case c.search(badHost, u.host.text, 0):
		invalid("Invalid character in host: '%s'", u.host.text)
	case u.defaultPort() != nil && u.host.text == "" && u.path.text == "":
		invalid("Absolute URI missing hierarchical segment: '%s'", u)
	}
	u.port.present = u.port.present && u.portNumber() != Int(0)
	return u
}

func defineAddressable() {
	d := classFor[*URI](kindAddressable, "Addressable::URI")
	defineURIParts(d)
	d.static("parse", 1, 1, toAddressable)
	d.static("unencode unescape unencode_component unescape_component", 1, 1, func(c call) Value {
		if c.args[0] == nil {
			return nil
		}
		return c.made(unescape(toString(c.args[0])))
	})
	d.get("port", func(_ call, u *URI) Value { return u.portNumber() })
	d.def("+", 1, 1, func(c call, u *URI) Value {
		c.args = []Value{c.str(c.resolve(u, c.args).String())}
		return toAddressable(c)
	})
	d.get("empty?", func(_ call, u *URI) Value { return Bool(u.String() == "") })
	d.get("to_str", func(c call, u *URI) Value { return c.made(u.String()) })
	d.get("inferred_port", func(_ call, u *URI) Value { return u.effectivePort() })
	base := func(u *URI) string {
		name, _, _ := strings.Cut(baseName(u.path.text), ";")
		return name
	}
	d.get("basename", func(c call, u *URI) Value { return c.str(base(u)) })
	d.get("extname", func(c call, u *URI) Value { return c.str(extension(base(u))) })
	d.get("query_values", func(c call, u *URI) Value {
		if !u.query.present {
			return nil
		}
		values := c.newHash(0)
		for pair := range strings.FieldsFuncSeq(u.query.text, func(r rune) bool { return r == '&' }) {
			key, value := cutPart(pair, "=")
			if !u.scheme.present || isAmong(u.scheme.text, "http https") {
				value.text = strings.ReplaceAll(value.text, "+", " ")
			}
			value.text = unescape(value.text)
			values.set(c.Machine, c.made(unescape(key)), value.value(c.Machine))
		}
		return values
	})
}
