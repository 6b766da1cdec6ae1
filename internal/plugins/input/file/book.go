package file

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// gatherTime is how long changes are gathered after a write of the checkpoints.
const gatherTime = 25 * time.Millisecond

// book holds the records, moves their offsets as events are acknowledged, and saves them.
type book struct {
	journal  *journal // nil if nothing is saved
	resumed  bool     // the records are from an earlier run of this input
	troubles *troubles
	syncWait time.Duration
	// settled is signalled when a file has no events in flight any more.
	settled, changed chan struct{}
	stop, stopped    chan struct{}

	// saving is held while the journal is written.
	saving sync.Mutex

	mu      sync.Mutex
	records map[*record]struct{}
	dirty   map[*record]struct{}
	serial  uint64
}

func newBook(t *troubles, syncWait time.Duration) *book {
	return &book{
		troubles: t, syncWait: syncWait, settled: make(chan struct{}, 1), changed: make(chan struct{}, 1),
		stop: make(chan struct{}), records: map[*record]struct{}{}, dirty: map[*record]struct{}{},
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// add gives r a serial number. Those of an earlier run do not matter: a journal starts afresh.
func (b *book) add(r *record) {
	b.update(r, func() {
		b.serial++
		r.serial, b.records[r] = b.serial, struct{}{}
	})
}

func (b *book) forget(r *record) {
	b.update(r, func() {
		r.flags |= forgotten
		delete(b.records, r)
	})
}

// update runs change, which may edit r, under the lock.
func (b *book) update(r *record, change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	b.touch(r)
}

// touch has r saved. The lock is held.
func (b *book) touch(r *record) {
	if b.journal != nil {
		b.dirty[r] = struct{}{}
		signal(b.changed)
	}
}

// ledger is the runs of one file's lines that are in flight, in order. The book's lock guards it.
type ledger struct {
	spans  []*span
	failed bool // a span was given up, so the offset cannot pass it
	// carried is the last span of the file before this one, whose held lines went on here.
	carried *span
}

type span struct {
	record *record
	ledger *ledger
	end    int64
	safe   bool
	// frees says that the carried span is safe once the offset has passed this one.
	frees bool
}

// expect adds a span that ends at the given offset, and returns its acknowledgement.
func (b *book) expect(r *record, l *ledger, end int64) func(error) {
	s := &span{record: r, ledger: l, end: end}
	b.mu.Lock()
	l.spans = append(l.spans, s)
	b.mu.Unlock()
	return func(err error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.resolve(s, err)
	}
}

// reach lets the offset move to end, once the spans so far are safe.
func (b *book) reach(r *record, l *ledger, end int64, frees bool) {
	s := &span{record: r, ledger: l, end: end, frees: frees}
	b.mu.Lock()
	defer b.mu.Unlock()
	l.spans = append(l.spans, s)
	b.resolve(s, nil)
}

// carry adds a span whose lines have gone on in the file with the ledger next. Both offsets then
// move in one step, so that no checkpoint has one without the other.
func (b *book) carry(r *record, l *ledger, end int64, next *ledger) {
	s := &span{record: r, ledger: l, end: end, frees: true}
	b.mu.Lock()
	defer b.mu.Unlock()
	l.spans, next.carried = append(l.spans, s), s
}

// resolve gives s its outcome. The lock is held.
func (b *book) resolve(s *span, err error) {
	r, l := s.record, s.ledger
	s.safe, l.failed = err == nil, l.failed || err != nil
	frees := err != nil
	for ; len(l.spans) > 0 && l.spans[0].safe; l.spans = l.spans[1:] {
		r.offset, frees = max(r.offset, l.spans[0].end), frees || l.spans[0].frees
	}
	if carried := l.carried; frees && carried != nil {
		l.carried = nil
		b.resolve(carried, err)
	}
	if len(l.spans) == 0 {
		signal(b.settled)
	}
	b.touch(r)
}

// status returns the offset of r, and what is true of its ledger.
func (b *book) status(r *record, l *ledger) (offset int64, settled, failed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return r.offset, len(l.spans) == 0, l.failed
}

// start saves the records, and goes on doing so until close.
func (b *book) start() {
	if b.journal == nil {
		return
	}
	b.saveNow() // a failure may be a full disk, which reading on may help to empty
	b.stopped = make(chan struct{})
	go b.keepSaved()
}

func (b *book) keepSaved() {
	defer close(b.stopped)
	var syncDue <-chan time.Time
	for {
		durable := false
		select {
		case <-b.stop:
			return
		case <-syncDue:
			durable, syncDue = true, nil
		case <-b.changed:
			if syncDue == nil {
				syncDue = time.After(b.syncWait)
			}
		}
		if err := b.save(durable); err != nil {
			b.troubles.set(b.journal.path, err)
			syncDue = time.After(time.Second)
		} else {
			b.troubles.clear(b.journal.path)
		}
		select {
		case <-b.stop:
		case <-time.After(gatherTime):
		}
	}
}

// saveNow writes the changes so far before it returns. If that fails, keepSaved tries again.
func (b *book) saveNow() {
	if b.journal == nil {
		return
	}
	if err := b.save(false); err != nil {
		b.troubles.set(b.journal.path, err)
	}
}

func (b *book) save(durable bool) error {
	b.saving.Lock()
	defer b.saving.Unlock()
	var payload []byte
	whole := b.journal.needsRewrite()
	b.mu.Lock()
	from := b.dirty
	b.dirty = map[*record]struct{}{}
	if whole {
		from = b.records
	}
	for r := range from {
		payload = r.append(payload)
	}
	b.mu.Unlock()
	var err error
	if whole {
		err = b.journal.rewrite(payload)
	} else {
		err = b.journal.append(payload, durable)
	}
	if err != nil {
		return fmt.Errorf("cannot save the checkpoints, so a restart would read lines again: %w", err)
	}
	return nil
}

func (b *book) close() error {
	if b.stopped == nil {
		return nil
	}
	close(b.stop)
	<-b.stopped
	return errors.Join(b.save(true), b.journal.close())
}
