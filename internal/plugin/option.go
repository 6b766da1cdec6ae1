package plugin

import (
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/sprintf"
)

// Option describes one field of an options struct, from its tags:
//
//	opt:"name,required,advanced,stream"  stream: a codec option that reads plain as line, json as json_lines
//	opt:"name,refreshed,state"           for a File; see NamedFiles
//	help:"One or two sentences."
//	default:"text"        decoded as if written; commas separate the items of a list
//	enum:"a,b"            the allowed strings
//	min:"1" max:"65535"   the range of a number
//	unit:"ms"             what a bare number means for a time.Duration (default "s")
//	alias:"old,older"     older spellings, accepted with a warning
//	deprecated:"advice"   works, with a warning
//	ignored:"reason"      has no effect, with a warning; only for what cannot affect events
//	refused:"reason"      an error that names the option, unless its value is false or empty
//	type:"hash"           overrides the type shown in the reference
//
// A field may be a string, bool, int, int64, float64, time.Duration, Size, Secret, File,
// event.Path (empty text is the zero Path), sprintf.Template, sprintf.Field, Codec, or
// event.Value (anything, frozen); or a slice, Map or pointer of those. Embedded structs add
// their fields. Ignored and refused options can be of type struct{}.
type Option struct {
	Name, Type, Help, Default    string
	Required, Advanced, Secret   bool
	Enum, Aliases                []string
	Deprecated, Ignored, Refused string

	index []int
	tag   reflect.StructTag
	flags []string
}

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

func (Map[K, V]) isMap() {}

func isMap(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Implements(reflect.TypeFor[interface{ isMap() }]())
}

// Options describes the plugin's own options, in the order of its struct.
func (s Spec) Options() []Option { return slices.Clone(describe(s.options)) }

// CommonOptions describes the options that every component of a kind has.
func CommonOptions(kind graph.Kind) []Option { return slices.Clone(describe(commonType(kind))) }

// CommonOptions describes the options that the plugin has by being of its kind.
func (s Spec) CommonOptions() []Option {
	own := describe(s.options)
	return slices.DeleteFunc(CommonOptions(s.Kind), func(o Option) bool { return findOption(own, o.Name) != nil })
}

func findOption(options []Option, name string) *Option {
	for i := range options {
		if options[i].Name == name || slices.Contains(options[i].Aliases, name) {
			return &options[i]
		}
	}
	return nil
}

// described holds the result of readTags for each type.
var described sync.Map

// describe returns the options of a struct. They are shared, and must not be changed.
func describe(t reflect.Type) []Option {
	options, ok := described.Load(t)
	if !ok {
		options, _ = described.LoadOrStore(t, readTags(t))
	}
	return options.([]Option)
}

func readTags(t reflect.Type) []Option {
	var options []Option
	for _, f := range reflect.VisibleFields(t) {
		tag, ok := f.Tag.Lookup("opt")
		if !ok {
			continue
		}
		flags := strings.Split(tag, ",")
		o := Option{
			Name: flags[0], Type: f.Tag.Get("type"), Help: f.Tag.Get("help"), Default: f.Tag.Get("default"),
			Required: slices.Contains(flags[1:], "required"), Advanced: slices.Contains(flags[1:], "advanced"),
			Secret: holdsSecret(f.Type), Enum: splitList(f.Tag.Get("enum")), Aliases: splitList(f.Tag.Get("alias")),
			Deprecated: f.Tag.Get("deprecated"), Ignored: f.Tag.Get("ignored"), Refused: f.Tag.Get("refused"),
			index: f.Index, tag: f.Tag, flags: flags[1:],
		}
		if o.Type == "" {
			o.Type = typeName(f.Type)
		}
		options = append(options, o)
	}
	return options
}

func splitList(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(s, ",")
}

func holdsSecret(t reflect.Type) bool {
	switch {
	case isMap(t):
		return holdsSecret(t.Elem().Field(1).Type)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer:
		return holdsSecret(t.Elem())
	}
	return t == reflect.TypeFor[Secret]()
}

func typeName(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[event.Path](), reflect.TypeFor[sprintf.Field]():
		return "field"
	case reflect.TypeFor[sprintf.Template]():
		return "template"
	case reflect.TypeFor[time.Duration]():
		return "duration"
	case reflect.TypeFor[Size]():
		return "size"
	case reflect.TypeFor[File]():
		return "path"
	case reflect.TypeFor[Secret]():
		return "secret"
	case reflect.TypeFor[Codec]():
		return "codec"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.Slice:
		if isMap(t) {
			return "hash"
		}
		return "list of " + typeName(t.Elem())
	case reflect.Bool:
		return "boolean"
	case reflect.Int, reflect.Int64:
		return "integer"
	case reflect.Float64:
		return "number"
	case reflect.String:
		return "string"
	}
	return "any"
}
