package load

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Option describes one field of an options struct, from the tags that package plugin lists.
type Option struct {
	Name, Type, Help, Default    string
	Required, Advanced, Secret   bool
	Enum, Aliases                []string
	Deprecated, Ignored, Refused string

	index []int
	tag   reflect.StructTag
	flags []string
}

func isMap(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.PkgPath() == reflect.TypeFor[plugin.Size]().PkgPath() && strings.HasPrefix(t.Name(), "Map[")
}

// OptionsOf describes the plugin's own options, in the order of its struct.
func OptionsOf(s plugin.Spec) []Option { return slices.Clone(describe(optionsType(s))) }

func optionsType(s plugin.Spec) reflect.Type {
	options, _ := s.Private(private.Key{})
	return options
}

// CommonOptions describes the options that every component of a kind has.
func CommonOptions(kind plugin.Kind) []Option { return slices.Clone(describe(commonType(kind))) }

// CommonOptionsOf describes the options that the plugin has by being of its kind.
func CommonOptionsOf(s plugin.Spec) []Option {
	own := describe(optionsType(s))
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
	return t == reflect.TypeFor[plugin.Secret]()
}

func typeName(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[event.Path](), reflect.TypeFor[event.PathTemplate]():
		return "field"
	case reflect.TypeFor[event.Template]():
		return "template"
	case reflect.TypeFor[time.Duration]():
		return "duration"
	case reflect.TypeFor[plugin.Size]():
		return "size"
	case reflect.TypeFor[plugin.File]():
		return "path"
	case reflect.TypeFor[plugin.Secret]():
		return "secret"
	case reflect.TypeFor[plugin.Codec]():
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

// Tag returns one of the option's tags as it was declared, such as "min", or "" if it has none.
func (o Option) Tag(key string) string { return o.tag.Get(key) }
