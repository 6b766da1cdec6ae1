package plugin

import "log/slog"

// Size is a number of bytes, written as a number or as text such as "64kb" or "1 GiB".
type Size int64

// File is the path of a file or folder that must exist at load.
type File string

// Secret is text that prints masked. Convert it to string to use it.
type Secret string

const mask = "<hidden>"

func (Secret) String() string { return mask }

// GoString masks the secret under %#v.
func (Secret) GoString() string { return mask }

// LogValue masks the secret in logs.
func (Secret) LogValue() slog.Value { return slog.StringValue(mask) }

// MarshalText masks the secret in JSON.
func (Secret) MarshalText() ([]byte, error) { return []byte(mask), nil }

// Map is a hash option, in written order. It may also be written as a flat list of keys and
// values, in which the values of a repeated key gather into a list.
type Map[K, V any] []Pair[K, V]

// Pair is one entry of a Map.
type Pair[K, V any] struct {
	Key   K
	Value V
}
