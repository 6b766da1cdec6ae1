package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run (-f PATH | -c FILE | -e TEXT | --path.settings DIR)",
		Short: "Run a pipeline",
		Long: "Runs a pipeline until its inputs end or a signal comes, then drains and exits.\n" +
			"A second signal ends the drain at once, and SIGHUP reloads the config.",
		Example: "  sluice run -f pipeline.conf < access.log\n  echo hello | sluice run -e 'filter { mutate { uppercase => message } }'",
		Args:    onlyFlags,
	}
	flags := addSettingFlags(cmd, func(string) bool { return true })
	cmd.RunE = func(*cobra.Command, []string) error { return a.run(flags) }
	return cmd
}

func (a *app) run(flags *settingFlags) error {
	tuneMemory()
	process := a.process(flags)
	settings := &process.Settings
	if settings.TestAndExit {
		return a.check(process, false)
	}
	out := &console{w: a.stderr}
	log := newLogger(a.secrets.Hiding(out), settings.LogLevel, settings.LogFormat)
	s := &supervisor.Supervisor{Process: process, Catalog: a.catalog, Host: a.host(log), Show: func(r setup.Report) {
		_ = a.logProblems(r, settings.LogFormat, log) // the supervisor knows of the errors
	}}
	abandoning, abandon := context.WithCancelCause(context.Background())
	defer abandon(nil)
	s.Host.Budget = budget.New(cmp.Or(int64(settings.Memory), defaultBudget()))
	s.Host.Stdout = guardStdout(a.stdout, s.Pipelines, abandon)
	report, _, err := s.Load()
	err = cmp.Or(err, a.logProblems(report, settings.LogFormat, log))
	if !s.CanRun() {
		return err
	}
	var helpers sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	signals, reload := listenForSignals(ctx, abandoning, &helpers, log)
	closeAPI, err := a.startAPI(s, log)
	if err != nil {
		return err
	}
	defer closeAPI()
	if settings.FluentBitAddress != "" {
		server, err := api.StartFluentBit(a.apiConfig(s, log), reload)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	if settings.ExporterAddress != "" {
		server, err := api.StartExporter(a.apiConfig(s, log))
		if err != nil {
			return err
		}
		defer server.Close()
	}
	stopProfile, err := startProfile(settings.Profile)
	if err != nil {
		return err
	}
	start := time.Now()
	go headroom.ReleaseStartUp(ctx)
	helpers.Go(func() { a.showProgress(ctx, s, out) })
	err = errors.Join(s.Run(signals), stopProfile())
	err = errors.Join(context.Cause(abandoning), err)
	cancel()
	helpers.Wait()
	pipelines := s.Pipelines()
	for _, p := range pipelines {
		if line := summary(p.Totals, time.Since(start)); len(pipelines) > 1 {
			log.Info(line, "pipeline", p.Definition.Settings.PipelineID)
		} else if err == nil || p.Totals.In > 0 {
			log.Info(line)
		}
	}
	return err
}

// logProblems shows the problems of a config that is to run, as the log's settings ask. It
// returns errReported if any is an error.
func (a *app) logProblems(r setup.Report, format string, log *slog.Logger) error {
	r.Problems = slices.DeleteFunc(r.Problems.Sorted(), func(p plugin.Problem) bool {
		return p.Severity == plugin.SeverityInfo || p.Severity == plugin.SeverityWarning && !log.Enabled(context.Background(), slog.LevelWarn)
	})
	if format != "json" {
		return a.report(r)
	}
	var err error
	problems, _ := config.ConcealProblems(r.Problems, r.Sources, a.catalog)
	for _, p := range problems {
		level := slog.LevelWarn
		if p.Severity == plugin.SeverityError {
			level, err = slog.LevelError, errReported
		}
		log.Log(context.Background(), level, p.Message, "code", p.Code, "at", p.Pos.String(), "hint", p.Hint)
	}
	return err
}

// listenForSignals maps SIGHUP to a reload, SIGINT or SIGTERM to a stop, and a second of those
// to ending the drain, as the end of abandoning does too. It listens until ctx ends, and a signal after that is
// ignored, since the process is exiting. The function
// that it returns asks for a reload too.
func listenForSignals(ctx, abandoning context.Context, helpers *sync.WaitGroup, log *slog.Logger) (supervisor.Signals, func()) {
	received, reload := make(chan os.Signal, 4), make(chan struct{}, 1)
	askReload := func() {
		select {
		case reload <- struct{}{}:
		default: // one is waiting already
		}
	}
	signal.Notify(received, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	abandoning, abandon := context.WithCancel(abandoning)
	stopping, stop := context.WithCancel(abandoning)
	helpers.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case s := <-received:
				switch {
				case s == syscall.SIGHUP:
					askReload()
				case stopping.Err() == nil:
					log.Info("stopping; a second signal ends the drain at once", "signal", s.String())
					stop()
				default:
					abandon()
				}
			}
		}
	})
	return supervisor.Signals{Stop: stopping, Abandon: abandoning, Reload: reload}, askReload
}
