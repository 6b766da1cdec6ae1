package cli

import (
	"context"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/cli/screen"
)

// console is stderr, shared by the log and the progress line.
type console struct {
	mu     sync.Mutex
	w      io.Writer
	status bool // a progress line is showing
}

const eraseLine = "\r\x1b[K"

func (c *console) Write(line []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	return c.w.Write(line)
}

// setStatus shows text in place of the last progress line. Empty text only removes that.
func (c *console) setStatus(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	if c.status = text != ""; c.status {
		_, _ = io.WriteString(c.w, text) // there is nowhere to report that stderr failed
	}
}

func (c *console) erase() {
	if c.status {
		_, _ = io.WriteString(c.w, eraseLine)
		c.status = false
	}
}

func newLogger(w io.Writer, level, format string) *slog.Logger {
	least := map[string]slog.Level{
		"trace": slog.LevelDebug, "debug": slog.LevelDebug, "warn": slog.LevelWarn, "error": slog.LevelError, "fatal": slog.LevelError + 1,
	}[level]
	if format == "json" {
		return slog.New(slog.NewJSONHandler(safeJSON{w}, &slog.HandlerOptions{Level: least}))
	}
	return slog.New(plainHandler{w: w, least: least})
}

// safeJSON escapes in each line of JSON what could steer a terminal, such as the C1 controls.
type safeJSON struct{ io.Writer }

func (w safeJSON) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.Writer, screen.SafeJSON(line))
	return len(line), err
}

// plainHandler writes one line for each record: time, level, message, key=value.
type plainHandler struct {
	w     io.Writer
	least slog.Level
	attrs string
}

func (h plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.least }

func (h plainHandler) WithGroup(string) slog.Handler { return h }

func (h plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += formatAttr(attr)
	}
	return h
}

func (h plainHandler) Handle(_ context.Context, r slog.Record) error {
	line := r.Time.Format("2006-01-02T15:04:05.000Z07:00 ") + (r.Level.String() + " ")[:5] + " " + quoteIf(r.Message, "") + h.attrs
	for attr := range r.Attrs {
		line += formatAttr(attr)
	}
	_, err := io.WriteString(h.w, line+"\n")
	return err
}

func formatAttr(attr slog.Attr) string {
	value := attr.Value.Resolve()
	if value.Any() == nil {
		return ""
	}
	return " " + quoteIf(attr.Key, ` "=`) + "=" + quoteIf(value.String(), ` "=`)
}

// quoteIf keeps event text from forging a log line or steering a terminal.
func quoteIf(text, special string) string {
	if strings.ContainsAny(text, special) || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
