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
	mu       sync.Mutex
	last     time.Time
	unlogged int
}

// Allow counts n more occurrences. If it is time to log, it returns how many there have been since
// the last time, and otherwise 0.
func (l *Limiter) Allow(n int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unlogged += n
	if !l.last.IsZero() && time.Since(l.last) < quietPeriod {
		return 0
	}
	count := l.unlogged
	l.last, l.unlogged = time.Now(), 0
	return count
}

// Warn logs the message, with the number that were left out since the last one.
func (l *Limiter) Warn(log *slog.Logger, message string, args ...any) {
	count := l.Allow(1)
	if count == 0 {
		return
	}
	for i, arg := range args {
		if text, ok := arg.(string); ok { // a handler may keep it, and the memory of events is reused
			args[i] = strings.Clone(text)
		}
	}
	if count > 1 {
		args = append(args, "similar_not_logged", count-1)
	}
	log.Warn(message, args...)
}

// Excerpt returns the start of text, short enough for a log line.
func Excerpt(text string) string {
	if len(text) <= excerptBytes {
		return text
	}
	return strings.ToValidUTF8(text[:excerptBytes], "") + "..."
}
