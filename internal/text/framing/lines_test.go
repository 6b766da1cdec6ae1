package framing

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/charset"
)

func format(name, delimiter string, limit int) *Format {
	c, _ := charset.Find(name)
	return &Format{charset: c, undeclared: name == "", delimiter: delimiter, limit: limit, limitName: "limits.event_bytes", log: slog.New(slog.DiscardHandler)}
}

// model frames a whole stream in the plainest way. starts are the offsets at which lines begin.
func model(f *Format, stream string) (frames []Frame, starts []int) {
	c, start := f.charset, 0
	if f.undeclared {
		c, start = c.OfFile(stream)
	}
	delimiter := c.Encode(f.delimiter)
	add := func(raw string) {
		if f.delimiter == "\n" && len(raw)%c.Unit() == 0 {
			raw = strings.TrimSuffix(raw, c.Encode("\r"))
		}
		cut := len(raw) > f.limit
		if cut {
			raw = c.Cut(raw, f.limit)
		}
		text, ok := c.Decode(nil, raw)
		frames = append(frames, Frame{strings.TrimPrefix(text, "\uFEFF"), !ok, cut})
	}
	starts = []int{0, start}
	for i := start; i < len(stream); {
		if !strings.HasPrefix(stream[i:], delimiter) {
			i += c.Unit()
			continue
		}
		add(stream[start:i])
		i += len(delimiter)
		start, starts = i, append(starts, i)
	}
	if start < len(stream) {
		add(stream[start:])
	}
	return frames, starts
}

func FuzzLines(f *testing.F) {
	for _, stream := range []string{
		"a\r\n\nb", "\xef\xbb\xbfa\n\xef\xbb\xbfb\n", "\xef\xbb", "\xff\xfe", "caf\xe9\né日本語日本語\r\nb\n",
		"\xff\xfea\x00\r\x00\n\x00\x01\x0a\x00\x01\n\x00b\x00c", "\xfe\xff\x00a\x01\x00\x0a\x01\x00\n\x00|\x00|",
		"\xff\xfe\x00\x00a\x00\x00\x00\n\x00\x00\x00", "a|||b||0123456789abcdefghij|||c<é>d<é",
	} {
		for which := range uint8(16) {
			f.Add(stream, which, uint8(7), []byte{0})
			f.Add(stream, which, uint8(200), []byte{2, 0, 6})
		}
	}
	f.Fuzz(func(t *testing.T, stream string, which, limit uint8, sizes []byte) {
		name := []string{"", "UTF-16LE", "SJIS", "BINARY"}[which%4]
		format := format(name, []string{"\n", "||", "<é>", "\r\n"}[which/4%4], int(limit)+1)
		want, starts := model(format, stream)
		var got []Frame
		d := format.Lines(func(_ *event.Batch, f Frame) { got = append(got, f) })
		sizes = append(slices.Clip(sizes), 0)
		for range 2 { // Flush starts a new stream
			got = nil
			for given, i := 0, 0; given < len(stream); i++ {
				n := min(int(sizes[i%len(sizes)])+1, len(stream)-given)
				d.Decode(new(event.Batch), stream[given:given+n])
				given += n
				next, _ := slices.BinarySearch(starts, given+1)
				if given >= charset.MaxMark && given-d.Held() != starts[next-1] {
					t.Fatalf("holds %d of %d bytes, but lines start at %v", d.Held(), given, starts)
				}
			}
			if d.Flush(new(event.Batch)); !slices.Equal(got, want) || d.Held() != 0 {
				t.Fatalf("got %+v\nwant %+v", got, want)
			}
		}
	})
}

func TestLinesEndedByCarriageReturnsAreReported(t *testing.T) {
	for stream, want := range map[string]bool{"a\rb\r": true, "a\rb\nc\r": false} {
		var log strings.Builder
		f := format("UTF-8", "\n", 100)
		f.log = slog.New(slog.NewTextHandler(&log, nil))
		d := f.Lines(func(*event.Batch, Frame) {})
		d.Decode(new(event.Batch), stream)
		if d.Flush(new(event.Batch)); strings.Contains(log.String(), "delimiter") != want {
			t.Errorf("%q logs %q", stream, &log)
		}
	}
}

func TestEndlessLine(t *testing.T) {
	const limit = 100_000
	var log bytes.Buffer
	f := format("UTF-8", "\n", limit)
	f.log = slog.New(slog.NewTextHandler(&log, nil))
	var b event.Batch
	var texts []string
	d := f.Lines(func(b *event.Batch, f Frame) { b.New(); texts = append(texts, f.Text) }).(*lines)
	chunk := strings.Repeat("x", 4096)
	for range 1000 {
		if d.Decode(&b, chunk); cap(d.pending) > limit+8 {
			t.Fatalf("keeps %d bytes", cap(d.pending))
		}
	}
	if len(texts) != 1 || len(texts[0]) != limit || !b.Events[0].HasTag(TagTooLong) || d.Held() != 4096_000 {
		t.Fatalf("%d frames, %d bytes held", len(texts), d.Held())
	}
	if d.Decode(&b, "x\nnext\n"); !slices.Equal(texts[1:], []string{"next"}) || b.Events[1].HasTag(TagTooLong) || d.Held() != 0 {
		t.Errorf("then %q, %d bytes held", texts[1:], d.Held())
	}
	if !strings.Contains(log.String(), "limits.event_bytes") || log.Len() > 1000 {
		t.Errorf("log: %.1000s", &log)
	}
}
