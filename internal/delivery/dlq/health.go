package dlq

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/monitor"
)

// The reasons why a store is not green.
const (
	Filling = "filling"
	Blocked = "blocked"
	Dropped = "dropped"
)

// A store is yellow once it is half full, or sooner if its room will last less than warningTime.
const warningTime = time.Hour

// Health is the verdict on a store. The zero Health is green.
type Health struct {
	Status monitor.Status
	// Cause says what is wrong, and Action what to do, with the commands between backticks.
	Reason, Cause, Action string
}

// Commands are the command lines that empty one store.
type Commands struct{ Replay, Purge string }

// CommandsFor returns the commands for a pipeline's store below root, which work from any folder.
// config is the pipeline's path.config, or empty if it has none.
func CommandsFor(root, pipelineID, config string) Commands {
	where := fmt.Sprintf("--path.dead_letter_queue %s --pipeline.id %s", shellWord(absolute(root)), shellWord(pipelineID))
	file := "CONFIG"
	if config != "" {
		file = shellWord(absolute(config))
	}
	return Commands{Replay: fmt.Sprintf("sluice dlq replay -f %s %s", file, where), Purge: "sluice dlq purge --all " + where}
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w./:@+,-]+$`) })

func shellWord(text string) string {
	switch {
	case plainWord().MatchString(text):
		return text
	case runtime.GOOS == "windows":
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Gauge follows the growth of a store, and judges it. It is safe for concurrent use.
type Gauge struct {
	store    Store
	window   time.Duration
	commands Commands

	mu sync.Mutex
	// older is one to two windows old, and newer takes its place in turn. first is from the start,
	// or from when the store was last smaller than that.
	first, older, newer reading
}

type reading struct {
	bytes int64
	at    time.Time
}

// NewGauge returns a gauge for the writer's store, which measures growth over the window.
func NewGauge(w *Writer, window time.Duration, commands Commands) *Gauge {
	now := reading{w.Stats().Bytes, time.Now()}
	return &Gauge{store: w.Store, window: window, commands: commands, first: now, older: now, newer: now}
}

// Add records the size of the store.
func (g *Gauge) Add(bytes int64, now time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	r := reading{bytes, now}
	if bytes < g.first.bytes {
		g.first = r
	}
	if bytes < g.older.bytes {
		g.older, g.newer = r, r
	}
	if now.Sub(g.newer.at) >= g.window {
		g.older, g.newer = g.newer, r
	}
}

// growth returns the bytes that the store has gained, and in what time: of late, or else in the
// long run.
func (g *Gauge) growth(bytes int64, now time.Time) (gained float64, span time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	since := g.older
	if bytes <= since.bytes {
		since = g.first
	}
	return float64(bytes - since.bytes), now.Sub(since.at)
}

// Judge returns the health of the store, given its writer's stats.
func (g *Gauge) Judge(s Stats, now time.Time) Health {
	empty := fmt.Sprintf("send the letters again with `%s`, or delete them with `%s`", g.commands.Replay, g.commands.Purge)
	action := empty + ", or raise dead_letter_queue.max_bytes"
	full := errors.Is(s.LastError, ErrFull)
	if !full {
		action = fmt.Sprintf("make %s writable, with room on its disk; to free some, %s", g.store.Dir, empty)
	}
	switch {
	case s.Held > 0:
		return Health{monitor.Red, Blocked, fmt.Sprintf("dead letters cannot be stored, so their events are held (%d now): %v", s.Held, s.LastError), action}
	case s.Dropped > 0:
		h := Health{monitor.Yellow, Dropped, fmt.Sprintf("the dead-letter store has dropped letters (%d so far): %v", s.Dropped, s.LastError), action}
		if !full && now.Sub(s.LastDropped) < g.window {
			h.Status = monitor.Red
		}
		return h
	case s.Bytes == 0:
		return Health{}
	}
	return g.judgeRoom(s, now, empty)
}

// judgeRoom warns of a store that is running out of room, under its limit or on its disk.
func (g *Gauge) judgeRoom(s Stats, now time.Time, empty string) Health {
	room, limit, more := max(s.MaxBytes-s.Bytes, 0), "dead_letter_queue.max_bytes", "raise dead_letter_queue.max_bytes"
	if free, err := g.store.Disk.Free(g.store.Dir); err == nil && free < room {
		room, limit, more = free, "the room on its disk", "free some of the disk"
	}
	gained, span := g.growth(s.Bytes, now)
	// The gain is spread over at least a window, so that a short burst is not taken for a trend.
	expected := gained * warningTime.Seconds() / max(span, g.window).Seconds()
	if s.Bytes < room && expected < float64(room) {
		return Health{}
	}
	outlook := "is not growing"
	if gained > 0 {
		outlook = "will be full in about " + roughly(float64(room)/gained*span.Seconds())
	}
	then := "the pipeline waits"
	if s.Policy != Block {
		then = "letters are dropped"
	}
	cause := fmt.Sprintf("the dead-letter store has used %d%% of %s and %s; once it is full, %s", 100*s.Bytes/(s.Bytes+room), limit, outlook, then)
	return Health{monitor.Yellow, Filling, cause, empty + ", or " + more}
}

func roughly(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	switch {
	case seconds >= 2*day:
		return fmt.Sprintf("%.0f days", seconds/day)
	case seconds >= 2*hour:
		return fmt.Sprintf("%.0f hours", seconds/hour)
	case seconds >= 2*minute:
		return fmt.Sprintf("%.0f minutes", seconds/minute)
	}
	return fmt.Sprintf("%.0f seconds", max(seconds, 2))
}
