package regex

import (
	"fmt"
	"strings"
)

// Replacement is a parsed template for ReplaceAll. It is safe for concurrent use.
type Replacement struct {
	parts []part
	err   error
}

// part is literal text followed by a piece of the subject.
type part struct {
	text   string
	source byte  // '`' or '\'' for what precedes or follows the match, else 0
	groups []int // otherwise the last of these that took part, if any
}

// ParseReplacement reads a template as Ruby's String#gsub does: \0 and \& are the match, \1 to \9
// and \k<name> are groups, \+ is the last group that took part, \` and \' are the text before and
// after the match, and \\ is a backslash. Any other backslash is kept. Numbered groups are empty
// if the pattern has named ones.
func ParseReplacement(re *Regexp, template string) *Replacement {
	r := &Replacement{}
	named := re.NumGroups() > 0 && re.names[1] != ""
	var text []byte
	for i := 0; i < len(template); i++ {
		if template[i] != '\\' || i+1 == len(template) {
			text = append(text, template[i])
			continue
		}
		i++
		var p part
		switch c := template[i]; {
		case c == '0' || c == '&':
			p.groups = []int{0}
		case '1' <= c && c <= '9':
			if !named {
				p.groups = []int{int(c - '0')}
			}
		case c == '+':
			for group := range re.NumGroups() {
				p.groups = append(p.groups, group+1)
			}
		case c == '`' || c == '\'':
			p.source = c
		case strings.HasPrefix(template[i:], "k<"):
			name, _, closed := strings.Cut(template[i+2:], ">")
			for group, have := range re.names {
				if have == name && name != "" && closed {
					p.groups = append(p.groups, group)
				}
			}
			if p.groups == nil && r.err == nil {
				r.err = fmt.Errorf("undefined group name reference: %s", name)
			}
			i += len(name) + 2
		case c == '\\':
			text = append(text, c)
			continue
		default:
			text = append(text, '\\', c)
			continue
		}
		p.text, text = string(text), text[:0]
		r.parts = append(r.parts, p)
	}
	if len(text) > 0 {
		r.parts = append(r.parts, part{text: string(text)})
	}
	return r
}

// Err reports a \k<name> that names no group. Ruby raises that error at the first match; here
// the reference is empty, and the caller decides.
func (r *Replacement) Err() error { return r.err }

// Expand appends the replacement for the match that the latest Find found in s.
func (m *Matcher) Expand(dst []byte, s string, r *Replacement) []byte {
	if !m.found {
		return dst
	}
	for i := range r.parts {
		p := &r.parts[i]
		dst = append(dst, p.text...)
		switch p.source {
		case '`':
			dst = append(dst, s[:m.regs[0]]...)
		case '\'':
			dst = append(dst, s[m.regs[1]:]...)
		}
		for k := len(p.groups) - 1; k >= 0; k-- {
			if start, end := m.Group(p.groups[k]); start >= 0 {
				dst = append(dst, s[start:end]...)
				break
			}
		}
	}
	return dst
}

// ReplaceAll appends s to dst with every match replaced, as Ruby's String#gsub does. If nothing
// matches, or on ErrTimeout, changed is false and nothing is appended: the caller keeps s.
func (m *Matcher) ReplaceAll(dst []byte, s string, r *Replacement) (out []byte, changed bool, err error) {
	out = dst
	copied := 0
	for from := 0; from <= len(s); {
		ok, err := m.Find(s, from)
		if err != nil {
			return dst, false, err
		}
		if !ok {
			break
		}
		start, end := m.Group(0)
		out = m.Expand(append(out, s[copied:max(start, copied)]...), s, r)
		if start == end || end == from {
			from = charAfter(s, end)
		} else {
			from = end
		}
		copied, changed = end, true
	}
	if changed {
		out = append(out, s[copied:]...)
	}
	return out, changed, nil
}

// Split cuts s at each match, as Ruby's String#split does, and includes the groups that took
// part. A positive limit is the most fields to make; with 0, trailing empty fields are dropped,
// and with a negative limit they are kept. The results share memory with s.
func (m *Matcher) Split(s string, limit int) ([]string, error) {
	var out []string
	if s == "" {
		return out, nil
	}
	field := 0 // where the current field starts
	for from, fields := 0, 1; from <= len(s) && fields != limit; {
		ok, err := m.Find(s, from)
		if err != nil {
			return nil, err
		}
		if !ok {
			break
		}
		start, end := m.Group(0)
		if end == field { // an empty match cannot end an empty field
			from = charAfter(s, from)
			continue
		}
		out = append(out, s[field:max(start, field)])
		for group := 1; group < m.prog.groups; group++ {
			if start, end := m.Group(group); start >= 0 {
				out = append(out, s[start:end])
			}
		}
		field, from = end, end
		fields++
	}
	out = append(out, s[field:])
	for limit == 0 && len(out) > 0 && out[len(out)-1] == "" {
		out = out[:len(out)-1]
	}
	return out, nil
}
