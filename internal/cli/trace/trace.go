// Package trace shows people the way that each sample line took through a graph.
package trace

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/trial"
	"github.com/sluice/sluice/plugin"
)

type page struct {
	strings.Builder
	screen.Colour
	columns int
}

func (p *page) line(indent int, parts ...string) {
	p.WriteString(strings.Repeat(" ", indent) + strings.Join(parts, "  ") + "\n")
}

// Describe returns a result as lines that cannot steer a terminal. Long values are whole; only the
// excerpts round a caret are cut to the given columns, since the caret needs them on one line.
func Describe(title string, r trial.Result, columns int, colour screen.Colour) string {
	p := &page{Colour: colour, columns: max(columns, 40)}
	p.line(0, p.Paint(screen.Bold, title)+" "+screen.Safe(r.Line))
	if len(r.Steps) == 0 && r.Error == "" {
		p.line(2, "no event: the codec skipped the line, or holds it for the lines that follow")
		return p.String()
	}
	outputs := r.Outputs
	for _, step := range r.Steps {
		p.step(step)
		if len(outputs) > 0 && outputs[0].Vertex == step.Vertex && outputs[0].Pipeline == step.Pipeline {
			p.line(6, screen.SafeJSON(outputs[0].JSON))
			outputs = outputs[1:]
		}
	}
	if r.Error != "" {
		p.line(2, p.Paint(screen.Red, screen.Safe(r.Error)))
	}
	p.line(2, p.Paint(screen.Dim, "path:")+" "+screen.Safe(strings.Join(r.Path, " > ")))
	return p.String()
}

func (p *page) step(s trial.Step) {
	head := []string{p.Paint(screen.Bold, screen.Safe(trial.Name(s.Pipeline, s.Vertex))), p.Paint(screen.Dim, screen.Safe(s.Component))}
	if s.Time > 0 {
		head = append(head, duration(s.Time))
	}
	if s.Failed {
		head = append(head, p.Paint(screen.Red, "FAILED"))
	}
	if s.Dropped {
		head = append(head, p.Paint(screen.Yellow, "DROPPED"))
	}
	if s.Emitted > 0 {
		head = append(head, fmt.Sprintf("new events: %d", s.Emitted))
	}
	p.line(2, head...)
	if s.Withheld {
		p.line(6, "skipped: "+screen.Safe(s.Skipped)+"; --live runs it")
	} else if s.Skipped != "" {
		p.line(6, "skipped: "+screen.Safe(s.Skipped))
	}
	if s.Error != "" {
		p.line(6, p.Paint(screen.Red, screen.Safe(s.Error)))
	}
	to := cmp.Or(screen.Safe(strings.Join(s.To, ", ")), "nowhere")
	switch {
	case s.Arm != nil && s.Condition == graph.Else:
		p.line(6, "no condition holds, so to "+to)
	case s.Arm != nil:
		p.line(6, fmt.Sprintf("arm %d holds, so to %s: %s", *s.Arm+1, to, screen.Safe(strings.Join(strings.Fields(s.Condition), " "))))
	case strings.HasPrefix(s.Component, string(plugin.KindOutput)) && len(s.To) > 0:
		p.line(6, "sent on to "+to)
	case strings.HasPrefix(s.Component, string(plugin.KindPredicate)):
		p.line(6, "no condition holds, and there is no "+graph.Else)
	}
	for _, miss := range s.Misses {
		p.miss(miss)
	}
	for _, c := range s.Changes {
		field, before, after := screen.Safe(c.Field), screen.SafeJSON(c.Before), screen.SafeJSON(c.After)
		switch {
		case c.Before == nil:
			p.line(6, p.Paint(screen.Green, "+ "+field)+" "+after)
		case c.After == nil:
			p.line(6, p.Paint(screen.Red, "- "+field))
		default:
			p.line(6, p.Paint(screen.Yellow, "~ "+field)+" "+before+" -> "+after)
		}
	}
}

func (p *page) miss(m load.Miss) {
	before := m.Skipped + m.Matched
	p.line(6, fmt.Sprintf("the pattern stopped at character %d of %s", len([]rune(before))+1, screen.Safe(m.Field)))
	found := "found this"
	if m.Rest == "" {
		found = "the text ends"
	}
	p.caret("text   ", before, m.Rest, found)
	wanted := "wanted " + m.Stuck
	if strings.TrimSpace(m.Stuck) != m.Stuck {
		wanted = `wanted "` + m.Stuck + `"`
	}
	if len(m.Within) > 0 {
		wanted += ", in " + strings.Join(m.Within, " > ")
	}
	p.caret("pattern", m.PatternMatched, strings.TrimPrefix(m.Pattern, m.PatternMatched), wanted)
}

// caret shows the place between before and after.
func (p *page) caret(label, before, after, remark string) {
	room := p.columns - 8 - len(label) - 2
	before = screen.Tail(screen.Safe(before), room/2)
	p.line(8, label, p.Paint(screen.Green, before)+screen.Head(screen.Safe(after), room-screen.Width(before)))
	p.line(8+len(label)+2+screen.Width(before), p.Paint(screen.Red, "^ "+screen.Safe(remark)))
}

func duration(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
