package record

import (
	"errors"
	"net/netip"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/wire/fluent"
	"github.com/sluice/sluice/plugin"
)

const (
	space = " \t\r\n"
	// smallValue is the size up to which unfinished JSON is parsed again whenever more arrives.
	smallValue = 4 << 10
)

// decoder makes records of a stream. Text that it cannot parse becomes a record with the one key text_key.
type decoder struct {
	*codec
	json *event.JSONDecoder
	peer string
	// pending is the start of a line or a value. tried is how much of it is known to hold no end.
	pending []byte
	tried   int
	// brackets is closed if only the end of its line can finish pending.
	brackets brackets
}

func (c *codec) NewDecoder() plugin.Decoder { return &decoder{codec: c, json: c.limits.JSON(false)} }

// SetPeer implements record.PeerAware.
func (d *decoder) SetPeer(network string, peer netip.AddrPort) {
	if d.SourceKey != "" {
		d.peer = network + "://" + peer.String()
	}
}

func (d *decoder) Decode(b *event.Batch, data string) {
	if d.Read == "messages" {
		d.addText(b, data)
		return
	}
	if d.Read == "items" {
		d.take(b, strings.ToValidUTF8(data, "\uFFFD"), true)
		return
	}
	if len(d.pending) == 0 {
		d.hold(d.take(b, data, false))
		return
	}
	d.pending = append(d.pending, data...)
	if d.mayEnd(data) {
		d.hold(d.take(b, textview.Of(d.pending), false))
	}
}

// mayEnd reports whether pending, which ends with data, is worth reading again. It keeps the work
// on a long line or value in proportion to its size.
func (d *decoder) mayEnd(data string) bool {
	if len(d.pending) <= smallValue || len(d.pending) >= min(2*d.tried, d.limits.EventBytes) {
		return true
	}
	if !d.brackets.closed {
		d.brackets.follow(data)
		return d.brackets.closed
	}
	_, _, found := d.cutLine(textview.Of(d.pending[max(len(d.pending)-len(data)-len(d.Separator), 0):]))
	return found
}

// hold copies rest, since records may point into what was pending.
func (d *decoder) hold(rest string) {
	d.pending, d.tried = []byte(rest), len(rest)
	d.brackets = brackets{closed: !d.readsJSON() || !isJSON(rest)}
	d.brackets.follow(rest)
}

func (d *decoder) Flush(b *event.Batch) {
	d.hold(d.take(b, textview.Of(d.pending), true))
}

func (d *decoder) Held() int { return len(d.pending) }

// Buffered implements framing.Cutter.
func (d *decoder) Buffered() int { return len(d.pending) }

// Cut implements framing.Cutter.
func (d *decoder) Cut(b *event.Batch) { d.Flush(b) }

// take adds the records of text, and returns what is unfinished. At the end, nothing is.
func (d *decoder) take(b *event.Batch, text string, atEnd bool) string {
	for text != "" {
		rest, finished := d.next(b, text)
		if !finished && !atEnd && len(rest) < d.limits.EventBytes {
			return rest
		}
		if !finished {
			var line string
			line, rest, _ = d.cutLine(rest)
			d.addText(b, line)
		}
		b.Decoded(len(text) - len(rest))
		text = rest
	}
	return ""
}

// next adds the first line or value of text if it is finished, and returns the rest.
func (d *decoder) next(b *event.Batch, text string) (rest string, finished bool) {
	if !d.readsJSON() {
		return d.nextLine(b, text)
	}
	text = strings.TrimPrefix(text, charset.Mark)
	start := strings.TrimLeft(text, space)
	if !isJSON(start) {
		blankLines := strings.LastIndexByte(text[:len(text)-len(start)], '\n') + 1
		return d.nextLine(b, text[blankLines:])
	}
	if d.Read == "items" && start[0] == '[' {
		return d.addItems(b, start), true
	}
	v, rest, err := d.nextValue(&b.Arena, start)
	if fault, failed := errors.AsType[*event.JSONError](err); failed {
		// No token spans lines, so more text cannot mend a fault on a line that has ended.
		if strings.Contains(start[min(fault.Offset, len(start)):], "\n") {
			return d.nextLine(b, start)
		}
		return start, false
	}
	source := start[:len(start)-len(rest)]
	if !utf8.ValidString(source) {
		v, _, _ = d.nextValue(&b.Arena, strings.ToValidUTF8(source, "\uFFFD")) // only the insides of strings change
	}
	if len(source) > d.limits.EventBytes {
		d.addText(b, source)
	} else {
		d.addValue(b, v)
	}
	return strings.TrimLeft(rest, space), true
}

// nextValue reads the value that text starts with. One that has a line to itself may have control
// characters in its strings.
func (d *decoder) nextValue(a *event.Arena, text string) (v event.Value, rest string, err error) {
	v, rest, err = d.json.Next(a, text)
	if !record.IsAtControl(err, text) {
		return v, rest, err
	}
	line, _, _ := strings.Cut(text, "\n")
	if v, err := d.json.Parse(a, record.EscapeControls(line)); err == nil {
		return v, text[len(line):], nil
	}
	return v, rest, err
}

func isJSON(text string) bool { return text != "" && (text[0] == '{' || text[0] == '[') }

// cutLine returns the first line of text and what follows its end, and whether it has one.
func (d *decoder) cutLine(text string) (line, rest string, found bool) {
	switch d.Read {
	case "lines":
		return strings.Cut(text, d.Separator)
	case "syslog":
		if end := strings.IndexAny(text, "\n\x00"); end >= 0 {
			return text[:end], text[end+1:], true
		}
	}
	return strings.Cut(text, "\n")
}

func (d *decoder) nextLine(b *event.Batch, text string) (rest string, finished bool) {
	line, rest, found := d.cutLine(text)
	if !found {
		return text, false
	}
	d.addText(b, line)
	return rest, true
}

// addText adds a line or a message, in pieces if it is longer than limits.event_bytes.
func (d *decoder) addText(b *event.Batch, text string) {
	if d.readsJSON() && strings.Trim(text, space) == "" {
		return
	}
	var utf charset.Charset
	for text = strings.TrimPrefix(text, charset.Mark); text != ""; {
		piece := text
		if len(text) > d.limits.EventBytes {
			piece = utf.Cut(text, d.limits.EventBytes)
		}
		if piece == "" {
			piece = text
		}
		text = text[len(piece):]
		piece, _ = utf.Decode(&b.Arena, piece) // invalid bytes are escaped
		d.parse(b, piece)
	}
}

func (d *decoder) parse(b *event.Batch, text string) {
	if d.parser != nil {
		if fields, at, ok := d.parser.Parse(&b.Arena, text); ok {
			if d.RawKey != "" {
				fields.Set(&b.Arena, d.RawKey, event.String(text))
			}
			d.add(b, fields, at)
			return
		}
	}
	d.addAs(b, d.TextKey, event.String(text))
}

// addItems adds the items of the array that text starts with, and returns what follows it. From a
// fault on, all is added as text.
func (d *decoder) addItems(b *event.Batch, text string) (rest string) {
	left := len(text)
	rest, err := d.json.Items(&b.Arena, text, func(item event.Value, from string) error {
		if item.Kind() == event.KindObject {
			d.add(b, item.Object(), event.Null())
		} else {
			d.addAs(b, "msg", item)
		}
		b.Decoded(left - len(from))
		left = len(from)
		return nil
	})
	if err != nil {
		d.addText(b, rest)
		return ""
	}
	return rest
}

// addValue adds an object or an array.
func (d *decoder) addValue(b *event.Batch, v event.Value) {
	items := v.Items()
	switch {
	case v.Kind() == event.KindObject:
		d.add(b, v.Object(), event.Null())
	case d.Read == "entries" && isEntry(items):
		at := fluent.RecordTime(items[0], b.Now())
		e := d.add(b, items[1].Object(), at)
		record.SetAttributes(e, fluent.EntryMetadata(items[0]))
	default:
		d.addAs(b, "msg", v)
	}
}

// isEntry reports whether items are [time, record] or [[time, metadata], record].
func isEntry(items []event.Value) bool {
	if len(items) != 2 || items[1].Kind() != event.KindObject {
		return false
	}
	header := items[0].Items()
	return items[0].IsNumber() || len(header) == 2 && header[0].IsNumber() && header[1].Kind() == event.KindObject
}

func (d *decoder) addAs(b *event.Batch, key string, v event.Value) {
	fields := b.Arena.Object(2)
	fields.Set(&b.Arena, key, v)
	d.add(b, fields, event.Null())
}

func (d *decoder) add(b *event.Batch, fields *event.Object, at event.Value) *event.Event {
	if at.IsNull() {
		at = b.Now()
	}
	if d.peer != "" {
		fields.Set(&b.Arena, d.SourceKey, event.String(d.peer))
	}
	e := record.New(&b.Arena, fields, at, event.String(d.Tag))
	b.Events = append(b.Events, e)
	return e
}
