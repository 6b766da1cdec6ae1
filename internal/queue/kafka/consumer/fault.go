package consumer

import (
	"encoding/base64"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
)

// The faults that a record can have.
var (
	// ErrCut is a record whose end is missing.
	ErrCut = errors.New("the record is larger than limits.event_bytes or limits.decompressed_bytes allows, and is cut")
	// ErrUnreadable is a record that stands for the rest of a batch. Its value is the whole batch as
	// Kafka stores it, and its offset is the batch's last.
	ErrUnreadable = errors.New("the batch cannot be unpacked")
)

// Describe returns an object with the place and the bytes of a record that cannot be read.
func Describe(r *kgo.Record) event.Value {
	o := new(event.Object)
	o.Set(nil, "topic", event.String(r.Topic))
	o.Set(nil, "partition", event.Int(int64(r.Partition)))
	o.Set(nil, "offset", event.Int(r.Offset))
	o.Set(nil, "key_base64", event.String(base64.StdEncoding.EncodeToString(r.Key)))
	o.Set(nil, "value_base64", event.String(base64.StdEncoding.EncodeToString(r.Value)))
	return o.Value()
}
