package dissect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice/sluice/event"
)

// scratch is the memory that one worker reuses.
type scratch struct {
	values []string // by key
	bytes  []byte
}

// cut finds the value of each key, and reports whether the text fits.
func (p *pattern) cut(s *scratch, text string) bool {
	if text == "" || !strings.HasPrefix(text, p.keys[0].before) {
		return false
	}
	values, at := s.values[:0], len(p.keys[0].before)
	for i := 1; i < len(p.keys); i++ {
		delimiter := p.keys[i].before
		n := index(text[at:], delimiter)
		if n < 0 {
			s.values = values
			return false
		}
		values = append(values, text[at:at+n])
		if at+n > 0 { // Logstash does not step over a delimiter that starts the text
			at += n + len(delimiter)
		}
		for p.keys[i-1].padded && strings.HasPrefix(text[at:], delimiter) {
			at += len(delimiter)
		}
	}
	s.values = append(values, text[at:])
	return true
}

// index never finds the empty delimiter. Most values are short, and for those a search for the
// first byte beats the set-up of strings.Index.
func index(s, delimiter string) int {
	if delimiter == "" {
		return -1
	}
	i := strings.IndexByte(s, delimiter[0])
	if i < 0 || len(delimiter) == 1 || strings.HasPrefix(s[i:], delimiter) {
		return i
	}
	if n := strings.Index(s[i+1:], delimiter); n >= 0 {
		return i + 1 + n
	}
	return -1
}

// store sets the fields from what cut found.
func (p *pattern) store(s *scratch, e *event.Event) error {
	for _, i := range p.stored {
		var err error
		switch k := &p.keys[i]; {
		case k.malformed != nil:
			err = k.malformed
		case k.kind == plain:
			err = e.Set(k.field, event.String(s.values[i]))
		case k.kind == appended:
			err = k.appendTo(s, e, s.values[i])
		default:
			err = k.setIndirectly(s, e, s.values[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *key) appendTo(s *scratch, e *event.Event, value string) error {
	old, exists, err := e.SetNew(k.field, event.String(value))
	if !exists {
		return err
	}
	if old.IsNull() {
		return fmt.Errorf("cannot append to %s, which is null", k.field)
	}
	s.bytes = append(append(old.AppendJavaText(s.bytes[:0]), cmp.Or(k.before, " ")...), value...)
	return e.Set(k.field, event.String(e.Arena().Text(s.bytes)))
}

// setIndirectly takes the name from the event's field if it has one, and otherwise from the text.
func (k *key) setIndirectly(s *scratch, e *event.Event, value string) error {
	name := ""
	if v, exists := e.Get(k.field); exists {
		name = javaText(v)
	} else if k.namesake >= 0 {
		name = s.values[k.namesake]
	}
	if name == "" {
		return nil
	}
	return e.SetRef(name, event.String(value))
}
