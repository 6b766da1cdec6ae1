package engine

import "github.com/sluice/sluice/internal/monitor"

// Recent returns the samples of the last five minutes, oldest first. There is at least one.
func (w *Watch) Recent() []*monitor.Sample {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flow.Recent()
}
