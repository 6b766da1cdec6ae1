package fluent

import (
	"strings"

	"github.com/sluice/sluice/event"
)

// Cutter decodes as much of a value as the limits allow, for one that Decoder refuses.
type Cutter struct {
	// Room is the bytes that may still be kept.
	Room int
	// TooLong and TooDeep say why something was left out.
	TooLong, TooDeep bool
}

// valueCost is what each value takes of Room besides its text.
const valueCost = 32

// Next is Decoder.Next. A long text loses its end, values for which no room is left are dropped,
// and what is nested deeper than nesting becomes null.
func (c *Cutter) Next(data []byte, nesting int) (v event.Value, rest []byte, err error) {
	s, n, rest, err := head(data)
	if err != nil {
		return v, nil, err
	}
	c.Room -= valueCost
	if s.per == 0 {
		v, rest, err = Decoder{Binary: true}.Next(data)
		return c.shorten(v), rest, err
	}
	if nesting <= 0 {
		c.TooDeep = true
		_, rest, err = Split(data)
		return v, rest, err
	}
	var items []event.Value
	for i := range n * s.per {
		if c.Room <= 0 && len(items)%s.per == 0 || len(items) < i {
			c.TooLong = true
			_, rest, err = Split(rest)
		} else {
			v, rest, err = c.Next(rest, nesting-1)
			items = append(items, v)
		}
		if err != nil {
			return v, nil, err
		}
	}
	if s.per == 1 {
		return event.Array(items...), rest, nil
	}
	o := new(event.Object)
	for ; len(items) > 0; items = items[2:] {
		o.Set(nil, items[0].Text(), items[1])
	}
	return o.Value(), rest, nil
}

// shorten leaves room for the fields that follow a long text.
func (c *Cutter) shorten(v event.Value) event.Value {
	text, ok := v.Str()
	if !ok {
		return v
	}
	if room := max(c.Room-c.Room/8, 0); len(text) > room {
		text, c.TooLong = text[:room], true
	}
	c.Room -= len(text)
	return event.String(strings.ToValidUTF8(text, "\uFFFD"))
}
