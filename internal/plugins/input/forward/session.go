package forward

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/acks"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/wire/fluent"
)

const (
	// A batch ends at either bound, so that a large chunk waits for room instead of filling the memory.
	batchEvents, batchBytes = 1024, 256 << 10
	// stallPatience is how long a sender may stall inside a message while others wait for its memory.
	stallPatience = 10 * time.Second
	// halfCloseGrace is how long a sender that has closed its sending half is taken to be listening.
	halfCloseGrace = time.Second
)

// session is one connection.
type session struct {
	*input
	conn    net.Conn
	from    *listen.Inbound
	reader  *bufio.Reader
	push    func([]*event.Event) error
	replies *acks.Queue
	ip      event.Value

	batch event.Batch // has events only during a turn
	bytes int
	// awaited says that the batch's sender waits for it. owed holds the acknowledgements that follow
	// it, and boarded their flights.
	awaited bool
	owed    []byte
	boarded []*flight
	// about is the frozen metadata of the latest tag.
	tag   string
	about event.Value
	// recordTag is what records make of that tag.
	recordTag string
}

func (in *input) newSession(c net.Conn, push func([]*event.Event) error) *session {
	s := &session{input: in, conn: c, push: push, ip: event.String(listen.Peer(c.RemoteAddr()).Addr().String())}
	s.from = listen.NewInbound(c, in.Claims(), stallPatience)
	s.reader = bufio.NewReaderSize(s, 16<<10)
	return s
}

// Read pushes what has been decoded before it waits for more, so small messages share a batch.
func (s *session) Read(p []byte) (int, error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	return s.from.Read(p)
}

// run reads to the end, and then waits until all that it read is acknowledged.
func (s *session) run(ctx context.Context) (err error) {
	s.replies = acks.New(context.WithoutCancel(ctx), s.hangUp)
	defer func() {
		flushed := s.flush()
		s.from.Release()
		err = cmp.Or(flushed, s.replies.Close(), err)
	}()
	for {
		frame, err := fluent.ReadFrame(s.reader, s.limits.DecompressedBytes, s.hold)
		if errors.Is(err, fluent.ErrTooLong) {
			return errTooLarge
		} else if err != nil {
			return err
		}
		if err := s.message(frame); err != nil {
			return err
		}
		if s.from.Claim.Size() > 0 {
			if err := s.flush(); err != nil {
				return err
			}
			s.from.Claim.Shrink(0)
		}
	}
}

func (s *session) hangUp() {
	s.from.Abandon()
	_ = s.conn.Close() // the read reports it
}

// hold waits until the message may take size bytes.
func (s *session) hold(size int) error {
	if s.from.Claim.TryGrow(size) {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	return s.wait(func() error { return s.from.Claim.Grow(context.Background(), size) })
}

// wait reads ahead during a long wait if the sender asks for acknowledgements, to see it leave.
func (s *session) wait(blocking func() error) error {
	if !s.awaited {
		return blocking()
	}
	return s.from.While(func(context.Context) error { return blocking() })
}

// flush pushes the batch, and queues the acknowledgements that follow it.
func (s *session) flush() error {
	if !s.from.HasTurn() && len(s.batch.Events) == 0 && s.owed == nil {
		return nil
	}
	owed, boarded, awaited := s.owed, s.boarded, s.awaited
	s.bytes, s.owed, s.boarded = 0, nil, nil
	return s.wait(func() error {
		safe := make(chan error, 1)
		outcome := acks.NewGroup(func(err error) { safe <- err })
		if awaited && len(s.batch.Events) > 0 {
			outcome.Bind(s.batch.Events)
		}
		err := stream.Push(&s.batch, s.push)
		outcome.Close(err)
		s.from.EndTurn() // a sender that does not read its replies must not keep a turn from the others
		if awaited {
			s.replies.Then(func() error { return <-safe })
			s.answer(owed, boarded)
		}
		return err
	})
}

// answer queues acknowledgements, and the landing of their flights.
func (s *session) answer(owed []byte, boarded []*flight) {
	if owed == nil {
		return
	}
	s.replies.Finally(func(err error) {
		for _, f := range boarded {
			s.flights.land(f, err)
		}
	})
	s.replies.Then(func() error {
		_ = s.conn.SetWriteDeadline(time.Now().Add(patience)) // the write reports a closed connection
		if _, err := s.conn.Write(owed); err != nil {
			s.hangUp() // the queue goes on, since a repeated chunk may wait for a later flight
		}
		return nil
	})
}

var errTooLarge = errors.New("a message is larger than limits.decompressed_bytes")

// message takes one message of any mode.
func (s *session) message(frame []byte) error {
	if msgp.IsNil(frame) {
		return nil // a heartbeat
	}
	m, err := fluent.Parse(frame)
	if err != nil {
		return err
	}
	if awaited := !m.Chunk.IsNull(); awaited != s.awaited {
		if err := s.flush(); err != nil {
			return err
		}
		s.awaited = awaited
	}
	if !s.awaited {
		return s.take(m, cap(frame))
	}
	if at, left := s.from.Left(); left && time.Since(at) > halfCloseGrace {
		return nil // the sender has given up on it, and sends it again
	}
	f, repeated := s.flights.board(s.from, s.ip.Text(), m)
	if repeated {
		err = s.flush()
		s.replies.Then(func() error { return s.follow(f) })
	} else {
		err = s.takeFlight(f, m, cap(frame))
	}
	if err != nil {
		return err
	}
	s.owed = fluent.AppendValue(msgp.AppendString(msgp.AppendMapHeader(s.owed, 1), "ack"), m.Chunk)
	return nil
}

// takeFlight is take for a chunk, whose flight lands with its acknowledgement, or at once if it fails.
func (s *session) takeFlight(f *flight, m fluent.Envelope, size int) error {
	if _, err := private.Guard(func() error { return s.take(m, size) }); err != nil {
		s.flights.land(f, err)
		return err
	}
	s.boarded = append(s.boarded, f)
	return nil
}

// follow waits for the outcome of a chunk's first arrival.
func (s *session) follow(f *flight) error {
	<-f.done
	if !hasLeft(s.from) {
		s.flights.forget(f)
	}
	return f.err
}

// take makes events of a message that holds size bytes, and pushes all but the last batch of them.
func (s *session) take(m fluent.Envelope, size int) (err error) {
	entries := m.Entries
	if m.Decompress != nil {
		hold := func(unpacked int) error { return s.hold(size + unpacked) }
		if entries, err = m.Decompress(entries, unpack.Bounds{Limit: s.limits.DecompressedBytes, Hold: hold}); err != nil {
			return err
		}
	}
	if m.Tag != s.tag || s.about.IsNull() {
		about := new(event.Object)
		s.tag = strings.Clone(m.Tag)
		s.recordTag = s.records.tagOf(s.tag)
		about.Set(nil, "tag", event.String(s.tag))
		about.Set(nil, "ip", s.ip)
		s.about = about.Value().Freeze()
	}
	for len(entries) > 0 {
		if !s.from.TryTurn() {
			_ = s.wait(func() error { return s.from.AwaitTurn(context.Background()) }) // cannot fail
		}
		before := len(entries)
		if entries, err = s.entry(entries, m.Bare); err != nil {
			return err
		}
		s.bytes += before - len(entries)
		if len(entries) > 0 && (len(s.batch.Events) >= batchEvents || s.bytes >= batchBytes) {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}
