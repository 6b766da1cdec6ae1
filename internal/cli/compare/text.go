package compare

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice/sluice/internal/cli/screen"
)

const (
	// shownFields and shownColumns bound what is printed for people. The JSON has everything.
	shownFields  = 40
	shownColumns = 300
)

type page struct {
	strings.Builder
	screen.Colour
}

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// Describe returns the report as lines that cannot steer a terminal.
func (r *Report) Describe(colour screen.Colour) string {
	p := &page{Colour: colour}
	for _, g := range r.Fields[:min(len(r.Fields), shownFields)] {
		p.group(g)
	}
	if more := len(r.Fields) - shownFields; more > 0 {
		p.line("--json lists %s that differ.\n", screen.Count(int64(more), "more field"))
	}
	p.unpaired("Logstash", r.Missing)
	p.unpaired("Sluice", r.Unexpected)
	if len(r.LeftOut) > 0 {
		p.line("Left out, because they depend on the clock, the host, the sender or chance:")
	}
	for _, l := range r.LeftOut {
		p.line("  %s in %s", screen.Safe(l.Field), events(l.Events))
	}
	if len(r.Ignored) > 0 {
		p.line("Ignored: %s", screen.Safe(strings.Join(r.Ignored, ", ")))
	}
	for _, skipped := range r.Skipped {
		p.line("Skipped, because it may change another system; --live runs it: %s", &skipped)
	}
	for _, note := range r.Notes {
		p.line("%s", screen.Safe(note))
	}
	samples := screen.Count(int64(r.Lines), "sample")
	without := ""
	if len(r.Skipped) > 0 {
		without = ", without " + screen.Count(int64(len(r.Skipped)), "skipped filter")
	}
	switch {
	case r.Agree:
		p.line("%s %s from %s%s", p.Paint(screen.Green, "They agree:"), events(r.Equal), samples, without)
	case r.differs():
		p.line("%s of the events from %s, %s equal, %s different, %s only from Logstash, %s only from Sluice", p.Paint(screen.Red, "They differ:"),
			samples, number(r.Equal), number(r.Differing), number(r.Missing.Count), number(r.Unexpected.Count))
	default:
		p.line("%s no difference in %s from %s%s. Give --live to run every filter, or --allow-skipped to accept this.",
			p.Paint(screen.Red, "Not proven:"), events(r.Equal), samples, without)
	}
	return p.String()
}

func events(n int) string { return screen.Count(int64(n), "event") }

func number(n int) string { return screen.Grouped(int64(n)) }

func (p *Place) String() string {
	return screen.Safe(fmt.Sprintf("%s (%s, %s)", p.Vertex, p.Component, p.At))
}

func (p *page) group(g *Group) {
	p.line("%s differs in %s", p.Paint(screen.Bold, screen.Safe(g.Field)), events(g.Count))
	p.sample(&g.Example)
	// Long values are shown from shortly before the place where they part.
	skip := 0
	for skip < min(len(g.Example.Expected), len(g.Example.Got)) && g.Example.Expected[skip] == g.Example.Got[skip] {
		skip++
	}
	if skip < shownColumns/2 {
		skip = 0
	}
	p.line("  %s %s", p.Paint(screen.Red, "Logstash"), excerpt(g.Example.Expected, skip))
	p.line("  %s %s", p.Paint(screen.Green, "Sluice  "), excerpt(g.Example.Got, skip))
	if g.Example.Got != nil && bytes.Equal(norm.NFC.Bytes(g.Example.Expected), norm.NFC.Bytes(g.Example.Got)) {
		p.line("  their accents are encoded differently")
	}
	switch {
	case g.Writer != nil && g.Example.Got == nil:
		p.line("  removed by %s", g.Writer)
	case g.Writer != nil:
		p.line("  last written by %s", g.Writer)
	case g.Failed != nil:
		p.line("  no vertex wrote it; the first that failed on this sample is %s", g.Failed)
	default:
		p.line("  no vertex wrote it")
	}
	p.line("")
}

// excerpt shows JSON, of whose first skip bytes only the end is wanted.
func excerpt(value []byte, skip int) string {
	if value == nil {
		return "has no such field"
	}
	for skip > 0 && skip < len(value) && !utf8.RuneStart(value[skip]) {
		skip--
	}
	return screen.Tail(screen.SafeJSON(value[:skip]), shownColumns/8) + screen.Head(screen.SafeJSON(value[skip:]), shownColumns)
}

func (p *page) sample(e *Example) {
	if e.Sample > 0 {
		p.line("  sample %d: %s", e.Sample, screen.Head(screen.Safe(e.Text), shownColumns))
	}
}

func (p *page) unpaired(side string, u Unpaired) {
	if u.Count == 0 {
		return
	}
	p.line("%s", p.Paint(screen.Bold, "Only "+side+" made "+events(u.Count)))
	for _, e := range u.Examples {
		p.sample(e)
		if e.Expected != nil {
			p.line("  expected line %d: %s", e.ExpectedLine, excerpt(e.Expected, 0))
		} else {
			p.line("  %s", excerpt(e.Got, 0))
		}
		if e.Repeat {
			p.line("  it repeats an event that both made")
		}
		if e.Dropped != nil {
			p.line("  Sluice dropped it at %s", e.Dropped)
		}
	}
	p.line("")
}
