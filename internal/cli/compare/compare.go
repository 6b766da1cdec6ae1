// Package compare runs sample lines through a config, and compares the events with those that
// Logstash made of them. It delivers nothing.
//
// Each line goes through two trials, which differ in clock, host and sender. What then differs
// between their events is left out of the comparison, for that event only.
package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cli/samplefile"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/trial"
	"github.com/sluice/sluice/plugin"
)

// Job is a config with its samples.
type Job struct {
	// Graph must build under Config without an error.
	Graph  *graph.Graph
	Config trial.Config
	// Input is the id of the input at which the samples enter, or empty for the first.
	Input   string
	Samples Samples
	// Outputs, unless empty, has the only outputs to compare, each by its id or its plugin.
	Outputs []string
	// Ignore has fields that are not compared, with all that is below them.
	Ignore []event.Path
	// AllowSkipped lets the events agree although they passed filters that did not run.
	AllowSkipped bool
}

// Samples is what goes in.
type Samples struct {
	Lines []string
	// Undecoded is as in a trial.Trial.
	Undecoded bool
	// Events says that each line is a JSON object, which stands for what the input has made.
	Events bool
}

// comparison is a Job under way.
type comparison struct {
	Job
	Report
	fields    *field
	want, got []*record
	// byOutput says that it is known at which output each expected event arrived.
	byOutput bool
	// replaced has the filters that were taken out of the config, for both sides.
	replaced []Place
	// outputs holds the names of those that are compared.
	outputs map[string]bool
	// source has the fields that the input makes up about where a line came from.
	source  []leaf
	masks   map[string]*mask
	scratch []leaf
	began   time.Time
}

func newComparison(j Job) *comparison {
	c := &comparison{Job: j, fields: newFields(), masks: map[string]*mask{}, began: time.Now().Truncate(time.Second)}
	c.Lines = len(j.Samples.Lines)
	c.fields.child(event.MetadataKey).ignored = true // no output sends it
	for _, path := range j.Ignore {
		c.fields.find(path.Keys()).ignored = true
	}
	return c
}

// WithFile compares with a file of JSON events.
func (j Job) WithFile(path string) (*Report, error) {
	c := newComparison(j)
	if err := c.expect(path, ""); err != nil {
		return nil, err
	}
	if err := c.run(); err != nil {
		return nil, err
	}
	c.settleRepeats()
	c.leaveOutStandIn()
	return c.finish()
}

func (c *comparison) expect(path, output string) error {
	return samplefile.ReadEvents(path, func(e samplefile.Event) {
		r := c.newRecord(e.Fields, e.Text, output)
		r.line = e.Line
		c.want = append(c.want, r)
	})
}

// start returns a Quick trial, which the caller must close.
func (j Job) start(origin trial.Origin) (*trial.Trial, error) {
	j.Config.Origin = origin
	t, problems := trial.New(j.Graph, j.Config)
	if t == nil {
		i := slices.IndexFunc(problems, func(p plugin.Problem) bool { return p.Severity == plugin.SeverityError })
		return nil, fmt.Errorf("the config does not build: %s", problems[max(i, 0)].Message)
	}
	t.Quick, t.Undecoded = true, j.Samples.Undecoded
	if err := t.Start(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// send gives a trial the sample with the given index.
func (j Job) send(t *trial.Trial, i int) trial.Result {
	line := j.Samples.Lines[i]
	if !j.Samples.Events {
		return t.Feed(j.Input, line)
	}
	return t.Event(j.Input, event.FromObject(nil, parse(line), event.Now()))
}

// run makes Sluice's events.
func (c *comparison) run() (err error) {
	here, err := c.start(trial.Here)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, here.Close()) }()
	twin := c.Job
	twin.Config.Host.Log = nil // or each warning would come twice
	elsewhere, err := twin.start(trial.Elsewhere)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, elsewhere.Close()) }()
	if c.outputs, err = c.chooseOutputs(here); err != nil {
		return err
	}
	c.source = c.fields.flatten(nil, here.SourceFields(c.Input).Root())
	for i := range c.Samples.Lines {
		if err := c.take(i, c.send(here, i), c.send(elsewhere, i)); err != nil {
			return fmt.Errorf("sample %d: %w", i+1, err)
		}
	}
	held, others := here.Finish(), elsewhere.Finish()
	for i, r := range held {
		var other trial.Result
		if len(others) == len(held) {
			other = others[i]
		}
		if err := c.take(c.Lines+i, r, other); err != nil {
			return err
		}
	}
	c.noteSkipped(here)
	return nil
}

// chooseOutputs returns the names of the ends that Outputs asks for.
func (j Job) chooseOutputs(t *trial.Trial) (map[string]bool, error) {
	ends := slices.DeleteFunc(t.Vertices(), func(v trial.Vertex) bool { return !v.End })
	chosen := map[string]bool{}
	var names []string
	for _, v := range ends {
		names = append(names, v.Name())
		chosen[v.Name()] = len(j.Outputs) == 0
	}
	for _, name := range j.Outputs {
		found := false
		for _, v := range ends {
			if name == v.Name() || name == v.ID || name == v.Vertex.Name() {
				chosen[v.Name()], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("there is no output %q; %s", name, spelling.Hint(name, names, "there are "+strings.Join(names, ", ")))
		}
	}
	return chosen, nil
}

// take records the events of one walk. other is the same walk in the second trial.
func (c *comparison) take(walk int, r, other trial.Result) error {
	if r.Error != "" {
		return errors.New(r.Error)
	}
	alike := r.Route == other.Route && len(r.Outputs) == len(other.Outputs)
	firstAt := map[string]string{}
	for i, o := range r.Outputs {
		output := trial.Name(o.Pipeline, o.Vertex)
		if !c.outputs[output] {
			continue
		}
		text := string(o.Event.AppendJSON(nil))
		fields := parse(text)
		got := c.newRecord(fields, text, output)
		got.line = walk
		var changes []trial.Change
		if alike {
			changes = trial.Diff(o.Event, other.Outputs[i].Event)
		}
		got.mask = c.maskOf(got, fields, changes)
		if firstAt[text] == "" {
			firstAt[text] = output
		}
		got.repeat = firstAt[text] != output
		c.got = append(c.got, got)
	}
	return nil
}

func (c *comparison) noteSkipped(t *trial.Trial) {
	for _, v := range t.Vertices() {
		replaced := slices.IndexFunc(c.replaced, func(p Place) bool { return p.Vertex == v.Name() })
		switch {
		case !v.Reached:
		case v.Withheld:
			c.Skipped = append(c.Skipped, placeOf(v))
		case replaced >= 0:
			c.Skipped = append(c.Skipped, c.replaced[replaced])
		}
	}
}

// settleRepeats decides how often an event counts that reached several outputs. The expected file
// may come from one output or from all, and its length tells which.
func (c *comparison) settleRepeats() {
	once := slices.DeleteFunc(slices.Clone(c.got), func(r *record) bool { return r.repeat })
	if len(once) == len(c.got) {
		return
	}
	if len(c.want)-len(once) <= len(c.got)-len(c.want) {
		c.got = once
		c.Notes = append(c.Notes, "An event that reaches several outputs counts once. --output compares one output alone.")
	} else {
		c.Notes = append(c.Notes, "An event that reaches several outputs counts once for each. --output compares one output alone.")
	}
}
