package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sort"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/store"
)

// cursor reads the synced events in order.
type cursor struct {
	q    *diskQueue
	next uint64 // the number of the next event

	segment *segment
	end     uint64 // of the segment, when last looked at
	file    store.File
	frames  store.Reader
	suspect damage // what was unreadable since the last good frame

	// The current frame, or fresh push if held is not empty. It has ended if left is 0.
	held       []*event.Event
	begun      bool // some events of the fresh push have been taken
	decoder    eventops.BinaryDecoder
	left       int
	pushed     int64
	offset     int64
	eventBytes int // on average
}

// take appends up to limit events to dst, and describes them, unless there are none. It stops at
// the start of the frame that follows, so that the age of the next event is known.
func (c *cursor) take(a *event.Arena, dst []*event.Event, limit int) (_ []*event.Event, batch *span, err error) {
	continues := c.begun && len(c.held) > 0
	for bytes := 0; ; {
		if c.left == 0 {
			err = c.load()
		}
		if c.left == 0 || limit <= 0 || bytes >= c.q.base.BatchLimit() {
			return dst, batch, err
		}
		// Events of one push share memory, and so do those of one batch. If each batch ended one push and
		// began the next, the newest event would keep all the earlier ones from being collected.
		if continues && !c.begun && len(c.held) > limit {
			return dst, batch, err
		}
		if batch == nil && c.q.base.Forgets {
			eventops.Borrow(a, func() {}) // the text of the events is not reused
		}
		e, bad := c.nextEvent(a)
		if bad != nil {
			c.loseFrame(bad)
			continue
		}
		if batch == nil {
			batch = &span{first: c.next, pushed: time.Unix(0, c.pushed)}
		}
		dst = append(dst, e)
		batch.events++
		c.next, c.left, limit, bytes = c.next+1, c.left-1, limit-1, bytes+c.eventBytes
	}
}

func (c *cursor) nextEvent(a *event.Arena) (*event.Event, error) {
	if len(c.held) == 0 {
		return c.decoder.Next(a)
	}
	e := c.held[0]
	c.held, c.begun = c.held[1:], true
	if len(c.held) == 0 {
		c.held = nil
	}
	return e, nil
}

// load moves to the frame that holds the next event, if one is synced, passing over damage.
func (c *cursor) load() error {
	for c.left == 0 {
		if c.next >= c.end && !c.locate() {
			c.rest()
			return nil
		}
		if p, found := c.q.fresh.take(c.next); found {
			c.enterFresh(p)
			return nil
		}
		f, err := c.readFrame()
		var d *store.Damage
		if err != nil {
			d, _ = errors.AsType[*store.Damage](err)
		}
		switch after := f.Seq + uint64(f.Count); {
		case d != nil:
			c.suspect.add(d)
		case errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) || after > c.end:
			c.loseUpTo(c.end, err)
		case err != nil:
			return fmt.Errorf("cannot read the disk queue: %w", err)
		case after <= c.next:
			c.suspect = damage{} // it lay among events that have ended
		default:
			if f.Seq > c.next {
				c.loseUpTo(f.Seq, nil)
			}
			c.enter(f)
		}
	}
	return nil
}

// locate finds the segment that holds the next event, and how far that one is synced.
func (c *cursor) locate() bool {
	q := c.q
	q.mu.Lock()
	at := sort.Search(len(q.segments), func(i int) bool { return q.segments[i].end > c.next })
	if at == len(q.segments) {
		q.mu.Unlock()
		return false
	}
	s := q.segments[at]
	end, size := s.end, s.size
	q.mu.Unlock()
	if s != c.segment {
		c.rest()
		c.segment, c.frames, c.suspect = s, store.Reader{Salt: s.salt}, damage{}
	}
	c.end, c.frames.Limit = end, size
	return true
}

// rest lets go of the file, so that removing it frees its space, and of what was read from it.
func (c *cursor) rest() {
	if c.file != nil {
		c.file.Close()
	}
	c.file, c.decoder = nil, nil
	c.frames = store.Reader{Salt: c.frames.Salt, Offset: c.frames.Offset}
}

func (c *cursor) readFrame() (store.Frame, error) {
	if c.file == nil {
		file, err := c.q.fs.Open(c.segment.path(c.q.dir))
		if err != nil {
			return store.Frame{}, err
		}
		c.file, c.frames.File = file, file
	}
	c.offset = c.frames.Offset
	return c.frames.Next()
}

// enter makes f the current frame, less its events that had ended before this start.
func (c *cursor) enter(f store.Frame) {
	c.left, c.pushed, c.suspect = int(f.Seq+uint64(f.Count)-c.next), f.Time, damage{}
	record, err := c.q.packer.unpack(f)
	if err == nil {
		c.decoder = eventops.NewBinaryDecoder()
		err = c.decoder.Reset(record)
	}
	for seq := f.Seq; seq < c.next && err == nil; seq++ {
		_, err = c.decoder.Next(nil)
	}
	if c.eventBytes = len(record) / int(f.Count); err != nil {
		c.loseFrame(err)
	}
}

// enterFresh takes the push in place of its frames, and moves past them.
func (c *cursor) enterFresh(p freshPush) {
	c.held, c.begun, c.left = p.events, false, len(p.events)
	c.pushed, c.eventBytes = p.at.UnixNano(), p.bytes/len(p.events)-eventOverhead
	c.frames.Offset, c.suspect, c.decoder = p.end, damage{}, nil
}

// loseFrame gives up the rest of a frame whose checksum holds, but which cannot be decoded.
func (c *cursor) loseFrame(cause error) {
	c.suspect.add(&store.Damage{Offset: c.offset, Length: c.frames.Offset - c.offset})
	c.loseUpTo(c.next+uint64(c.left), cause)
}

func (c *cursor) loseUpTo(seq uint64, cause error) {
	details := []any{"events", seq - c.next}
	if cause != nil && !errors.Is(cause, io.EOF) {
		details = append(details, "error", cause)
	}
	c.q.setAside(c.segment, c.suspect, "skipped damaged events in the disk queue", details...)
	c.next, c.left, c.suspect = seq, 0, damage{}
}
