package framing

import (
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

func TestAMarkOverridesADeclaredCharsetOnlyInAFile(t *testing.T) {
	const data = "\xff\xfeab"
	for _, c := range []struct {
		charset string
		file    bool
		want    Frame
	}{
		{"", false, Frame{Text: "扡"}},
		{"UTF-8", false, Frame{Text: `\xFF\xFEab`, Invalid: true}},
		{"ISO-8859-1", false, Frame{Text: "ÿþab"}},
		{"UTF-16BE", false, Frame{Text: "\uFFFE慢"}},
		{"UTF-16", false, Frame{Text: "扡"}},
		{"UTF-8", true, Frame{Text: "扡"}},
		{"ISO-8859-1", true, Frame{Text: "扡"}},
		{"BINARY", true, Frame{Text: "\uFFFD\uFFFDab", Invalid: true}},
	} {
		f := format(c.charset, "\n", 100)
		for _, newDecoder := range []func(Handler) plugin.Decoder{f.Messages, f.Lines} {
			var got Frame
			d := newDecoder(func(_ *event.Batch, frame Frame) { got = frame })
			if c.file {
				StartFile(d, data)
			}
			d.Decode(new(event.Batch), data)
			d.Flush(new(event.Batch))
			if got != c.want {
				t.Errorf("%q, file %v, %T: got %+v, want %+v", c.charset, c.file, d, got, c.want)
			}
		}
	}
}

func TestAShortFirstLineDoesNotWait(t *testing.T) {
	var got string
	d := format("", "\n", 100).Lines(func(_ *event.Batch, frame Frame) { got = frame.Text })
	d.Decode(new(event.Batch), "a\n")
	if got != "a" || d.Held() != 0 {
		t.Errorf("got %q, with %d bytes held", got, d.Held())
	}
}
