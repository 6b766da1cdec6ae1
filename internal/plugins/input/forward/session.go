package forward

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/netserver"
	"github.com/sluice/sluice/internal/plugins/shared/acks"
	"github.com/sluice/sluice/internal/plugins/shared/fluent"
	"github.com/sluice/sluice/internal/plugins/shared/stream"
)

// A batch ends at either bound, so that a large chunk waits for room instead of filling the memory.
const batchEvents, batchBytes = 1024, 1 << 20

// session is one connection.
type session struct {
	*input
	conn    net.Conn
	reader  *bufio.Reader
	push    func([]*event.Event) error
	replies *acks.Queue
	ip      event.Value

	batch event.Batch
	bytes int
	// awaited says that the batch's sender waits for it, and owed holds the acknowledgements that follow it.
	awaited bool
	owed    []byte
	// about is the frozen metadata of the latest tag.
	tag   string
	about event.Value
}

func (in *input) newSession(c net.Conn, push func([]*event.Event) error) *session {
	s := &session{input: in, conn: c, push: push, ip: event.String(netserver.Peer(c.RemoteAddr()).Addr().String())}
	s.reader = bufio.NewReaderSize(s, 16<<10)
	return s
}

// Read pushes what has been decoded before it waits for more, so small messages share a batch.
func (s *session) Read(p []byte) (int, error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	return s.conn.Read(p)
}

// run reads to the end, and then waits until all that it read is acknowledged.
func (s *session) run(ctx context.Context) (err error) {
	s.replies = acks.New(context.WithoutCancel(ctx), func() { s.conn.Close() })
	defer func() { err = cmp.Or(s.flush(), s.replies.Close(), err) }()
	for {
		frame, err := fluent.ReadFrame(s.reader, s.limits.DecompressedBytes)
		if errors.Is(err, fluent.ErrTooLong) {
			return errTooLarge
		} else if err != nil {
			return err
		}
		if err := s.message(frame); err != nil {
			return err
		}
	}
}

func (s *session) flush() error {
	if s.awaited && len(s.batch.Events) > 0 {
		s.replies.Await(s.batch.Events)
	}
	owed := s.owed
	s.bytes, s.owed = 0, nil
	if err := stream.Push(&s.batch, s.push); err != nil || owed == nil {
		return err
	}
	s.replies.Then(func() error {
		_ = s.conn.SetWriteDeadline(time.Now().Add(patience)) // the write reports a closed connection
		_, err := s.conn.Write(owed)
		return err
	})
	return nil
}

var (
	errTooLarge  = errors.New("a message is larger than limits.decompressed_bytes")
	errMalformed = errors.New("this is not a message of the forward protocol")
)

// message takes one message of any mode.
func (s *session) message(frame []byte) error {
	if msgp.IsNil(frame) {
		return nil // a heartbeat
	}
	m, err := parse(frame, s.limits)
	if err != nil {
		return err
	}
	if awaited := !m.chunk.IsNull(); awaited != s.awaited {
		if err := s.flush(); err != nil {
			return err
		}
		s.awaited = awaited
	}
	if m.tag != s.tag || s.about.IsNull() {
		about := new(event.Object)
		s.tag = strings.Clone(m.tag)
		about.Set(nil, "tag", event.String(s.tag))
		about.Set(nil, "ip", s.ip)
		s.about = about.Value().Freeze()
	}
	for entries := m.entries; len(entries) > 0; {
		before := len(entries)
		if entries, err = s.entry(entries, m.bare); err != nil {
			return err
		}
		if s.bytes += before - len(entries); len(entries) > 0 && (len(s.batch.Events) >= batchEvents || s.bytes >= batchBytes) {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	if s.awaited {
		s.owed = fluent.AppendValue(msgp.AppendString(msgp.AppendMapHeader(s.owed, 1), "ack"), m.chunk)
	}
	return nil
}

// entry makes an event of a time and a record, which unless bare are in an array.
func (s *session) entry(entries []byte, bare bool) (rest []byte, err error) {
	rest = entries[:min(len(entries), s.limits.EventBytes)]
	visible, n := len(rest), uint32(2)
	if !bare {
		n, rest, err = msgp.ReadArrayHeaderBytes(rest)
	}
	if err != nil || n != 2 {
		return nil, errMalformed
	}
	var at, record event.Value
	d := fluent.Decoder{Arena: &s.batch.Arena, Nesting: s.limits.Nesting}
	if at, rest, err = d.Next(rest); err == nil {
		record, rest, err = d.Next(rest)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) && visible < len(entries):
		return nil, errors.New("a record is larger than limits.event_bytes")
	case err != nil:
		return nil, err
	case record.Object() == nil && !record.IsNull():
		return nil, errMalformed
	}
	rest = entries[visible-len(rest):]
	if header := at.Items(); len(header) > 0 { // Fluent Bit's [time, metadata]
		if at = header[0]; isGroupMarker(at) {
			return rest, nil
		}
	}
	if !record.IsNull() { // which Fluentd skips too
		s.add(timeOf(at, s.batch.Now()), record.Object())
	}
	return rest, nil
}

// isGroupMarker reports whether the time is -1 or -2, with which Fluent Bit encloses a group of logs.
func isGroupMarker(at event.Value) bool {
	seconds, _ := at.Int()
	if t, ok := at.Time(); ok {
		seconds = int64(int32(t.Unix()))
	}
	return seconds == -1 || seconds == -2
}

func timeOf(at, now event.Value) event.Value {
	const year10000 = 253402300800
	if at.Kind() == event.KindTime {
		return at
	}
	if !at.IsNumber() || !(at.Float() > 0 && at.Float() < year10000) {
		return now
	}
	seconds, fraction := math.Modf(at.Float())
	return event.Time(time.Unix(int64(seconds), int64(math.Round(fraction*1e6))*1e3))
}

func (s *session) add(at event.Value, record *event.Object) {
	var e *event.Event
	if s.target.IsZero() {
		e = event.FromObject(&s.batch.Arena, record, at)
	} else {
		e = event.New(&s.batch.Arena, at)
		s.set(e, s.target, record.Value())
	}
	if s.batch.Events = append(s.batch.Events, e); s.tagAsTag {
		e.Tag(s.tag)
	} else if !s.tagField.IsZero() {
		s.set(e, s.tagField, event.String(s.tag))
	}
	s.set(e, s.metadata, s.about)
}

func (*session) set(e *event.Event, field event.Path, v event.Value) {
	if e.Set(field, v) != nil {
		e.Tag(plugin.InputFailureTag)
	}
}
