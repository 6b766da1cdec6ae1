package csv

import (
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/textview"
)

// cutRow is a row whose start has been given up. Its pieces stay text, because the values in a
// later one would get the names of the first columns.
type cutRow struct {
	// now is set during Cut, and quoted says that the pieces so far end inside a quoted value.
	now, quoted bool
	// lines is how many more lines the row may have, in case its quote is stray.
	lines int
}

// Buffered returns the bytes that Cut can free.
func (d *decoder) Buffered() int { return len(d.open.text) + d.lines.Buffered() }

// Cut delivers what there is of the unfinished row.
func (d *decoder) Cut(b *event.Batch) {
	if d.Stuck() {
		d.giveUp(b)
	}
	d.cut.now = true
	if d.open.text != nil {
		d.piece(b, textview.Of(d.open.text))
		d.open = openRow{}
	}
	d.lines.Cut(b)
	d.cut.now = false
}

func (d *decoder) piece(b *event.Batch, text string) {
	failure(b, text).Tag(framing.TagPiece)
	if strings.Count(text, d.QuoteChar)%2 == 1 {
		d.cut.quoted = !d.cut.quoted
	}
	switch {
	case d.cut.now:
		d.cut.lines = strayLines
	case d.cut.quoted && d.cut.lines > 1:
		d.cut.lines--
	default:
		d.cut = cutRow{}
	}
}
