package monitor

import (
	"math"
	"strconv"
	"time"
)

// Flow keeps the samples behind Logstash's flow metrics. It belongs to one goroutine at a time.
type Flow struct {
	first   *Sample
	windows []flowWindow
}

type flowWindow struct {
	name string
	history
}

// NewFlow returns the windows of a pipeline that starts with the given sample.
func NewFlow(first *Sample) *Flow {
	f := &Flow{first: first, windows: []flowWindow{
		{"current", history{span: 10 * time.Second, step: time.Second}},
		{"last_1_minute", history{span: time.Minute, step: 3 * time.Second}},
		{"last_5_minutes", history{span: 5 * time.Minute, step: 15 * time.Second}},
		{"last_15_minutes", history{span: 15 * time.Minute, step: 30 * time.Second}},
		{"last_1_hour", history{span: time.Hour, step: time.Minute}},
		{"last_24_hours", history{span: 24 * time.Hour, step: 15 * time.Minute}},
	}}
	f.Add(first)
	return f
}

// Add records a sample that is later than all before it.
func (f *Flow) Add(s *Sample) {
	for i := range f.windows {
		f.windows[i].add(s)
	}
}

// Until returns the windows that end at the given sample. All but current and lifetime are absent
// until they are full.
func (f *Flow) Until(now *Sample) Windows {
	w := Windows{now: now, starts: map[string]*Sample{"lifetime": f.first}}
	for i := range f.windows {
		window := &f.windows[i]
		if start := window.before(now.At, window.span); i == 0 || now.At.Sub(start.At) >= window.span {
			w.starts[window.name] = start
		}
	}
	return w
}

// Windows are stretches of time that all end at one sample. They do not change.
type Windows struct {
	now    *Sample
	starts map[string]*Sample
}

// Rates is one flow metric, by the name of the window.
type Rates map[string]float64

// PerSecond returns how fast a value changed in each window.
func (w Windows) PerSecond(value func(*Sample) float64) Rates {
	return w.Ratio(value, func(s *Sample) float64 { return s.At.Sub(w.now.At).Seconds() })
}

// Ratio returns the change of one value over that of another. A window in which the second did not
// change is left out.
func (w Windows) Ratio(value, per func(*Sample) float64) Rates {
	rates := make(Rates, len(w.starts))
	for name, start := range w.starts {
		if d := per(w.now) - per(start); d != 0 {
			rates[name] = significant((value(w.now) - value(start)) / d)
		}
	}
	return rates
}

// Add adds other's windows to r's.
func (r Rates) Add(other Rates) {
	for name, rate := range other {
		r[name] = significant(r[name] + rate)
	}
}

// significant rounds to four digits, as Logstash does.
func significant(x float64) float64 {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return 0
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 3, 64), 64) // it parses what it wrote
	return rounded
}
