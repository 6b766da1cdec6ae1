package multiline

import (
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

const (
	tagMaxBytes = "multiline_codec_max_bytes_reached"
	tagMaxLines = "multiline_codec_max_lines_reached"
	tagTimeout  = "_multilinetimeout"

	// keptBuffer is the largest buffer that is kept from one event to the next.
	keptBuffer = 64 << 10
)

// decoder is the framing.Joiner of one stream.
type decoder struct {
	*codec
	lines    framing.Placed
	messages plugin.Decoder
	matcher  *regex.Matcher
	// The framing tags the events that a bad line adds to its batch. Here a line ends the event before
	// it, which must not be tagged. So the framing is given scratch, and the real events go to out.
	scratch event.Batch
	out     *event.Batch

	given, messageStart int64 // places in the stream
	joined              []byte
	piece               bool // the next event is part of one that Cut divided
	pending
}

// pending describes the event whose lines are in joined.
type pending struct {
	start                  int64
	count                  int
	invalid, cut, timedOut bool
}

func (d *decoder) Decode(b *event.Batch, data string) {
	d.out, d.given = b, d.given+int64(len(data))
	d.lines.Decode(&d.scratch, data)
}

func (d *decoder) Join(b *event.Batch, message string) {
	d.out, d.messageStart, d.given = b, d.given, d.given+int64(len(message))
	d.messages.Decode(&d.scratch, message)
}

func (d *decoder) Flush(b *event.Batch) {
	d.out = b
	d.lines.Flush(&d.scratch)
	d.Release(b)
}

func (d *decoder) Held() int {
	if d.count > 0 {
		return int(d.given - d.start)
	}
	return d.lines.Held()
}

// Unwrap lets framing.ReadsASCII see the charset.
func (d *decoder) Unwrap() plugin.Decoder { return d.lines }

// StartFile implements framing.FileReader.
func (d *decoder) StartFile(head string) {
	framing.StartFile(d.lines, head)
	framing.StartFile(d.messages, head)
}

// Buffered implements framing.Cutter.
func (d *decoder) Buffered() int { return len(d.joined) + d.lines.Buffered() }

// Cut implements framing.Cutter.
func (d *decoder) Cut(b *event.Batch) {
	d.out = b
	d.lines.Cut(&d.scratch)
	d.piece = true
	d.Release(b)
	d.piece = true
}

func (d *decoder) MidLine() bool { return d.lines.Held() > 0 }

func (d *decoder) Patience() time.Duration { return d.AutoFlush }

func (d *decoder) streamLine(_ *event.Batch, line framing.Frame) {
	d.add(line, d.given-int64(d.lines.Behind()))
	d.out.Decoded(len(line.Text))
}

// messageLines splits as Ruby does: empty lines at the end, and so an empty message, are none.
func (d *decoder) messageLines(_ *event.Batch, message framing.Frame) {
	if text := strings.TrimRight(message.Text, "\n"); text != "" {
		for message.Text = range strings.SplitSeq(text, "\n") {
			d.add(message, d.messageStart)
			d.out.Decoded(len(message.Text))
		}
	}
}

func (d *decoder) add(line framing.Frame, start int64) {
	if d.matcher == nil {
		d.matcher = d.regexp.NewMatcher()
		d.matcher.SetStepLimit(d.steps)
	}
	matched, err := d.matcher.Find(line.Text, 0)
	if err != nil {
		d.timeouts.Warn(d.log, "the multiline pattern took more than limits.regex_steps, and counts as not matched",
			"tag", tagTimeout, "text", notice.Excerpt(line.Text))
	}
	belongs, previous := matched != d.Negate, d.What == "previous"
	if previous && (!belongs || d.full()) {
		d.Release(d.out)
	}
	d.count++
	if d.count == 1 {
		d.start = start
	} else {
		d.joined = append(d.joined, '\n')
	}
	d.joined = append(d.joined, line.Text...)
	d.invalid, d.cut, d.timedOut = d.invalid || line.Invalid, d.cut || line.Cut, d.timedOut || err != nil
	if !previous && (!belongs || d.full()) {
		d.Release(d.out)
	}
}

func (d *decoder) full() bool { return d.tooManyLines() || d.tooManyBytes() }

func (d *decoder) tooManyLines() bool { return d.count > d.MaxLines }

// tooManyBytes does not count the newlines, as in Logstash.
func (d *decoder) tooManyBytes() bool { return plugin.Size(len(d.joined)-d.count+1) >= d.MaxBytes }

func (d *decoder) Release(b *event.Batch) {
	if d.count == 0 {
		return
	}
	d.text.Add(b, b.Arena.Text(d.joined))
	e := b.Events[len(b.Events)-1]
	tagIf := func(condition bool, tag string) {
		if condition {
			e.Tag(tag)
		}
	}
	tagIf(d.count > 1 && d.Tag != "", d.Tag)
	tagIf(d.tooManyBytes(), tagMaxBytes)
	tagIf(d.tooManyLines(), tagMaxLines)
	tagIf(d.invalid, framing.TagCharset)
	tagIf(d.cut, framing.TagTooLong)
	tagIf(d.timedOut, tagTimeout)
	tagIf(d.piece, framing.TagPiece)
	d.piece = false
	d.joined, d.pending = d.joined[:0], pending{}
	if cap(d.joined) > keptBuffer {
		d.joined = nil
	}
}
