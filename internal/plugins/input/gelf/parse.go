package gelf

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/jsonevent"
)

const (
	tagMoveFailure = "_gelf_move_field_failure"
	sourceKey      = "source_host"
)

// parser makes events of messages. It belongs to one goroutine.
type parser struct {
	remap, strip bool
	json         event.JSONDecoder
	// source is the address of the current message's sender. A sample line has none.
	source event.Value
}

func (in *input) newParser() *parser {
	return &parser{remap: in.opts.Remap, strip: in.opts.Strip, json: *in.limits.JSON(true)}
}

// parse is a framing.Handler.
func (p *parser) parse(b *event.Batch, f framing.Frame) {
	text := strings.Trim(f.Text, "\x00\r\n ")
	if text == "" {
		return
	}
	var e *event.Event
	if v, err := p.json.Parse(&b.Arena, text); err == nil && v.Object() != nil {
		e = b.FromObject(v.Object())
	} else {
		e = b.New()
		e.Root().Set(&b.Arena, "message", event.String(event.String(f.Text).String())) // quoted, as in Logstash
		e.Tag(jsonevent.TagFailure)
	}
	fields := e.Root()
	if !p.source.IsNull() {
		fields.Set(&b.Arena, sourceKey, p.source)
	}
	if v, _ := fields.Get("timestamp"); v.IsNumber() {
		if at, ok := epoch(v); ok {
			fields.Delete("timestamp")
			fields.Set(&b.Arena, event.TimestampKey, at)
		}
	}
	if p.remap {
		remap(&b.Arena, fields)
	}
	if p.strip {
		strip(e)
	}
}

// epoch reads seconds since 1970, as a number or its text, without losing digits.
func epoch(v event.Value) (event.Value, bool) {
	const year10000 = 253402300800
	text := v.Text()
	if v.Kind() == event.KindDecimal {
		text = string(v.AppendJSON(nil))
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(seconds) < year10000) {
		return v, false
	}
	if seconds < 0 || strings.Trim(text, "0123456789.") != "" {
		return event.Time(time.UnixMicro(int64(math.Round(seconds * 1e6)))), true
	}
	whole, fraction, _ := strings.Cut(text, ".")
	sec, _ := strconv.ParseInt(whole, 10, 64) // both hold only digits
	nsec, _ := strconv.ParseInt((fraction + "000000000")[:9], 10, 64)
	return event.Unix(sec, nsec), true
}

func remap(a *event.Arena, fields *event.Object) {
	short, _ := fields.Get("short_message")
	if full, _ := fields.Get("full_message"); full.Text() != "" {
		fields.Set(a, "message", full)
		fields.Delete("full_message")
		if event.Equal(short, full) {
			fields.Delete("short_message")
		}
	} else if short.Text() != "" {
		fields.Set(a, "message", short)
		fields.Delete("short_message")
	}
}

// strip renames the fields that start with an underscore. It builds the event anew, since deleting
// each would take quadratic time.
func strip(e *event.Event) {
	a, old := e.Arena(), e.Root().Fields()
	fresh := a.Object(len(old) + 2)
	moves := func(key string) bool { return len(key) > 1 && key[0] == '_' }
	for _, f := range old {
		if !moves(f.Key) {
			fresh.Set(a, f.Key, f.Value)
		}
	}
	*e.Root() = *fresh
	for _, f := range old {
		if moves(f.Key) && !move(e, f.Key[1:], f.Value) {
			e.Root().Set(a, f.Key, f.Value)
			e.Tag(tagMoveFailure)
		}
	}
}

func move(e *event.Event, name string, v event.Value) (ok bool) {
	switch name {
	case event.TimestampKey:
		if v, ok = epoch(v); !ok {
			return false
		}
	case event.TagsKey, event.MetadataKey:
		return e.Set(event.PathOf(name), v) == nil // these have rules
	}
	e.Root().Set(e.Arena(), name, v)
	return true
}
