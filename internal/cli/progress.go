package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/supervisor"
)

const (
	progressInterval = 200 * time.Millisecond
	progressMinBytes = 4 << 20
	progressWidth    = 20
)

// showProgress keeps a progress line on the terminal until ctx ends, if an input reads a large
// file and the events do not go to the same terminal.
func (a *app) showProgress(ctx context.Context, s *supervisor.Supervisor, out *console) {
	if !isTerminal(a.stderr) {
		return
	}
	defer out.setStatus("")
	for start := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressInterval):
		}
		pipelines, line := s.Pipelines(), ""
		for _, p := range pipelines {
			for _, n := range p.Pipeline.Nodes {
				if n.Vertex.Component == "output-stdout" && isTerminal(a.stdout) {
					return
				}
				if n.Progress != nil {
					if read, total := n.Progress(); total >= progressMinBytes {
						line = progressLine(read, total, p.Totals.In, time.Since(start))
					}
				}
			}
		}
		if line == "" && pipelines != nil {
			return
		}
		out.setStatus(fitted(line, terminalWidth(a.stderr)))
	}
}

// fitted keeps a progress line from wrapping, after which it could not be erased. The bar goes first.
func fitted(line string, width int) string {
	if width > 0 && len(line) >= width {
		_, figures, _ := strings.Cut(line, "] ")
		return figures[:min(len(figures), width-1)]
	}
	return line
}

// terminalWidth returns 0 if the width is not known.
func terminalWidth(stream any) (width int) {
	if f, ok := stream.(*os.File); ok {
		width, _, _ = term.GetSize(int(f.Fd()))
	}
	return max(width, 0)
}

func progressLine(read, total, events int64, elapsed time.Duration) string {
	share := min(float64(read)/float64(total), 1)
	filled := int(share * progressWidth)
	line := fmt.Sprintf("[%s%s] %3.0f%% of %s MiB, %s events/s", strings.Repeat("#", filled), strings.Repeat(" ", progressWidth-filled),
		share*100, screen.Grouped(total>>20), screen.Grouped(int64(float64(events)/elapsed.Seconds())))
	if share > 0 {
		line += fmt.Sprintf(", %s left", time.Duration(float64(elapsed)*(1-share)/share).Round(time.Second))
	}
	return line
}

// summary is the one line that ends a run.
func summary(t engine.Totals, elapsed time.Duration) string {
	line := screen.Count(t.In, "event") + " in, " + screen.Grouped(t.Out) + " out"
	for _, part := range []struct {
		n    int64
		text string
	}{
		{t.Dropped, screen.Grouped(t.Dropped) + " dropped"},
		{t.Failed, screen.Count(t.Failed, "failure tag")},
		{t.Dead, screen.Grouped(t.Dead) + " undeliverable"},
		{t.Spilled, screen.Grouped(t.Spilled) + " kept for the next start"},
		{t.Lost, screen.Grouped(t.Lost) + " LOST"},
	} {
		if part.n > 0 {
			line += ", " + part.text
		}
	}
	return fmt.Sprintf("%s, in %s (%s events/s)", line, elapsed.Round(time.Millisecond), screen.Grouped(int64(float64(t.In)/elapsed.Seconds())))
}
