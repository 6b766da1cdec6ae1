package file

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load/loadtest"
)

func TestHeldLinesAreBoundedAndNotLost(t *testing.T) {
	const files, limit = 40, 256 << 10
	long := strings.Repeat("x", 5000)
	grow := func(text string) func(*rig, string) { return func(r *rig, name string) { r.add(name, text) } }
	wait := func(r *rig, _ string) { r.skew = time.Minute }
	rotate := func(r *rig, name string) { r.rename(name, name+".1") }
	for name, c := range map[string]struct {
		options, text string
		then          func(*rig, string)
		want          string
	}{
		"line":            {``, long, grow("y\n"), long + "y"},
		"line, in turns":  {`,"file_chunk_size":500,"file_chunk_count":1`, long, grow("y\n"), long + "y"},
		"line, rotated":   {``, long, rotate, long},
		"line, read mode": {reading, long, wait, long},
		"joined":          {joined, "a\n " + long + "\n", grow(" b\nc\n"), "a\n " + long + "\n b"},
		"joined, flushed": {`,"codec":{"multiline":{"pattern":"^ ","what":"previous","auto_flush_interval":30}}`, "a\n " + long + "\n", wait, "a\n " + long},
		"row":             {tabled, "a,b\n1,\"" + long + "\n", grow("y\"\n"), "a=1,b=" + long + "\ny"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "*.log", beginning+c.options)
			memory := budget.New(limit)
			loadtest.Of(r.loader).Host.Budget, r.skew = memory, -time.Hour // no wait ends yet
			for i := range files {
				r.add(fmt.Sprint(i, ".log"), c.text)
			}
			r.start()
			events := r.look()
			if held := memory.Report().Held; held == 0 || held > limit/4/heldPart+2*int64(len(c.text)) {
				t.Errorf("%d bytes are charged", held)
			}
			for i := range files {
				c.then(r, fmt.Sprint(i, ".log"))
			}
			for i := range 2 * (searchLooks + 1) {
				if i > searchLooks {
					r.skew = time.Minute
				}
				events = append(events, r.look()...)
			}
			eventops.Release(events, nil)
			if want := strings.Repeat("|"+c.want, files)[1:]; texts(events) != want {
				t.Errorf("got %d events, %.40q", len(events), texts(events))
			}
			r.wantVanished(0)
			r.stop()
			if report := memory.Report(); report.Held != 0 || report.Holdings[0].Peak > limit/4 {
				t.Errorf("the budget says %+v", report)
			}
		})
	}
}

func TestHoleIsPassedOver(t *testing.T) {
	sizes := []int64{1, 200, 3<<20 + 1}
	if runtime.GOOS == "linux" {
		sizes = append(sizes, 64<<30)
	}
	for _, size := range sizes {
		r := newRig(t, "a", beginning+joined)
		memory := budget.New(1 << 30)
		loadtest.Of(r.loader).Host.Budget = memory
		writer, err := os.Create(r.path("a"))
		r.must(err)
		_, err = writer.WriteAt([]byte("one\n two\x00\n\x00\x00three\n"), size)
		r.must(err)
		r.must(writer.Close())
		r.start()
		r.want("one\n two\x00")
		r.restart()
		r.add("a", "four\n")
		r.want("three")
		if peak := memory.Report().Holdings[0].Peak; peak > 100 {
			t.Errorf("a hole of %d bytes took %d", size, peak)
		}
	}
}

func TestHoleInWideText(t *testing.T) {
	r := newRig(t, "a", beginning+`,"codec":{"plain":{"charset":"UTF-16BE"}}`)
	r.add("a", "\x00\x00\x00\x00\x00a\x01\x00\x00\n\x00\x00\x00b\x00\n")
	r.start()
	r.want("aĀ|b")
}

func TestALargeArrayEntersInPartsThatHoldTheOffsetBack(t *testing.T) {
	const items = 5000
	r := newRig(t, "a", beginning+`,"codec":"json"`)
	r.add("a", "["+strings.Repeat(`{"message":"x"},`, items-1)+`{"message":"x"}]`+"\n")
	for _, unsafe := range []int{items - 1, 0} {
		r.start()
		events := r.look()
		if len(events) != items || !events[items-1].Has(event.MustPath("[@metadata][path]")) {
			t.Fatalf("got %d events", len(events))
		}
		for f := range r.in.watcher.files {
			if parts := len(f.ledger.spans); parts < items/1024 {
				t.Errorf("the line came in %d parts", parts)
			}
		}
		eventops.Release(slices.Delete(events, unsafe, unsafe+1), nil)
		r.stop()
	}
	r.start()
	eventops.Release(r.look()[:items], nil)
	r.restart()
	r.want("")
}
