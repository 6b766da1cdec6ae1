package stream

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
)

// sizedJSON notes the room that it is given.
type sizedJSON struct{ room int }

func (c *sizedJSON) Encode(dst []byte, e *event.Event) ([]byte, error) {
	c.room = cap(dst)
	return e.AppendJSON(dst), nil
}

func TestALargeEventIsEncodedInOneAllocation(t *testing.T) {
	text := event.String(strings.Repeat("a\"\x01\né", 1<<18))
	e := event.New(nil, event.Now())
	e.Root().Set(nil, "message", text)
	e.Root().Set(nil, "list", e.Arena().Array(text, event.Int(1)))
	var (
		b Buffer
		c sizedJSON
	)
	b.Add(&c, e, 0, nil)
	if cap(b.Bytes) != c.room || c.room > len(b.Bytes)*21/20 {
		t.Errorf("%d bytes were given room for %d, and ended with %d", len(b.Bytes), c.room, cap(b.Bytes))
	}
}
