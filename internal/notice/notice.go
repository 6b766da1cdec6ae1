// Package notice keeps a flood of bad events from becoming a flood of log lines.
package notice

import (
	"log/slog"
	"strings"
	"sync"
	"time"
)

const (
	quietPeriod  = 10 * time.Second
	excerptBytes = 200
)

// Limiter logs one kind of warning at most every ten seconds. It is safe for concurrent use, and
// the zero Limiter is ready to use.
type Limiter struct {
	mu      sync.Mutex
	last    time.Time
	skipped int
}

// Warn logs the message, with the number that were left out since the last one.
func (l *Limiter) Warn(log *slog.Logger, message string, args ...any) {
	l.mu.Lock()
	if !l.last.IsZero() && time.Since(l.last) < quietPeriod {
		l.skipped++
		l.mu.Unlock()
		return
	}
	if l.skipped > 0 {
		args = append(args, "similar_not_logged", l.skipped)
	}
	l.last, l.skipped = time.Now(), 0
	l.mu.Unlock()
	log.Warn(message, args...)
}

// Excerpt returns the start of text, short enough for a log line.
func Excerpt(text string) string {
	if len(text) <= excerptBytes {
		return text
	}
	return strings.ToValidUTF8(text[:excerptBytes], "") + "..."
}
