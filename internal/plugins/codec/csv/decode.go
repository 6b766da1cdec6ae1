package csv

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/csvrow"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

const failureTag = "_csvparsefailure"

// keptCells is the widest row whose scratch memory is kept for the next.
const keptCells = 4096

var errAfterRow = errors.New("a carriage return ends the row before its line ends")

// decoder is the framing.Table of one stream.
type decoder struct {
	*codec
	lines    framing.Placed
	messages plugin.Decoder
	cells    []event.Value
	// header is the row that gave the names, and earlier that of the stream before this one.
	header, earlier string
	names           []string
	// width is the number of cells in the last row.
	width int
	open  openRow
	cut   cutRow
	// given counts all bytes, and lineAt those before the latest Line, which delimiter ended.
	given, lineAt int
	delimiter     string
}

func (c *codec) NewDecoder() plugin.Decoder {
	d := &decoder{codec: c, names: c.Columns, width: len(c.Columns), delimiter: "\n"}
	d.lines, d.messages = c.frames.PlacedLines(d.streamLine), c.frames.Messages(d.cutLine)
	return d
}

// Decode cannot tell when more will come, so it gives up a row that is stuck at the end of data.
func (d *decoder) Decode(b *event.Batch, data string) {
	d.given += len(data)
	d.lines.Decode(b, data)
	if d.lines.Held() == 0 && d.Stuck() {
		d.giveUp(b)
	}
}

func (d *decoder) Line(b *event.Batch, line, delimiter string) {
	d.lineAt, d.delimiter = d.given, delimiter
	d.given += len(line)
	d.messages.Decode(b, line)
}

func (d *decoder) Flush(b *event.Batch) {
	d.lines.Flush(b)
	d.giveUp(b)
	d.cut = cutRow{}
}

// Unwrap lets framing.ReadsASCII see the charset.
func (d *decoder) Unwrap() plugin.Decoder { return d.lines }

func (d *decoder) Held() int {
	if d.open.text != nil {
		return d.given - d.open.at
	}
	return d.lines.Held()
}

func (d *decoder) Header() (row string, awaited bool) {
	return d.header, d.Autodetect && len(d.names) == 0
}

// StartFile implements framing.FileReader.
func (d *decoder) StartFile(head string) {
	framing.StartFile(d.lines, head)
	framing.StartFile(d.messages, head)
}

func (d *decoder) Follow(header string) { d.earlier = header }

func (d *decoder) streamLine(b *event.Batch, line framing.Frame) {
	if d.cut.now || d.cut.lines > 0 {
		d.piece(b, line.Text)
		return
	}
	d.line(b, line, "\n", d.given-d.lines.Behind())
}

// cutLine takes a line that the input has cut. At another delimiter, it may hold several rows.
func (d *decoder) cutLine(b *event.Batch, line framing.Frame) {
	joint := d.delimiter
	for text := range strings.SplitSeq(line.Text, "\n") {
		line.Text = text
		d.line(b, line, joint, d.lineAt)
		joint = "\n"
	}
}

func (d *decoder) rowOrFailure(b *event.Batch, text string) {
	if d.row(b, text) != nil {
		failure(b, text)
	}
}

func failure(b *event.Batch, text string) *event.Event {
	e := b.New()
	e.Root().Set(&b.Arena, "message", event.String(text))
	e.Tag(failureTag)
	return e
}

// row adds the event of a row, unless that is blank or the header.
func (d *decoder) row(b *event.Batch, text string) error {
	a := &b.Arena
	cells, rest, err := d.dialect.AppendRow(d.cells[:0], text, a)
	defer clear(cells)
	if cap(cells) <= keptCells {
		d.cells = cells
	}
	switch {
	case err != nil:
		return err
	case strings.Trim(rest, "\r") != "":
		return errAfterRow
	case len(cells) == 0, d.width != 1 && len(cells) == 1 && strings.TrimSpace(text) == "":
		return nil
	}
	d.width = len(cells)
	if _, awaited := d.Header(); awaited && d.takeHeader(text, cells) {
		return nil
	}
	columns := a.Object(len(cells) + 4)
	for i, v := range cells {
		name := d.name(i)
		if name == "" || d.SkipEmptyColumns && v.Text() == "" {
			continue
		}
		if convert := d.converters[name]; convert != nil {
			if v, err = convert(a, v); err != nil {
				return err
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
	if d.ecs && e.Set(load.Original(), event.String(text)) != nil || err != nil {
		e.Tag(failureTag)
	}
	return nil
}

// takeHeader settles the names at the first row, and reports whether that row is the header.
func (d *decoder) takeHeader(text string, cells []event.Value) bool {
	earlier, _, _ := d.dialect.AppendRow(nil, d.earlier, nil) // it has been read before
	d.header, d.names = d.earlier, csvrow.Names(earlier)
	if csvrow.IsData(cells, d.names) {
		return false
	}
	d.detected.Check(text, cells)
	d.header, d.names = strings.Clone(text), csvrow.Names(cells)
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
