package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run (-f PATH | -e TEXT)",
		Short: "Run a pipeline",
		Long: "Runs a pipeline until its inputs end or a signal comes, then drains and exits.\n" +
			"A second signal ends the drain at once.",
		Example: "  sluice run -f pipeline.conf < access.log\n  echo hello | sluice run -e 'filter { mutate { uppercase => message } }'",
		Args:    cobra.NoArgs,
	}
	flags := addSettingFlags(cmd, func(string) bool { return true })
	cmd.RunE = func(*cobra.Command, []string) error { return a.run(flags) }
	return cmd
}

func (a *app) run(flags *settingFlags) error {
	defer runtime.KeepAlive(heapFloor())
	l, err := a.load(flags)
	if err != nil {
		return err
	}
	if l.settings.TestAndExit {
		return a.check(l, false)
	}
	out := &console{w: a.stderr}
	log := newLogger(out, l.settings.LogLevel, l.settings.LogFormat)
	p := a.build(l, log)
	if err := a.reportAtStart(l, log); err != nil {
		return err
	}
	if err := p.CheckStoredQueues(); err != nil {
		return err
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	m, err := a.startMonitoring(&l.settings, log)
	if err != nil {
		return err
	}
	defer m.close()
	start := time.Now()
	if err := p.Start(); err != nil {
		return err
	}
	var helpers sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	helpers.Go(func() { stopOnSignal(ctx, signals, p, log) })
	helpers.Go(func() { a.showProgress(ctx, p, out) })
	err = m.run(p)
	cancel()
	helpers.Wait()
	log.Info(summary(p.Totals(), time.Since(start)))
	return err
}

// reportAtStart shows a config's errors as `check` does, and its warnings as the log's settings
// ask.
func (a *app) reportAtStart(l *loaded, log *slog.Logger) error {
	if l.problems.Errors() > 0 {
		return a.report(l)
	}
	l.problems = slices.DeleteFunc(l.problems, func(p graph.Problem) bool {
		return p.Severity != graph.Warning || !log.Enabled(context.Background(), slog.LevelWarn)
	})
	if l.settings.LogFormat == "plain" {
		return a.report(l)
	}
	for _, p := range l.problems.Sorted() {
		log.Warn(p.Message, "code", p.Code, "at", p.Pos.String(), "hint", p.Hint)
	}
	return nil
}

func stopOnSignal(ctx context.Context, signals <-chan os.Signal, p *engine.Pipeline, log *slog.Logger) {
	select {
	case s := <-signals:
		log.Info("stopping; a second signal ends the drain at once", "signal", s.String())
		p.Stop()
	case <-ctx.Done():
	}
	select {
	case <-signals:
		p.Abandon()
	case <-ctx.Done():
	}
}

// heapFloorBytes is how much garbage may gather before the collector runs, however little is live.
const heapFloorBytes = 24 << 20

// heapFloor returns memory that is never touched, and so is never resident, but that the collector
// counts as live. Without it the tiny live heap of a pipeline would be collected constantly. Who
// sets GOGC or GOMEMLIMIT gets just what they asked for.
func heapFloor() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, heapFloorBytes)
}
