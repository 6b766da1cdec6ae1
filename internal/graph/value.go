package graph

import (
	"slices"
	"strconv"

	"github.com/sluice/sluice/plugin"
)

// ValueKind is how an option's value was written.
type ValueKind uint8

// The kinds of written value. The Logstash language has no Null or Bool: its true is a String.
const (
	Null ValueKind = iota
	String
	Number
	Bool
	List
	Map
)

// Value is an option's value as it was written, before any plugin gave it a type. A codec is its
// name, or a Map from its name to the Map of its options.
type Value struct {
	Kind ValueKind
	// Text is a String's content, a Number in decimal (with a point or exponent if and only if it
	// is a float), or "true" or "false".
	Text string
	// Verbatim says that the source holds Text unchanged, after one opening quote at Pos. So a
	// place in Text can be found in the source.
	Verbatim bool
	// Hashed says that a Map is a hash of the Logstash language, whose entries are not visited in
	// their written order. See InRunOrder.
	Hashed bool
	// Paired says that a List stands for a Map: its items are keys and values in turn.
	Paired  bool
	Items   []Value
	Entries []Entry
	Pos     plugin.Pos
}

// Equal reports whether two values are written alike, wherever that is.
func (v Value) Equal(other Value) bool {
	return v.Kind == other.Kind && v.Text == other.Text && slices.EqualFunc(v.Items, other.Items, Value.Equal) &&
		slices.EqualFunc(v.Entries, other.Entries, func(a, b Entry) bool { return a.Key == b.Key && a.Value.Equal(b.Value) })
}

// Entry is an option, or one pair of a Map.
type Entry struct {
	Key   string
	Value Value
	// Pos is the place of the key.
	Pos plugin.Pos
}

// Find returns the entry with the given key, or nil.
func Find(entries []Entry, key string) *Entry {
	for i := range entries {
		if entries[i].Key == key {
			return &entries[i]
		}
	}
	return nil
}

// ParseWeight returns the weight of a shard, or 0 if it added an error to problems.
func ParseWeight(v Value, problems *plugin.Problems) int {
	const most = 1_000_000
	n, err := strconv.Atoi(v.Text)
	if err != nil || n < 1 || n > most {
		problems.Errorf(plugin.CodeInvalidOption, v.Pos, "weight takes a whole number from 1 to %d", most)
		return 0
	}
	return n
}
