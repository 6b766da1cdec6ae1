package email

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
)

// mustache is a parsed template. A library would call methods by reflection, which keeps the linker
// from dropping unused code anywhere, and so adds about 20 MB to the binary.
type mustache []tag

// tag is a Mustache tag and the text before it. kind is its sign, or 0 for an escaped value.
type tag struct {
	before, name string
	kind         byte
	body         mustache
}

// parseMustache reads to the end of the named section, or with "" of the text.
func parseMustache(text, section string) (m mustache, rest string, err error) {
	for {
		before, after, found := strings.Cut(text, "{{")
		t := tag{before: before, kind: '!'}
		if !found && section != "" {
			return nil, "", fmt.Errorf("the section %s is never closed", section)
		} else if !found {
			return append(m, t), "", nil
		}
		end := "}}"
		if strings.HasPrefix(after, "{") {
			end = "}}}"
		}
		if t.name, text, found = strings.Cut(after, end); !found {
			return nil, "", fmt.Errorf("the tag {{%.20s is never closed", after)
		}
		t.name, t.kind = strings.TrimSpace(t.name), 0
		if t.name != "" && strings.Contains("{&#^/!>=", t.name[:1]) {
			t.name, t.kind = strings.TrimSpace(t.name[1:]), t.name[0]
		}
		switch {
		case t.kind == '>' || t.kind == '=' || t.kind != '!' && t.name == "":
			return nil, "", fmt.Errorf("the tag {{%.20s is not supported", after)
		case t.kind == '/' && t.name != section:
			return nil, "", fmt.Errorf("the section %s is closed, but not open", t.name)
		case t.kind == '/':
			return append(m, t), text, nil
		case t.kind == '#' || t.kind == '^':
			if t.body, text, err = parseMustache(text, t.name); err != nil {
				return nil, "", err
			}
		}
		m = append(m, t)
	}
}

// append fills the template in from scopes, the innermost last.
func (m mustache) append(dst []byte, scopes []event.Value) []byte {
	for _, t := range m {
		dst = append(dst, t.before...)
		v := resolve(t.name, scopes)
		switch t.kind {
		case 0:
			dst = append(dst, html.EscapeString(v.Text())...)
		case '{', '&':
			dst = append(dst, v.Text()...)
		case '#':
			for _, item := range repeats(v) {
				dst = t.body.append(dst, append(scopes, item))
			}
		case '^':
			if len(repeats(v)) == 0 {
				dst = t.body.append(dst, scopes)
			}
		}
	}
	return dst
}

// resolve returns the value of a name with dots, from the innermost scope that has its first part.
func resolve(name string, scopes []event.Value) event.Value {
	if name == "." {
		return scopes[len(scopes)-1]
	}
	keys := strings.Split(name, ".")
	for _, scope := range slices.Backward(scopes) {
		if v, found := scope.Object().Get(keys[0]); found {
			for _, key := range keys[1:] {
				v, _ = v.Object().Get(key)
			}
			return v
		}
	}
	return event.Null()
}

// repeats returns the values for which a section is written.
func repeats(v event.Value) []event.Value {
	if v.IsNull() || v.Kind() == event.KindArray || v.Kind() == event.KindBool && !v.Bool() {
		return v.Items()
	}
	return []event.Value{v}
}
