// Package jsonevent makes events of JSON text, for the json and json_lines codecs.
package jsonevent

import (
	"errors"
	"log/slog"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// TagFailure marks an event whose message holds text that gave no event.
const TagFailure = "_jsonparsefailure"

// Target is the option of every codec that reads JSON.
type Target struct {
	Field event.Path `opt:"target" help:"The field that takes each object. Without it, the object's keys become top-level fields."`
}

// Original says which events get their text in [event][original], unless they have that field.
type Original uint8

// The choices of Original. OriginalIfAlone is for text that gave exactly one event.
const (
	OriginalNever Original = iota
	OriginalIfAlone
	OriginalAlways
)

// Format makes the parsers of one codec. It is safe for concurrent use.
type Format struct {
	target, original event.Path
	limits           plugin.Limits
	log              *slog.Logger
	failures         notice.Limiter
}

// Format returns the format that the option describes, and declares its fields.
func (o Target) Format(env *plugin.Env) *Format {
	env.Sets(o.Field, event.PathOf("message"), load.Original())
	return &Format{target: o.Field, original: load.Original(), limits: env.Limits, log: env.Log}
}

// Parser reads the frames of one stream.
type Parser struct {
	// Original may be changed between frames.
	Original Original
	format   *Format
	json     event.JSONDecoder

	frame framing.Frame
	// first marks the frame's first event, and finished the first that more has not seen.
	first, finished int
}

// NewParser returns a parser for one goroutine.
func (f *Format) NewParser() *Parser {
	p := &Parser{format: f, json: *f.limits.JSON(false)}
	p.json.ShareRepeats = true
	return p
}

var (
	errNotObject = errors.New("the JSON is neither an object nor an array of objects")
	errCut       = errors.New("the text was cut")
)

// Parse is a framing.Handler. It adds an event for each object, alone or in an array, and one
// tagged event for whatever it cannot read. Blank text gives none.
func (p *Parser) Parse(b *event.Batch, frame framing.Frame) {
	p.frame, p.first, p.finished = frame, b.Mark(), b.Mark()
	unread, err := frame.Text, errCut
	if !frame.Cut {
		unread, err = p.addAll(b, frame.Text)
	}
	if err != nil {
		p.format.failures.Warn(p.format.log, "received text that is not JSON; it is in the field message",
			"error", err, "tag", TagFailure, "text", notice.Excerpt(unread))
		e := b.New()
		e.Root().Set(&b.Arena, "message", event.String(unread))
		e.Tag(TagFailure)
	}
	if p.Original == OriginalAlways || p.Original == OriginalIfAlone && b.Mark() == p.first+1 && err == nil {
		p.keepOriginal(b.Since(p.finished))
	}
	p.frame.Text = "" // or an idle stream would keep its last message alive
}

func (p *Parser) keepOriginal(events []*event.Event) {
	for _, e := range events {
		_, _, _ = e.SetNew(p.format.original, event.String(p.frame.Text)) // an [event] that is not an object stays
	}
}

// more finishes the events so far of a frame that has several, and lets the batch drain them.
func (p *Parser) more(b *event.Batch, decoded int) {
	events := b.Since(p.finished)
	if len(events) == 0 {
		return
	}
	if p.Original == OriginalAlways {
		p.keepOriginal(events)
	}
	if p.frame.Invalid {
		for _, e := range events {
			e.Tag(framing.TagCharset)
		}
	}
	p.finished = b.Mark()
	b.Decoded(decoded)
}

// addAll adds the events of each value in text. After an error it returns the text that gave none.
func (p *Parser) addAll(b *event.Batch, text string) (unread string, err error) {
	for decoded := 0; text != "" && (text[0] == '{' || strings.TrimSpace(text) != ""); {
		if decoded > 0 {
			p.more(b, decoded)
		}
		var rest string
		if text[0] != '{' && strings.HasPrefix(strings.TrimLeft(text, space), "[") {
			rest, err = p.addArray(b, text)
		} else {
			rest, err = p.addObject(b, text)
		}
		if err != nil {
			return rest, err
		}
		decoded, text = len(text)-len(rest), rest
	}
	return "", nil
}

const space = " \t\r\n"

// addObject adds the first value of text, and returns what follows it, or text after an error.
func (p *Parser) addObject(b *event.Batch, text string) (rest string, err error) {
	v, rest, err := p.json.Next(&b.Arena, text)
	if err == nil {
		err = p.add(b, v)
	}
	if err != nil {
		return text, err
	}
	return rest, nil
}

// addArray is addObject for an array. A bad item undoes the whole array, unless a part of it has
// been drained; the text from that item on is then returned.
func (p *Parser) addArray(b *event.Batch, text string) (rest string, err error) {
	start, left := b.Mark(), len(text)
	rest, err = p.json.Items(&b.Arena, strings.TrimLeft(text, space), func(item event.Value, from string) error {
		if err := p.add(b, item); err != nil {
			return err
		}
		if b.Mark() > p.first+1 { // an event that may stay alone is not finished yet
			p.more(b, left-len(from))
		}
		left = len(from)
		return nil
	})
	if kept := len(b.Since(start)); err != nil && kept == b.Mark()-start {
		b.Events = b.Events[:len(b.Events)-kept]
		p.finished = min(p.finished, start)
		return text, err
	}
	return rest, err
}

func (p *Parser) add(b *event.Batch, v event.Value) error {
	if v.Kind() != event.KindObject {
		return errNotObject
	}
	if p.format.target.IsZero() {
		b.FromObject(v.Object())
		return nil
	}
	err := b.New().Set(p.format.target, v)
	if err != nil {
		b.Events = b.Events[:len(b.Events)-1]
	}
	return err
}
