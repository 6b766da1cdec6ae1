package file

import (
	"errors"
	"time"
)

// Among many files, one that is quiet is put to sleep: the system is asked to tell of its next
// change, and no look checks it until then. Where the system cannot tell, it stays awake.

// sweepTime is how often the sleeping files are checked all the same. That finds what raises no
// alarm, such as a write through a memory map, or a symbolic link that is pointed elsewhere.
const sweepTime = 30 * time.Second

// alarm stands for one request to the system.
type alarm int32

var errNoAlarms = errors.New("the file system does not tell of changes")

// sleep puts f to sleep if it can.
func (w *watcher) sleep(f *file) {
	if f.alarm != 0 || f.sleepless || len(w.files) <= manyFiles {
		return
	}
	a, err := w.alarms.set(f.at, f.id.device)
	if err != nil && !errors.Is(err, errNoAlarms) {
		w.unalarmed.Warn(w.env.Log, "cannot be told of changes to a file, so it is checked in turn; see the sysctl fs.inotify.max_user_watches",
			"path", f.at, "error", err)
	}
	if err != nil || w.asleep[a] != nil {
		f.sleepless = true
		return
	}
	f.alarm, w.asleep[a] = a, f
	delete(w.awake, f)
	w.check(f) // it may have changed just before
}

// wake has the looks check f again.
func (w *watcher) wake(f *file) {
	if f.alarm != 0 {
		w.alarms.cancel(f.alarm)
		delete(w.asleep, f.alarm)
		f.alarm, w.awake[f] = 0, struct{}{}
	}
}

// checkAsleep checks the sleeping files that have changed. It reports whether it swept them all.
func (w *watcher) checkAsleep(now time.Time) (swept bool) {
	if len(w.asleep) == 0 {
		w.nextSweep = now.Add(sweepTime)
		return false
	}
	complete := w.alarms.rung(func(a alarm) {
		if f := w.asleep[a]; f != nil {
			w.wake(f)
			w.check(f)
		}
	})
	if complete && now.Before(w.nextSweep) {
		return false
	}
	w.nextSweep = now.Add(sweepTime)
	for _, f := range w.asleep {
		if !complete { // its alarm may be spent
			w.wake(f)
		}
		w.check(f)
	}
	return true
}
