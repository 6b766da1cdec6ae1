package load

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// decoder gives one option its type, with Logstash's coercions: one value for a list, a list of
// one for a value, a flat list for a hash, and text for a number or boolean.
type decoder struct {
	loader *Loader
	env    *Site
	option *Option
	// hidden keeps the value out of messages: it is a secret, or came from a variable.
	hidden bool
	// unknown says that the value has an unset variable, in a component that is left out anyway.
	unknown bool
}

// decodeOption expands variables in v, and stores it in the option's field of options.
func (l *Loader) decodeOption(env *Site, o *Option, options reflect.Value, v graph.Value) {
	d := decoder{loader: l, env: env, option: o, hidden: o.Secret}
	dst := options.FieldByIndex(o.index)
	before := len(*env.Problems)
	switch dst.Type() {
	case reflect.TypeFor[plugin.Codec](): // which expands its own name and options
	case reflect.TypeFor[plugin.Map[string, plugin.Codec]]():
		v = d.expandKeys(v)
	default:
		v = d.expand(v.InRunOrder())
	}
	if len(*env.Problems) == before && !d.unknown {
		d.decode(dst, v)
	}
}

func (d *decoder) want(v graph.Value, what string) *plugin.Problem {
	got := "the value given"
	switch {
	case v.Kind == graph.List:
		got = "a list of " + strconv.Itoa(len(v.Items))
	case v.Kind == graph.Map:
		got = "a hash"
	case v.Kind == graph.Null:
		got = "nothing"
	case !d.hidden:
		got = strconv.Quote(v.Text)
	}
	p := d.env.Errorf(plugin.CodeInvalidOption, v.Pos, "%s takes %s, not %s", d.option.Name, what, got)
	p.Hint = d.option.Help
	return p
}

func (d *decoder) decode(dst reflect.Value, v graph.Value) {
	switch t := dst.Type(); {
	case t == reflect.TypeFor[event.Value]():
		dst.Set(reflect.ValueOf(ValueOf(v).Freeze()))
	case t == reflect.TypeFor[plugin.Codec]():
		d.codec(dst, v)
	case t.Kind() == reflect.Pointer:
		dst.Set(reflect.New(t.Elem()))
		d.decode(dst.Elem(), v)
	case isMap(t):
		entries := d.entries(v)
		dst.Set(reflect.MakeSlice(t, len(entries), len(entries)))
		for i, entry := range entries {
			d.decode(dst.Index(i).Field(0), graph.Value{Kind: graph.String, Text: entry.Key, Pos: entry.Pos})
			d.decode(dst.Index(i).Field(1), entry.Value)
		}
	case t.Kind() == reflect.Slice:
		items := v.Items
		if v.Kind != graph.List && v.Kind != graph.Null {
			items = []graph.Value{v}
		}
		dst.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			d.decode(dst.Index(i), item)
		}
	case v.Kind == graph.List && len(v.Items) == 1:
		d.decode(dst, v.Items[0])
	case v.Kind == graph.List || v.Kind == graph.Map || v.Kind == graph.Null:
		d.want(v, "one "+typeName(t))
	default:
		if v.Kind == graph.Number {
			v.Text = ValueOf(v).Text()
		}
		d.scalar(dst, v)
	}
}

// entries returns the pairs of a hash, or of the flat list that stands for one.
func (d *decoder) entries(v graph.Value) []graph.Entry {
	if v.Kind == graph.Map || v.Kind == graph.Null {
		return v.Entries
	}
	if v.Kind != graph.List || len(v.Items)%2 != 0 {
		d.want(v, "a hash, or a list of keys and values in pairs")
		return nil
	}
	var entries []graph.Entry
	index := map[string]int{}
	for pair := range slices.Chunk(v.Items, 2) {
		key := ValueOf(pair[0]).Text()
		i, repeated := index[key]
		if !repeated {
			index[key], entries = len(entries), append(entries, graph.Entry{Key: key, Value: pair[1], Pos: pair[0].Pos})
		} else if old := &entries[i].Value; old.Kind == graph.List {
			old.Items = append(slices.Clip(old.Items), pair[1])
		} else {
			*old = graph.Value{Kind: graph.List, Items: []graph.Value{*old, pair[1]}, Pos: old.Pos}
		}
	}
	return entries
}

func (d *decoder) scalar(dst reflect.Value, v graph.Value) {
	var err error
	switch p := dst.Addr().Interface().(type) {
	case *event.Path:
		if v.Text == "" && !d.option.Required && !strings.HasPrefix(d.option.Type, "list") && d.option.Type != "hash" {
			return
		}
		if *p, err = event.ParsePath(v.Text); err != nil {
			d.want(v, "a field reference").Hintf("write name or [outer][inner]")
		}
	case *event.Template:
		*p = d.env.Template(v.Text)
		d.env.warnMalformed(v.Pos, p.Err())
	case *event.PathTemplate:
		*p = d.env.TemplatedField(v.Text)
		d.env.warnMalformed(v.Pos, p.Err())
	case *plugin.Size:
		if *p, err = ParseSize(v.Text); err != nil {
			d.want(v, err.Error())
		} else {
			d.inRange(v, float64(*p))
		}
	case *time.Duration:
		unit := time.Second
		if d.option.tag.Get("unit") == "ms" {
			unit = time.Millisecond
		}
		if *p, err = ParseDuration(v.Text, unit); err != nil {
			d.want(v, err.Error())
		} else {
			d.inRange(v, float64(*p)/float64(unit))
		}
	case *plugin.File:
		if *p = plugin.File(v.Text); d.env.Sandbox && *d.env.skipped == "" {
			d.env.Skip(d.option.Name + " names a file")
		}
		if *d.env.skipped != "" {
			return
		}
		if _, err := os.Stat(v.Text); err != nil {
			if cause, ok := errors.AsType[*fs.PathError](err); ok {
				err = cause.Err
			}
			d.env.Errorf(plugin.CodeMissingFile, v.Pos, "%s names %q: %v", d.option.Name, v.Text, err).
				Hintf("check the path; a relative one starts from the working folder")
		}
	default:
		d.basic(dst, v)
	}
}

func (d *decoder) basic(dst reflect.Value, v graph.Value) {
	switch dst.Kind() {
	case reflect.String:
		if enum := d.option.Enum; enum != nil && !slices.Contains(enum, v.Text) {
			d.want(v, "one of "+strings.Join(enum, ", ")).Hintf("%s", spelling.Hint(v.Text, enum, d.option.Help))
		}
		dst.SetString(v.Text)
	case reflect.Bool:
		if v.Text != "true" && v.Text != "false" {
			d.want(v, "true or false")
		}
		dst.SetBool(v.Text == "true")
	case reflect.Int, reflect.Int64:
		n, err := strconv.ParseInt(strings.TrimSuffix(v.Text, ".0"), 10, dst.Type().Bits())
		if err != nil {
			d.want(v, "a whole number")
			return
		}
		d.inRange(v, float64(n))
		dst.SetInt(n)
	case reflect.Float64:
		n, err := strconv.ParseFloat(v.Text, 64)
		if err != nil || math.IsNaN(n) {
			d.want(v, "a number")
			return
		}
		d.inRange(v, n)
		dst.SetFloat(n)
	default:
		panic("plugin: option " + d.option.Name + " has the unsupported type " + dst.Type().String())
	}
}

func (d *decoder) inRange(v graph.Value, n float64) {
	if least, ok := d.option.tag.Lookup("min"); ok && n < event.ToFloat(least) {
		d.want(v, "at least "+least)
	}
	if most, ok := d.option.tag.Lookup("max"); ok && n > event.ToFloat(most) {
		d.want(v, "at most "+most)
	}
}

func (env *Site) warnMalformed(at plugin.Pos, err error) {
	if err != nil {
		env.Warnf(plugin.CodeSuspicious, at, "%v", err).Hintf("as in Logstash, this fails for every event that reaches it")
	}
}
