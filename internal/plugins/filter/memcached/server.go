package memcached

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/sluice/sluice/internal/lookup"
)

// server speaks the binary protocol, as Logstash does. Unlike the text protocol of the Go
// libraries, it takes any bytes as a key, and many writes in one round trip.
type server struct {
	network, address string
	name             string // on the ring
	weight           int
	breaker          lookup.Breaker

	mu   sync.Mutex
	idle []*connection
}

type connection struct {
	net.Conn
	reader *bufio.Reader
}

const (
	headerBytes                 = 24
	requestMagic, responseMagic = 0x80, 0x81
	// A quiet read is answered only if it finds its key, and a quiet write only if it fails.
	quietGet, quietSet, noop = 0x09, 0x11, 0x0a
)

var errProtocol = errors.New("the server does not speak memcached's binary protocol")

// exchange runs the operations in order, in one round trip. After an error none of them counts.
func (s *server) exchange(ctx context.Context, operations []*operation, expiry uint32, limit int) error {
	request := appendRequest(nil, operations, expiry)
	if c := s.take(); c != nil {
		if err := s.use(ctx, c, request, operations, limit); err == nil || ctx.Err() != nil {
			return err
		}
		s.dropIdle() // the server has probably restarted; both reads and writes can be repeated
	}
	conn, err := new(net.Dialer).DialContext(ctx, s.network, s.address)
	if err != nil {
		return err
	}
	return s.use(ctx, &connection{conn, bufio.NewReaderSize(conn, 16<<10)}, request, operations, limit)
}

func (s *server) use(ctx context.Context, c *connection, request []byte, operations []*operation, limit int) error {
	stop := context.AfterFunc(ctx, func() { c.Close() })
	// The server stops reading while its replies go unread, so write and read together.
	written := make(chan struct{})
	go func() {
		defer close(written)
		if _, err := c.Write(request); err != nil {
			c.Close() // which fails the read
		}
	}()
	err := readReplies(c.reader, operations, limit)
	if err != nil {
		c.Close()
	}
	<-written
	if !stop() {
		return fmt.Errorf("no answer in time: %w", ctx.Err())
	}
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.idle = append(s.idle, c)
	}
	return err
}

func (s *server) take() (c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		c, s.idle = s.idle[last], s.idle[:last]
	}
	return c
}

func (s *server) dropIdle() {
	for c := s.take(); c != nil; c = s.take() {
		c.Close()
	}
}

func appendRequest(dst []byte, operations []*operation, expiry uint32) []byte {
	for i, op := range operations {
		if !op.write {
			dst = append(appendHeader(dst, quietGet, 0, len(op.key), 0, i), op.key...)
			continue
		}
		dst = appendHeader(dst, quietSet, 8, len(op.key), len(op.item.data), i)
		dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, op.item.flags), expiry)
		dst = append(append(dst, op.key...), op.item.data...)
	}
	return appendHeader(dst, noop, 0, 0, 0, 0)
}

// appendHeader numbers the request with id, which its reply repeats.
func appendHeader(dst []byte, opcode byte, extras, key, value, id int) []byte {
	h := [headerBytes]byte{0: requestMagic, 1: opcode, 4: byte(extras)}
	binary.BigEndian.PutUint16(h[2:], uint16(key))
	binary.BigEndian.PutUint32(h[8:], uint32(extras+key+value))
	binary.BigEndian.PutUint32(h[12:], uint32(id))
	return append(dst, h[:]...)
}

// readReplies fills in the operations, up to the reply to the noop.
func readReplies(r io.Reader, operations []*operation, limit int) error {
	for h := make([]byte, headerBytes); ; {
		if _, err := io.ReadFull(r, h); err != nil {
			return err
		}
		status, size, id := binary.BigEndian.Uint16(h[6:]), int64(binary.BigEndian.Uint32(h[8:])), int64(binary.BigEndian.Uint32(h[12:]))
		valueAt := int64(h[4]) + int64(binary.BigEndian.Uint16(h[2:]))
		if h[0] != responseMagic || id >= int64(len(operations)) || valueAt > size {
			return errProtocol
		} else if size > int64(limit) {
			return errors.New("a value is larger than limits.event_bytes")
		}
		body, err := io.ReadAll(io.LimitReader(r, size))
		switch op := operations[id]; {
		case err != nil:
			return err
		case int64(len(body)) < size:
			return io.ErrUnexpectedEOF
		case h[1] == noop && status == 0:
			return nil
		case h[1] == noop:
			return fmt.Errorf("the server says %.100q", body[valueAt:])
		case status == 1 && !op.write: // no such key
		case status != 0:
			op.err = fmt.Errorf("memcached says %.100q for the key %q", body[valueAt:], op.key)
		case !op.write && h[4] >= 4:
			op.found, op.item = true, item{binary.BigEndian.Uint32(body), body[valueAt:]}
		}
	}
}
