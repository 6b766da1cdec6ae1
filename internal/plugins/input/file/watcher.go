package file

import (
	"cmp"
	"container/list"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

const (
	// finishLooks is for how many stat intervals a rotated file must be quiet to count as finished.
	finishLooks = 5
	// Among more than manyFiles, one that has not changed for quietTime is checked every quietLooks looks.
	manyFiles  = 256
	quietTime  = time.Minute
	quietLooks = 5
)

// file is a file that is being followed. It belongs to the watcher's goroutine.
type file struct {
	*record
	ledger *ledger
	// at is its present name, or empty if none is known; watched says that the paths match it.
	at      string
	watched bool

	handle *os.File
	used   *list.Element // in watcher.open
	// size and modified are as last seen; size is -1 before that. stirred is when it last grew or moved.
	size              int64
	modified, stirred time.Time

	// next is where reading goes on. lines is nil before reading, and once it has been flushed.
	next     int64
	lines    *lines
	unpacked io.Reader
	// shed is set from when it gives up its lines for lack of memory, until it has read past them.
	shed *shedLines
	// queued says that it is in watcher.ready. Its turn ends at goal, or after enough chunks.
	queued       bool
	goal, chunks int64
	// ended says that a file that is taken as complete has been read, and logged that its path
	// is in the log of completed files although deleting it failed.
	ended, logged bool
	// cutShort says that a packed file ended too soon, and announced that the wait for its writer is logged.
	cutShort, announced bool
	// carries is the file before it, while it holds lines that began there.
	carries *file
	// alarm is set while it is asleep, and sleepless once an alarm could not be set.
	alarm     alarm
	sleepless bool
}

// reachable reports whether f has a name or is open.
func (f *file) reachable() bool { return f.at != "" || f.handle != nil }

// watcher is the state of a running input.
type watcher struct {
	*input
	book    *book
	sink    plugin.Sink
	parcels *stream.Parcels // nil unless the workers can decode the lines
	batch   event.Batch
	// tables says that the codec is a framing.Table.
	tables bool
	// leaving says that the input is stopping.
	leaving bool

	files   map[*file]struct{}
	byID    map[identity]*file
	byName  map[string]*file // by at
	retired map[identity]*record
	open    list.List // of *file, the least recently used first
	maxOpen int

	// Each of the files is either awake or asleep. swept says that the last look checked those too.
	awake     map[*file]struct{}
	asleep    map[alarm]*file
	alarms    alarms
	nextSweep time.Time
	swept     bool

	// ready are the files with something to read, in turn, and arrived those about to join them.
	ready, arrived []*file
	// releases says when the joined lines of a file are due; completing are the files that have ended.
	releases    map[*file]time.Time
	nextRelease time.Time
	completing  map[*file]struct{}
	// writing says when to ask again about the files that read mode has read, but that may still grow.
	writing     map[*file]time.Time
	nextWriting time.Time

	// holders says what each file is charged for, and held is the sum.
	holders map[*file]int
	held    int

	searches map[string]*search // by origin
	// awaited are paths to try at every look, and whether a file there starts at its end.
	awaited map[string]bool
	// headers are those of the tables that have left the awaited paths.
	headers                               map[string]string
	looks                                 int
	nextLook                              time.Time
	unlisted, skipped, missing, unalarmed notice.Limiter
}

func newWatcher(in *input, b *book) *watcher {
	w := &watcher{
		input: in, book: b, maxOpen: max(min(in.MaxOpenFiles, openLimit()/2), 1),
		files: map[*file]struct{}{}, byID: map[identity]*file{}, byName: map[string]*file{}, retired: map[identity]*record{},
		releases: map[*file]time.Time{}, completing: map[*file]struct{}{}, searches: map[string]*search{}, awaited: map[string]bool{},
		writing: map[*file]time.Time{}, holders: map[*file]int{}, headers: map[string]string{},
		awake: map[*file]struct{}{}, asleep: map[alarm]*file{},
	}
	if in.Codec != nil {
		_, w.tables = in.Codec.NewDecoder().(framing.Table)
	}
	records := slices.SortedFunc(maps.Keys(b.records), func(a, b *record) int { return cmp.Compare(a.serial, b.serial) })
	for _, r := range records {
		if r.is(retired) || !in.globs.match(r.path) {
			w.retire(r)
			continue
		}
		f := w.follow(r)
		w.name(f, r.path, true)
		w.suspect(f) // it may have been copied and truncated while it was empty, which leaves no trace in it
	}
	return w
}

func (w *watcher) follow(r *record) *file {
	f := &file{record: r, ledger: new(ledger), size: -1, stirred: time.Now()}
	f.next, _, _ = w.book.status(r, f.ledger)
	w.files[f], w.awake[f], w.byID[r.id] = struct{}{}, struct{}{}, f
	return f
}

// name records where f is now.
func (w *watcher) name(f *file, at string, watched bool) {
	w.wake(f)
	if w.byName[f.at] == f {
		delete(w.byName, f.at)
	}
	f.at, f.watched = at, watched
	if at != "" {
		w.byName[at] = f
	}
}

func (w *watcher) run(ctx context.Context, sink plugin.Sink) error {
	w.sink, w.parcels = sink, w.format.parcels(sink)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		if err := w.work(time.Now()); err != nil {
			return err
		}
		if len(w.ready) > 0 {
			continue
		}
		if w.endsAtEOF && len(w.files) > 0 {
			return w.flushAll()
		}
		if w.ExitAfterRead && len(w.completing)+len(w.writing) == 0 && !w.seeksLost() {
			if err := w.troubles.first(); err != nil {
				return fmt.Errorf("not every file was completed: %w", err)
			}
			return nil
		}
		wake := w.nextLook
		if len(w.releases) > 0 && w.nextRelease.Before(wake) {
			wake = w.nextRelease
		}
		if len(w.writing) > 0 && w.nextWriting.Before(wake) {
			wake = w.nextWriting
		}
		var settled <-chan struct{}
		if len(w.completing) > 0 {
			settled = w.book.settled
		}
		timer.Reset(time.Until(wake))
		select {
		case <-ctx.Done():
		case <-timer.C:
		case <-settled:
		}
	}
	return w.leave()
}

// work does what is due, and reads one chunk. Its errors are the sink's.
func (w *watcher) work(now time.Time) error {
	if !now.Before(w.nextLook) {
		w.look(now)
		tended := w.awake
		if w.swept {
			tended = w.files
		}
		for f := range tended {
			if err := w.tend(f, now); err != nil {
				return err
			}
		}
		w.makeRoom(w.current())
	}
	if err := w.releaseDue(now); err != nil {
		return err
	}
	if err := w.endWritten(now); err != nil {
		return err
	}
	w.line()
	if len(w.ready) > 0 {
		if err := w.takeTurn(now); err != nil {
			return err
		}
	}
	w.completeSettled(now)
	w.line()
	return nil
}

// current returns the file whose turn it is, or nil.
func (w *watcher) current() *file {
	if len(w.ready) == 0 {
		return nil
	}
	return w.ready[0]
}

// look notices what has changed, without pushing anything. The known files come first, so that a
// rotated one is not taken for new.
func (w *watcher) look(now time.Time) {
	w.swept = w.checkAsleep(now)
	for f := range w.awake {
		if len(w.files) <= manyFiles || f.size < 0 || now.Sub(f.modified) < quietTime || (uint64(w.looks)+f.serial)%quietLooks == 0 {
			w.check(f)
		}
	}
	w.searchFolders(now)
	if w.looks == 0 || !w.ExitAfterRead && w.looks%max(w.DiscoverInterval, 1) == 0 {
		w.discover(now)
	} else if !w.ExitAfterRead {
		for path, atEnd := range w.awaited {
			w.consider(path, atEnd, now)
		}
	}
	w.looks++
	w.nextLook = time.Now().Add(w.StatInterval)
}

// enqueue gives f a turn.
func (w *watcher) enqueue(f *file) {
	w.wake(f)
	if !f.queued {
		f.queued, f.goal, f.chunks = true, f.size, 0
		w.arrived = append(w.arrived, f)
	} else if !f.watched || w.searches[f.origin] != nil {
		f.goal = f.size // all of it comes before its successor
	}
}

// line puts the files that have arrived in order, behind the others.
func (w *watcher) line() {
	slices.SortFunc(w.arrived, w.compare)
	w.ready, w.arrived = append(w.ready, w.arrived...), nil
}

// compare orders files for reading. Rotated ones come first, the oldest first.
func (w *watcher) compare(a, b *file) int {
	order := cmp.Or(a.modified.Compare(b.modified), cmp.Compare(a.serial, b.serial))
	if w.SortBy == "path" {
		order = cmp.Or(cmp.Compare(a.path, b.path), order)
	}
	switch {
	case a.watched && !b.watched:
		return 1
	case b.watched && !a.watched:
		return -1
	case !a.watched:
		return cmp.Or(cmp.Compare(a.kubeletTurn(), b.kubeletTurn()), order)
	case w.SortDirection == "desc":
		return -order
	}
	return order
}

// kubeletTurn orders the kubelet's files as they were found, since their times may not. It is 0 for others.
func (f *file) kubeletTurn() uint64 {
	if isKubelets(f.origin) {
		return f.serial
	}
	return 0
}

// tend finishes, closes or lets go of a file that has gone quiet.
func (w *watcher) tend(f *file, now time.Time) error {
	offset, settled, failed := w.book.status(f.record, f.ledger)
	if failed {
		f.ledger = new(ledger)
		w.rewind(f, offset)
		w.enqueue(f)
	}
	if _, writing := w.writing[f]; writing || f.queued || w.searches[f.origin] != nil {
		return nil
	}
	quiet, old := now.Sub(f.stirred) >= w.finishTime, now.Sub(f.modified) >= w.CloseOlder
	if quiet && (f.lines != nil || f.shed != nil) && (f.at == "" || f.is(rotated) && !f.is(packed)) {
		_, err := w.flush(f)
		return err
	}
	if quiet && settled && !f.watched && (f.at == "" || old || f.is(completed)) && !w.lingers(f, now) {
		w.drop(f)
	} else if old && f.at != "" && now.Sub(f.stirred) >= w.CloseOlder {
		w.close(f)
		if !w.tables {
			if err := w.release(f); err != nil {
				return err
			}
		}
	}
	if _, settled, _ = w.book.status(f.record, f.ledger); quiet && settled && f.watched && f.size >= 0 {
		w.sleep(f)
	}
	return nil
}

// drop stops following f. Its record is kept, in case the file turns up, unless that cannot be.
func (w *watcher) drop(f *file) {
	w.countLoss(f)
	if w.byID[f.id] != f || f.is(forgotten) || f.handle != nil && deleted(f.handle) {
		w.book.forget(f.record)
	} else {
		w.retire(f.record)
	}
	w.unfollow(f)
}

func (w *watcher) unfollow(f *file) {
	w.disown(f)
	w.close(f)
	w.troubles.clear(f.at)
	w.name(f, "", false)
	delete(w.files, f)
	delete(w.awake, f)
	delete(w.completing, f)
	delete(w.releases, f)
	delete(w.writing, f)
	w.rewind(f, f.next)
}

func (w *watcher) retire(r *record) {
	if old := w.retired[r.id]; old != nil {
		w.book.forget(old)
	}
	w.retired[r.id] = r
	if !r.is(retired) {
		w.book.update(r, func() { r.flags, r.since = r.flags|retired, time.Now().UnixNano() })
	}
}

// leave pushes, at a stop, what the next start could not read, and the joined lines at the end of
// each file. Those in the middle of one, open rows and what a gathering holds are read again with
// the lines that follow.
func (w *watcher) leave() error {
	w.leaving = true
	for f := range w.files {
		if err := w.leaveFile(f); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) leaveFile(f *file) error {
	if f.at == "" {
		if err := w.readRest(f); err != nil {
			return err
		}
		_, err := w.flush(f)
		return err
	}
	ended := !f.queued && !w.tables && w.format.gather == nil
	if ended || w.book.journal == nil || f.carries != nil && f.carries.at == "" {
		return w.release(f)
	}
	return nil
}
