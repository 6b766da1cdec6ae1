package syslog

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/textview"
)

// The labels, by the numbers that Logstash gives them. From ftp on, those are not the standard ones.
var (
	facilities = []string{
		"kernel", "user-level", "mail", "daemon", "security/authorization", "syslogd", "line printer", "network news",
		"uucp", "clock", "ftp", "ntp", "log audit", "log alert",
		"local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
	severities = []string{"emergency", "alert", "critical", "error", "warning", "notice", "informational", "debug"}
)

const (
	userLevel, notice = 1, 5
	maxPriority       = 191
)

// standardFacility returns the number that RFC 5424 has for facilities[i].
func standardFacility(i int) int {
	switch {
	case i >= slices.Index(facilities, "local0"):
		return i + 2
	case i >= slices.Index(facilities, "ftp"):
		return i + 1
	}
	return i
}

// formatter writes the lines of one attempt.
type formatter struct {
	*output
	scratch []byte
	err     error // the first in the current line
}

// line appends one line with its newline, which is the only one in it.
func (f *formatter) line(dst []byte, e *event.Event) ([]byte, error) {
	f.err = nil
	at, ok := e.Timestamp()
	if !ok {
		at = time.Now().UTC()
	}
	dst = append(strconv.AppendInt(append(dst, '<'), int64(f.priority(e)), 10), '>')
	if f.RFC == "rfc3164" {
		dst = f.word(at.AppendFormat(dst, "Jan 02 15:04:05 "), f.Sourcehost, e, " ")
		dst = f.word(f.word(dst, f.Appname, e, "["), f.Procid, e, "]: ")
	} else {
		dst = at.AppendFormat(append(dst, "1 "...), "2006-01-02T15:04:05.000-07:00 ")
		for _, t := range [...]event.Template{f.Sourcehost, f.Appname, f.Procid, f.Msgid} {
			dst = f.word(dst, t, e, " ")
		}
		escape := appendParameter
		if f.StructuredData.Prefix() == "" { // a field holds the brackets too
			escape = func(dst []byte, text string) []byte { return append(dst, text...) }
		}
		dst = f.header(dst, f.StructuredData, e, escape, " ")
	}
	text := f.keep(f.text(f.scratch[:0], e))
	return append(appendOneLine(dst, bytes.TrimRight(text, " \t\n\v\f\r\x00")), '\n'), f.err
}

func (f *formatter) keep(text []byte, err error) []byte {
	f.scratch = text
	if f.err == nil {
		f.err = err
	}
	return text
}

func (f *formatter) fill(t event.Template, e *event.Event) string {
	return textview.Of(f.keep(t.Append(f.scratch[:0], e)))
}

func (f *formatter) priority(e *event.Event) int {
	if !f.UseLabels {
		n, err := strconv.ParseInt(strings.TrimSpace(f.fill(f.Priority, e)), 0, 32)
		if err != nil || n < 0 || n > maxPriority {
			return userLevel<<3 | notice
		}
		return int(n)
	}
	facility := slices.Index(facilities, f.fill(f.Facility, e))
	if facility < 0 {
		facility = userLevel
	}
	severity := slices.Index(severities, f.fill(f.Severity, e))
	if severity < 0 {
		severity = notice
	}
	return facility<<3 | severity
}

func (f *formatter) word(dst []byte, t event.Template, e *event.Event, then string) []byte {
	return f.header(dst, t, e, appendWord, then)
}

func (f *formatter) header(dst []byte, t event.Template, e *event.Event, escape func([]byte, string) []byte, then string) []byte {
	text := f.keep(t.AppendEscaped(f.scratch[:0], e, escape))
	if len(text) == 0 && f.RFC == "rfc5424" {
		dst = append(dst, '-')
	}
	return append(appendOneLine(dst, text), then...)
}

// appendWord keeps a field's text from ending its part of the header.
func appendWord(dst []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c <= ' ' || c == 0x7f {
			c = '_'
		}
		dst = append(dst, c)
	}
	return dst
}

// appendParameter escapes a value in structured data.
func appendParameter(dst []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c == '"' || c == '\\' || c == ']' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return dst
}

// appendOneLine spells out each byte that some server takes for the end of a message.
func appendOneLine(dst, text []byte) []byte {
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 && bytes.IndexByte(text, 0) < 0 {
		return append(dst, text...)
	}
	for i, c := range text {
		switch {
		case c == '\r' && i+1 < len(text) && text[i+1] == '\n':
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == 0:
			dst = append(dst, `\0`...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
