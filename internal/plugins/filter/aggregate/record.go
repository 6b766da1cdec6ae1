package aggregate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/ruby"
	disk "github.com/sluice/sluice/internal/store"
)

// A record is events in their binary form. The first names the task_id as "pattern". Either it
// describes a task, and is alone, or the event that a map became follows it.

// forms is a map as it is stored. Either form may be null. Records of earlier versions may have
// a third, "exact", which plan.restore converts.
type forms struct {
	fields  event.Value // as an event would hold it
	marshal event.Value // as Ruby's Marshal writes it
}

func (f forms) isEmpty() bool { return f.fields.IsNull() && f.marshal.IsNull() }

// formsOf returns the fields alone if they keep all of the map.
func formsOf(hash *ruby.Hash) (f forms, err error) {
	fields, err := hash.Export(nil)
	if err == nil {
		f.fields = fields.Value()
	}
	if _, plain := hash.Measure(); plain {
		return f, err
	}
	if data, failure := hash.Dump(); failure == nil {
		f.marshal, err = event.String(data), nil
	}
	return f, err
}

// hash returns the map for the built-in evaluator.
func (f forms) hash() (*ruby.Hash, error) {
	if data, ok := f.marshal.Str(); ok {
		if h, err := ruby.Undump(data); err == nil {
			return h, nil
		}
	}
	if f.fields.Object() == nil {
		return nil, errors.New("it holds objects that only a real Ruby has")
	}
	return ruby.Import(f.fields.Object())
}

func heading(fields ...event.Field) *event.Event {
	o := (*event.Arena)(nil).Object(len(fields))
	for _, f := range fields {
		if !f.Value.IsNull() {
			o.Set(nil, f.Key, f.Value)
		}
	}
	return event.Restore(nil, o, nil)
}

func taskRecord(pattern string, t *task, f forms) []byte {
	return eventops.AppendBinary(nil, heading([]event.Field{
		{Key: "pattern", Value: event.String(pattern)}, {Key: "id", Value: event.String(t.id)},
		{Key: "created", Value: event.Time(t.created)}, {Key: "created_lag", Value: event.Int(int64(t.createdLag))},
		{Key: "seen", Value: event.Time(t.seen)}, {Key: "seen_lag", Value: event.Int(int64(t.seenLag))},
		{Key: "timeout", Value: seconds(t.timeout)}, {Key: "inactivity", Value: seconds(t.inactivity)},
		{Key: "map", Value: f.fields}, {Key: "marshal", Value: f.marshal},
	}...))
}

func pushedRecord(pattern string, e *event.Event) []byte {
	return eventops.AppendBinary(nil, heading(event.Field{Key: "pattern", Value: event.String(pattern)}), e)
}

func field(e *event.Event, key string) event.Value {
	v, _ := e.Root().Get(key)
	return v
}

// taskOf returns the task that a record's first event describes, and its map.
func taskOf(e *event.Event) (*task, forms) {
	t := &task{id: field(e, "id").Detach().Text(), timeout: duration(field(e, "timeout")), inactivity: duration(field(e, "inactivity"))}
	t.created, _ = field(e, "created").Time()
	t.seen, _ = field(e, "seen").Time()
	createdLag, _ := field(e, "created_lag").Int()
	seenLag, _ := field(e, "seen_lag").Int()
	t.createdLag, t.seenLag = time.Duration(createdLag), time.Duration(seenLag)
	return t, forms{field(e, "map"), field(e, "marshal")}
}

// A file of version 1 is this line, a CRC-32 of the rest, and one run of events that describe tasks.
const version1Header = "sluice aggregate maps 1\n"

// readVersion1 returns the records of the file, or nil if it is not one of version 1.
func readVersion1(fs disk.FS, path string) (changes, error) {
	file, err := fs.Open(path)
	if err != nil {
		return nil, nil //nolint:nilerr // the journal reports it, unless the file is missing
	}
	start := make([]byte, len(version1Header))
	_, _ = file.ReadAt(start, 0) // what is not read does not match
	if err := file.Close(); err != nil || string(start) != version1Header {
		return nil, err
	}
	data, err := disk.ReadFile(fs, path)
	if err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, start)
	if len(data) < 4 || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[4:]) {
		return nil, errors.New("the file is damaged; move it away to start without its maps")
	}
	tasks, err := eventops.DecodeBinary(nil, nil, data[4:])
	records := changes{}
	for i, e := range tasks {
		records[uint64(i+1)] = eventops.AppendBinary(nil, e)
	}
	return records, err
}
