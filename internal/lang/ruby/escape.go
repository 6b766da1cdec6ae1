package ruby

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/lang/regex"
)

func isEscape(text string) bool {
	return len(text) > 2 && text[0] == '%' && digitValue(text[1]) < 16 && digitValue(text[2]) < 16
}

// escape writes every byte as %XX but letters, digits and those that are safe.
func escape(text, safe string) string {
	const digits = "0123456789ABCDEF"
	out := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if digitValue(c) < 36 || strings.IndexByte(safe, c) >= 0 {
			out = append(out, c)
		} else {
			out = append(out, '%', digits[c>>4], digits[c&15])
		}
	}
	return string(out)
}

// unescape leaves a % alone that starts no escape.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if isEscape(text[i:]) {
			out = append(out, byte(digitValue(text[i+1])<<4|digitValue(text[i+2])))
			i += 2
		} else {
			out = append(out, text[i])
		}
	}
	return string(out)
}

func escapeForm(text, safe string) string {
	return strings.ReplaceAll(escape(text, safe+" "), " ", "+")
}

func unescapeForm(text string) string { return unescape(strings.ReplaceAll(text, "+", " ")) }

func escapeHTML(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&#39;").Replace(text)
}

// unescapeHTML knows the five named entities that CGI does.
func unescapeHTML(text string) string {
	pieces := strings.Split(text, "&")
	for i, piece := range pieces[1:] {
		name, rest, closed := strings.Cut(piece, ";")
		meaning := map[string]string{"amp": "&", "lt": "<", "gt": ">", "quot": `"`, "apos": "'"}[name]
		if digits, ok := strings.CutPrefix(strings.ToLower(name), "#"); ok {
			base := 10
			if digits, ok = strings.CutPrefix(digits, "x"); ok {
				base = 16
			}
			if code, err := strconv.ParseUint(digits, base, 31); err == nil && utf8.ValidRune(rune(code)) {
				meaning = string(rune(code))
			}
		}
		pieces[i+1] = "&" + piece
		if closed && meaning != "" {
			pieces[i+1] = meaning + rest
		}
	}
	return strings.Join(pieces, "")
}

// uriEscape is URI.escape, whose second argument says what is unsafe.
func uriEscape(c call) Value {
	s := as[*String](c.args[0])
	if len(c.args) == 1 {
		return c.made(escape(s.text, "-_.!~*'();/?:@&=+$,[]"))
	}
	unsafe, ok := c.args[1].(*Regexp)
	if !ok {
		unsafe = c.regexp("["+regex.Quote(toString(c.args[1]))+"]", regex.Options{})
	}
	return c.sendWith(s, "gsub", []Value{unsafe}, &Proc{native: func(c call) Value {
		out := c.buffer()
		for _, b := range []byte(toString(c.args[0])) {
			out = append(out, strings.ToUpper("%"+strconv.FormatUint(uint64(b)+0x100, 16)[1:])...)
		}
		return c.str(c.text(out))
	}})
}

func encodeForm(c call) Value {
	var pairs []string
	component := func(v Value) string { return c.made(escapeForm(c.toText(v), "*-._")).text }
	for item := range c.each(c.args[0]) {
		pair := c.toArray(item)
		for _, value := range c.flatten(nil, []Value{pair.at(1)}, 1, 0) {
			pairs = append(pairs, component(pair.at(0))+optional{component(value), value != nil}.between("=", ""))
		}
	}
	return c.made(strings.Join(pairs, "&"))
}

func decodeForm(c call) Value {
	text, pairs := toString(c.args[0]), c.arrayOf()
	if !isASCII(text) {
		raise("ArgumentError", "the input of URI.decode_www_form must be ASCII only string")
	}
	component := func(text string) Value { return c.send(c.made(unescapeForm(text)), "scrub") }
	for text != "" {
		var pair string
		pair, text, _ = strings.Cut(text, "&")
		key, value, _ := strings.Cut(pair, "=")
		pairs.push(c.Machine, c.arrayOf(component(key), component(value)))
	}
	return pairs
}

func parseQuery(c call) Value {
	params := c.newHash(0)
	for pair := range strings.FieldsFuncSeq(toString(c.args[0]), func(r rune) bool { return r == '&' }) {
		key, value := cutPart(pair, "=")
		name := c.made(unescapeForm(key))
		if params.find(c.Machine, name) < 0 {
			params.set(c.Machine, name, c.arrayOf())
		}
		if value.present {
			params.index(c.Machine, name).(*Array).push(c.Machine, c.made(unescapeForm(value.text)))
		}
	}
	params.fallback = &Array{header: header{frozen: true}}
	return params
}

func defineEscapes() {
	plain := func(d definer[Value], names string, convert func(string) string) {
		d.static(names, 1, 1, func(c call) Value { return c.made(convert(c.scan(toString(c.args[0])))) })
	}
	uri, parser := module("URI"), module("URI::DEFAULT_PARSER")
	uri.constants["RFC2396_PARSER"] = parser.Class
	for _, name := range []string{"URI::Parser", "URI::RFC2396_Parser"} {
		module(name).static("new", 0, 0, func(call) Value { return parser.Class })
	}
	uri.static("escape encode", 1, 2, uriEscape)
	parser.static("escape", 1, 2, uriEscape)
	plain(uri, "unescape decode", unescape)
	plain(parser, "unescape", unescape)
	for _, name := range []string{"escape", "unescape"} { // a parser may be in a variable
		lib.mostArguments[name], lib.public[name] = 2, true
	}
	uri.static("encode_www_form_component", 1, 1, func(c call) Value { return c.made(escapeForm(c.toText(c.args[0]), "*-._")) })
	plain(uri, "decode_www_form_component", func(text string) string {
		for i := range len(text) {
			if text[i] == '%' && !isEscape(text[i:]) {
				raise("ArgumentError", "invalid %%-encoding (%s)", text)
			}
		}
		return unescapeForm(text)
	})
	uri.static("encode_www_form", 1, 1, encodeForm)
	uri.static("decode_www_form", 1, 1, decodeForm)

	cgi := module("CGI")
	plain(cgi, "escape", func(text string) string { return escapeForm(text, unreserved) })
	plain(cgi, "unescape", unescapeForm)
	plain(cgi, "escapeHTML escape_html", escapeHTML)
	plain(cgi, "unescapeHTML unescape_html", unescapeHTML)
	cgi.static("parse", 1, 1, parseQuery)

	erb := module("ERB::Util")
	erb.static("url_encode u", 1, 1, func(c call) Value { return c.made(escape(c.toText(c.args[0]), unreserved)) })
	erb.static("html_escape h", 1, 1, func(c call) Value { return c.made(escapeHTML(c.toText(c.args[0]))) })
}
