// Package parser is Fluent Bit's parsers, which turn a text into the fields and the time of a record.
package parser

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Parser is safe for concurrent use.
type Parser struct {
	// Name is the one in its definition, if that has one.
	Name string

	format   string
	read     func(a *event.Arena, text string) *event.Object
	types    map[string]string
	decoders []decoder
	clock    *clock // nil without a time_format
	timeKey  string
	keepTime bool
	json     sync.Pool
}

// Keys are those of a definition.
func Keys() []string {
	return []string{
		"name", "format", "regex", "skip_empty_values", "logfmt_no_bare_keys", "types", "decoders",
		"time_key", "time_format", "time_keep", "time_strict", "time_offset", "time_zone", "time_system_timezone",
	}
}

// definition holds the written values of a parser's keys.
type definition struct{ *event.Object }

func (d definition) text(key string) string {
	v, _ := d.Get(key)
	return v.Text()
}

func (d definition) flag(key string, fallback bool) bool {
	if d.text(key) == "" {
		return fallback
	}
	return d.text(key) == "true"
}

// New builds the parser that an option defines: the name of a ready-made one, or a hash with Keys.
func New(written event.Value, limits plugin.Limits) (*Parser, error) {
	if name, isName := written.Str(); isName {
		ready := ReadyMade()
		if written = ready[name]; written.IsNull() {
			names := slices.Sorted(maps.Keys(ready))
			return nil, fmt.Errorf("there is no parser %q; %s", name, spelling.Hint(name, names, "the ready-made ones are "+strings.Join(names, ", ")))
		}
	}
	d := definition{written.Object()}
	for _, f := range d.Fields() {
		if !slices.Contains(Keys(), f.Key) {
			return nil, fmt.Errorf("a parser has no key %q; %s", f.Key, spelling.Hint(f.Key, Keys(), "it has "+strings.Join(Keys(), ", ")))
		}
	}
	p := &Parser{Name: d.text("name"), format: d.text("format"), timeKey: cmp.Or(d.text("time_key"), "time"), keepTime: d.flag("time_keep", false)}
	p.json.New = func() any { return limits.JSON(false) }
	if err := errors.Join(p.setFormat(d, limits), p.setTypes(d), p.setDecoders(d), p.setClock(d)); err != nil {
		return nil, fmt.Errorf("the parser %s: %w", cmp.Or(p.Name, "here"), err)
	}
	return p, nil
}

// List is New for an option that holds one definition, a list of them, or nothing.
func List(written event.Value, limits plugin.Limits) ([]*Parser, error) {
	definitions := written.Items()
	if written.Kind() != event.KindArray && !written.IsNull() {
		definitions = []event.Value{written}
	}
	parsers := make([]*Parser, len(definitions))
	for i, d := range definitions {
		p, err := New(d, limits)
		if err != nil {
			return nil, err
		}
		parsers[i] = p
	}
	return parsers, nil
}

func (p *Parser) setFormat(d definition, limits plugin.Limits) error {
	switch p.format {
	case "json":
		p.read = p.readJSON
	case "ltsv":
		p.read = readLTSV
	case "logfmt":
		bareKeys := !d.flag("logfmt_no_bare_keys", false)
		p.read = func(a *event.Arena, text string) *event.Object { return readLogfmt(a, text, bareKeys, p.types != nil) }
	case "regex":
		pattern, err := record.Compile(d.text("regex"), limits.RegexSteps)
		if err != nil {
			return err
		}
		if strings.Join(pattern.GroupNames(), "") == "" {
			return errors.New("its regex has no named group, such as (?<level>\\w+)")
		}
		skipEmpty := d.flag("skip_empty_values", true)
		p.read = func(a *event.Arena, text string) *event.Object { return readGroups(a, text, pattern, skipEmpty) }
	default:
		return errors.New("its format is json, regex, logfmt or ltsv")
	}
	return nil
}

// Parse returns the fields of a text, which may point into it, and its time or null. A time that
// cannot be read stays among the fields, but as in Fluent Bit, logfmt or ltsv with one is not parsed.
func (p *Parser) Parse(a *event.Arena, text string) (fields *event.Object, time event.Value, ok bool) {
	fields = p.read(a, text)
	if fields == nil {
		return nil, time, false
	}
	if p.format == "json" { // whose time may come from a decoder
		p.decode(a, fields)
		time, _ = p.takeTime(fields)
		return fields, time, true
	}
	time, unreadable := p.takeTime(fields)
	if p.format != "regex" && (unreadable || fields.Len() == 0) {
		return nil, event.Null(), false
	}
	p.convert(a, fields)
	p.decode(a, fields)
	return fields, time, true
}

// takeTime returns the time among the fields, or null, and removes its field unless that is to be kept.
func (p *Parser) takeTime(fields *event.Object) (time event.Value, unreadable bool) {
	if p.clock == nil {
		return time, false
	}
	written, _ := fields.Get(p.timeKey)
	stamp, _ := written.Str()
	if stamp == "" {
		return time, false
	}
	time = p.clock.read(stamp)
	if !time.IsNull() && !p.keepTime {
		fields.Delete(p.timeKey)
	}
	return time, time.IsNull()
}

func (p *Parser) readJSON(a *event.Arena, text string) *event.Object {
	if !strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), "{") {
		return nil
	}
	decoder := p.json.Get().(*event.JSONDecoder)
	defer p.json.Put(decoder)
	v, rest, err := record.NextJSON(decoder, a, text)
	if err != nil || rest != "" {
		return nil
	}
	return v.Object()
}

func readGroups(a *event.Arena, text string, pattern *record.Regexp, skipEmpty bool) (fields *event.Object) {
	var s record.Search // a text on which it gives up stays as it is, like any other that does not match
	s.Find(pattern, text, func(m *regex.Matcher) {
		names := pattern.GroupNames()
		fields = a.Object(len(names))
		for n, name := range names {
			if name == "" {
				continue
			}
			if group := record.Group(m, text, n); group != "" || !skipEmpty {
				fields.Set(a, name, event.String(group))
			}
		}
	})
	return fields
}
