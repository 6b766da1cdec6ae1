// Package jsonevent makes events of JSON text, for the json and json_lines codecs.
package jsonevent

import (
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/framing"
	"github.com/sluice/sluice/internal/plugins/shared/message"
	"github.com/sluice/sluice/internal/plugins/shared/notice"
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
	depth            int
	log              *slog.Logger
	failures         notice.Limiter
}

// Format returns the format that the option describes, and declares its fields.
func (o Target) Format(env *plugin.Env) *Format {
	env.Sets(o.Field, event.PathOf("message"), message.Original())
	return &Format{target: o.Field, original: message.Original(), depth: env.Limits.Nesting, log: env.Log}
}

// Parser reads the frames of one stream.
type Parser struct {
	// Original may be changed between frames.
	Original Original
	format   *Format
	json     event.JSONDecoder
}

// NewParser returns a parser for one goroutine.
func (f *Format) NewParser() *Parser {
	return &Parser{format: f, json: event.JSONDecoder{MaxDepth: f.depth}}
}

var (
	errNotObject = errors.New("the JSON is neither an object nor an array of objects")
	errCut       = errors.New("the text was cut")
)

// Parse is a framing.Handler. It adds an event for each object, alone or in an array, and one
// tagged event for whatever it cannot read. Blank text gives none.
func (p *Parser) Parse(b *event.Batch, frame framing.Frame) {
	before := len(b.Events)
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
	if added := b.Events[before:]; p.Original == OriginalAlways || p.Original == OriginalIfAlone && len(added) == 1 && err == nil {
		for _, e := range added {
			_, _, _ = e.SetNew(p.format.original, event.String(frame.Text)) // an [event] that is not an object stays
		}
	}
}

// addAll adds the events of each value in text. After an error it returns the text from that value on.
func (p *Parser) addAll(b *event.Batch, text string) (unread string, err error) {
	for text != "" && (text[0] == '{' || strings.TrimSpace(text) != "") {
		v, rest, err := p.json.Next(&b.Arena, text)
		if err != nil {
			return text, err
		}
		before := len(b.Events)
		if err := p.add(b, v); err != nil {
			b.Events = b.Events[:before]
			return text, err
		}
		text = rest
	}
	return "", nil
}

func (p *Parser) add(b *event.Batch, v event.Value) error {
	if v.Kind() == event.KindObject {
		if p.format.target.IsZero() {
			b.FromObject(v.Object())
			return nil
		}
		return b.New().Set(p.format.target, v)
	}
	if v.Kind() != event.KindArray || slices.ContainsFunc(v.Items(), func(item event.Value) bool { return item.Kind() != event.KindObject }) {
		return errNotObject
	}
	for _, item := range v.Items() {
		if err := p.add(b, item); err != nil {
			return err
		}
	}
	return nil
}
