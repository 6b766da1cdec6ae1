package graph

import (
	"cmp"
	"slices"
	"unicode/utf16"
)

// InRunOrder returns v with the entries of every Map in the order in which a plugin visits them.
// Logstash does not reorder a hash that is inside a list.
func (v Value) InRunOrder() Value {
	if v.Kind != Map {
		return v
	}
	v.Entries = slices.Clone(v.Entries)
	for i := range v.Entries {
		v.Entries[i].Value = v.Entries[i].Value.InRunOrder()
	}
	if v.Hashed {
		slices.SortStableFunc(v.Entries, hashOrder(len(v.Entries)))
		v.Hashed = false
	}
	return v
}

// InHashOrder reports whether Logstash would visit the entries of a Map, and of the Maps among
// their values, in the order in which they stand.
func (v Value) InHashOrder() bool {
	return slices.IsSortedFunc(v.Entries, hashOrder(len(v.Entries))) &&
		!slices.ContainsFunc(v.Entries, func(e Entry) bool { return !e.Value.InHashOrder() })
}

// hashOrder compares entries by their buckets in a Java HashMap of the given size. Those that share
// a bucket stay in written order.
func hashOrder(size int) func(a, b Entry) int {
	capacity := 16
	for size > capacity/4*3 {
		capacity *= 2
	}
	bucket := func(key string) uint32 {
		var hash uint32
		for _, unit := range utf16.Encode([]rune(key)) {
			hash = 31*hash + uint32(unit)
		}
		return (hash ^ hash>>16) & uint32(capacity-1)
	}
	return func(a, b Entry) int { return cmp.Compare(bucket(a.Key), bucket(b.Key)) }
}
