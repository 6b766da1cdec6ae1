package otlp

// Message names a message that can be converted to and from JSON.
type Message uint8

// The messages.
const (
	RequestMessage Message = iota
	ResultMessage
	StatusMessage
	resourceLogs
	resource
	scopeLogs
	scope
	logRecord
	keyValue
	anyValue
	arrayValue
	keyValueList
	partialSuccess
)

// kind is the type of a field.
type kind uint8

const (
	kindMessage kind = iota
	kindList         // of messages
	kindString
	kindBool
	kindInt64
	kindCount // 32 bits, without a sign
	kindSeverity
	kindFlags
	kindTime
	kindDouble
	kindBytes
	kindID
)

type field struct {
	number byte
	name   string
	kind   kind
	of     Message // for kindMessage and kindList
}

var schema = [...][]field{
	RequestMessage: {{1, "resourceLogs", kindList, resourceLogs}},
	ResultMessage:  {{1, "partialSuccess", kindMessage, partialSuccess}},
	StatusMessage:  {{1, "code", kindCount, 0}, {2, "message", kindString, 0}},
	partialSuccess: {{1, "rejectedLogRecords", kindInt64, 0}, {2, "errorMessage", kindString, 0}},
	resourceLogs:   {{1, "resource", kindMessage, resource}, {2, "scopeLogs", kindList, scopeLogs}, {3, "schemaUrl", kindString, 0}},
	resource:       {{1, "attributes", kindList, keyValue}, {2, "droppedAttributesCount", kindCount, 0}},
	scopeLogs:      {{1, "scope", kindMessage, scope}, {2, "logRecords", kindList, logRecord}, {3, "schemaUrl", kindString, 0}},
	scope: {
		{1, "name", kindString, 0}, {2, "version", kindString, 0},
		{3, "attributes", kindList, keyValue}, {4, "droppedAttributesCount", kindCount, 0},
	},
	logRecord: {
		{1, "timeUnixNano", kindTime, 0}, {2, "severityNumber", kindSeverity, 0}, {3, "severityText", kindString, 0},
		{5, "body", kindMessage, anyValue}, {6, "attributes", kindList, keyValue}, {7, "droppedAttributesCount", kindCount, 0},
		{8, "flags", kindFlags, 0}, {9, "traceId", kindID, 0}, {10, "spanId", kindID, 0},
		{11, "observedTimeUnixNano", kindTime, 0}, {12, "eventName", kindString, 0},
	},
	keyValue: {{1, "key", kindString, 0}, {2, "value", kindMessage, anyValue}},
	anyValue: {
		{1, "stringValue", kindString, 0}, {2, "boolValue", kindBool, 0}, {3, "intValue", kindInt64, 0}, {4, "doubleValue", kindDouble, 0},
		{5, "arrayValue", kindMessage, arrayValue}, {6, "kvlistValue", kindMessage, keyValueList}, {7, "bytesValue", kindBytes, 0},
	},
	arrayValue:   {{1, "values", kindList, anyValue}},
	keyValueList: {{1, "values", kindList, keyValue}},
}
