package csv

import (
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/framing"
	"github.com/sluice/sluice/internal/plugins/shared/message"
)

const failureTag = "_csvparsefailure"

type decoder struct {
	*codec
	lines framing.Placed
	names []string
	cells []event.Value
	// open holds the lines since a quote was left open. openAt counts the bytes before them, and
	// given all bytes.
	open          []string
	openAt, given int
}

func (c *codec) NewDecoder() plugin.Decoder {
	d := &decoder{codec: c, names: c.Columns}
	d.lines = c.frames.PlacedLines(d.line)
	return d
}

// Decode waits for a closing quote only while a line is unfinished, so a stray quote never holds
// up a quiet stream.
func (d *decoder) Decode(b *event.Batch, data string) {
	d.given += len(data)
	if d.lines.Decode(b, data); d.lines.Held() == 0 || d.Held() > d.limit {
		d.giveUp(b)
	}
}

func (d *decoder) Flush(b *event.Batch) {
	d.lines.Flush(b)
	d.giveUp(b)
}

func (d *decoder) Held() int {
	if len(d.open) > 0 {
		return d.given - d.openAt
	}
	return d.lines.Held()
}

func (d *decoder) line(b *event.Batch, line framing.Frame) {
	odd := strings.Count(line.Text, d.QuoteChar)%2 == 1
	switch {
	case line.Cut || line.Invalid || !odd && len(d.open) == 0:
		d.giveUp(b)
		d.rowOrFailure(b, line.Text)
	case len(d.open) == 0:
		d.open, d.openAt = []string{line.Text}, d.given-d.lines.Behind()
	default:
		if d.open = append(d.open, line.Text); odd && d.row(b, strings.Join(d.open, "\n")) {
			d.open = nil
		} else if odd {
			d.giveUp(b)
		}
	}
}

// giveUp takes each held line on its own.
func (d *decoder) giveUp(b *event.Batch) {
	for _, line := range d.open {
		d.rowOrFailure(b, line)
	}
	d.open = nil
}

func (d *decoder) rowOrFailure(b *event.Batch, text string) {
	if text != "" && !d.row(b, text) {
		e := b.New()
		e.Root().Set(&b.Arena, "message", event.String(text))
		e.Tag(failureTag)
	}
}

func (d *decoder) row(b *event.Batch, text string) bool {
	a := &b.Arena
	cells, rest, err := d.dialect.AppendRow(d.cells[:0], text, a)
	defer clear(cells)
	if d.cells = cells; err != nil || strings.Trim(rest, "\r") != "" {
		return false
	}
	if d.Autodetect && len(d.names) == 0 {
		d.detected.Check(text, cells)
		for _, cell := range cells {
			d.names = append(d.names, strings.Clone(cell.Text()))
		}
		return true
	}
	columns := a.Object(len(cells) + 4)
	for i, v := range cells {
		name := d.name(i)
		if name == "" || d.SkipEmptyColumns && v.Text() == "" {
			continue
		}
		if convert := d.converters[name]; convert != nil {
			if v, err = convert(a, v); err != nil {
				return false
			}
		}
		columns.Set(a, name, v)
	}
	var e *event.Event
	if d.Target.IsZero() {
		e = b.FromObject(columns)
	} else {
		e = b.New()
		err = e.Set(d.Target, columns.Value())
	}
	if d.ecs && e.Set(message.Original(), event.String(text)) != nil || err != nil {
		e.Tag(failureTag)
	}
	return true
}

func (d *decoder) name(i int) string {
	if i < len(d.names) && d.names[i] != "" {
		return d.names[i]
	}
	switch {
	case !d.Autogenerate:
		return ""
	case i < keptNames:
		return generatedNames()[i]
	}
	return generateName(i)
}

// keptNames is the width of a row up to which generating its names costs nothing.
const keptNames = 256

var generatedNames = sync.OnceValue(func() (names []string) {
	for i := range keptNames {
		names = append(names, generateName(i))
	}
	return names
})

func generateName(i int) string { return "column" + strconv.Itoa(i+1) }
