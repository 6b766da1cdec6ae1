package event

import "math"

// Weigh returns the sum of the events' sizes, and has each remember its own for Cut. The caller
// must own the events.
func (ops) Weigh(events []*Event) (bytes int) {
	for _, e := range events {
		size := e.Size()
		e.weight = int32(min(size, math.MaxInt32))
		bytes += size
	}
	return bytes
}

// Share is Weigh for events that are known to come to about so many bytes in all.
func (ops) Share(events []*Event, bytes int) {
	each := int32(bytes/max(len(events), 1) + 1)
	for _, e := range events {
		e.weight = each
	}
}

// Cut returns how many of the events, which must not be none, make a part of at most count events
// and limit bytes, and their size. An event that is larger is a part by itself. grown is the bytes
// that have been added to the events since they were weighed, as far as their arena knows.
func (ops) Cut(events []*Event, count, limit, grown int) (n, bytes int) {
	events = events[:min(count, len(events))]
	if bytes, ok := estimate(events); ok && bytes+grown < limit/2 {
		return len(events), bytes
	}
	for _, e := range events {
		size := e.Size()
		if n > 0 && bytes+size > limit {
			break
		}
		n, bytes = n+1, bytes+size
	}
	return n, bytes
}

// sampleEvery is how many events go to each one that estimate measures.
const sampleEvery = 16

// estimate spares measuring every event of an ordinary batch a second time. It takes the larger of
// what the events weighed and what a sample of them comes to now, and fails if one was not weighed.
func estimate(events []*Event) (bytes int, ok bool) {
	weighed, sampled, samples := 0, 0, 0
	for _, e := range events {
		if e.weight == 0 {
			return 0, false
		}
		weighed += int(e.weight)
	}
	for i := 0; i < len(events); i += sampleEvery {
		sampled += events[i].Size()
		samples++
	}
	return max(weighed, sampled/samples*len(events)), true
}
