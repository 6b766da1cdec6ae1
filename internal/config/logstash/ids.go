package logstash

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/graph"
)

// Metric series are named after generated ids, so how they are derived must not change.

// baseID returns the vertex's name and 16 bits of a digest of its content. Layout, the order of
// options and anything that may be a secret play no part.
func baseID(v *graph.Vertex) string {
	content := appendEntries([]byte(v.Component), v.Options)
	for _, arm := range v.Arms {
		if arm.Condition != graph.Else {
			content = append(append(content, 0), strings.Join(strings.Fields(arm.Condition), "")...)
		}
	}
	h := fnv.New32a()
	h.Write(content)
	sum := h.Sum32()
	return fmt.Sprintf("%s-%04x", v.Name(), uint16(sum>>16^sum))
}

// twinID returns the id of the nth vertex, from 1, that has the given base.
func twinID(base string, n int) string {
	if n == 1 {
		return base
	}
	return base + "-" + strconv.Itoa(n)
}

func appendEntries(dst []byte, entries []graph.Entry) []byte {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b graph.Entry) int { return strings.Compare(a.Key, b.Key) })
	for _, e := range entries {
		dst = append(append(dst, 1), e.Key...)
		if !graph.SecretName(e.Key) {
			dst = appendValue(dst, e.Value)
		}
	}
	return dst
}

func appendValue(dst []byte, v graph.Value) []byte {
	text := v.Text
	if _, address, isURL := strings.Cut(text, "://"); isURL { // credentials come before an @ or in the query
		text, _, _ = strings.Cut(address[strings.LastIndexByte(address, '@')+1:], "?")
	}
	dst = append(append(dst, 0), text...)
	for i, item := range v.Items {
		if i%2 == 0 || !graph.SecretName(v.Items[i-1].Text) { // a flat list may stand for a hash
			dst = appendValue(dst, item)
		}
	}
	return appendEntries(dst, v.Entries)
}
