package memcached

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/net/dial"
)

// server speaks the binary protocol, as Logstash does. Unlike the text protocol of the Go
// libraries, it takes any bytes as a key, and many writes in one round trip.
type server struct {
	name    string // on the ring
	weight  int
	pool    *dial.Pool[*connection]
	breaker lookup.Breaker
}

type connection struct {
	net.Conn
	reader *bufio.Reader
	used   bool
}

// maxConnections is more than there are workers, each of which needs one.
const maxConnections = 1024

func newServer(network, address, name string) *server {
	dialer := &dial.Dialer{Network: network, Addresses: []string{address}}
	return &server{name: name, pool: dial.NewPool(dialer, maxConnections, func(c net.Conn) (*connection, error) {
		return &connection{Conn: c, reader: bufio.NewReaderSize(c, 16<<10)}, nil
	})}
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
	reused := false
	attempt := func(c *connection) error {
		reused, c.used = c.used, true
		return c.roundTrip(request, operations, limit)
	}
	err := s.pool.Do(ctx, attempt)
	if err != nil && reused && ctx.Err() == nil {
		err = s.pool.Do(ctx, attempt) // the server has probably restarted; both reads and writes can be repeated
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("no answer in time: %w", err)
	}
	return err
}

func (c *connection) roundTrip(request []byte, operations []*operation, limit int) error {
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
	return err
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
		op := operations[id]
		switch {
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
