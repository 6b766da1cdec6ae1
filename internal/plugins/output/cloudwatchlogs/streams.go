package cloudwatchlogs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

// The limits of PutLogEvents.
const (
	maxEvents = 10_000
	maxBytes  = 1 << 20
	// entryBytes is what each entry counts besides its message.
	entryBytes = 26
	maxSpan    = 24 * time.Hour
	maxAge     = 14 * 24 * time.Hour
)

// place is a stream in a group.
type place struct {
	group, stream   string
	eventChoseGroup bool
}

// stream is the entries for one place.
type stream struct {
	place
	entries []entry
}

type entry struct {
	index   int
	milli   int64
	message string
}

// sort returns the streams of the events, each in order of time. It rejects in outcomes the events
// that the service would not take.
func (out *output) sort(events []*event.Event, outcomes []error) []*stream {
	var streams []*stream
	byPlace := map[place]*stream{}
	m := entryMaker{out: out, now: out.now()}
	for i, e := range events {
		to, err := out.placeOf(e)
		var made entry
		if err == nil {
			made, err = m.entry(i, e)
		}
		if err != nil {
			outcomes[i] = plugin.Rejected(err)
			continue
		}
		s := byPlace[to]
		if s == nil {
			s = &stream{place: to}
			byPlace[to] = s
			streams = append(streams, s)
		}
		s.entries = append(s.entries, made)
	}
	for _, s := range streams {
		slices.SortStableFunc(s.entries, func(a, b entry) int { return cmp.Compare(a.milli, b.milli) })
	}
	return streams
}

func (out *output) placeOf(e *event.Event) (p place, err error) {
	p.group, p.eventChoseGroup, err = out.group.name(e)
	if err == nil {
		p.stream, _, err = out.stream.name(e)
	}
	return p, err
}

// entryMaker makes the entries of one attempt.
type entryMaker struct {
	out     *output
	now     time.Time
	arena   event.Arena
	scratch []byte
}

func (m *entryMaker) entry(i int, e *event.Event) (entry, error) {
	at, ok := e.Timestamp()
	if !ok {
		at = m.now
	}
	if m.now.Sub(at) > maxAge {
		return entry{}, fmt.Errorf("the time %s is more than the 14 days ago that CloudWatch Logs allows", at.Format(time.RFC3339))
	}
	// What is counted has to be what arrives, and JSON would replace the invalid bytes.
	message := strings.ToValidUTF8(m.message(e), "\uFFFD")
	if len(message)+entryBytes > maxBytes {
		return entry{}, fmt.Errorf("the message has %d bytes, and CloudWatch Logs allows %d", len(message), maxBytes-entryBytes)
	}
	return entry{i, at.UnixMilli(), message}, nil
}

func (m *entryMaker) message(e *event.Event) string {
	if field := m.out.opts.MessageField; !field.IsZero() {
		v, _ := e.Get(field)
		if text := pick.Plain(v); !v.IsNull() && text != "" {
			return text
		}
	}
	m.scratch = e.AppendJSON(m.scratch[:0])
	return m.arena.Text(m.scratch)
}

// fitting returns how many of the entries, from the first on, one request may hold.
func fitting(entries []entry) int {
	bytes := 0
	for n, e := range entries {
		bytes += len(e.message) + entryBytes
		if n == maxEvents || bytes > maxBytes || e.milli-entries[0].milli >= maxSpan.Milliseconds() {
			return n
		}
	}
	return len(entries)
}
