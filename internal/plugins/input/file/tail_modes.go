package file

import (
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/join"
)

// These are Fluent Bit's two older ways of joining lines: Docker_Mode, and Multiline with Parser_Firstline.

// tooOld reports, and counts, a record that ignore_older leaves out.
func (d *recordLines) tooOld(when event.Value) bool {
	t, known := when.Time()
	old := known && d.IgnoreOlder > 0 && time.Since(t) > d.IgnoreOlder
	if old {
		d.oldRecords.Add(1)
	}
	return old
}

// dockerLine takes a line in docker_mode.
func (d *recordLines) dockerLine(text string, at int64) {
	entry, fields, ok := join.ParseDocker(d.json, &d.out.Arena, text)
	if !ok {
		d.groups.Flush()
		d.single(text, at)
		return
	}
	key := join.Key{Kind: &d.kind, Name: entry.Stream}
	last := entry.Flag == "F"
	if d.parseFirst == nil && last && !d.groups.Holds(key) {
		d.dockerRecord(text, at)
		return
	}
	if d.parseFirst != nil {
		_, _, first := d.parseFirst(&d.out.Arena, text)
		d.begun = d.begun || first
		if d.whole && (first || !d.begun) {
			d.groups.End(key)
		}
		d.whole, last = last, false
	}
	d.groups.Piece(key, join.Line[join.Record]{Text: entry.Text, Head: join.Record{Fields: fields}, From: at, To: at}, last)
}

// dockerJoined writes the last piece's line again with the whole text, which is what the parser gets.
func (d *recordLines) dockerJoined(_ join.Key, l join.Line[join.Record]) {
	fields := d.own(l.Head.Fields)
	fields.Set(&d.out.Arena, "log", event.String(l.Text))
	d.dockerRecord(string(fields.Value().AppendJSON(nil)), l.From)
}

func (d *recordLines) dockerRecord(text string, at int64) {
	if d.parse == nil {
		d.unparsed(text, at)
	} else if fields, when, ok := d.parse(&d.out.Arena, text); !ok {
		d.unparsed(text, at)
	} else if !d.tooOld(when) {
		d.add(d.place(fields, at), when)
	}
}

// firstOrFurther takes a line for first_line_parser. The group's text is the lines after the first.
func (d *recordLines) firstOrFurther(text string, at int64) {
	key := join.Key{Kind: &d.kind}
	line := join.Line[join.Record]{From: at, To: at}
	if fields, when, ok := d.parseFirst(&d.out.Arena, text); ok {
		d.groups.End(key)
		line.Head, d.appends = join.Record{Fields: fields, Time: when}, endsInText(fields)
		d.groups.Piece(key, line, false)
		return
	}
	holds := d.groups.Holds(key)
	if further := d.further(text); further != nil {
		d.appends = endsInText(further)
	} else if !holds || !d.appends {
		d.unparsed(text, at)
		return
	}
	line.Text = "\n" + text
	d.groups.Piece(key, line, false)
}

// further returns the fields that the first of line_parsers to fit makes of a line, or nil.
func (d *recordLines) further(text string) *event.Object {
	for _, parse := range d.parseFurther {
		if fields, _, ok := parse(&d.out.Arena, text); ok {
			return fields
		}
	}
	return nil
}

func endsInText(fields *event.Object) bool {
	all := fields.Fields()
	return len(all) > 0 && all[len(all)-1].Value.Kind() == event.KindString
}

func (d *recordLines) furtherJoined(_ join.Key, l join.Line[join.Record]) {
	if d.tooOld(l.Head.Time) {
		return
	}
	a := &d.out.Arena
	fields := d.place(a.Object(8), l.From)
	// The lines from start on go to the field key, which a limit may have parted from its first line.
	key, start, end := d.Key, 0, 0
	extend := func(more *event.Object) {
		if start < end {
			v, _ := fields.Get(key)
			text, _ := v.Str()
			fields.Set(a, key, event.String(text+l.Text[start:end]))
		}
		for _, f := range more.Fields() {
			key = f.Key
			fields.Set(a, key, f.Value)
		}
	}
	extend(d.own(l.Head.Fields))
	for _, text := range strings.Split(l.Text, "\n")[1:] {
		if more := d.further(text); more != nil {
			extend(more)
			start = end + 1 + len(text)
		}
		end += 1 + len(text)
	}
	extend(new(event.Object))
	d.add(fields, l.Head.Time)
}
