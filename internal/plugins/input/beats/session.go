package beats

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/stream"
)

const (
	// A window is pushed in parts of about this many bytes or events, however large it says it is.
	partBytes, partEvents = 128 << 10, 512
	// maxParts bounds the parts of one connection that are in flight.
	maxParts = 64
	// maxTurns bounds the connections that unpack and decode at once. Under back-pressure, the others
	// wait with only the bytes that they received.
	maxTurns = 32
	// keepAliveEvery is well within the 30 seconds after which Beats give up by default.
	keepAliveEvery = 3 * time.Second
	writeTimeout   = 30 * time.Second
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
	sink    plugin.Sink
	builder *builder
	parts   chan part
	// waiting counts the parts that are not answered yet; answered is when the last was.
	waiting, answered atomic.Int64

	payloads          []payload // of the next part
	bytes             int
	hasTurn           bool
	version           byte
	size, got, newest uint32 // of the window
}

var errIdle = errors.New("the connection is idle")

func (in *input) serve(c net.Conn, sink plugin.Sink) (err error) {
	s := &session{
		input: in, conn: c, sink: sink, builder: in.newBuilder(c), parts: make(chan part, maxParts), version: '2',
	}
	replied := make(chan error, 1)
	go func() { replied <- s.reply() }()
	defer func() { // the windows before a bad frame or a stop are still acknowledged
		s.endTurn()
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
		n, err := s.conn.Read(p)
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
	if s.version, s.size = version, size; size == 0 {
		return s.push(true)
	}
	return nil
}

func (s *session) event(version byte, sequence uint32, p payload) (err error) {
	if err = s.endWindow(); err == nil && (s.bytes >= partBytes || len(s.payloads) >= partEvents) {
		err = s.push(false)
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

func (s *session) unpacking() {
	select {
	case s.turns <- struct{}{}:
	default:
		wait := s.announce(false)
		s.turns <- struct{}{}
		wait <- nil
	}
	s.hasTurn = true
}

func (s *session) intact() error {
	defer s.endTurn()
	return s.endWindow()
}

func (s *session) endTurn() {
	if s.hasTurn {
		<-s.turns
		s.hasTurn = false
	}
}

// announce has the sender kept alive until the result is told an outcome.
func (s *session) announce(last bool) chan<- error {
	p := part{safe: make(chan error, 1), version: s.version, last: last, sequence: s.newest}
	s.waiting.Add(1)
	select {
	case s.parts <- p:
	default: // a sender that does not read its replies must not keep a turn from the others
		had := s.hasTurn
		s.endTurn()
		if s.parts <- p; had {
			s.turns <- struct{}{}
			s.hasTurn = true
		}
	}
	return p.safe
}

// push makes events of the payloads, and pushes them as one part.
func (s *session) push(last bool) error {
	safe := s.announce(last)
	if s.bytes = 0; last {
		s.got, s.newest = 0, 0
	}
	if !s.hasTurn {
		s.turns <- struct{}{}
		defer func() { <-s.turns }()
	}
	t := scratches.Get().(*scratch)
	if _, err := plugin.Guard(func() error { return s.decode(t) }); err != nil || len(t.batch.Events) == 0 {
		safe <- err
		return err
	}
	defer scratches.Put(t)
	event.BindAwaited(t.batch.Events, func(err error) { safe <- err })
	return stream.Push(&t.batch, s.sink.Push)
}

// scratch is what decoding needs, and an idle connection does without.
type scratch struct {
	batch event.Batch
	json  event.JSONDecoder
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *session) decode(t *scratch) error {
	a := &t.batch.Arena
	t.json.MaxDepth = s.limits.Nesting
	for _, p := range s.payloads {
		if p.pairs != nil {
			data := a.Object(len(p.pairs) / 2)
			for texts := p.pairs; len(texts) > 0; texts = texts[2:] {
				data.Set(a, valid(texts[0]), event.String(valid(texts[1])))
			}
			s.builder.add(&t.batch, data)
			continue
		}
		v, err := t.json.Parse(a, valid(p.json))
		if err != nil {
			return fmt.Errorf("in an event: %w", err)
		} else if v.Kind() != event.KindObject {
			return errors.New("an event is not a JSON object")
		}
		s.builder.add(&t.batch, v.Object())
	}
	clear(s.payloads)
	s.payloads = s.payloads[:0]
	return nil
}

func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// reply answers the parts until there are no more. After a failure it closes the connection, and
// the sender repeats what it has no answer to.
func (s *session) reply() (err error) {
	alive := time.NewTimer(keepAliveEvery)
	defer alive.Stop()
	inWindow := false
	for p := range s.parts {
		if err != nil {
			continue
		}
		if !inWindow {
			alive.Reset(keepAliveEvery)
		}
		if err = s.answer(p, alive); err != nil {
			_ = s.conn.Close() // err is the one to tell
		}
		inWindow = !p.last
		s.answered.Store(time.Now().UnixNano())
		s.waiting.Add(-1)
	}
	return err
}

func (s *session) answer(p part, alive *time.Timer) error {
	for {
		select {
		case err := <-p.safe:
			if err != nil || !p.last {
				return err
			}
			return s.ack(p.version, p.sequence)
		case <-alive.C:
			if err := s.ack(p.version, 0); err != nil {
				return err
			}
			alive.Reset(keepAliveEvery)
		}
	}
}

func (s *session) ack(version byte, sequence uint32) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // the write reports a closed connection
	_, err := s.conn.Write(binary.BigEndian.AppendUint32([]byte{version, kindAck}, sequence))
	return err
}
