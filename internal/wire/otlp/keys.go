package otlp

// The fields of an event that stand for those of a Record, besides @timestamp, KeyAttributes and KeyDropped.
const (
	// KeyMessage holds a body that is text, and KeyBody any other.
	KeyMessage        = "message"
	KeyBody           = "body"
	KeyObserved       = "observed_timestamp"
	KeySeverityText   = "severity_text"
	KeySeverityNumber = "severity_number"
	KeyTraceID        = "trace_id"
	KeySpanID         = "span_id"
	KeyFlags          = "trace_flags"
	KeyEventName      = "event_name"
	KeyResource       = "resource"
	KeyScope          = "scope"
	// KeyTimestamp is the time in the metadata of a Fluent Bit record.
	KeyTimestamp = "timestamp"
	// KeyUntimed, in the metadata, says that the record had no time, and that @timestamp is the observed one.
	KeyUntimed = "untimed"
)
