package trial

import (
	"net/netip"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// Origin is the made-up source of a trial's lines.
type Origin int

const (
	// Nowhere has inputs add nothing about a sender, a request or a file.
	Nowhere Origin = iota
	// Here is a sender on this machine, now.
	Here
	// Elsewhere is another sender, host and time. A field that differs from Here depends on those.
	Elsewhere
)

const (
	otherHost = "elsewhere.invalid"
	// otherTime changes each part of a date and time, the day of the week included.
	otherTime = -(402*24*time.Hour + 7*time.Hour + 11*time.Minute + 13*time.Second + 171717*time.Microsecond)
)

// reader makes events of an input's sample lines, as the input would of what it receives.
type reader struct {
	*sample.Decoder
	trial *Trial
	batch event.Batch
	// reading says that the events at the input are those of a line, and were not given whole.
	reading bool
	// skipped is the part of the input's work that the trial cannot do, and why.
	skipped string
	// codecs are those that the reader has started.
	codecs load.Sequence
}

// reader returns that of an input, which it makes on first use.
func (t *Trial) reader(at place) (*reader, error) {
	if r := t.readers[at]; r != nil {
		return r, nil
	}
	r, in := &reader{trial: t}, at.Instance
	if at.Skipped != "" && at.Kind() == plugin.KindInput {
		if probed := at.part.probe(at.Vertex); probed != nil {
			in = probed
		} else {
			r.skipped = "the input cannot be built in a trial, so only its codec has read the line"
		}
		if err := in.Codecs.Start(t.config.Context); err != nil {
			return nil, err
		}
		r.codecs, at.Annotator = in.Codecs, r
	}
	t.readers[at] = r
	var d plugin.Decoder = verbatim{}
	if in.Codec != nil || in.Decoder != nil && graph.Find(at.Vertex.Options, "codec") == nil {
		d = in.NewDecoder()
	} else if graph.Find(at.Vertex.Options, "codec") != nil {
		r.skipped = "its codec needs more than the line, so the line is the message"
	}
	r.Decoder, _ = d.(*sample.Decoder)
	if r.Decoder == nil {
		r.Decoder = &sample.Decoder{Decoder: sample.Lines(d)}
	}
	if !t.Undecoded {
		framing.StartFile(r.Decoder.Decoder, charset.Mark) // the mark overrides a declared charset
	}
	return r, nil
}

// verbatim is the decoder of an input that has no codec.
type verbatim struct{}

func (verbatim) Decode(b *event.Batch, line string) {
	b.New().Root().Set(&b.Arena, "message", event.String(line))
}
func (verbatim) Flush(*event.Batch) {}
func (verbatim) Held() int          { return 0 }

// take returns the events that have been decoded, ready for type, tags and add_field.
func (r *reader) take() []*event.Event {
	events := r.batch.Take()
	if !r.Late {
		r.describe(events)
	}
	return events
}

// Annotate implements plugin.Annotator.
func (r *reader) Annotate(events []*event.Event) {
	if !r.reading {
		return
	}
	if r.Late {
		r.describe(events)
	}
	if r.Decoder.Annotate != nil {
		r.Decoder.Annotate(events)
	}
}

func (r *reader) describe(events []*event.Event) {
	switch origin := r.trial.config.Origin; {
	case r.Describe == nil || origin == Nowhere:
	case origin == Elsewhere:
		r.Describe(events, sample.Source{Sender: netip.AddrFrom4([4]byte{127, 9, 8, 7}), Other: true})
	default:
		r.Describe(events, sample.Source{Sender: netip.AddrFrom4([4]byte{127, 0, 0, 1})})
	}
}

// noteUnread marks an input's step as failed if reading the line gave the event a failure tag.
func (s *Step) noteUnread(e *event.Event, line string) {
	tags, _ := e.Root().Get(event.TagsKey)
	for _, v := range tags.Items() {
		tag := v.Text()
		isFailure := strings.HasPrefix(tag, "_") && strings.Contains(tag, "failure") || tag == framing.TagTooLong
		if isFailure && s.Error == "" && !strings.Contains(line, tag) {
			s.Failed, s.Error = true, "the input could not read the line, and tagged the event "+tag
		}
	}
}

// readerOf returns the input with the given id, or the first if that is empty, and its reader.
func (t *Trial) readerOf(input string) (place, *reader, error) {
	at, err := t.entry(input)
	if err != nil {
		return at, nil, err
	}
	r, err := t.reader(at)
	return at, r, err
}

// Parses reports whether the input makes more of a line than its codec does.
func (t *Trial) Parses(input string) bool {
	_, r, err := t.readerOf(input)
	return err == nil && r.Parses
}

// RoutineTag returns the tag that the input gives to all its events, or "".
func (t *Trial) RoutineTag(input string) string {
	_, r, err := t.readerOf(input)
	if err != nil {
		return ""
	}
	return r.RoutineTag
}

// SourceFields returns an event that has only what the input adds about the source of a line.
func (t *Trial) SourceFields(input string) *event.Event {
	events := []*event.Event{event.Restore(nil, new(event.Object), nil)}
	if at, r, err := t.readerOf(input); err == nil {
		r.describe(events)
		if at.Skipped == "" && at.Annotator != nil {
			at.Annotator.Annotate(events)
		}
	}
	return events[0]
}

// setClock changes the time of new events that took it from the clock, if the trial plays at another.
func (t *Trial) setClock(events []*event.Event) {
	if t.config.Origin != Elsewhere {
		return
	}
	for _, e := range events {
		at, has := e.Timestamp()
		if has && !at.Before(t.built) && !at.After(time.Now()) {
			record.SetTime(e, event.Time(at.Add(otherTime)))
		}
	}
}
