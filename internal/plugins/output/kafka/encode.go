package kafka

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/wire/kafkaclient"
	"github.com/sluice/sluice/plugin"
)

// record holds the parts of one record's body. It is reused from event to event.
type record struct {
	key, value           []byte
	before, after, piece []byte // what the format puts around the value
	keyed                bool
}

func appendSized[T string | []byte](dst []byte, s T) []byte {
	return append(binary.AppendVarint(dst, int64(len(s))), s...)
}

func (r *record) size() int { return len(r.before) + len(r.value) + len(r.after) + recordOverhead }

func (r *record) encode(o *output, e *event.Event) (err error) {
	if r.value, err = o.Codec.Encode(r.value[:0], e); err != nil {
		return err
	}
	if err = r.setKey(o, e); err != nil {
		return fmt.Errorf("message_key: %w", err)
	}
	if r.keyed {
		r.before = appendSized(r.before[:0], r.key)
	} else {
		r.before = binary.AppendVarint(r.before[:0], -1)
	}
	r.before = binary.AppendVarint(r.before, int64(len(r.value)))
	r.after = binary.AppendVarint(r.after[:0], int64(len(o.MessageHeaders)))
	for _, header := range o.MessageHeaders {
		if r.piece, err = header.Value.Append(r.piece[:0], e); err != nil {
			return fmt.Errorf("message_headers: %w", err)
		}
		r.after = appendSized(appendSized(r.after, header.Key), r.piece)
	}
	if size := headerSize + r.size(); size > o.MaxRequestSize {
		return fmt.Errorf("the record takes %d bytes, and max_request_size is %d", size, o.MaxRequestSize)
	}
	return nil
}

func (r *record) setKey(o *output, e *event.Event) (err error) {
	text, chosen := textOf(e, o.KeyField)
	r.keyed = chosen || o.MessageKey != nil
	switch {
	case chosen:
		r.key = append(r.key[:0], text...)
	case r.keyed:
		r.key, err = o.MessageKey.Append(r.key[:0], e)
	}
	return err
}

// textOf returns the text of a field, which may be the zero Path, and whether it has any.
func textOf(e *event.Event, field event.Path) (string, bool) {
	if field.IsZero() {
		return "", false
	}
	return e.Text(field)
}

func (o *output) appendTopic(dst []byte, e *event.Event) []byte {
	name, chosen := textOf(e, o.TopicField)
	if chosen && kafkaclient.CheckTopic(name) == nil && (len(o.AllowedTopics) == 0 || slices.Contains(o.AllowedTopics, name)) {
		return append(dst, name...)
	}
	dst, _ = o.TopicID.Append(dst, e) // a malformed template does not load
	return dst
}

// destinations returns the topic of each event that is not in skip, which may be nil.
func (a *attempt) destinations(skip []bool) []*lookup {
	wanted, topics := map[string]*lookup{}, make([]*lookup, len(a.events))
	var name []byte
	var l *lookup
	for i, e := range a.events {
		if skip != nil && skip[i] {
			continue
		}
		if l == nil || !a.TopicID.IsStatic() || !a.TopicField.IsZero() {
			name = a.appendTopic(name[:0], e)
			l = wanted[string(name)]
			if l == nil {
				l = new(lookup)
				wanted[string(name)] = l
			}
		}
		topics[i] = l
	}
	a.resolve(a.ctx, wanted)
	return topics
}

// encode puts each event that has a topic into a batch for its partition.
func (a *attempt) encode(topics []*lookup) {
	type stint struct {
		*lane
		left int // bytes until the next partition's turn
	}
	stints := map[*topic]*stint{}
	murmur2 := kgo.StickyKeyPartitioner(nil).ForTopic("") // as in the Java client
	r, keyed := record{key: []byte{}}, new(kgo.Record)
	if len(a.events) == 1 {
		r.value = headroom.Grow(nil, a.events[0])
	}
	for i, t := range topics {
		if t == nil {
			continue
		} else if t.err != nil {
			a.results.Set(i, t.err)
			continue
		} else if err := r.encode(a.output, a.events[i]); err != nil {
			a.results.Set(i, plugin.Rejected(err))
			continue
		}
		var to *lane
		switch {
		case a.partitioner == roundRobin:
			to = a.lane(t.topic, t.deal())
		case a.partitioner == byChecksum && r.keyed && len(r.key) > 0:
			to = a.lane(t.topic, int32(crc32.ChecksumIEEE(r.key)%uint32(len(t.leaders))))
		case a.partitioner == byKey && r.keyed:
			keyed.Key = r.key
			to = a.lane(t.topic, int32(murmur2.Partition(keyed, len(t.leaders))))
		default:
			s := stints[t.topic]
			if s == nil || s.left <= 0 {
				s = &stint{a.lane(t.topic, t.deal()), a.BatchSize}
				stints[t.topic] = s
			}
			to, s.left = s.lane, s.left-r.size()
		}
		if n := len(to.batches); n == 0 || to.batches[n-1].sealed || len(to.batches[n-1].data)+r.size() > a.MaxRequestSize {
			to.batches = append(to.batches, newBatch())
		}
		to.batches[len(to.batches)-1].add(i, r.before, r.value, r.after)
	}
}
