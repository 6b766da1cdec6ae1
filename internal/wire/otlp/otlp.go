// Package otlp is the OpenTelemetry protocol for logs: its protobuf messages, their JSON form, and
// gRPC's framing and statuses.
//
// Protobuf is read straight into event values and written straight from them, with no generated
// types between. JSON is converted to and from protobuf, so that there is only one mapping.
package otlp

import (
	"encoding/hex"
	"math"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
)

// Where logs are sent.
const (
	HTTPPath = "/v1/logs"
	GRPCPath = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
)

// The content types.
const (
	TypeProtobuf = "application/x-protobuf"
	TypeJSON     = "application/json"
	TypeGRPC     = "application/grpc"
)

// BytesKey is the one key of an object that stands for bytes, which events have no type for. Its
// value is their base64.
const BytesKey = "@bytes"

// The keys in a Record's Resource and Scope.
const (
	KeyName       = "name"
	KeyVersion    = "version"
	KeyAttributes = "attributes"
	KeyDropped    = "dropped_attributes_count"
	KeySchemaURL  = "schema_url"
)

// Record is one log record. A zero field is one that was not sent.
type Record struct {
	// Time and Observed are nanoseconds since 1970.
	Time, Observed                 uint64
	SeverityNumber, Flags, Dropped uint32
	SeverityText, EventName        string
	// TraceID and SpanID are hexadecimal.
	TraceID, SpanID string
	Body            event.Value
	Attributes      *event.Object
	// Resource has attributes, dropped_attributes_count and schema_url. Scope has those, and name
	// and version.
	Resource, Scope *event.Object
}

// The bytes of a trace's id and of a span's.
const (
	TraceIDBytes = 16
	SpanIDBytes  = 8
)

// ID returns the text in v, and whether it is the hexadecimal form of size bytes, which is
// TraceIDBytes or SpanIDBytes.
func ID(v event.Value, size int) (string, bool) {
	text, _ := v.Str()
	if len(text) != 2*size {
		return "", false
	}
	var room [TraceIDBytes]byte
	if _, err := hex.Decode(room[:], []byte(text)); err != nil {
		return "", false
	}
	return text, true
}

// Count returns the integer in v, and whether it fits 32 bits without a sign.
func Count(v event.Value) (uint32, bool) {
	n, ok := v.Int()
	if !ok || n < 0 || n > math.MaxUint32 {
		return 0, false
	}
	return uint32(n), true
}

// Time returns nanoseconds since 1970 as a timestamp.
func Time(nanos uint64) event.Value { return event.Unix(int64(nanos/1e9), int64(nanos%1e9)) }

// Nanos is the reverse of Time. It fails for a time before 1970 or after 2554.
func Nanos(t time.Time) (uint64, bool) {
	seconds := t.Unix()
	if seconds < 0 || seconds >= math.MaxUint64/1_000_000_000 {
		return 0, false
	}
	return uint64(seconds)*1e9 + uint64(t.Nanosecond()), true
}

// MaxSeverity is the highest number of a severity.
const MaxSeverity = 24

// Severity returns the number for the name of a level, such as WARN, error2 or notice, or 0.
func Severity(name string) uint32 {
	var finer uint32
	last := len(name) - 1
	if last > 0 && '2' <= name[last] && name[last] <= '4' {
		name, finer = name[:last], uint32(name[last]-'1')
	}
	for _, level := range levels {
		if len(name) == len(level.name) && strings.EqualFold(name, level.name) {
			return min(level.number+finer, MaxSeverity)
		}
	}
	return 0
}

// levels has OpenTelemetry's own names, and the numbers that its data model gives those of syslog and Java.
var levels = [...]struct {
	name   string
	number uint32
}{
	{"info", 9}, {"warn", 13}, {"error", 17}, {"debug", 5}, {"trace", 1}, {"fatal", 21},
	{"information", 9}, {"informational", 9}, {"notice", 10}, {"warning", 13}, {"err", 17}, {"severe", 17},
	{"crit", 18}, {"critical", 18}, {"alert", 19}, {"emerg", 21}, {"emergency", 21}, {"panic", 21},
}
