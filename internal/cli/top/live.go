package top

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/cli/screen"
)

// The alternate screen, with no cursor and no wrapping, and back.
const (
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
)

// Live is a screen that keeps itself up to date.
type Live struct {
	// In and Out are the terminal.
	In, Out *os.File
	Colour  screen.Colour
	// Fetch is called once every Interval. Its errors must be safe to print.
	Fetch    func(context.Context) (*api.Overview, error)
	Interval time.Duration
	// Pipeline is the one to show first; empty picks the one in the worst state.
	Pipeline string
}

// Run shows first, and then what it fetches, until the user quits or ctx ends. It restores the
// terminal, but leaves a read of In pending, so the process should exit after it.
func (l Live) Run(ctx context.Context, first *api.Overview) error {
	before, err := term.MakeRaw(int(l.In.Fd()))
	if err != nil {
		return err
	}
	_, _ = io.WriteString(l.Out, enterScreen) // the first frame fails likewise
	ctx, cancel := context.WithCancel(ctx)
	var poller sync.WaitGroup
	defer func() {
		cancel()
		poller.Wait()
		_, _ = io.WriteString(l.Out, leaveScreen) // these fail only if the terminal has gone
		_ = term.Restore(int(l.In.Fd()), before)
	}()
	keys, fetched := make(chan string), make(chan answer)
	go l.readKeys(ctx, keys)
	poller.Go(func() { l.poll(ctx, fetched) })
	v, resized := &view{overview: first, pipeline: l.Pipeline}, time.Tick(250*time.Millisecond)
	for changed, size := true, [2]int{}; ; {
		if now := l.size(); changed || now != size {
			if size = now; l.draw(v.frame(size[0], size[1]), size[0]) != nil {
				return io.ErrClosedPipe
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-resized:
			changed = false
		case a := <-fetched:
			changed, v.stale = true, a.err
			if a.err == nil {
				v.overview = a.overview
			}
		case input, open := <-keys:
			changed = true
			if !open || v.press(input) {
				return nil
			}
		}
	}
}

func (l Live) size() [2]int {
	columns, rows, err := term.GetSize(int(l.Out.Fd()))
	if err != nil || columns < 1 || rows < 1 {
		return [2]int{80, 24}
	}
	return [2]int{columns, rows}
}

func (l Live) draw(lines []line, columns int) error {
	rows := make([]string, len(lines))
	for i, row := range lines {
		rows[i] = "\x1b[K" + row.render(columns, l.Colour)
	}
	_, err := io.WriteString(l.Out, "\x1b[H"+strings.Join(rows, "\r\n"))
	return err
}

type answer struct {
	overview *api.Overview
	err      error
}

func (l Live) poll(ctx context.Context, fetched chan<- answer) {
	for tick := time.Tick(l.Interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		overview, err := l.Fetch(ctx)
		select {
		case <-ctx.Done():
		case fetched <- answer{overview, err}:
		}
	}
}

func (l Live) readKeys(ctx context.Context, keys chan<- string) {
	defer close(keys)
	for buf := make([]byte, 256); ; {
		n, err := l.In.Read(buf)
		if err != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case keys <- string(buf[:n]):
		}
	}
}
