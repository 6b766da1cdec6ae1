package eventops

import "github.com/sluice/sluice/event"

// PackedSize estimates the bytes of events in MessagePack, which is how Fluent Bit counts them. It
// measures a few that are spread over the batch.
func PackedSize(events []*event.Event) int64 {
	const samples, timeAndMetadata = 8, 13
	var bytes, measured int64
	for i := 0; i < len(events); i += (len(events) + samples - 1) / samples {
		bytes += timeAndMetadata + packedSize(events[i].Root().Value())
		measured++
	}
	return bytes * int64(len(events)) / max(measured, 1)
}

// packedSize takes every header for one byte, and every number for five.
func packedSize(v event.Value) int64 {
	bytes := int64(1)
	switch v.Kind() {
	case event.KindNull, event.KindBool:
	case event.KindString:
		bytes += int64(len(v.Text()))
	case event.KindArray:
		for _, item := range v.Items() {
			bytes += packedSize(item)
		}
	case event.KindObject:
		for _, f := range v.Object().Fields() {
			bytes += 1 + int64(len(f.Key)) + packedSize(f.Value)
		}
	default:
		bytes += 4
	}
	return bytes
}
