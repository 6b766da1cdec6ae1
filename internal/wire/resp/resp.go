// Package resp speaks version 2 of the Redis protocol. Unlike the usual clients it never retries,
// and its memory follows the bytes that arrive rather than the lengths that they announce.
package resp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/textview"
)

// Error is a reply that refuses one command. The connection stays usable.
type Error string

func (e Error) Error() string { return string(e) }

// AppendArray starts a command of n words.
func AppendArray(dst []byte, n int) []byte { return appendHead(dst, '*', n) }

// AppendWord appends one word of a command.
func AppendWord[T string | []byte](dst []byte, word T) []byte {
	return append(append(appendHead(dst, '$', len(word)), word...), "\r\n"...)
}

// AppendCommand appends a whole command.
func AppendCommand(dst []byte, words ...string) []byte {
	dst = AppendArray(dst, len(words))
	for _, word := range words {
		dst = AppendWord(dst, word)
	}
	return dst
}

func appendHead(dst []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(n), 10), "\r\n"...)
}

// maxDepth is well above that of any reply to the commands we send.
const maxDepth = 8

// Read returns the next reply as null, a string, an integer or an array. Of a string it keeps at
// most limit bytes. The error is an Error if the reply is one, or holds one.
func Read(r *bufio.Reader, limit int) (event.Value, error) { return read(r, limit, 0) }

func read(r *bufio.Reader, limit, depth int) (event.Value, error) {
	line, err := r.ReadSlice('\n')
	if err != nil {
		return event.Null(), err
	}
	if len(line) < 3 || line[len(line)-2] != '\r' || depth > maxDepth {
		return event.Null(), malformed(line)
	}
	kind, text := line[0], line[1:len(line)-2]
	switch kind {
	case '+':
		return event.String(string(text)), nil
	case '-':
		return event.Null(), Error(text)
	}
	n, err := strconv.Atoi(string(text))
	switch {
	case err != nil || kind != ':' && kind != '$' && kind != '*':
		return event.Null(), malformed(line)
	case kind == ':':
		return event.Int(int64(n)), nil
	case n < 0:
		return event.Null(), nil
	case kind == '$':
		return readString(r, n, limit)
	}
	var items []event.Value
	var refusal error
	for range n {
		item, err := read(r, limit, depth+1)
		if _, refused := errors.AsType[Error](err); refused {
			refusal = err
		} else if err != nil {
			return event.Null(), err
		}
		items = append(items, item)
	}
	return event.Array(items...), refusal
}

func malformed(line []byte) error { return fmt.Errorf("this is not a reply from Redis: %.40q", line) }

func readString(r *bufio.Reader, n, limit int) (event.Value, error) {
	var text []byte
	for keep := min(n, limit); len(text) < keep; {
		have := len(text)
		step := min(keep-have, max(have, 64<<10))
		text = slices.Grow(text, step)[:have+step]
		if _, err := io.ReadFull(r, text[have:]); err != nil {
			return event.Null(), err
		}
	}
	if _, err := r.Discard(n - len(text)); err != nil {
		return event.Null(), err
	}
	_, err := r.Discard(len("\r\n"))
	return event.String(textview.Of(text)), err
}

// Login says how to open a session.
type Login struct {
	Username, Password string
	DB                 int
	// Timeout bounds each read and write; 0 means that none does.
	Timeout time.Duration
	// Limit is how many bytes of a string are kept.
	Limit int
	// Renamed gives the server's own name for commands, by their names in lower case.
	Renamed map[string]string
}

// Name returns what the server calls a command.
func (l Login) Name(command string) string {
	if renamed, ok := l.Renamed[command]; ok {
		return renamed
	}
	return command
}

// Session is a connection that has logged in. It belongs to one goroutine.
type Session struct {
	Login
	conn   net.Conn
	reader *bufio.Reader
}

// Open authenticates and selects the database.
func (l Login) Open(c net.Conn) (*Session, error) {
	s := &Session{Login: l, conn: c}
	s.reader = bufio.NewReaderSize(timed{s}, 32<<10)
	var err error
	if l.Username != "" {
		_, err = s.Do("auth", l.Username, l.Password)
	} else if l.Password != "" {
		_, err = s.Do("auth", l.Password)
	}
	if err == nil && l.DB != 0 {
		_, err = s.Do("select", strconv.Itoa(l.DB))
	}
	return s, err
}

// timed gives each read of a session its timeout.
type timed struct{ *Session }

func (t timed) Read(p []byte) (int, error) {
	if err := t.conn.SetReadDeadline(t.deadline()); err != nil {
		return 0, err
	}
	return t.conn.Read(p)
}

func (s *Session) deadline() time.Time {
	if s.Timeout <= 0 {
		return time.Time{}
	}
	return time.Now().Add(s.Timeout)
}

// Send writes encoded commands.
func (s *Session) Send(commands []byte) error {
	for part := range slices.Chunk(commands, 1<<20) {
		if err := s.conn.SetWriteDeadline(s.deadline()); err != nil {
			return err
		}
		if _, err := s.conn.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// Receive reads one reply.
func (s *Session) Receive() (event.Value, error) { return Read(s.reader, s.Limit) }

// Wait returns once a reply has begun to arrive. After a timeout the session is still usable.
func (s *Session) Wait() error {
	_, err := s.reader.Peek(1)
	return err
}

// Pending reports whether another reply has begun to arrive.
func (s *Session) Pending() bool { return s.reader.Buffered() > 0 }

// Do sends one command, named in lower case, and returns its reply.
func (s *Session) Do(command string, args ...string) (event.Value, error) {
	if err := s.Send(AppendCommand(nil, append([]string{s.Name(command)}, args...)...)); err != nil {
		return event.Null(), err
	}
	return s.Receive()
}
