package csv

import (
	"errors"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/csvrow"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/textview"
)

// strayLines is how many lines in a row must look like rows for the quote before them to be stray.
const strayLines = 1000

// openRow is a row whose last line ended inside a quoted value.
type openRow struct {
	// text is its lines, or nil if no row is open. at counts the bytes of the stream before them.
	text []byte
	at   int
	// alike counts the latest lines that are as wide as a row.
	alike int
}

func (d *decoder) Stuck() bool { return d.open.alike > 0 }

// line takes the line that starts at the given place. joint is what stood before it.
func (d *decoder) line(b *event.Batch, line framing.Frame, joint string, at int) {
	damaged := line.Cut || line.Invalid
	if d.open.text != nil {
		if !damaged && d.continueRow(b, line.Text, joint) {
			return
		}
		d.giveUp(b)
	}
	err := d.row(b, line.Text)
	if errors.Is(err, csvrow.ErrOpenQuote) && !damaged {
		d.open = openRow{text: []byte(line.Text), at: at}
	} else if err != nil {
		failure(b, line.Text)
	}
}

// continueRow adds a line to the open row, and reports whether it can belong there.
func (d *decoder) continueRow(b *event.Batch, text, joint string) bool {
	if len(d.open.text)+len(joint)+len(text) > d.limit || d.open.alike >= strayLines {
		return false
	}
	// Read behind a quote, the line shows how the row goes on, without the lines before it.
	_, _, err := d.dialect.AppendRow(nil, d.QuoteChar+text, nil)
	if err != nil && !errors.Is(err, csvrow.ErrOpenQuote) {
		return false
	}
	d.open.text = append(append(d.open.text, joint...), text...)
	switch {
	case err == nil:
		d.rowOrFailure(b, textview.Of(d.open.text))
		d.open = openRow{}
	case d.width > 1 && strings.Count(text, d.Separator)+1 == d.width:
		d.open.alike++
	default:
		d.open.alike = 0
	}
	return true
}

// giveUp takes each line of the open row on its own.
func (d *decoder) giveUp(b *event.Batch) {
	if d.open.text == nil {
		return
	}
	text := strings.ReplaceAll(textview.Of(d.open.text), d.delimiter, "\n")
	d.open = openRow{}
	for line := range strings.SplitSeq(text, "\n") {
		d.rowOrFailure(b, line)
	}
}
