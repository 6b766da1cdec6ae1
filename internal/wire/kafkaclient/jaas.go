package kafkaclient

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// jaas reads Java's login configuration:
//
//	file   = { name "{" { module } "}" ";" }
//	module = class flag { key "=" value } ";"
//
// Its errors give a line and never quote the text, which holds passwords.
type jaas struct {
	text string
	at   int
	err  error
}

// parseModule returns the options of the one login module in text.
func parseModule(text string) (map[string]string, error) {
	p := &jaas{text: text}
	options := p.module()
	if p.more() {
		p.want("nothing after the login module")
	}
	return options, p.err
}

// parseFile returns the options of the first module of the KafkaClient section that has the key,
// or else of its last.
func parseFile(text, key string) (map[string]string, error) {
	p := &jaas{text: text}
	var login map[string]string
	for p.more() {
		name := p.word("the name of a section")
		p.expect('{')
		for p.err == nil && !p.take('}') {
			if options := p.module(); name == "KafkaClient" && login[key] == "" {
				login = options
			}
		}
		p.expect(';')
	}
	if p.err == nil && login == nil {
		return nil, errors.New("there is no KafkaClient section with a login module")
	}
	return login, p.err
}

func (p *jaas) module() map[string]string {
	p.word("the class of a login module")
	const flags = "required, requisite, sufficient or optional"
	if !slices.Contains([]string{"required", "requisite", "sufficient", "optional"}, strings.ToLower(p.word(flags))) {
		p.want(flags)
	}
	options := map[string]string{}
	for p.err == nil && !p.take(';') {
		key := p.word(`an option or ";"`)
		p.expect('=')
		options[key] = p.word("a value")
	}
	return options
}

func (p *jaas) want(what string) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: expected %s", 1+strings.Count(p.text[:p.at], "\n"), what)
	}
}

// more skips space and comments, and reports whether there is anything else to read.
func (p *jaas) more() bool {
	for p.err == nil {
		rest := strings.TrimLeftFunc(p.text[p.at:], func(r rune) bool { return r <= ' ' })
		p.at = len(p.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "//"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest[2:], "*/")
		default:
			return rest != ""
		}
		p.at = len(p.text) - len(rest)
	}
	return false
}

func (p *jaas) take(c byte) bool {
	if !p.more() || p.text[p.at] != c {
		return false
	}
	p.at++
	return true
}

func (p *jaas) expect(c byte) {
	if !p.take(c) {
		p.want(`"` + string(c) + `"`)
	}
}

// word reads a bare word or a quoted string.
func (p *jaas) word(what string) string {
	for _, quote := range []byte{'"', '\''} {
		if p.take(quote) {
			return p.quoted(quote)
		}
	}
	rest := p.text[p.at:]
	n := len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-$*", r)
	}))
	if n == 0 {
		p.want(what)
	}
	p.at += n
	return rest[:n]
}

// quoted reads the rest of a string, with the escapes of Java's StreamTokenizer.
func (p *jaas) quoted(quote byte) string {
	var s []byte
	for p.at < len(p.text) && p.text[p.at] != '\n' {
		c := p.text[p.at]
		p.at++
		switch {
		case c == quote:
			return string(s)
		case c == '\\' && p.at < len(p.text):
			s = p.escape(s)
		default:
			s = append(s, c)
		}
	}
	p.want("a closing quote")
	return ""
}

func (p *jaas) escape(s []byte) []byte {
	start, code := p.at, rune(0)
	for ; p.at < min(start+3, len(p.text)) && p.text[p.at]-'0' < 8 && code < 32; p.at++ {
		code = code*8 + rune(p.text[p.at]-'0')
	}
	if p.at > start {
		return utf8.AppendRune(s, code)
	}
	c := p.text[p.at]
	p.at++
	if i := strings.IndexByte("abfnrtv", c); i >= 0 {
		c = "\a\b\f\n\r\t\v"[i]
	}
	return append(s, c)
}
