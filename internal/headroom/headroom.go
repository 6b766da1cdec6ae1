// Package headroom keeps one very large buffer from taking the process past its memory limit.
package headroom

import (
	"runtime"
	"runtime/debug"

	"github.com/sluice/sluice/event"
)

// Large is the size from which a buffer is worth allocating with care.
const Large = 1 << 20

// Make collects the garbage first if a buffer of that size is a large part of the heap's limit.
// Go only starts a collection at such an allocation, so the buffer would come on top of the garbage.
func Make(bytes int) {
	if bytes >= Large && int64(bytes) > debug.SetMemoryLimit(-1)/16 {
		runtime.GC()
	}
}

// Grow gives dst room for the encoding of e in one step, if e is large. Growing by append would
// hold several copies at once. Calling it for the first event of a batch is enough, since the engine
// gives the largest events a batch of their own.
func Grow(dst []byte, e *event.Event) []byte {
	if bytes := e.Size(); bytes < Large || bytes <= cap(dst)-len(dst) {
		return dst
	}
	const spare = 64 << 10 // for what goes around it, and what an encoder asks for beyond its need
	size := len(dst) + jsonBytes(e.Root().Value()) + spare
	if size <= cap(dst) {
		return dst
	}
	Make(size)
	return append(make([]byte, 0, size), dst...)
}

// jsonBytes estimates the length of v as JSON.
func jsonBytes(v event.Value) int {
	switch v.Kind() {
	case event.KindString:
		text, _ := v.Str()
		return textBytes(text)
	case event.KindArray, event.KindObject:
		bytes := 3
		for _, item := range v.Items() {
			bytes += jsonBytes(item)
		}
		for _, f := range v.Object().Fields() {
			bytes += textBytes(f.Key) + jsonBytes(f.Value)
		}
		return bytes
	}
	return len(v.Text()) + 5
}

func textBytes(text string) int {
	bytes := len(text) + 3
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\' || c == '\n' || c == '\r' || c == '\t':
			bytes++
		case c < ' ':
			bytes += 5
		}
	}
	return bytes
}
