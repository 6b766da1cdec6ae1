package stream

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

type linesCodec struct{ frames *framing.Format }

func (c linesCodec) NewDecoder() plugin.Decoder {
	return c.frames.Lines(func(b *event.Batch, f framing.Frame) { b.New().Root().Set(&b.Arena, "message", event.String(f.Text)) })
}

func (linesCodec) Encode(dst []byte, _ *event.Event) ([]byte, error) { return dst, nil }

// fickleSink wants parcels at random, and looks at what it was given only at the end.
type fickleSink struct {
	plugin.Sink
	random  *rand.Rand // nil if it never wants any
	pushes  []func() []*event.Event
	parcels int
}

func (s *fickleSink) WantsParcels() bool { return s.random != nil && s.random.IntN(5) > 0 }

func (*fickleSink) Fault(err error) { panic(err) }

func (s *fickleSink) Push(events []*event.Event) error {
	s.pushes = append(s.pushes, func() []*event.Event { return events })
	return nil
}

func (s *fickleSink) PushParcel(p load.Parcel) error {
	s.parcels++
	s.pushes = append(s.pushes, func() []*event.Event {
		var b event.Batch
		p.Open(&b)
		return b.Events
	})
	return nil
}

func TestParcelsKeepTheLinesAndTheirOrder(t *testing.T) {
	spec := plugin.DefineCodec("lines", "Reads.\n", func(o framing.LineOptions, env *plugin.Env) (plugin.Codec, error) {
		frames := o.Format(env).Independent()
		frames.Tighten("the test's limit", 200_000)
		return linesCodec{frames}, nil
	})
	parcels := 0
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		options := []string{`{}`, `{}`, `{"charset":"ISO-8859-1"}`, `{"delimiter":"b\n"}`}[seed%4]
		codec := plugintest.Codec(t, plugintest.NewLoader(t, spec), options)
		var text strings.Builder
		text.WriteString([]string{"", "\ufeff", "\xff\xfe"}[seed%3])
		for text.Len() < 600_000 {
			piece := []string{"\n", "ab\n", "é\r\n", "\xff\xfe", "\ufeff", strings.Repeat("x", 90)}[random.IntN(6)]
			text.WriteString(strings.Repeat(piece, 1+random.IntN(1<<random.IntN(13))))
		}
		read := func(sink *fickleSink) (lines []string) {
			source := strings.NewReader(text.String())
			uneven := readerFunc(func(p []byte) (int, error) { return source.Read(p[:min(len(p), 1+random.IntN(100_000))]) })
			finish := func(events []*event.Event) {
				for _, e := range events {
					e.Root().Delete(event.TimestampKey)
				}
			}
			if err := Read(t.Context(), uneven, codec.NewDecoder(), Route{finish, sink.Push, NewParcels(sink, codec.NewDecoder)}); err != nil {
				t.Fatal(err)
			}
			for _, push := range sink.pushes {
				for _, e := range push() {
					lines = append(lines, string(e.AppendJSON(nil)))
				}
			}
			parcels += sink.parcels
			return lines
		}
		if got, want := read(&fickleSink{random: random}), read(&fickleSink{}); !slices.Equal(got, want) {
			t.Errorf("seed %d: the %d lines differ from the %d of the plain way", seed, len(got), len(want))
		}
	}
	if parcels < 20 {
		t.Errorf("there were only %d parcels", parcels)
	}
}

func TestALargeReadBecomesSeveralParcels(t *testing.T) {
	long := strings.Repeat("x", 100_000) + "\n"
	for text, want := range map[string]int{strings.Repeat(long, 5): 1, strings.Repeat(long, 40): 8, strings.Repeat("x", 1<<20) + long + long: 2} {
		sink := new(fickleSink)
		if err := NewParcels(sink, nil).push("", text, func() func([]*event.Event) { return nil }); err != nil || sink.parcels != want {
			t.Errorf("%d bytes became %d parcels, want %d: %v", len(text), sink.parcels, want, err)
		}
	}
}
