package beats

import (
	"errors"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/jsonevent"
)

// scratch is what decoding needs, and an idle connection does without.
type scratch struct {
	batch event.Batch
	json  event.JSONDecoder
}

var scratches = sync.Pool{New: func() any { return &scratch{json: event.JSONDecoder{ShareRepeats: true}} }}

var (
	errTooLong   = errors.New("it is longer than limits.event_bytes")
	errNotObject = errors.New("it is not a JSON object")
)

// decode adds the events of the payloads. One that cannot be read becomes a tagged event, because
// the sender would repeat a refused window for ever.
func (b *builder) decode(batch *event.Batch, json *event.JSONDecoder, payloads []payload) {
	json.MaxDepth, json.MaxValues = b.limits.Nesting, b.limits.JSONValues
	for _, p := range payloads {
		if p.pairs != nil {
			b.addPairs(batch, p)
		} else if p.cut {
			b.addUnread(batch, p.json, errTooLong).Tag(framing.TagTooLong)
		} else if v, err := json.Parse(&batch.Arena, valid(p.json)); err != nil {
			b.addUnread(batch, p.json, err)
		} else if v.Kind() != event.KindObject {
			b.addUnread(batch, p.json, errNotObject)
		} else {
			b.add(batch, v.Object())
		}
	}
}

func (b *builder) addPairs(batch *event.Batch, p payload) {
	a := &batch.Arena
	data := a.Object(len(p.pairs) / 2)
	for texts := p.pairs; len(texts) > 0; texts = texts[2:] {
		data.Set(a, valid(texts[0]), event.String(valid(texts[1])))
	}
	before := batch.Mark()
	b.add(batch, data)
	if p.cut {
		b.unread.Warn(b.log, "cut an event that is longer than limits.event_bytes", "tag", framing.TagTooLong)
		for _, e := range batch.Since(before) {
			e.Tag(framing.TagTooLong)
		}
	}
}

func (b *builder) addUnread(batch *event.Batch, text string, why error) *event.Event {
	text = valid(text)
	b.unread.Warn(b.log, "cannot read a sender's event; its text is in the field message",
		"error", why, "tag", jsonevent.TagFailure, "text", notice.Excerpt(text))
	e := batch.New()
	e.Root().Set(&batch.Arena, "message", event.String(text))
	e.Tag(jsonevent.TagFailure)
	b.finish(e, tagRaw)
	return e
}

func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
