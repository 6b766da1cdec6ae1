package fluent

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/unpack"
)

// ErrNotMessage says that MessagePack does not have the shape of a message.
var ErrNotMessage = errors.New("this is not a message of the forward protocol")

// Envelope is a message whose entries are not decoded yet.
type Envelope struct {
	Tag     string
	Entries []byte
	// Bare says that Entries is one time and one record, not in an array.
	Bare bool
	// Chunk is what to acknowledge, or null.
	Chunk event.Value
	// Decompress is nil unless Entries are compressed.
	Decompress func([]byte, unpack.Bounds) ([]byte, error)
}

// Parse reads the outside of a message in any of the four modes.
func Parse(frame []byte) (m Envelope, err error) {
	n, rest, err := msgp.ReadArrayHeaderBytes(frame)
	if err != nil || n < 2 || n > 4 || !isText(rest) {
		return m, ErrNotMessage
	}
	small := Decoder{Nesting: 8}
	tag, rest, err := small.Next(rest)
	if err != nil {
		return m, err
	}
	m.Tag = tag.Text()
	second, after, err := Split(rest)
	packed := isText(second)
	switch {
	case err != nil:
	case packed:
		m.Entries, _, err = msgp.ReadBytesZC(second)
		if err != nil {
			m.Entries, _, err = msgp.ReadStringZC(second)
		}
	case msgp.NextType(second) == msgp.ArrayType:
		_, m.Entries, err = msgp.ReadArrayHeaderBytes(second)
	default:
		_, after, err = Split(after)
		m.Entries, m.Bare = rest[:len(rest)-len(after)], true
	}
	if err != nil {
		return m, ErrNotMessage
	} else if len(after) == 0 {
		return m, nil
	}
	const maxOptions = 1 << 20
	small.Binary = true // the chunk goes back as it came
	v, _, err := small.Next(after[:min(len(after), maxOptions)])
	if err != nil {
		return m, err
	}
	options := v.Object()
	if signal, _ := options.Get("fluent_signal"); signal.Text() != "" && signal.Text() != "0" {
		return m, errors.New("Fluent Bit sent metrics or traces, and only logs are taken") //nolint:staticcheck // a name
	}
	m.Chunk, _ = options.Get("chunk")
	switch compressed, _ := options.Get("compressed"); {
	case !packed || compressed.Text() == "" || compressed.Text() == "text":
	case compressed.Text() == "gzip":
		m.Decompress = unpack.Gzip
	case compressed.Text() == "zstd":
		m.Decompress = unpack.Zstd
	default:
		err = fmt.Errorf("the compression %.20q is not supported; use gzip or zstd", compressed.Text())
	}
	return m, err
}

func isText(value []byte) bool {
	kind := msgp.NextType(value)
	return kind == msgp.StrType || kind == msgp.BinType
}

// EntryTime returns the instant that an entry's first value gives, or else now. It reports false for
// an entry that is no record.
func EntryTime(at, now event.Value) (_ event.Value, isRecord bool) {
	if header := at.Items(); len(header) > 0 { // Fluent Bit's [time, metadata]
		return timeOf(header[0], now), !isGroupMarker(header[0])
	}
	return timeOf(at, now), true
}

// RecordTime is EntryTime as Fluent Bit reads it, which does not round a fraction to microseconds.
func RecordTime(at, now event.Value) event.Value {
	if header := at.Items(); len(header) > 0 {
		at = header[0]
	}
	if !at.IsNumber() || !(at.Float() >= 0 && at.Float() < year10000) {
		return timeOf(at, now)
	}
	seconds, fraction := math.Modf(at.Float())
	return event.Unix(int64(seconds), int64(fraction*1e9))
}

// EntryMetadata returns the metadata that Fluent Bit puts beside an entry's time, or null.
func EntryMetadata(at event.Value) event.Value {
	if header := at.Items(); len(header) > 1 {
		return header[1]
	}
	return event.Null()
}

// isGroupMarker reports whether the time is -1 or -2, with which Fluent Bit encloses a group of logs.
func isGroupMarker(at event.Value) bool {
	seconds, _ := at.Int()
	if t, ok := at.Time(); ok {
		seconds = int64(int32(t.Unix()))
	}
	return seconds == -1 || seconds == -2
}

const year10000 = 253402300800

func timeOf(at, now event.Value) event.Value {
	if at.Kind() == event.KindTime {
		return at
	}
	if !at.IsNumber() || !(at.Float() > 0 && at.Float() < year10000) {
		return now
	}
	seconds, fraction := math.Modf(at.Float())
	return event.Time(time.Unix(int64(seconds), int64(math.Round(fraction*1e6))*1e3))
}
