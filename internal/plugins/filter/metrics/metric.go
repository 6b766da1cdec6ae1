package metrics

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

var rateMinutes = [...]int{1, 5, 15}

// metric is a meter, or if it has a sample a timer.
type metric struct {
	// count is all that were marked, and ticked those of them that the rates know of.
	count, ticked int64
	rates         [len(rateMinutes)]float64

	min, max, sum float64
	// mean and squares are those of Welford's running variance.
	mean, squares float64
	sample        sample
}

// tick brings the moving averages up to date. They start at the first rate that is seen.
func (m *metric) tick(elapsed time.Duration) {
	if elapsed <= 0 {
		return
	}
	rate := float64(m.count-m.ticked) / elapsed.Seconds()
	for i, minutes := range rateMinutes {
		weight := 1.0
		if m.ticked > 0 {
			weight -= math.Exp(-elapsed.Minutes() / float64(minutes))
		}
		m.rates[i] += weight * (rate - m.rates[i])
	}
	m.ticked = m.count
}

// observe records the value of the event that was counted last.
func (m *metric) observe(value float64, now time.Time) {
	if m.count == 1 {
		m.min, m.max = value, value
	}
	m.min, m.max = min(m.min, value), max(m.max, value)
	m.sum += value
	delta := value - m.mean
	m.mean += delta / float64(m.count)
	m.squares += delta * (value - m.mean)
	m.sample.offer(value, now)
}

// rootOfDeviation is what Logstash reports as stddev: the square root of the standard deviation.
func (m *metric) rootOfDeviation() float64 {
	if m.count < 2 {
		return 0
	}
	return math.Sqrt(math.Sqrt(m.squares / float64(m.count-1)))
}

// A sample has up to sampleSize values, and a value's chance to be among them falls by decay a second.
const sampleSize, decay = 1028, 0.015

// sample is a heap of values, with the one of the lowest priority first.
type sample []drawn

type drawn struct{ value, priority float64 }

func (s sample) Len() int           { return len(s) }
func (s sample) Less(i, j int) bool { return s[i].priority < s[j].priority }
func (s sample) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *sample) Push(d any)        { *s = append(*s, d.(drawn)) }
func (*sample) Pop() any            { panic("a sample never shrinks") }

func (s *sample) offer(value float64, now time.Time) {
	// This is the logarithm of a weight that grows with time, over a uniform random number.
	d := drawn{value, decay*float64(now.Unix()) + rand.ExpFloat64()}
	if len(*s) < sampleSize {
		heap.Push(s, d)
	} else if d.priority > (*s)[0].priority {
		(*s)[0] = d
		heap.Fix(s, 0)
	}
}

func (s sample) sorted() []float64 {
	values := make([]float64, len(s))
	for i, d := range s {
		values[i] = d.value
	}
	slices.Sort(values)
	return values
}

// quantile interpolates between the two values around the rank q × (n+1).
func quantile(sorted []float64, q float64) float64 {
	rank, fraction := math.Modf(q * float64(len(sorted)+1))
	switch i := int(rank); {
	case i < 1:
		return sorted[0]
	case i >= len(sorted):
		return sorted[len(sorted)-1]
	default:
		return sorted[i-1] + fraction*(sorted[i]-sorted[i-1])
	}
}
