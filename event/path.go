package event

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Path is a parsed field reference, such as `message` or `[http][status]`. The zero Path names
// no field: test IsZero before using one that may be unset.
type Path struct{ p *path }

type path struct {
	class pathClass
	// steps are the keys that lead to the field from the event's root, or from its metadata.
	steps []step
	room  [3]step // the memory of steps, if it is enough
	text  string
	keys  []string
}

// step is a key, with what a look-up needs to know about it.
type step struct {
	key   string
	hash  keyHash
	index int32 // the key as a place in an array, or notAnIndex
}

const notAnIndex = math.MinInt32

func newStep(key string) step {
	h := hashKey(key)
	s := step{key: share(key, h), hash: h, index: notAnIndex}
	if key != "" && (isDigit(key[0]) || key[0] == '-' || key[0] == '+') {
		i, err := strconv.ParseInt(key, 10, 32)
		if err == nil {
			s.index = max(int32(i), notAnIndex+1)
		}
	}
	return s
}

// place reads the key as an index, where -1 is the last of n elements.
func (s *step) place(n int) (i int, isIndex bool) {
	if s.index < 0 {
		return int(s.index) + n, s.index != notAnIndex
	}
	return int(s.index), true
}

// pathClass picks out the references that Logstash treats specially.
type pathClass uint8

const (
	classTop pathClass = iota // an ordinary top-level field
	classNested
	classTimestamp
	classTags
	classBelowTags
	classMetadata // this and the next must be last
	classBelowMetadata
)

// maxPathDepth bounds the nesting that a reference, which may come from event text, can create.
const maxPathDepth = 256

// The fields that Logstash gives a meaning.
const (
	TimestampKey = "@timestamp"
	VersionKey   = "@version"
	MetadataKey  = "@metadata"
	TagsKey      = "tags"
)

// ParsePath parses a field reference. A name without brackets is one key, dots and all.
func ParsePath(ref string) (Path, error) {
	if !hasBracket(ref) {
		return newPath(ref, []string{ref}), nil
	}
	var keys []string
	depth, start := 0, 0
	for i := range len(ref) {
		closed := i > 0 && ref[i-1] == ']'
		switch c := ref[i]; {
		case c == '[' && start == i:
			depth++
			start = i + 1
		case c == ']' && depth > 0 && (start < i || closed):
			if start < i {
				keys = append(keys, ref[start:i])
			}
			depth--
			start = i + 1
		case c == '[' || c == ']' || closed:
			return Path{}, invalidPath(ref)
		}
	}
	if depth > 0 {
		return Path{}, invalidPath(ref)
	}
	if len(keys) > maxPathDepth {
		return Path{}, fmt.Errorf("field reference %.60q is more than %d levels deep", ref, maxPathDepth)
	}
	return newPath(ref, keys), nil
}

func hasBracket(ref string) bool {
	for i := range len(ref) {
		if ref[i] == '[' || ref[i] == ']' {
			return true
		}
	}
	return false
}

func invalidPath(ref string) error {
	return fmt.Errorf("%.200q is not a field reference; write name or [outer][inner]", ref)
}

// MustPath is ParsePath for references written in our own code. It panics on a malformed one.
func MustPath(ref string) Path {
	p, err := ParsePath(ref)
	if err != nil {
		panic(err)
	}
	return p
}

// PathOf returns the path through one or more keys, which may hold any character.
func PathOf(keys ...string) Path { return newPath("["+strings.Join(keys, "][")+"]", keys) }

func newPath(text string, keys []string) Path {
	top, below := classTop, classNested
	switch keys[0] {
	case TimestampKey:
		top = classTimestamp
	case TagsKey:
		top, below = classTags, classBelowTags
	case MetadataKey:
		top, below = classMetadata, classBelowMetadata
	}
	p := &path{text: text, keys: keys, class: top}
	if len(keys) > 1 {
		p.class = below
	}
	if p.class == classBelowMetadata {
		keys = keys[1:]
	}
	p.steps = slices.Grow(p.room[:0], len(keys))
	for _, key := range keys {
		p.steps = append(p.steps, newStep(key))
	}
	return Path{p}
}

// IsZero reports whether p is unset.
func (p Path) IsZero() bool { return p.p == nil }

// String returns the reference as it was written.
func (p Path) String() string {
	if p.p == nil {
		return ""
	}
	return p.p.text
}

// Keys returns the keys from the top down. Do not write to them.
func (p Path) Keys() []string {
	if p.p == nil {
		return nil
	}
	return p.p.keys
}

// Join returns the path to keys below p. Below the zero Path is the top level.
func (p Path) Join(keys ...string) Path { return PathOf(slices.Concat(p.Keys(), keys)...) }

// Equal reports whether p and q name the same field, however they are spelled.
func (p Path) Equal(q Path) bool { return slices.Equal(p.Keys(), q.Keys()) }

// Inside reports whether p is q or a field below it.
func (p Path) Inside(q Path) bool {
	n := len(q.Keys())
	return len(p.Keys()) >= n && slices.Equal(p.Keys()[:n], q.Keys())
}
