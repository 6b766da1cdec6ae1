package xml

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/textview"
)

// doctype reads the entities that the document defines in place. Those that name a file or URL
// stay undefined.
func (p *parser) doctype() {
	p.entities = map[string]string{}
	for inSubset := false; p.rest != ""; {
		switch {
		case p.atQuote():
			p.quoted()
		case p.skip("<!--"):
			p.until("-->")
		case p.skip("<!ENTITY"):
			p.skipSpace()
			if nameLength(p.rest) > 0 {
				name := p.name()
				if _, defined := p.entities[name]; !defined && p.atQuote() {
					p.entities[name] = p.quoted()
				}
			}
		case p.skip("["):
			inSubset = true
		case p.skip("]"):
			inSubset = false
		case !inSubset && p.skip(">"):
			return
		default:
			p.rest = p.rest[1:]
		}
	}
}

func (p *parser) unescape(raw string) string {
	for i := range len(raw) {
		if c := raw[i]; c < ' ' && c != '\n' && c != '\t' {
			p.note(&p.malformed, "the control character %q is not allowed", c)
		}
	}
	if !strings.Contains(raw, "&") {
		return raw
	}
	return textview.Of(p.appendUnescaped(make([]byte, 0, len(raw)), raw, 0))
}

func (p *parser) appendUnescaped(dst []byte, s string, depth int) []byte {
	for p.overLimit == nil {
		before, after, found := strings.Cut(s, "&")
		dst = append(dst, before...)
		if !found {
			break
		}
		n := nameLength(after)
		if strings.HasPrefix(after, "#") {
			n = len(after) - len(strings.TrimLeft(after, "#x0123456789abcdefABCDEF"))
		}
		if n == 0 || !strings.HasPrefix(after[n:], ";") {
			p.note(&p.malformed, "an & is not written as &amp;")
			dst, s = append(dst, '&'), after
			continue
		}
		dst, s = p.appendReference(dst, after[:n], depth), after[n+1:]
	}
	return dst
}

func (p *parser) appendReference(dst []byte, name string, depth int) []byte {
	if i := slices.Index([]string{"lt", "gt", "amp", "quot", "apos"}, name); i >= 0 {
		return append(dst, `<>&"'`[i])
	}
	if digits, numeric := strings.CutPrefix(name, "#"); numeric {
		base := 10
		if strings.HasPrefix(digits, "x") {
			digits, base = digits[1:], 16
		}
		n, err := strconv.ParseInt(digits, base, 32)
		if err != nil || !utf8.ValidRune(rune(n)) || n < ' ' && n != '\t' && n != '\n' && n != '\r' {
			p.note(&p.malformed, "&%.20s; is not a character that XML allows", name)
		}
		return utf8.AppendRune(dst, rune(n))
	}
	value, defined := p.entities[name]
	p.expanded += len(value)
	switch {
	case !defined:
		p.note(&p.blemish, "the entity &%.40s; is not defined in the document", name)
		return append(append(append(dst, '&'), name...), ';')
	case depth >= p.limits.Nesting:
		p.note(&p.overLimit, "entities are nested deeper than limits.nesting (%d)", p.limits.Nesting)
	case p.expanded > p.limits.EventBytes:
		p.note(&p.overLimit, "entities expand to more than limits.event_bytes (%d)", p.limits.EventBytes)
	}
	return p.appendUnescaped(dst, value, depth+1)
}
