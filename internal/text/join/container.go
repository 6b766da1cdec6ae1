package join

import (
	"strings"
	"time"

	"github.com/sluice/sluice/event"
)

// Entry is one line of a container's log file.
type Entry struct {
	// Time is as written, and Stream is stdout or stderr.
	Time, Stream string
	// Flag is P if the container's line goes on in the stream's next entry, and else F.
	Flag string
	Text string
}

// ParseCRI reads a line as containerd and CRI-O write it: TIME STREAM FLAG TEXT.
func ParseCRI(line string) (e Entry, ok bool) {
	var rest string
	e.Time, rest, _ = strings.Cut(line, " ")
	switch {
	case e.Time == "":
		return e, false
	case strings.HasPrefix(rest, "stdout "):
		e.Stream = "stdout"
	case strings.HasPrefix(rest, "stderr "):
		e.Stream = "stderr"
	default:
		return e, false
	}
	flags, text, _ := strings.Cut(rest[len("stdout "):], " ")
	e.Flag, _, _ = strings.Cut(flags, ":") // the format leaves room for more flags
	e.Text = text
	return e, e.Flag == "F" || e.Flag == "P"
}

// ParseDocker reads a line of Docker's json-file driver. It also returns all of its fields.
func ParseDocker(json *event.JSONDecoder, a *event.Arena, line string) (e Entry, fields *event.Object, ok bool) {
	if !strings.HasPrefix(line, "{") {
		return e, nil, false
	}
	v, err := json.Parse(a, line)
	if err != nil {
		return e, nil, false
	}
	fields = v.Object()
	e.Text, ok = textOf(fields, "log")
	e.Stream, _ = textOf(fields, "stream")
	e.Time, _ = textOf(fields, "time")
	e.Flag = "P"
	if strings.HasSuffix(e.Text, "\n") {
		e.Flag = "F"
	}
	return e, fields, ok
}

// When returns the entry's time, or null if that cannot be read.
func (e Entry) When() event.Value {
	t, err := time.Parse(time.RFC3339Nano, e.Time)
	if err != nil {
		return event.Null()
	}
	return event.Time(t)
}

func textOf(fields *event.Object, key string) (string, bool) {
	v, _ := fields.Get(key)
	return v.Str()
}
