package parser

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
)

// decoder is the rules that read one field further.
type decoder struct {
	key   string
	rules []rule
}

type rule struct {
	// inPlace replaces the field. Otherwise the keys of the result are added beside it.
	inPlace        bool
	format, action string
}

func (p *Parser) setDecoders(d definition) error {
	written, _ := d.Get("decoders")
	for _, item := range written.Items() {
		words := append(strings.Fields(item.Text()), "")
		if len(words) < 4 || len(words) > 5 || !slices.Contains([]string{"decode_field", "decode_field_as"}, words[0]) ||
			!slices.Contains([]string{"json", "escaped", "escaped_utf8", "mysql_quoted"}, strings.ToLower(words[1])) ||
			!slices.Contains([]string{"", "try_next", "do_next"}, strings.ToLower(words[3])) {
			return fmt.Errorf("%q is not decode_field or decode_field_as, then json, escaped, escaped_utf8 or mysql_quoted, then a key, and perhaps try_next or do_next", item.Text())
		}
		i := slices.IndexFunc(p.decoders, func(d decoder) bool { return d.key == words[2] })
		if i < 0 {
			i, p.decoders = len(p.decoders), append(p.decoders, decoder{key: words[2]})
		}
		p.decoders[i].rules = append(p.decoders[i].rules, rule{words[0] == "decode_field_as", strings.ToLower(words[1]), strings.ToLower(words[3])})
	}
	return nil
}

func (p *Parser) decode(a *event.Arena, fields *event.Object) {
	for _, d := range p.decoders {
		v, _ := fields.Get(d.key)
		for _, r := range d.rules {
			text, isText := v.Str()
			if !isText {
				break
			}
			result := p.apply(a, r.format, text)
			if r.inPlace && !result.IsNull() {
				v = result
				fields.Set(a, d.key, v)
			} else {
				for _, f := range result.Object().Fields() {
					fields.Set(a, f.Key, f.Value)
				}
			}
			if r.action == "" || r.action == "try_next" && !result.IsNull() {
				break
			}
		}
	}
}

// apply returns a text decoded, or null.
func (p *Parser) apply(a *event.Arena, format, text string) event.Value {
	switch format {
	case "json":
		if fields := p.readJSON(a, text); fields != nil {
			return fields.Value()
		}
		return event.Null()
	case "escaped":
		return event.String(unescape(a, text, "n\nt\tr\ra\ab\bv\vf\f"))
	case "escaped_utf8":
		return event.String(unescapeUTF8(a, text))
	}
	if len(text) >= 2 && text[0] == text[len(text)-1] && (text[0] == '"' || text[0] == '\'') {
		text = mysqlEscapes().Replace(text[1 : len(text)-1])
	}
	return event.String(text)
}

// mysqlEscapes leaves any other backslash where it is, as in the \% of a pattern.
var mysqlEscapes = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\0`, "\x00", `\Z`, "\x1a", `\\`, `\`, `\'`, `'`, `\"`, `"`)
})

func unescapeUTF8(a *event.Arena, text string) string {
	return unescape(a, text, "n\nt\tr\ra\ab\bv\vf\fuu")
}

// unescape replaces backslash escapes. meanings has pairs of a letter and what it stands for; "uu"
// allows numeric escapes. Any other character after a backslash stands for itself.
func unescape(a *event.Arena, text, meanings string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for {
		before, after, _ := strings.Cut(text, `\`)
		if after == "" {
			return a.Text(append(out, text...))
		}
		out = append(out, before...)
		if r, rest := numericEscape(text[len(before):]); r >= 0 && strings.HasSuffix(meanings, "uu") {
			out, text = utf8.AppendRune(out, r), rest
			continue
		}
		c := after[0]
		if i := strings.IndexByte(meanings, c); i >= 0 && i%2 == 0 {
			c = meanings[i+1]
		}
		out, text = append(out, c), after[1:]
	}
}

// numericEscape reads the \xNN, \NNN, \uNNNN or \UNNNNNNNN that text starts with. It returns -1 for none.
func numericEscape(text string) (r rune, rest string) {
	if !strings.Contains("xU0123", text[1:2]) {
		return codePoint(text)
	}
	r, _, rest, err := strconv.UnquoteChar(text, '"')
	if err != nil {
		return -1, text
	}
	return r, rest
}

// codePoint reads the \uXXXX, or the surrogate pair of them, that text starts with. It returns -1 for none.
func codePoint(text string) (r rune, rest string) {
	unit := func(text string) rune {
		if len(text) < 6 || text[:2] != `\u` {
			return -1
		}
		n, err := strconv.ParseUint(text[2:6], 16, 16)
		if err != nil {
			return -1
		}
		return rune(n)
	}
	r = unit(text)
	if r < 0 {
		return r, text
	}
	if pair := utf16.DecodeRune(r, unit(text[6:])); pair != utf8.RuneError {
		return pair, text[12:]
	}
	return r, text[6:]
}
