package beats

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/stream"
)

const (
	// A window is pushed in parts of about this many bytes or events, however large it says it is.
	partBytes, partEvents = 128 << 10, 1024
	// maxParts bounds the parts of one connection that are in flight.
	maxParts = 64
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

	decoder           event.JSONDecoder
	batch             event.Batch
	bytes             int
	version           byte
	size, got, newest uint32 // of the window
}

var errIdle = errors.New("the connection is idle")

func (in *input) serve(c net.Conn, sink plugin.Sink) (err error) {
	s := &session{
		input: in, conn: c, sink: sink, builder: in.newBuilder(c), parts: make(chan part, maxParts),
		decoder: event.JSONDecoder{MaxDepth: in.limits.Nesting},
	}
	replied := make(chan error, 1)
	go func() { replied <- s.reply() }()
	defer func() { // the windows before a bad frame or a stop are still acknowledged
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

func (s *session) json(version byte, sequence uint32, text string) error {
	if err := s.begin(version, sequence, len(text)); err != nil {
		return err
	}
	v, err := s.decoder.Parse(&s.batch.Arena, valid(text))
	if err != nil {
		return fmt.Errorf("event %d of a window: %w", s.got, err)
	} else if v.Kind() != event.KindObject {
		return fmt.Errorf("event %d of a window is not a JSON object", s.got)
	}
	s.builder.add(&s.batch, v.Object())
	return nil
}

func (s *session) pairs(version byte, sequence uint32, texts []string) error {
	size := 0
	for _, text := range texts {
		size += len(text) + pairBytes/2
	}
	if err := s.begin(version, sequence, size); err != nil {
		return err
	}
	data := s.batch.Arena.Object(len(texts) / 2)
	for ; len(texts) > 0; texts = texts[2:] {
		data.Set(&s.batch.Arena, valid(texts[0]), event.String(valid(texts[1])))
	}
	s.builder.add(&s.batch, data)
	return nil
}

func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// begin makes room for one more event, and counts it.
func (s *session) begin(version byte, sequence uint32, size int) (err error) {
	if err = s.intact(); err == nil && (s.bytes >= partBytes || len(s.batch.Events) >= partEvents) {
		err = s.push(false)
	}
	s.version, s.got, s.newest, s.bytes = version, s.got+1, max(s.newest, sequence), s.bytes+size
	return err
}

func (s *session) intact() error {
	if s.got == 0 || s.got < s.size {
		return nil
	}
	return s.push(true)
}

func (s *session) push(last bool) error {
	p := part{safe: make(chan error, 1), version: s.version, last: last, sequence: s.newest}
	if s.bytes = 0; last {
		s.got, s.newest = 0, 0
	}
	if len(s.batch.Events) == 0 {
		p.safe <- nil
	} else {
		event.BindAwaited(s.batch.Events, func(err error) { p.safe <- err })
	}
	s.waiting.Add(1)
	s.parts <- p // first, so that the sender is kept alive while Push waits for room
	return stream.Push(&s.batch, s.sink.Push)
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
