package compare

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/sluice/sluice/internal/trial"
)

// Report is the outcome of a comparison. Its JSON is what --json prints.
type Report struct {
	// Agree says that no event differs, and that no filter was skipped unless that is allowed.
	Agree bool `json:"agree"`
	// Lines counts the samples, Expected the events of Logstash, and Got those of Sluice.
	Lines    int `json:"samples"`
	Expected int `json:"expected"`
	Got      int `json:"got"`
	// Equal and Differing count pairs of events.
	Equal     int `json:"equal"`
	Differing int `json:"differing"`
	// Fields has the differences of those pairs, the most frequent first.
	Fields []*Group `json:"fields"`
	// Missing are the events that only Logstash made, and Unexpected those that only Sluice did.
	Missing    Unpaired `json:"missing"`
	Unexpected Unpaired `json:"unexpected"`
	// LeftOut has the fields whose values were not compared, since they change from run to run.
	LeftOut []LeftOut `json:"left_out"`
	Ignored []string  `json:"ignored"`
	// Skipped has the filters that events reached, and that did not run because they call other systems.
	Skipped []Place  `json:"skipped"`
	Notes   []string `json:"notes"`
}

// Group is the differences in one field.
type Group struct {
	Field   string  `json:"field"`
	Count   int     `json:"count"`
	Example Example `json:"example"`
	// Writer is the vertex that last wrote or removed the field in the example, if any did.
	Writer *Place `json:"last_written_by,omitempty"`
	// Failed is the first vertex that failed on the example, if none wrote the field.
	Failed *Place `json:"failed_at,omitempty"`

	got *record
}

// Example is one difference, or one whole event. A side that lacks it is left out.
type Example struct {
	// Sample is the number of the sample, from 1, or 0 if that is not known. Text is the sample.
	Sample int    `json:"sample,omitempty"`
	Text   string `json:"text,omitempty"`
	// ExpectedLine is where the event stands in the expected file.
	ExpectedLine int             `json:"expected_line,omitempty"`
	Expected     json.RawMessage `json:"expected,omitempty"`
	Got          json.RawMessage `json:"got,omitempty"`
	// Repeat says that an event without a partner is the same as one that has one.
	Repeat bool `json:"repeat,omitempty"`
	// Dropped is where Sluice dropped the sample of a missing event.
	Dropped *Place `json:"dropped_at,omitempty"`
}

// Unpaired is the events that only one side has.
type Unpaired struct {
	Count    int        `json:"count"`
	Examples []*Example `json:"examples,omitempty"`
}

// LeftOut is a field, and the number of Sluice's events in which it was left out.
type LeftOut struct {
	Field  string `json:"field"`
	Events int    `json:"events"`
}

// Place is a vertex, and where it is written.
type Place struct {
	Vertex    string `json:"vertex"`
	Component string `json:"component"`
	At        string `json:"at"`
}

func placeOf(v trial.Vertex) Place { return Place{v.Name(), v.Component, v.Pos.String()} }

// examples is how many events are shown of those that only one side has.
const examples = 3

// finish pairs the events and writes the report.
func (c *comparison) finish() (*Report, error) {
	c.pairEqual()
	c.pairSimilar()
	c.unmaskDates()
	c.Expected, c.Got = len(c.want), len(c.got)
	c.groupDifferences()
	c.listUnpaired()
	c.listLeftOut()
	c.Ignored = []string{}
	for _, path := range c.Ignore {
		c.Ignored = append(c.Ignored, c.fields.find(path.Keys()).name)
	}
	c.Skipped, c.Notes = append([]Place{}, c.Skipped...), append([]string{}, c.Notes...)
	c.Agree = !c.differs() && (len(c.Skipped) == 0 || c.AllowSkipped)
	return &c.Report, c.blame()
}

func (r *Report) differs() bool { return r.Differing+r.Missing.Count+r.Unexpected.Count > 0 }

func (c *comparison) groupDifferences() {
	c.Fields = []*Group{}
	groups := map[*field]*Group{}
	for _, got := range c.got {
		if got.partner == nil {
			continue
		}
		fields, _ := got.differences(got.partner)
		if len(fields) == 0 {
			c.Equal++
			continue
		}
		c.Differing++
		for _, f := range fields {
			if groups[f] == nil {
				example := c.exampleOf(got.line)
				example.ExpectedLine, example.Expected, example.Got = got.partner.line, got.partner.value(f), got.value(f)
				groups[f] = &Group{Field: f.name, Example: *example, got: got}
				c.Fields = append(c.Fields, groups[f])
			}
			groups[f].Count++
		}
	}
	slices.SortFunc(c.Fields, func(a, b *Group) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Field, b.Field)) })
}

// exampleOf starts an example with the sample that has the given index, if there is one.
func (c *comparison) exampleOf(i int) *Example {
	if i < 0 || i >= c.Lines {
		return new(Example)
	}
	return &Example{Sample: i + 1, Text: c.Samples.Lines[i]}
}

func (c *comparison) listUnpaired() {
	missing, unexpected := unpaired(c.want), unpaired(c.got)
	c.Missing.Count, c.Unexpected.Count = len(missing), len(unexpected)
	for _, want := range missing[:min(len(missing), examples)] {
		example := c.exampleOf(c.sampleOf(want))
		example.ExpectedLine, example.Expected = want.line, parse(want.text).Value().AppendJSON(nil)
		example.Repeat = c.isRepeat(want)
		c.Missing.Examples = append(c.Missing.Examples, example)
	}
	for _, got := range unexpected[:min(len(unexpected), examples)] {
		example := c.exampleOf(got.line)
		example.Got, example.Repeat = []byte(got.text), c.isRepeat(got)
		c.Unexpected.Examples = append(c.Unexpected.Examples, example)
	}
}

// isRepeat reports whether r, of either side, is the same as one of Sluice's events that has a partner.
func (c *comparison) isRepeat(r *record) bool {
	return slices.ContainsFunc(c.got, func(got *record) bool {
		return got.partner != nil && len(got.leaves) == len(r.leaves) && got.key(got.mask) == r.key(got.mask)
	})
}

// sampleOf returns the index of the sample whose text an expected event has kept, or -1.
func (c *comparison) sampleOf(want *record) int {
	fields := parse(want.text)
	for _, keys := range [][]string{{"event", "original"}, {"message"}} {
		v, _ := c.fields.find(keys).in(fields)
		text, isText := v.Str()
		if i := slices.Index(c.Samples.Lines, text); isText && i >= 0 {
			return i
		}
	}
	return -1
}

func (c *comparison) listLeftOut() {
	counts := map[*field]int{}
	for _, got := range c.got {
		for _, l := range got.leaves {
			if got.mask.has(l.field) {
				counts[l.field]++
			}
		}
	}
	c.LeftOut = []LeftOut{}
	for f, n := range counts {
		c.LeftOut = append(c.LeftOut, LeftOut{f.name, n})
	}
	slices.SortFunc(c.LeftOut, func(a, b LeftOut) int { return cmp.Compare(a.Field, b.Field) })
}
