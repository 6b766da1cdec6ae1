package cef

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

type decoder struct {
	*codec
	clock clock
	pairs []pair
}

type pair struct{ key, value string }

func (c *codec) NewDecoder() plugin.Decoder {
	d := &decoder{codec: c, clock: c.clock.fork()}
	if c.Delimiter == "" {
		return c.frames.Messages(d.handle)
	}
	return c.frames.Lines(d.handle)
}

var errNotUTF8 = errors.New("the text is not UTF-8")

func (d *decoder) handle(b *event.Batch, frame framing.Frame) {
	if frame.Text == "" {
		return
	}
	err := errNotUTF8
	if !frame.Invalid {
		if err = d.parse(b.New(), frame.Text); err == nil {
			return
		}
		b.Events = b.Events[:len(b.Events)-1]
	}
	d.notices.Warn(d.log, "cannot read a CEF message", "error", err, "text", notice.Excerpt(frame.Text))
	e := b.New()
	e.Root().Set(&b.Arena, "message", event.String(frame.Text))
	e.Tag("_cefparsefailure")
}

func (d *decoder) parse(e *event.Event, text string) error {
	if !d.RawDataField.IsZero() {
		if err := e.Set(d.RawDataField, event.String(text)); err != nil {
			return err
		}
	}
	if text[0] == '"' {
		_, last := utf8.DecodeLastRuneInString(text[1:])
		text = text[1 : len(text)-last]
	}
	if text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"); strings.Contains(text, "\n") {
		return errors.New("it holds a line break; for a stream, set the option delimiter")
	}
	for i, field := range d.header {
		end := headerEnd(text)
		if end < 0 {
			return fmt.Errorf("it has %d of the 7 header fields", i)
		}
		value := unescape(e.Arena(), text[:end], `\|`, `\|`)
		text = text[end+1:]
		if i == 0 {
			space := strings.LastIndexByte(value, ' ')
			if space >= 0 {
				if err := e.Set(d.syslog, event.String(value[:space])); err != nil {
					return err
				}
			}
			value = strings.TrimPrefix(value[space+1:], "CEF:")
		}
		if err := e.Set(field, event.String(value)); err != nil {
			return err
		}
	}
	return d.extensions(e, rubystr.Strip(text))
}

func headerEnd(s string) int {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '|':
			return i
		case '\\':
			i++
		}
	}
	return -1
}

// unescape replaces a backslash and one of the letters with what stands at its place in meanings.
func unescape(a *event.Arena, s, letters, meanings string) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	out := make([]byte, 0, 256)
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) {
			if at := strings.IndexByte(letters, s[i+1]); at >= 0 {
				c, i = meanings[at], i+1
			}
		}
		out = append(out, c)
	}
	return a.Text(out)
}

// keyLength returns the length of the key with which s starts, or 0 unless one does and = follows.
// A key is a word, any dotted parts, and perhaps an index.
func keyLength(s string) int {
	n := 0
	for n < len(s) && ('a' <= s[n]|0x20 && s[n]|0x20 <= 'z' || '0' <= s[n] && s[n] <= '9' || s[n] == '_') {
		n++
	}
	if n == 0 {
		return 0
	}
	for n < len(s) && s[n] == '.' {
		part := strings.IndexAny(s[n+1:], ".=|\\[] \t\r\f\v")
		if part <= 0 {
			return 0
		}
		n += 1 + part
	}
	if n < len(s) && s[n] == '[' {
		rest := strings.TrimLeft(s[n+1:], "0123456789")
		if len(rest) < len(s[n+1:]) && strings.HasPrefix(rest, "]") {
			n = len(s) - len(rest) + 1
		}
	}
	if n == len(s) || s[n] != '=' {
		return 0
	}
	return n
}

// cutValue cuts s at the first white space that a key follows.
func cutValue(s string) (value, rest string) {
	for i := 0; i < len(s); i++ {
		if s[i] > ' ' {
			continue
		}
		end := i
		for i < len(s) && rubystr.IsSpace(s[i]) {
			i++
		}
		if i > end && keyLength(s[i:]) > 0 {
			return s[:end], s[i:]
		}
	}
	return s, ""
}

func (d *decoder) extensions(e *event.Event, text string) error {
	defer func() { clear(d.pairs) }()
	var zone string
	for d.pairs = d.pairs[:0]; text != ""; {
		n := keyLength(text)
		if n == 0 {
			return fmt.Errorf("%.40q has no key", text)
		}
		p := pair{key: text[:n]}
		p.value, text = cutValue(text[n+1:])
		p.value = unescape(e.Arena(), p.value, `\=nr`, "\\=\n\r")
		if p.key == "dtz" || p.key == "deviceTimeZone" || p.key == "destinationTimeZone" {
			zone = p.value
		}
		d.pairs = append(d.pairs, p)
	}
	for _, p := range d.pairs {
		if err := d.store(e, p, zone); err != nil {
			return fmt.Errorf("%.40s: %w", p.key, err)
		}
	}
	return nil
}

func (d *decoder) store(e *event.Event, p pair, zone string) (err error) {
	v := event.String(p.value)
	known, ok := d.read[p.key]
	if !ok {
		if open := strings.IndexByte(p.key, '['); open >= 0 {
			p.key = "[" + p.key[:open] + "]" + p.key[open:]
		}
		return e.SetRef(p.key, v)
	}
	if known.isTime {
		if v, err = d.clock.parse(p.value, zone, time.Now); err != nil {
			return err
		}
	}
	return e.Set(known.field, v)
}
