package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/sluice/sluice/internal/monitor"
)

// healthLog is what has been logged of a pipeline's health, so that nothing is said twice.
type healthLog struct {
	queues []queueLog
	// red holds the vertices that are logged as making the pipeline red.
	red map[string]bool
}

type queueLog struct {
	status monitor.Status
	// logged is the cause as last logged. latest is the present one, which has held since a time.
	logged, latest place
	since          time.Time
}

// place is a cause without its figures.
type place struct {
	kind                    monitor.Kind
	pipeline, vertex, shard string
}

// logQueues logs each change of a queue's colour, and a new cause of the same colour once that has
// held for half a window.
func (w *Watch) logQueues(health []monitor.Health, now time.Time) {
	if w.log.queues == nil {
		w.log.queues = make([]queueLog, len(health))
	}
	for i := range health {
		h, l := &health[i], &w.log.queues[i]
		cause := place{h.Kind, h.Pipeline, h.Vertex, h.Shard}
		if cause != l.latest {
			l.latest, l.since = cause, now
		}
		level, steady := slog.LevelWarn, now.Sub(l.since) >= w.pipeline.Settings.HealthWindow/2
		if h.Status < l.status || h.Routine {
			level = slog.LevelInfo
		}
		switch {
		case h.Status != l.status:
			w.logQueue(i, h, level, "the queue is "+h.Status.String())
		case h.Status > monitor.Green && h.Kind != monitor.CaughtUp && cause != l.logged && steady:
			w.logQueue(i, h, level, "the queue has another bottleneck")
		default:
			continue
		}
		l.status, l.logged = h.Status, cause
	}
}

func (w *Watch) logQueue(i int, h *monitor.Health, level slog.Level, message string) {
	attrs := []any{"queue", w.pipeline.Stages[i].Node.ID, "reason", h.Reason, "bottleneck", h.Bottleneck, "cause", string(h.Kind)}
	if h.Pipeline != w.layout.Pipeline {
		attrs = append(attrs, "in_pipeline", h.Pipeline)
	}
	if h.Vertex != "" {
		attrs = append(attrs, "vertex", h.Vertex)
	}
	if h.Shard != "" {
		attrs = append(attrs, "shard", h.Shard)
	}
	w.pipeline.log.Log(context.Background(), level, message, append(attrs, "advice", h.Advice)...)
}

// logFindings logs when a vertex turns the pipeline red, and when none does any more.
func (w *Watch) logFindings(findings []monitor.Finding) {
	var red map[string]bool
	for _, f := range findings {
		if f.Status != monitor.Red {
			continue
		}
		if red == nil {
			red = map[string]bool{}
		}
		red[f.Vertex] = true
		if !w.log.red[f.Vertex] {
			w.pipeline.log.Warn("the pipeline is red", "vertex", f.Vertex, "cause", f.Cause, "advice", f.Action)
		}
	}
	if red == nil && w.log.red != nil {
		w.pipeline.log.Info("the pipeline's inputs and outputs work again")
	}
	w.log.red = red
}
