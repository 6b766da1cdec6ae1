package record

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

// Accessor names a value inside a record, as $pod['labels'][0] does.
type Accessor struct {
	keys        []string
	endsInIndex bool
}

// ParseAccessor reads an accessor. Text that does not start with $ is one key. As in Fluent Bit, an
// accessor ends at a dot, space or comma outside quotes; rest is what follows it.
func ParseAccessor(text string) (a Accessor, rest string) {
	rest, isAccessor := strings.CutPrefix(text, "$")
	if !isAccessor {
		return Accessor{keys: []string{text}}, ""
	}
	end := strings.IndexAny(rest+" ", `[. ,"`)
	a.keys, rest = []string{rest[:end]}, rest[end:]
	for {
		open, closing := "[", "]"
		if strings.HasPrefix(rest, "['") {
			open, closing = "['", "']"
		}
		inside, opened := strings.CutPrefix(rest, open)
		key, after, closed := strings.Cut(inside, closing)
		if !opened || !closed {
			return a, rest
		}
		a.keys, rest = append(a.keys, strings.ReplaceAll(key, "''", "'")), after
		a.endsInIndex = open == "["
	}
}

// Keys returns the keys from the top down. Do not write to them.
func (a Accessor) Keys() []string { return a.keys }

// Get returns the value in a record's fields, and whether there is one. As in Fluent Bit, a top-level
// value that has no parts stands for whatever is asked of it.
func (a Accessor) Get(fields *event.Object) (event.Value, bool) {
	v, found := fields.Get(a.keys[0])
	if v.Kind() != event.KindObject && v.Kind() != event.KindArray {
		return v, found
	}
	for _, key := range a.keys[1:] {
		if v.Kind() != event.KindArray {
			v, found = v.Object().Get(key)
			continue
		}
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i >= len(v.Items()) {
			return event.Null(), false
		}
		v = v.Items()[i]
	}
	return v, found
}

// GetKeyed is Get for the filters of Fluent Bit that look for a key, and so never find an array's item.
func (a Accessor) GetKeyed(fields *event.Object) (event.Value, bool) {
	v, found := a.Get(fields)
	return v, found && !a.endsInIndex
}

// Text returns the value if it is a string.
func (a Accessor) Text(fields *event.Object) (string, bool) {
	v, _ := a.Get(fields)
	return v.Str()
}

// Template is text with accessors in it, and with $TAG, $TAG[0] and the captures $0 to $9. It is
// safe for concurrent use.
type Template []part

type part struct {
	kind     partKind
	text     string
	n        int
	accessor Accessor
}

type partKind uint8

const (
	literal partKind = iota
	field
	wholeTag
	tagPart
	capture
)

// ParseTemplate reads a template. Every text is one.
func ParseTemplate(text string) Template {
	var t Template
	for {
		start := strings.IndexByte(text, '$')
		if start < 0 || start == len(text)-1 {
			return append(t, part{text: text})
		}
		reference, rest := parseReference(text[start:])
		t, text = append(t, part{text: text[:start]}, reference), rest
	}
}

func parseReference(text string) (p part, rest string) {
	if digit := text[1]; '0' <= digit && digit <= '9' {
		return part{kind: capture, n: int(digit - '0')}, text[2:]
	}
	rest, isTag := strings.CutPrefix(text, "$TAG")
	if !isTag {
		p.kind = field
		p.accessor, rest = ParseAccessor(text)
		return p, rest
	}
	index, after, closed := strings.Cut(rest, "]")
	n, err := strconv.Atoi(strings.TrimPrefix(index, "["))
	if !closed || err != nil || index[0] != '[' {
		return part{kind: wholeTag}, rest
	}
	return part{kind: tagPart, n: n}, after
}

// Append appends the template filled in from e, and reports whether e has every field that it
// names. One that is missing is empty. captures may be nil.
func (t Template) Append(dst []byte, e *event.Event, captures func(n int) string) (out []byte, whole bool) {
	whole = true
	for _, p := range t {
		switch p.kind {
		case literal:
			dst = append(dst, p.text...)
		case wholeTag:
			dst = append(dst, Tag(e)...)
		case tagPart:
			dst = append(dst, partOf(Tag(e), p.n)...)
		case capture:
			if captures != nil {
				dst = append(dst, captures(p.n)...)
			}
		case field:
			v, found := p.accessor.Get(e.Root())
			if found {
				dst = AppendText(dst, v)
			}
			whole = whole && found
		}
	}
	return dst, whole
}

func partOf(tag string, n int) string {
	for part := range strings.SplitSeq(tag, ".") {
		if n == 0 {
			return part
		}
		n--
	}
	return ""
}

// AppendText appends a value as a Template shows it. An array shows as nothing.
func AppendText(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindString, event.KindTime:
		return append(dst, v.Text()...)
	case event.KindFloat:
		return strconv.AppendFloat(dst, v.Float(), 'f', 6, 64)
	case event.KindArray:
		return dst
	}
	return v.AppendJSON(dst)
}

// AsEventTemplate returns the template in the language of event.Template, which has only the whole
// tag and no captures.
func (t Template) AsEventTemplate() string {
	var out strings.Builder
	for _, p := range t {
		switch p.kind {
		case literal:
			out.WriteString(p.text)
		case field:
			out.WriteString("%{[" + strings.Join(p.accessor.keys, "][") + "]}")
		case wholeTag, tagPart:
			out.WriteString("%{" + TagField + "}")
		}
	}
	return out.String()
}
