package relp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/acks"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/plugin"
)

const (
	// stallPatience is how long a sender may stall inside a message while others wait for its memory.
	stallPatience = 10 * time.Second
	writeTimeout  = 30 * time.Second
)

// session is one connection.
type session struct {
	conn    net.Conn
	from    *listen.Inbound
	limit   int
	sink    plugin.Sink
	decoder plugin.Decoder
	replies *acks.Queue
	// host and subject describe the sender.
	host, subject string
	opened        bool

	batch event.Batch
	// pushed tells the outcome of each part that was pushed since the last flush, and owed holds the
	// responses that wait for them.
	pushed []chan error
	owed   []byte
}

func (in *input) newSession(c net.Conn, sink plugin.Sink) *session {
	peer := listen.Peer(c.RemoteAddr())
	s := &session{
		conn: c, from: listen.NewInbound(c, in.Claims(), stallPatience), limit: in.limit, sink: sink, decoder: in.codec.NewDecoder(),
		host: peer.Addr().String() + ":" + strconv.Itoa(int(peer.Port())), subject: listen.Subject(c),
	}
	s.batch.Drain = s.push
	return s
}

// Read pushes what has been decoded before it waits for more, so messages share a batch.
func (s *session) Read(p []byte) (int, error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	return s.from.Read(p)
}

// run reads to the end, and then waits until all that it read is answered.
func (s *session) run(ctx context.Context) (err error) {
	s.replies = acks.New(context.WithoutCancel(ctx), s.hangUp)
	defer func() {
		s.owed = append(s.owed, "0 serverclose 0\n"...)
		flushed := s.flush()
		s.from.Release()
		err = cmp.Or(flushed, s.replies.Close(), err)
	}()
	reader := bufio.NewReaderSize(s, 16<<10)
	for {
		f, err := readFrame(reader, s.limit+1, s.hold) // the byte beyond the limit makes the codec tag the event
		if err != nil {
			return err
		}
		if err := s.take(f); err != nil {
			return err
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
	return s.from.While(func(ctx context.Context) error { return s.from.Claim.Grow(ctx, size) })
}

// take acts on one frame. It returns io.EOF when the sender closes the session.
func (s *session) take(f frame) error {
	switch {
	case f.command == "open" && !s.opened:
		return s.open(f)
	case f.command == "syslog" && s.opened:
		return s.syslog(f)
	case f.command == "close":
		s.owed = appendResponse(s.owed, f.number, "")
		return io.EOF
	}
	return fmt.Errorf("the RELP command %q is unknown or out of turn", f.command)
}

func (s *session) open(f frame) error {
	offers := map[string]string{}
	for line := range strings.Lines(f.data) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		offers[name] = value
	}
	if offers["relp_version"] == "" || !slices.Contains(strings.Split(offers["commands"], ","), "syslog") {
		s.owed = appendResponse(s.owed, f.number, "500 relp_version and the command syslog are required")
		return errors.New("the sender does not offer a relp_version and the command syslog")
	}
	s.opened = true
	s.from.Claim.Shrink(0)
	s.owed = appendResponse(s.owed, f.number, "200 OK\nrelp_version=0\nrelp_software=sluice\ncommands=syslog")
	return nil
}

func (s *session) syslog(f frame) error {
	if !s.from.TryTurn() {
		if err := s.from.While(s.from.AwaitTurn); err != nil {
			return err
		}
	}
	s.decoder.Decode(&s.batch, f.data)
	s.decoder.Flush(&s.batch)
	s.owed = appendResponse(s.owed, f.number, "200 OK")
	if s.from.Claim.Size() == 0 {
		return nil
	}
	defer s.from.Claim.Shrink(0)
	return s.flush()
}

// describe names the sender in its events.
func describe(events []*event.Event, host, subject string) {
	for _, e := range events {
		e.Root().Set(e.Arena(), "host", event.String(host))
		if subject != "" {
			e.Root().Set(e.Arena(), "sslsubject", event.String(subject))
		}
	}
}

// push queues events, unless the sender gives up the connection first; it then sends them again.
func (s *session) push(events []*event.Event) error {
	describe(events, s.host, s.subject)
	outcome := make(chan error, 1)
	s.pushed = append(s.pushed, outcome)
	event.BindAwaited(events, func(err error) { outcome <- err })
	return s.from.While(func(ctx context.Context) error { return s.sink.Offer(ctx, events) })
}

// flush pushes the batch, and queues the responses that follow it.
func (s *session) flush() error {
	err := s.batch.Finish()
	s.from.EndTurn() // a sender that does not read its responses must not keep a turn from the others
	for _, outcome := range s.pushed {
		s.replies.Then(func() error { return <-outcome })
	}
	owed := s.owed
	s.pushed, s.owed = nil, nil
	if err != nil || owed == nil {
		return err
	}
	s.replies.Then(func() error {
		_ = s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // the write reports a closed connection
		if _, err := s.conn.Write(owed); err != nil {
			return net.ErrClosed // the sender has left, and sends these messages again
		}
		return nil
	})
	return nil
}
