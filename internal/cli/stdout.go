package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

var errStdoutClosed = errors.New("the reader of standard output has gone")

// pipedStdout is standard output for a run, when its reader can go away.
type pipedStdout struct {
	original, quiet *os.File
	pipelines       func() []supervisor.Status
	abandon         func(cause error)
}

// guardStdout returns stdout such that the loss of its reader calls abandon, which keeps what is
// undelivered. A run that is only a step of a shell pipeline ends by SIGPIPE, as other filters do:
// to print its leftovers in the next run would be a surprise.
func guardStdout(stdout io.Writer, pipelines func() []supervisor.Status, abandon func(cause error)) io.Writer {
	if f, ok := stdout.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
			return &pipedStdout{f, withoutSIGPIPE(f), pipelines, abandon}
		}
	}
	return stdout
}

func (s *pipedStdout) Write(data []byte) (int, error) {
	n, err := s.quiet.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		if all := s.pipelines(); len(all) > 0 && !slices.ContainsFunc(all, servesOthers) {
			_, _ = s.original.Write(data[n:]) // this raises SIGPIPE
		}
		s.abandon(errStdoutClosed)
	}
	return n, err
}

// servesOthers reports whether a pipeline has events from elsewhere than stdin or this process.
func servesOthers(p supervisor.Status) bool {
	return slices.ContainsFunc(p.Pipeline.Nodes, func(n *engine.Node) bool {
		return n.Remote() || n.Kind() == plugin.KindInput && !n.Traits.Has(plugin.Finite|plugin.Local)
	})
}
