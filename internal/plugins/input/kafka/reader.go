package kafka

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/queue/kafka/consumer"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// reader turns one consumer's records into events.
type reader struct {
	*input
	consumer *consumer.Consumer
	batch    event.Batch
	decoder  plugin.Decoder
	raw      bool
	faults   notice.Limiter
	// schemas has those of the latest poll's records, if there is a registry.
	schemas map[int32]schema
	// streams is nil unless the codec joins records into events.
	streams map[*consumer.Partition]*stream

	// partition and record are those being decoded.
	partition *consumer.Partition
	record    *kgo.Record
	// decorated and bound count the batch's events that have their metadata, and their acknowledgement.
	decorated, bound int
	abandoned        bool // a push has failed
}

// stream is a partition whose records are joined.
type stream struct {
	framing.Joiner
	held      []heldRecord // oldest first
	heldBytes int
	last      *kgo.Record
	read      kgo.EpochOffset // what follows the records so far
	// waited is the time since the last record. Time in which the input was held back
	// does not count, since the event's next line may be waiting to be read.
	waited time.Duration
	fresh  bool // the latest poll had records of it
}

type heldRecord struct {
	at    kgo.EpochOffset
	bytes int
}

func (in *input) newReader(c *consumer.Consumer) *reader {
	r := &reader{input: in, consumer: c, decoder: in.newDecoder()}
	_, binary := r.decoder.(interface{ Binary() })
	r.raw = binary || strings.HasSuffix(in.ValueDeserializer, "ByteArrayDeserializer")
	if framing.AsJoiner(r.decoder) != nil {
		r.streams = map[*consumer.Partition]*stream{}
	}
	return r
}

// run leaves what the codec holds at the end unflushed: it is not committed, and so is read again.
func (r *reader) run(ctx context.Context, sink plugin.Sink) {
	r.batch.Drain = func(events []*event.Event) error { return r.push(sink, events) }
	for ctx.Err() == nil {
		began := time.Now()
		runs := r.poll(ctx)
		if r.registry != nil && !r.prepare(ctx, runs) {
			return
		}
		for _, run := range runs {
			r.partition = run.Partition
			var upTo kgo.EpochOffset
			if r.streams == nil {
				upTo = r.decode(run)
			} else {
				upTo = r.join(run)
			}
			if r.abandoned { // the batch discards events, so no offset may follow them
				return
			}
			r.bind(run.Partition, upTo)
		}
		r.releaseOverdue(began)
		if r.batch.Finish() != nil {
			return
		}
	}
}

// push sends on a part of the batch. If that ends inside a record, the offset stays before it.
func (r *reader) push(sink plugin.Sink, events []*event.Event) error {
	if r.bound < len(events) {
		r.decorate()
		upTo := kgo.EpochOffset{Epoch: -1, Offset: r.record.Offset}
		if s := r.streams[r.partition]; s != nil && len(s.held) > 0 {
			upTo = s.held[0].at
		}
		if end := r.partition.Begin(upTo); end != nil {
			event.Bind(events[r.bound:], true, end)
		} else {
			events = events[:r.bound]
		}
	}
	r.decorated, r.bound = 0, 0
	if len(events) == 0 {
		return nil
	}
	err := sink.Push(events)
	r.abandoned = err != nil
	return err
}

// poll returns early when lines that a codec holds are due.
func (r *reader) poll(ctx context.Context) []consumer.Run {
	var soonest time.Time
	for _, s := range r.streams {
		if due := s.due(); !due.IsZero() && (soonest.IsZero() || due.Before(soonest)) {
			soonest = due
		}
	}
	if !soonest.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, soonest)
		defer cancel()
	}
	return r.consumer.Poll(ctx, r.MaxPollRecords)
}

// bind lets the partition's offset reach upTo once the events that are not bound yet have ended.
func (r *reader) bind(p *consumer.Partition, upTo kgo.EpochOffset) {
	switch end := p.Begin(upTo); {
	case end == nil:
		r.batch.Events = r.batch.Events[:r.bound]
	case r.bound == len(r.batch.Events):
		end(nil)
	default:
		event.Bind(r.batch.Events[r.bound:], true, end)
	}
	r.decorated, r.bound = len(r.batch.Events), len(r.batch.Events)
}

func (r *reader) decode(run consumer.Run) kgo.EpochOffset {
	for _, record := range run.Records {
		if fault := run.Faults[record]; fault != nil {
			r.decodeFaulty(record, fault)
		} else if !record.Attrs.IsControl() {
			r.record = record
			r.decodeWhole(record)
			r.decorate()
		}
	}
	return consumer.After(run.Records[len(run.Records)-1])
}

func (r *reader) decodeWhole(record *kgo.Record) {
	if r.Envelope != "" {
		r.addEnvelope(&r.batch, record)
	} else if value, ok := r.value(record); ok {
		r.decoder.Decode(&r.batch, value)
		r.decoder.Flush(&r.batch)
	}
}

// unreadableTag marks the event that stands for a batch which cannot be unpacked.
const unreadableTag = "_kafkaunreadable"

// decodeFaulty makes tagged events of a record that is not whole.
func (r *reader) decodeFaulty(record *kgo.Record, fault error) {
	r.record = record
	if errors.Is(fault, consumer.ErrCut) {
		r.decodeWhole(record)
		if len(r.batch.Events) == r.decorated {
			r.batch.New()
		}
		r.batch.Events[len(r.batch.Events)-1].Tag(framing.TagTooLong)
	} else {
		e := r.batch.New()
		e.Root().Set(nil, "message", event.String(fault.Error()))
		e.Root().Set(nil, "kafka", consumer.Describe(record))
		e.Tag(unreadableTag)
		r.route(e)
	}
	r.decorate()
	r.faults.Warn(r.config.Log, "a record is not whole, and its event is tagged",
		"topic", record.Topic, "partition", record.Partition, "offset", record.Offset, "reason", fault)
}

func (r *reader) join(run consumer.Run) kgo.EpochOffset {
	s := r.streams[run.Partition]
	if s == nil {
		s = &stream{Joiner: framing.AsJoiner(r.Codec.NewDecoder())}
		r.streams[run.Partition] = s
	}
	for _, record := range run.Records {
		if fault := run.Faults[record]; fault != nil {
			r.release(s) // the lines before it stay before it
			r.decodeFaulty(record, fault)
		} else if !record.Attrs.IsControl() {
			r.record = record
			value, ok := r.value(record)
			if ok {
				s.Join(&r.batch, value)
			}
			r.decorate()
			s.last = record
			if value != "" {
				s.held, s.heldBytes = append(s.held, heldRecord{kgo.EpochOffset{Epoch: -1, Offset: record.Offset}, len(value)}), s.heldBytes+len(value)
			}
		}
	}
	s.read, s.fresh = consumer.After(run.Records[len(run.Records)-1]), true
	return s.released()
}

// released returns the offset of the first record that is not wholly in events.
func (s *stream) released() kgo.EpochOffset {
	for len(s.held) > 0 && s.heldBytes-s.held[0].bytes >= s.Held() {
		s.held, s.heldBytes = s.held[1:], s.heldBytes-s.held[0].bytes
	}
	if len(s.held) > 0 {
		return s.held[0].at
	}
	return s.read
}

// due returns when the held lines become an event, or zero for never.
func (s *stream) due() time.Time {
	if len(s.held) == 0 || s.Patience() == 0 {
		return time.Time{}
	}
	return time.Now().Add(s.Patience() - s.waited)
}

func (r *reader) releaseOverdue(pollBegan time.Time) {
	for p, s := range r.streams {
		s.waited += time.Since(pollBegan)
		if s.fresh {
			s.waited, s.fresh = 0, false
		}
		if p.Revoked() {
			delete(r.streams, p)
		} else if !s.due().IsZero() && s.waited >= s.Patience() {
			r.release(s)
			r.bind(p, s.released())
		}
	}
}

// release makes an event of the lines that the stream holds, if there are any.
func (r *reader) release(s *stream) {
	if len(s.held) > 0 {
		r.record = s.last
		s.Release(&r.batch)
		r.decorate()
	}
}

// value returns what the codec gets. It reports false if it has added a tagged event instead.
func (r *reader) value(record *kgo.Record) (string, bool) {
	switch {
	case r.registry != nil && len(record.Value) > 0:
		return r.avroText(record)
	case r.raw:
		return textview.Of(record.Value), true
	}
	return javaString(record.Value), true
}

// javaString reads UTF-8 as Kafka's StringDeserializer does: a character that is cut short, and any
// other byte that is out of place, each become one U+FFFD.
func javaString(b []byte) string {
	if utf8.Valid(b) {
		return textview.Of(b)
	}
	text := make([]byte, 0, len(b)+8)
	for len(b) > 0 {
		c, n := utf8.DecodeRune(b)
		for c == utf8.RuneError && n < len(b) && !utf8.FullRune(b[:n+1]) {
			n++
		}
		text, b = utf8.AppendRune(text, c), b[n:]
	}
	return textview.Of(text)
}

// decorate gives the record's properties to the batch's events that have none yet.
func (r *reader) decorate() {
	events, record := r.batch.Events[r.decorated:], r.record
	r.decorated = len(r.batch.Events)
	if r.metadata.IsZero() {
		return
	}
	a, key := &r.batch.Arena, event.Null()
	if record.Key != nil {
		key = event.String(javaString(record.Key))
	}
	for _, e := range events {
		o := a.Object(7)
		if old, _ := e.Get(r.metadata); old.Kind() == event.KindObject { // from the record's own JSON
			o = old.Detach().Object()
		}
		o.Set(a, "topic", event.String(record.Topic))
		o.Set(a, "consumer_group", event.String(r.GroupID))
		o.Set(a, "partition", event.Int(int64(record.Partition)))
		o.Set(a, "offset", event.Int(record.Offset))
		o.Set(a, "key", key)
		o.Set(a, "timestamp", event.Int(record.Timestamp.UnixMilli()))
		if r.DecorateEvents == "extended" && len(record.Headers) > 0 {
			headers := a.Object(len(record.Headers))
			for _, h := range record.Headers {
				if h.Value != nil && utf8.Valid(h.Value) {
					headers.Set(a, javaString([]byte(h.Key)), event.String(textview.Of(h.Value)))
				}
			}
			if headers.Len() > 0 {
				o.Set(a, "headers", headers.Value())
			}
		}
		_ = e.Set(r.metadata, o.Value()) // @metadata is always an object
	}
}
