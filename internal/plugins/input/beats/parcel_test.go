package beats

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	lumber "github.com/elastic/go-lumber/client/v2"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// lagging is a pipeline that reads a push only once two more have come, or a window is complete. At
// random it takes parcels, and gives their memory back.
type lagging struct {
	plugin.Sink
	random            *rand.Rand // nil if it never wants parcels
	window            int
	pushes            []load.Parcel
	pushed, unawaited int
	recycled          int
	got               []string
}

func (s *lagging) WantsParcels() bool { return s.random != nil && s.random.IntN(6) > 0 }

func (*lagging) Fault(err error) { panic(err) }

func (s *lagging) Push(events []*event.Event) error {
	return s.PushParcel(load.Parcel{Lines: len(events), Awaited: true, Open: func(b *event.Batch) { b.Events = events }})
}

func (s *lagging) PushParcel(p load.Parcel) error {
	s.pushes, s.pushed = append(s.pushes, p), s.pushed+p.Lines
	for len(s.pushes) > 2 || len(s.pushes) > 0 && s.pushed%s.window == 0 {
		s.finish(s.pushes[0])
		s.pushes = s.pushes[1:]
	}
	return nil
}

func (s *lagging) finish(p load.Parcel) {
	var b event.Batch
	p.Open(&b)
	for _, e := range b.Events {
		if e.Has(event.PathOf("undated")) || !e.Has(event.PathOf("n")) {
			e.Root().Delete(event.TimestampKey)
		}
		if !e.Awaited() || !p.Awaited {
			s.unawaited++
		}
		s.got = append(s.got, string(e.AppendJSONWithMetadata(nil)))
	}
	if p.Recycle != nil && s.random.IntN(6) > 0 {
		s.recycled++
		p.Recycle()
	}
	eventops.Release(b.Events, nil)
}

func mixedWindow(random *rand.Rand, size int) (window []any) {
	for n := range size {
		text := fmt.Sprint(random.Uint64(), strings.Repeat("é", random.IntN(400)))
		object := fmt.Sprintf(`{"@timestamp":"2020-01-02T03:04:%02d.000Z","n":%d,"message":%q,"host":{"name":"h%d"}}`, n/100%60, n, text, n%3)
		switch random.IntN(150) {
		case 0:
			object = fmt.Sprintf(`{"undated":true,"message":%q}`, strings.Repeat(text, 60))
		case 1:
			object = fmt.Sprintf("[%q]", text)
		}
		window = append(window, json.RawMessage(object))
	}
	return window
}

// receive sends the same windows each time, and returns the sink once they are acknowledged.
func receive(t *testing.T, level int, random *rand.Rand) *lagging {
	const size = 3000
	in, sink := start(t, loader(t), "").Plugin.(*input), &lagging{random: random, window: size}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- in.Run(ctx, sink) }()
	c := dial(t, in.Addr().String())
	client, err := lumber.NewSyncClientWithConn(c, lumber.CompressionLevel(level))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(3) {
		if n, err := client.Send(mixedWindow(rand.New(rand.NewPCG(seed, 1)), size)); n != size || err != nil {
			t.Fatalf("%d events were acknowledged: %v", n, err)
		}
	}
	c.Close()
	stop()
	if err := <-ended; err != nil || len(sink.got) != 3*size || sink.unawaited > 0 {
		t.Fatalf("got %d events, of which %d were not awaited: %v", len(sink.got), sink.unawaited, err)
	}
	return sink
}

func TestParcelsAndReusedSlabsChangeNoEvent(t *testing.T) {
	want := receive(t, 0, nil).got
	for _, level := range []int{0, 3} {
		sink := receive(t, level, rand.New(rand.NewPCG(uint64(level), 2)))
		if !slices.Equal(sink.got, want) || sink.recycled == 0 {
			t.Errorf("at level %d, with %d parcels given back, the events differ from those of the plain way", level, sink.recycled)
		}
	}
}
