package monitor

import (
	"slices"
	"time"
)

// Recent returns the samples of the last five minutes, oldest first. The older they are, the
// further apart.
func (f *Flow) Recent() (samples []*Sample) {
	for _, w := range f.windows {
		if w.span > 5*time.Minute {
			break
		}
		older := w.samples
		if samples != nil {
			older = slices.DeleteFunc(slices.Clone(older), func(s *Sample) bool { return samples[0].At.Sub(s.At) < w.step/3 })
		}
		samples = slices.Concat(older, samples)
	}
	return samples
}
