package otlp

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/event"
)

// outline reads the JSON of a message. It steps through a request's resources, scopes and records,
// and parses one at a time, so that a large request is never in memory as values all at once.
type outline struct {
	text, rest string
	decoder    *event.JSONDecoder
	arena      event.Arena
	resetAt    int    // the length of rest when the arena was last reset
	out        []byte // the protobuf so far
	firstKey   string
}

// arenaSpan is the JSON whose values share the arena's slabs.
const arenaSpan = 64 << 10

// skip passes the punctuation if it comes next, and the space around it.
func (o *outline) skip(punctuation string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(o.rest, " \t\r\n"), punctuation)
	o.rest = strings.TrimLeft(rest, " \t\r\n")
	return found
}

func (o *outline) syntaxError(reason string) error {
	return &event.JSONError{Offset: len(o.text) - len(o.rest), Reason: reason}
}

func (o *outline) value() (event.Value, error) {
	if o.resetAt-len(o.rest) > arenaSpan {
		o.arena.Reset()
		o.resetAt = len(o.rest)
	}
	v, rest, err := o.decoder.Next(&o.arena, o.rest)
	if syntax, ok := errors.AsType[*event.JSONError](err); ok {
		syntax.Offset += len(o.text) - len(o.rest)
	}
	o.rest = rest
	return v, err
}

// sequence calls item for each part of an object or array that has been opened.
func (o *outline) sequence(closing string, item func(i int) error) error {
	for i := 0; !o.skip(closing); i++ {
		if i > 0 && !o.skip(",") {
			return o.syntaxError("expected a comma or " + closing)
		}
		if err := item(i); err != nil {
			return err
		}
	}
	return nil
}

// message appends the fields of a message. An error's text goes on from the message's path.
func (o *outline) message(m Message) error {
	if m != logRecord && o.skip("{") {
		return o.sequence("}", func(int) error { return o.member(m) })
	}
	v, err := o.value()
	if err == nil {
		o.out, err = appendFromJSON(o.out, m, v)
	}
	return err
}

func (o *outline) member(m Message) error {
	key, err := o.value()
	if err != nil {
		return err
	}
	name, isText := key.Str()
	if !isText || !o.skip(":") {
		return o.syntaxError("expected a key and a colon")
	}
	if o.firstKey == "" {
		o.firstKey = name
	}
	f := fieldNamed(m, name)
	if f != nil && f.kind == kindList && o.skip("[") {
		return o.sequence("]", func(i int) error { return o.item(f, i) })
	}
	v, err := o.value()
	if err == nil {
		o.out, err = appendMember(o.out, f, v)
	}
	return err
}

func (o *outline) item(f *field, i int) error {
	var start int
	o.out, start = begin(o.out, f.number)
	if err := o.message(f.of); err != nil {
		return fmt.Errorf(".%s[%d]%w", f.name, i, err)
	}
	o.out = end(o.out, start)
	return nil
}
