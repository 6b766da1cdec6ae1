package file

import (
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/eventops"
)

func (r *rig) wantVanished(want int64) {
	r.Helper()
	if got := r.in.Drops()["vanished"]; got != want {
		r.Errorf("%d files count as vanished, not %d", got, want)
	}
}

func (r *rig) log() *strings.Builder {
	log := new(strings.Builder)
	r.loader.Host.Log = slog.New(slog.NewTextHandler(log, nil))
	return log
}

func TestUnreadBytesThatVanishAreCountedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		lose       func(*rig)
		rest, says string
	}{
		"removed":    {func(r *rig) { r.must(os.Remove(r.path("a"))) }, "", "unread_bytes=8"},
		"truncated":  {func(r *rig) { r.set("a", "") }, "", "unread_bytes=8"},
		"short copy": {func(r *rig) { r.set("a.1", strings.TrimSuffix(r.content("a"), "two\n")); r.set("a", "") }, "one", "unread_bytes=4"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "a", beginning)
			log, first := r.log(), strings.Repeat("x", markBytes)
			r.set("a", first+"\n")
			r.start()
			r.want(first)
			r.add("a", "one\ntwo\n")
			r.in.watcher.look(time.Now()) // which sees them, but reads nothing
			r.stop()
			c.lose(r)
			r.start()
			r.want(c.rest)
			r.wantVanished(1)
			r.restart()
			r.skew = time.Minute
			r.want("")
			r.wantVanished(0)
			if strings.Count(log.String(), "level=ERROR") != 1 || !strings.Contains(log.String(), c.says) {
				t.Errorf("the log says %s", log)
			}
		})
	}
}

func TestCrashAfterADeletionIsNoLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock keeps the book from saving by itself
		r := newRig(t, "*", reading)
		r.set("a.gz", zipped("one\n"))
		r.date("a.gz", 0)
		r.start()
		events := r.look()
		synctest.Wait()
		eventops.Release(events, nil)
		r.wantKept("a.gz", false)
		journal := r.in.watcher.book.journal.path
		crashed, err := os.ReadFile(journal)
		r.must(err)
		r.stop()
		r.must(os.WriteFile(journal, crashed, 0o644))
		r.start()
		r.want("")
		r.wantVanished(0)
		r.stop()
	})
}

func TestRotationThatCannotBeFoundIsLogged(t *testing.T) {
	r := newRig(t, "a", beginning)
	log := r.log()
	r.set("a", "one\n")
	r.start()
	r.want("one")
	r.stop()
	r.set("a", "new\n")
	r.start()
	r.want("new")
	r.wantVanished(0)
	if !strings.Contains(log.String(), "level=WARN") {
		t.Errorf("the log says %s", log)
	}
}

func TestRotationThatCannotBeUnpackedIsCounted(t *testing.T) {
	r := newRig(t, "a", beginning)
	r.set("a", "one\n")
	r.start()
	r.want("one")
	r.stop()
	r.rename("a", "a.2")
	r.set("a.1.xz", "packed")
	r.start()
	r.want("")
	r.wantVanished(1)
}

func TestFileThatIsRotatedBeforeItsTurn(t *testing.T) {
	r := newRig(t, "a", beginning)
	r.set("a", "one\n")
	r.date("a", -time.Hour)
	r.start()
	r.set("a.1", "one\n")
	r.date("a.1", -time.Hour)
	r.set("a", "new\n")
	r.want("one|new")
	r.wantVanished(0)
}
