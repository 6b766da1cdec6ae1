package ruby

import (
	"context"
	"log/slog"
)

// Logger is the logger of a filter, which writes to Sluice's log.
type Logger struct{ log *slog.Logger }

func (*Logger) kind() kind { return kindLogger }

func (l *Logger) enabled(level slog.Level) bool {
	return l.log != nil && l.log.Enabled(context.Background(), level)
}

func defineLogger() {
	d := hidden[*Logger]("LogStash::Logging::Logger")
	lib.byKind[kindLogger] = d.Class
	for name, level := range map[string]slog.Level{"trace": slog.LevelDebug - 4, "debug": slog.LevelDebug, "info": slog.LevelInfo,
		"warn": slog.LevelWarn, "error": slog.LevelError, "fatal": slog.LevelError} {
		d.get(name+"?", func(_ call, l *Logger) Value { return Bool(l.enabled(level)) })
		d.def(name, 0, 2, func(c call, l *Logger) Value {
			if !l.enabled(level) {
				return nil
			}
			c.step(1000)
			var data []any
			if c.arg(1) != nil {
				data = []any{"data", c.inspect(c.args[1])}
			}
			l.log.Log(context.Background(), level, c.toText(c.arg(0)), data...)
			return nil
		})
	}
}
