package file

import (
	"fmt"
	"testing"
	"time"
)

func TestSleepingFiles(t *testing.T) {
	r := newRig(t, "*.log", beginning)
	for i := range manyFiles + 1 {
		r.set(fmt.Sprint(i, ".log"), "")
	}
	r.start()
	r.want("")
	r.skew = 10 * time.Second
	r.want("")
	w := r.in.watcher
	if _, err := w.alarms.set(r.dir, w.byName[r.path("0.log")].id.device); err == nil && len(w.awake) > 0 {
		t.Errorf("%d files are awake", len(w.awake))
	}
	r.add("1.log", "grown\n")
	r.want("grown")
	r.rename("2.log", "2.log.1")
	r.add("2.log", "successor\n")
	r.want("successor")

	w.alarms.cancel(w.byName[r.path("3.log")].alarm) // as for a write that raises none
	w.alarms.rung(func(alarm) {})
	r.add("3.log", "silent\n")
	r.skew += sweepTime
	r.want("silent")
}

func TestFilesThatRaiseNoAlarmsAreCheckedInTurn(t *testing.T) {
	r := newRig(t, "*.log", beginning)
	for i := range manyFiles + 1 {
		r.set(fmt.Sprint(i, ".log"), "")
	}
	r.start()
	for f := range r.in.watcher.files {
		f.sleepless = true // as on NFS
	}
	r.skew = 2 * quietTime
	r.want("")
	r.add("1.log", "grown\n")
	r.want("grown")
}
