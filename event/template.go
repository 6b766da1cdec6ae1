package event

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/lang/joda"
	"github.com/sluice/sluice/internal/textview"
)

// Template is text in Logstash's template language: %{field}, %{[a][b]}, %{+yyyy.MM.dd},
// %{{yyyy.MM.dd}}, %{+%s} and %{{TIME_NOW}}. It is safe for concurrent use, and the zero Template is
// the empty text.
type Template struct {
	source string
	parts  []templatePart // empty if source holds no reference
	err    error
	limit  int // on the text of one use; 0 for none
}

// TooLarge is the error for a result of more bytes than its value, which is limits.event_bytes.
type TooLarge int

func (limit TooLarge) Error() string {
	return fmt.Sprintf("the result would be larger than limits.event_bytes (%d)", int(limit))
}

// Within returns the template with a limit on its text, past which it gives a TooLarge.
func (t Template) Within(limit int) Template {
	t.limit = limit
	return t
}

// templatePart is literal text, followed by a field or a time if one of them is set.
type templatePart struct {
	literal string
	field   Path
	time    func(dst []byte, t time.Time) []byte
	now     bool
}

// ParseTemplate parses a template. As in Logstash, a malformed reference is an error only for the
// events that the template is used on; Err reports it beforehand.
func ParseTemplate(source string) Template {
	t := Template{source: source}
	rest := source
	for {
		literal, after, found := strings.Cut(rest, "%{")
		ref, after, closed := strings.Cut(after, "}")
		if !found || !closed {
			break
		}
		if strings.HasPrefix(ref, "{") && strings.HasPrefix(after, "}") {
			ref, after = ref+"}", after[1:]
		}
		p, err := compileReference(ref)
		if err != nil && t.err == nil {
			t.err = fmt.Errorf("%%{%s}: %w", ref, err)
		}
		p.literal = literal
		t.parts, rest = append(t.parts, p), after
	}
	if len(t.parts) > 0 && rest != "" {
		t.parts = append(t.parts, templatePart{literal: rest})
	}
	return t
}

func compileReference(ref string) (templatePart, error) {
	switch {
	case strings.HasPrefix("+%s", ref): // Logstash takes any prefix of it, the empty one too
		return templatePart{time: func(dst []byte, t time.Time) []byte { return strconv.AppendInt(dst, t.Unix(), 10) }}, nil
	case ref == "{TIME_NOW}":
		return templatePart{time: AppendTime, now: true}, nil
	case strings.HasSuffix(ref, "}"):
		p, err := joda.CompileJava(ref[1 : len(ref)-1])
		return templatePart{time: p.Append}, err
	case ref[0] == '+':
		p, err := joda.Compile(ref[1:])
		return templatePart{time: p.Append}, err
	}
	field, err := ParsePath(ref)
	return templatePart{field: field}, err
}

// String returns the template as it was written.
func (t Template) String() string { return t.source }

// Err returns the error that every use of a malformed template gives.
func (t Template) Err() error { return t.err }

// IsStatic reports whether the template is plain text, the same for every event.
func (t Template) IsStatic() bool { return len(t.parts) == 0 }

// Prefix returns the text before the first reference.
func (t Template) Prefix() string {
	if t.IsStatic() {
		return t.source
	}
	return t.parts[0].literal
}

// Fields returns the fields that the template reads.
func (t Template) Fields() []Path {
	var fields []Path
	for _, p := range t.parts {
		if !p.field.IsZero() {
			fields = append(fields, p.field)
		}
	}
	return fields
}

// Text returns the template filled in from e. It allocates from e's arena, so it is for inputs
// and filters; outputs use Append.
func (t Template) Text(e *Event) (string, error) {
	if t.IsStatic() {
		return t.source, nil
	}
	if p := &t.parts[0]; len(t.parts) == 1 && p.literal == "" && !p.field.IsZero() {
		if s, ok := e.Text(p.field); ok {
			return s, nil
		}
	}
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	text, err := t.Append((*buf)[:0], e)
	if cap(text) <= maxPooledBuffer {
		*buf = text
	}
	return e.Arena().Text(text), err
}

const maxPooledBuffer = 64 << 10

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Append appends the template filled in from e. A reference to a missing or null field stays as
// it was written.
func (t Template) Append(dst []byte, e *Event) ([]byte, error) {
	return t.AppendEscaped(dst, e, nil)
}

// AppendEscaped is Append with the text of each field passed through escape, for templates of
// URLs, paths and queries. The template's own text and times are not escaped.
func (t Template) AppendEscaped(dst []byte, e *Event, escape func(dst []byte, text string) []byte) ([]byte, error) {
	if t.err != nil {
		return dst, t.err
	}
	if t.IsStatic() {
		return append(dst, t.source...), nil
	}
	start := len(dst)
	for i := range t.parts {
		p := &t.parts[i]
		dst = append(dst, p.literal...)
		switch {
		case p.now:
			dst = p.time(dst, time.Now().Truncate(time.Microsecond))
		case p.time != nil:
			if stamp, ok := e.Timestamp(); ok {
				dst = p.time(dst, stamp)
			}
		case p.field.IsZero():
		case escape == nil:
			dst = appendField(dst, e, p.field)
		default:
			s, ok := e.Text(p.field)
			if !ok {
				s = textview.Of(appendField(nil, e, p.field))
			}
			dst = escape(dst, s)
		}
		if len(dst)-start > t.limit && t.limit > 0 {
			return dst[:start], TooLarge(t.limit)
		}
	}
	return dst, nil
}

func appendField(dst []byte, e *Event, field Path) []byte {
	switch v, _ := e.Get(field); v.Kind() {
	case KindNull:
		return append(append(append(dst, "%{"...), field.String()...), '}')
	case KindObject:
		return v.AppendJSON(dst)
	default:
		return appendJoined(dst, v)
	}
}

func appendJoined(dst []byte, v Value) []byte {
	switch v.Kind() {
	case KindNull:
		return dst
	case KindArray:
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendJoined(dst, item)
		}
		return dst
	}
	return v.AppendJavaText(dst)
}
