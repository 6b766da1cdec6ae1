package beats

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/acks"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

const (
	// A window is pushed in parts of about this many bytes or events, however large it says it is.
	partBytes, partEvents = 320 << 10, 512
	// maxParts bounds the parts of one connection that are in flight.
	maxParts = 64
	// keepAliveEvery is well within the 30 seconds after which Beats give up by default.
	keepAliveEvery = 3 * time.Second
	writeTimeout   = 30 * time.Second
	// patience is how long a sender may stall inside a window while others wait for its memory.
	patience = 5 * time.Second
)

// part is some events of a window, on their way through the pipeline.
type part struct {
	safe    chan error
	version byte
	// last says that it ends its window, whose highest number is sequence.
	last     bool
	sequence uint32
}

// session is one connection. Its reader pushes parts, and its replier acknowledges them in order.
type session struct {
	*input
	conn    net.Conn
	from    *listen.Inbound
	sink    plugin.Sink
	builder *builder
	parts   chan part
	// waiting counts the parts that are not answered yet; answered is when the last was.
	waiting, answered atomic.Int64

	payloads          []payload // of the next part
	bytes             int
	held, packed      int // what the claim has to cover, and how much of that is the compressed frame
	version           byte
	size, got, newest uint32 // of the window
}

var errIdle = errors.New("the connection is idle")

func (in *input) serve(c net.Conn, sink plugin.Sink) (err error) {
	s := &session{
		input: in, conn: c, sink: sink, builder: in.newBuilder(c), parts: make(chan part, maxParts), version: '2',
		from: listen.NewInbound(c, in.Claims(), patience),
	}
	replied := make(chan error, 1)
	go func() { replied <- s.reply() }()
	defer func() { // the windows before a bad frame or a stop are still acknowledged
		s.from.Release()
		close(s.parts)
		if failure := <-replied; failure != nil {
			err = failure
		}
	}()
	p := parser{limits: in.limits, to: s}
	if err = p.run(bufio.NewReaderSize(s, readBuffer)); errors.Is(err, errIdle) {
		return nil
	}
	return err
}

// Read reads the connection, and ends it with errIdle when the sender has no reason to be silent.
func (s *session) Read(p []byte) (int, error) {
	for since := time.Now(); ; {
		if s.inactivity > 0 {
			_ = s.conn.SetReadDeadline(since.Add(s.inactivity)) // the read reports a closed connection
		}
		n, err := s.from.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		} else if n > 0 {
			return n, nil
		}
		if s.waiting.Load() > 0 {
			since = time.Now()
		} else if since = time.Unix(0, s.answered.Load()); time.Since(since) >= s.inactivity {
			return 0, errIdle
		}
	}
}

func (s *session) window(version byte, size uint32) error {
	if s.got > 0 {
		if err := s.push(true); err != nil {
			return err
		}
	}
	s.version, s.size = version, size
	if size == 0 {
		return s.push(true)
	}
	return nil
}

func (s *session) event(version byte, sequence uint32, p payload) (err error) {
	if err = s.endWindow(); err == nil && (s.bytes >= partBytes || len(s.payloads) >= partEvents) {
		err = s.push(false)
		s.keep(p.size)
	}
	s.version, s.got, s.newest, s.bytes = version, s.got+1, max(s.newest, sequence), s.bytes+p.size
	s.payloads = append(s.payloads, p)
	return err
}

// endWindow pushes the rest of the window, if all of it has come.
func (s *session) endWindow() error {
	if s.got == 0 || s.got < s.size {
		return nil
	}
	return s.push(true)
}

func (s *session) expects() bool { return s.got < s.size }

func (s *session) hold(bytes int) error {
	s.held += bytes
	if s.from.Claim.TryGrow(s.held) {
		return nil
	}
	return s.withoutTurn(func() error {
		return s.keptAlive(func(ctx context.Context) error { return s.from.Claim.Grow(ctx, s.held) })
	})
}

// keep gives back the memory of all but the compressed frame and the given bytes.
func (s *session) keep(bytes int) {
	s.held = s.packed + bytes
	s.from.Claim.Shrink(s.held)
}

func (s *session) unpacking(size int) error {
	s.packed = size
	return s.takeTurn()
}

func (s *session) intact() error {
	defer s.from.EndTurn()
	err := s.endWindow()
	if s.packed > 0 || len(s.payloads) == 0 {
		s.packed = 0
		s.keep(s.bytes)
	}
	return err
}

// takeTurn waits until the connection may unpack and decode. Under back-pressure, those without a
// turn wait with only the bytes that they received.
func (s *session) takeTurn() error {
	if s.from.TryTurn() {
		return nil
	}
	return s.keptAlive(s.from.AwaitTurn)
}

// withoutTurn lets others have the connection's turn during a wait that may depend on them.
func (s *session) withoutTurn(wait func() error) error {
	had := s.from.HasTurn()
	s.from.EndTurn()
	if err := wait(); err != nil || !had {
		return err
	}
	return s.takeTurn()
}

// keptAlive sends keep-alives and reads ahead while it waits. It is called without a turn.
func (s *session) keptAlive(wait func(context.Context) error) error {
	p := s.newPart(false)
	defer func() { p.safe <- nil }()
	return s.from.While(func(ctx context.Context) error {
		s.parts <- p
		return wait(ctx)
	})
}

// newPart returns a part, which has the sender kept alive until it is told an outcome.
func (s *session) newPart(last bool) part {
	s.waiting.Add(1)
	return part{safe: make(chan error, 1), version: s.version, last: last, sequence: s.newest}
}

// push makes events of the payloads, and pushes them as one part.
func (s *session) push(last bool) error {
	p, had, bytes := s.newPart(last), s.from.HasTurn(), s.bytes
	s.bytes = 0
	if last {
		s.got, s.newest = 0, 0
	}
	select {
	case s.parts <- p:
	default: // a sender that does not read its replies must not keep a turn from the others
		s.from.EndTurn()
		_ = s.from.While(func(context.Context) error { // cannot fail
			s.parts <- p
			return nil
		})
	}
	if !s.from.TryTurn() { // p keeps the sender alive meanwhile
		if err := s.from.While(s.from.AwaitTurn); err != nil {
			p.safe <- err
			return err
		}
	}
	if !had {
		defer s.from.EndTurn()
	}
	if sink := s.parcelSink(bytes); sink != nil {
		return s.pushParcel(sink, bytes, p.safe)
	}
	return s.deliver(p.safe)
}

// deliver decodes and pushes the payloads, and tells safe their outcome. What has not been pushed
// when the sender is found gone is left out, because it sends that again on another connection.
func (s *session) deliver(safe chan<- error) error {
	t := scratches.Get().(*scratch)
	outcome := acks.NewGroup(func(err error) { safe <- err })
	t.batch.Drain = func(events []*event.Event) error {
		return s.from.While(func(ctx context.Context) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			outcome.Bind(events)
			return s.sink.Push(events)
		})
	}
	_, err := private.Guard(func() error {
		s.builder.decode(&t.batch, &t.json, s.payloads)
		return t.batch.Finish()
	})
	outcome.Close(err)
	clear(s.payloads)
	s.payloads = s.payloads[:0]
	if err == nil {
		t.batch.Drain = nil
		scratches.Put(t)
	}
	return err
}
