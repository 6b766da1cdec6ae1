package syslog

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// maxDigits is the longest octet count. A longer number starts an ordinary line.
const maxDigits = 12

// maxProxyHeader is longer than any PROXY header of version 1.
const maxProxyHeader = 200

// framer cuts a stream into messages, and has the codec decode each. As in RFC 6587, a message
// either ends with a newline, which it keeps, or is announced by its length and a space. It is a
// plugin.Decoder; once err is set it takes no more.
type framer struct {
	codec plugin.Decoder
	limit int
	// records has the framer follow Fluent Bit: a NUL ends a line too, the ending is dropped, and
	// nothing is tagged.
	records bool
	// proxied says that the PROXY header, which replaces sender, is still to come.
	proxied bool
	sender  netip.Addr
	err     error

	state   state
	held    []byte // the start of the message, up to one byte past the limit
	missing int    // of a counted message
	// afterCounted says that the previous message was counted.
	afterCounted bool
	// pieces says that Cut has delivered the start of the message.
	pieces bool
}

type state uint8

const (
	between state = iota // held may be the start of a count
	inLine
	inCounted
)

func (f *framer) Decode(b *event.Batch, data string) {
	for data != "" && f.err == nil {
		n, whole := len(data), false
		switch f.state {
		case between:
			data = f.begin(data)
			continue
		case inCounted:
			n = min(n, f.missing)
			f.missing -= n
			whole = f.missing == 0
		case inLine:
			if end := strings.IndexAny(data, f.endings()); end >= 0 {
				n, whole = end+1, true
			}
		}
		if whole && len(f.held) == 0 {
			f.emit(b, data[:min(n, f.limit+1)])
		} else if f.held = append(f.held, data[:min(n, max(f.limit+1-len(f.held), 0))]...); whole {
			f.emit(b, textview.Of(f.held))
		}
		data = data[n:]
	}
}

func (f *framer) endings() string {
	if f.records {
		return "\n\x00"
	}
	return "\n"
}

// begin finds out how the next message is framed. Only digits, a space and "<" are a count, so
// that a line which starts with a number stays a line.
func (f *framer) begin(data string) (rest string) {
	for ; data != ""; data = data[1:] {
		c, n := data[0], len(f.held)
		switch spaced := n > 0 && f.held[n-1] == ' '; {
		case spaced && c == '<':
			count, _ := strconv.ParseInt(string(f.held[:n-1]), 10, 64) // they are digits
			if count > int64(f.limit) {
				f.err = fmt.Errorf("a message is announced as %d bytes, above limits.event_bytes", count)
			}
			f.state, f.missing, f.held = inCounted, int(count), f.held[:0]
			return data
		case !spaced && (c == ' ' && n > 0 || n < maxDigits && (c >= '1' && c <= '9' || c == '0' && n > 0)):
			f.held = append(f.held, c)
		default:
			f.state = inLine
			return data
		}
	}
	return ""
}

func (f *framer) emit(b *event.Batch, text string) {
	counted := f.state == inCounted
	if f.records && !counted {
		text = strings.TrimRight(text, f.endings())
	}
	skip := f.afterCounted && !counted && strings.TrimRight(text, "\r\n") == "" // some senders add a newline
	f.state, f.afterCounted = between, counted
	if len(f.held) > 0 {
		f.held = nil // text points into it
	}
	switch {
	case f.proxied:
		f.proxied, f.err = false, f.readProxy(text)
	case !skip:
		f.decode(b, text)
	}
	f.pieces = false
}

func (f *framer) decode(b *event.Batch, text string) {
	before := b.Mark()
	f.codec.Decode(b, text)
	f.codec.Flush(b)
	if f.pieces && !f.records {
		for _, e := range b.Since(before) {
			e.Tag(framing.TagPiece)
		}
	}
}

// Buffered returns the bytes that Cut can free.
func (f *framer) Buffered() int { return len(f.held) }

// Cut delivers the start of a message, but for a character that is unfinished. The message still
// ends where its count or newline says.
func (f *framer) Cut(b *event.Batch) {
	if f.proxied {
		if len(f.held) > maxProxyHeader {
			f.Flush(b)
		}
		return
	}
	end := len(f.held)
	for i := max(end-utf8.UTFMax+1, 0); i < end; i++ {
		if !utf8.FullRune(f.held[i:]) {
			end = i
		}
	}
	if f.state == between || end == 0 {
		return
	}
	piece := textview.Of(f.held[:end])
	f.held, f.pieces = append([]byte(nil), f.held[end:]...), true
	f.decode(b, piece)
}

func (f *framer) readProxy(header string) (err error) {
	words := strings.Fields(header[:min(len(header), maxProxyHeader)])
	if len(words) >= 2 && words[0] == "PROXY" && words[1] == "UNKNOWN" {
		return nil
	}
	if len(words) == 6 && words[0] == "PROXY" {
		if f.sender, err = netip.ParseAddr(words[2]); err == nil {
			return nil
		}
	}
	return fmt.Errorf("proxy_protocol is on, but the connection starts with %.40q", header)
}

// Flush makes an event of a last message that is unfinished.
func (f *framer) Flush(b *event.Batch) {
	if len(f.held) > 0 && f.err == nil {
		f.emit(b, textview.Of(f.held))
	}
}

func (f *framer) Held() int { return len(f.held) }
