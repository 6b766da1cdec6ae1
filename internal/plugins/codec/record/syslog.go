package record

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

// The names of syslog's severities and facilities, in the order of their numbers.
const (
	severities = "emerg alert crit err warning notice info debug"
	facilities = "kern user mail daemon auth syslog lpr news uucp cron authpriv ftp ntp security console clock " +
		"local0 local1 local2 local3 local4 local5 local6 local7"
)

// codeOf returns the number of a text that is one of the names, or such a number.
func codeOf(text, names string) (n int, known bool) {
	for name := range strings.FieldsSeq(names) {
		if strings.EqualFold(text, name) || text == strconv.Itoa(n) {
			return n, true
		}
		n++
	}
	return 0, false
}

// part returns the text of the record's key for a part, or else its preset.
func (c *codec) part(e *event.Event, name string) string {
	key := valueOf(c.Keys, name)
	v, _ := e.Root().Get(key)
	switch {
	case key == "" || v.IsNull():
		return valueOf(c.Presets, name)
	case v.Kind() == event.KindArray:
		return string(v.AppendJSON(nil))
	}
	return string(record.AppendText(nil, v))
}

// code is part for a severity or a facility.
func (c *codec) code(e *event.Event, name, names string, fallback int) int {
	for _, text := range [...]string{c.part(e, name), valueOf(c.Presets, name)} {
		if n, known := codeOf(text, names); known {
			return n
		}
	}
	return fallback
}

// appendSyslog appends a syslog message. A text that starts with a priority is one already.
func (c *codec) appendSyslog(dst []byte, e *event.Event) []byte {
	start, text := len(dst), c.part(e, "message")
	if !hasPriority(text) {
		dst = c.appendHeader(dst, e)
		if c.Format == "rfc5424" && text != "" {
			dst = append(dst, " \uFEFF"...)
		}
	}
	message := string(dst[start:]) + text
	if c.Separator == "\n" {
		message = strings.ReplaceAll(strings.TrimSuffix(message, "\n"), "\n", `\n`)
	}
	if c.MaxBytes > 0 && len(message) > c.MaxBytes {
		message = strings.ToValidUTF8(message[:c.MaxBytes], "")
	}
	return append(dst[:start], message...)
}

func hasPriority(text string) bool {
	rest, opens := strings.CutPrefix(text, "<")
	after := strings.TrimLeft(rest, "0123456789")
	return opens && after != rest && strings.HasPrefix(after, ">")
}

func (c *codec) appendHeader(dst []byte, e *event.Event) []byte {
	const user, info = 1, 6
	t, _ := e.Timestamp()
	dst = fmt.Appendf(dst, "<%d>", c.code(e, "facility", facilities, user)<<3|c.code(e, "severity", severities, info))
	host, app, process := word(c.part(e, "hostname"), "", 255), word(c.part(e, "appname"), "", 48), word(c.part(e, "procid"), "", 128)
	if c.Format == "rfc5424" {
		dst = t.AppendFormat(append(dst, "1 "...), "2006-01-02T15:04:05.000000Z ")
		for _, text := range [...]string{host, app, process, word(c.part(e, "msgid"), "", 32)} {
			dst = append(append(dst, cmp.Or(text, "-")...), ' ')
		}
		return append(dst, cmp.Or(c.structuredData(e), "-")...)
	}
	dst = t.AppendFormat(dst, "Jan _2 15:04:05 ")
	if host != "" {
		dst = append(dst, host+" "...)
	}
	switch {
	case app != "" && process != "":
		dst = append(dst, app+"["+process+"]: "...)
	case app != "":
		dst = append(dst, app+": "...)
	}
	return dst
}

// word returns at most so many bytes of a text, with an underscore for each character that would end it.
func word(text, forbidden string, most int) string {
	text = strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' || strings.ContainsRune(forbidden, r) {
			return '_'
		}
		return r
	}, text)
	return text[:min(len(text), most)]
}

func (c *codec) structuredData(e *event.Event) string {
	longest := 32
	if c.LongNames {
		longest = c.limits.EventBytes
	}
	var data []byte
	for _, element := range e.Root().Fields() {
		if element.Value.Kind() != event.KindObject || !slices.Contains(c.Structured, element.Key) {
			continue
		}
		data = append(data, "["+word(element.Key, `="]`, longest)...)
		for _, f := range element.Value.Object().Fields() {
			if !f.Value.IsNull() {
				data = appendParameter(append(data, " "+word(f.Key, `="]`, longest)+"="...), listText("", f.Value))
			}
		}
		data = append(data, ']')
	}
	return string(data)
}

func appendParameter(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for _, b := range []byte(text) {
		if b == '"' || b == '\\' || b == ']' {
			dst = append(dst, '\\')
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}
