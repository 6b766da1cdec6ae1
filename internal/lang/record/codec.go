package record

import (
	"net/netip"
	"strings"

	"github.com/sluice/sluice/event"
)

// Codec is implemented by a codec that decodes records. An input adds no field to those.
type Codec interface{ MakesRecords() }

// IsCodec reports whether a codec decodes records.
func IsCodec(codec any) bool {
	_, is := codec.(Codec)
	return is
}

// Is reports whether an event is a record.
func Is(e *event.Event) bool {
	_, is := e.Metadata().Get(event.TimestampKey)
	return is
}

// PeerAware is a decoder of records that can name their sender.
type PeerAware interface {
	// SetPeer says whose data follows. The network is tcp or udp.
	SetPeer(network string, peer netip.AddrPort)
}

// TellPeer calls the decoder's SetPeer, if it has one.
func TellPeer(decoder any, network string, peer netip.AddrPort) {
	if aware, ok := decoder.(PeerAware); ok {
		aware.SetPeer(network, peer)
	}
}

var attributesPath = event.MustPath(AttributesField)

// Attributes returns what Fluent Bit calls a record's metadata, or nil.
func Attributes(e *event.Event) *event.Object {
	v, _ := e.Metadata().Get("attributes")
	return v.Object()
}

// Origin returns the OpenTelemetry resource and scope of a record under those keys, or nil if it has
// neither. Only read it.
func Origin(a *event.Arena, e *event.Event) (group *event.Object) {
	for _, key := range [...]string{"resource", "scope"} {
		if v, _ := e.Metadata().Get(key); v.Kind() == event.KindObject {
			if group == nil {
				group = a.Object(2)
			}
			group.Set(a, key, v)
		}
	}
	return group
}

// SetAttributes gives a record its metadata, unless that is empty or not an object.
func SetAttributes(e *event.Event, attributes event.Value) {
	if attributes.Object().Len() > 0 {
		_ = e.Set(attributesPath, attributes) // metadata takes any value
	}
}

// Scrub returns text with an underscore for each byte that is not a letter, a digit or in also.
func Scrub(text, also string) string {
	scrubbed := []byte(text)
	for i, c := range scrubbed {
		plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !plain && strings.IndexByte(also, c) < 0 {
			scrubbed[i] = '_'
		}
	}
	return string(scrubbed)
}
