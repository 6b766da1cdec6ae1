package file

import (
	"os"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/eventops"
)

func (r *rig) wantKept(name string, want bool) {
	r.Helper()
	r.want("") // a file goes at the look after its events are safe
	if _, err := os.Stat(r.path(name)); (err == nil) != want {
		r.Fatalf("kept should be %v, and the file gives %v", want, err)
	}
}

func (r *rig) openWriter(name string) *os.File {
	if runtime.GOOS != "linux" {
		r.Skip("the test needs Linux's leases")
	}
	writer, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	r.must(err)
	r.Cleanup(func() { writer.Close() })
	return writer
}

func TestReadModeWaitsForTheWriter(t *testing.T) {
	packed := zipped("one\ntw") + zipped("o\nlast")
	for name, parts := range map[string][2]string{
		"a":       {"one\ntw", "o\nlast"},
		"a.gz":    {zipped("one\ntw"), zipped("o\nlast")},
		"a.gzip":  {packed[:len(zipped("one\ntw"))-3], packed[len(zipped("one\ntw"))-3:]},
		"a.1.zst": {squeezed("one\ntw"), squeezed("o\nlast")},
	} {
		r := newRig(t, "*", reading)
		writer := r.openWriter(name)
		r.start()
		r.wantKept(name, true)
		_, _ = writer.WriteString(parts[0])
		r.want("one")
		r.wantKept(name, true)
		r.must(r.in.Trouble())
		r.restart()
		_, _ = writer.WriteString(parts[1])
		r.want("two")
		r.must(writer.Close())
		r.want("last")
		r.wantKept(name, false)
	}
}

func TestReadModeWaitsForAFileToBeQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "*", reading)
		r.skew = 0
		r.set("a", "one\ntw")
		r.start()
		r.want("one")
		r.wantKept("a", true)
		r.add("a", "o")
		r.want("")
		time.Sleep(quietFor[unknownWriters] + time.Second)
		r.want("two")
		r.wantKept("a", false)
		r.stop()
	})
}

func TestReadModeFollowsALateWriterPastTheDeletion(t *testing.T) {
	r := newRig(t, "*", reading)
	r.add("a", "one\n")
	r.start()
	events := r.look()
	writer := r.openWriter("a")
	eventops.Release(events, nil)
	r.wantKept("a", false)
	_, _ = writer.WriteString("late\n")
	r.want("late")
	r.must(writer.Close())
	r.want("")
	r.want("")
	if n := len(r.in.watcher.files); n > 0 {
		t.Errorf("%d files are still followed", n)
	}
	r.wantVanished(0)
}
