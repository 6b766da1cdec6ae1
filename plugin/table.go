package plugin

import "github.com/sluice/sluice/event"

// Table is a Decoder of rows, which may span lines and may take their names from the first row. An
// input that cuts lines itself, and can start in the middle of a stream, drives it by these methods.
type Table interface {
	Decoder
	// Line is Decode for one whole line, without the delimiter that ended it. Unlike Decode and Flush,
	// it lets a row go on in the next line. Held then counts whole lines.
	Line(b *event.Batch, line, delimiter string)
	// Stuck reports whether the lines that are held look like rows of their own behind a stray quote.
	// If the rest of their row does not come soon, the input should call Flush.
	Stuck() bool
	// Header returns the row that names the columns, and whether it is yet to come. An input that
	// starts in the middle of a stream first gives the lines from its start, until it has come.
	Header() (row string, awaited bool)
	// Follow gives the Header of the stream that this one continues, such as a file before its
	// rotation. It holds on if this stream starts with data. Call it before any line.
	Follow(header string)
}
