package join

import (
	"cmp"
	"strings"

	"github.com/sluice/sluice/event"
)

// Record is what a Stream knows of a line besides its text.
type Record struct {
	// Fields is nil for a bare line, and Time null if the line gives none.
	Fields *event.Object
	Time   event.Value
	// Event is the event that the line is from, if any, and Absorbed those of the lines joined to it.
	Event    *event.Event
	Absorbed []*event.Event
	// Key is the field for the joined text, or empty if the record has not been joined.
	Key string
}

// Detached returns r with fields that share no memory with their batch.
func (r Record) Detached() Record {
	if r.Fields != nil {
		r.Fields = r.Fields.Value().Detach().Object()
	}
	return r
}

// Absorb notes that the line of next has been joined to that of r.
func (r *Record) Absorb(next Record) {
	if next.Event != nil {
		r.Absorbed = append(r.Absorbed, next.Event)
	}
}

// Stream applies multiline parsers to the lines of one file or tag, as Fluent Bit does. Each line
// goes to the first parser that takes it, beginning with the one that took the line before.
type Stream struct {
	Joiner[Record]
	parsers []*Parser
	latest  *Parser
	json    *event.JSONDecoder
	emit    func(Record, string)
}

// NewStream returns a stream that gives each record to emit, with the text for its Key.
func NewStream(parsers []*Parser, json *event.JSONDecoder, emit func(r Record, text string)) *Stream {
	s := &Stream{parsers: parsers, json: json, emit: emit}
	s.Merge = (*Record).Absorb
	s.Emit = func(_ Key, l Line[Record]) { s.finish(l.Head, l.Text) }
	return s
}

// Text takes a line of a file, which starts at an offset.
func (s *Stream) Text(a *event.Arena, text string, at int64) {
	if !s.offer(a, Line[Record]{Text: text, From: at, To: at}) {
		s.Flush()
		s.finish(Record{Key: s.parsers[0].KeyContent}, text)
	}
}

// Event takes an event, whose text is in each parser's KeyContent.
func (s *Stream) Event(e *event.Event) {
	r := Record{Fields: e.Root(), Event: e}
	if !s.offer(e.Arena(), Line[Record]{Head: r}) {
		s.Flush()
		s.emit(r, "")
	}
}

// finish follows Fluent Bit in ending a bare line with a newline unless its parser names a key,
// and in passing over an empty one.
func (s *Stream) finish(r Record, text string) {
	if r.Fields == nil && text == "" {
		return
	}
	if r.Key == "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	r.Key = cmp.Or(r.Key, "log")
	s.emit(r, text)
}

func (s *Stream) offer(a *event.Arena, l Line[Record]) bool {
	if s.latest != nil && s.try(s.latest, a, l) {
		return true
	}
	for _, p := range s.parsers {
		if p != s.latest && s.try(p, a, l) {
			s.latest = p
			return true
		}
	}
	return false
}

// try reports whether p takes the line.
func (s *Stream) try(p *Parser, a *event.Arena, l Line[Record]) (ok bool) {
	r := &l.Head
	r.Key = p.KeyContent
	if r.Fields != nil {
		if l.Text, ok = textOf(r.Fields, p.KeyContent); !ok {
			return false
		}
	}
	if p.cri || p.docker || p.parse != nil {
		if r.Fields, r.Time, ok = s.parse(p, a, l.Text); !ok {
			return false
		}
		if l.Text, ok = textOf(r.Fields, p.KeyContent); !ok {
			return false
		}
	}
	key, compared := Key{Kind: &p.Kind}, l.Text
	if p.keyGroup != "" {
		key.Name, _ = textOf(r.Fields, p.keyGroup)
	}
	if p.rules != nil {
		return s.Follow(key, p.rules, l)
	}
	if text, found := textOf(r.Fields, p.keyPattern); found && p.keyPattern != "" {
		compared = text
	}
	if p.suffix && r.Fields != nil && len(compared) < len(p.match) {
		return false
	}
	last := (compared == p.match || p.suffix && strings.HasSuffix(compared, p.match)) != p.negate
	if p.KeyContent != "" {
		s.Piece(key, l, last)
		return true
	}
	if l.Text != "" {
		s.Row(key, l)
	}
	if last {
		s.End(key)
	}
	return true
}

func (s *Stream) parse(p *Parser, a *event.Arena, line string) (*event.Object, event.Value, bool) {
	if p.parse != nil {
		return p.parse(a, line)
	}
	if p.docker {
		e, fields, ok := ParseDocker(s.json, a, line)
		if !ok {
			return nil, event.Null(), false
		}
		return fields, e.When(), true
	}
	e, ok := ParseCRI(line)
	if plain := len(line) == len(e.Time)+len(" stdout F ")+len(e.Text); !ok || !plain {
		return nil, event.Null(), false
	}
	fields := a.Object(6) // filters usually add some
	fields.Set(a, "time", event.String(e.Time))
	fields.Set(a, "stream", event.String(e.Stream))
	fields.Set(a, "_p", event.String(e.Flag))
	fields.Set(a, "log", event.String(e.Text))
	return fields, e.When(), true
}
