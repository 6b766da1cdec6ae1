package cli

import (
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/setup"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check (-f PATH | -c FILE | --path.settings DIR)",
		Short: "Report every error and warning in a config",
		Long:  "Reports every error and warning in a config, and exits with 1 if there is an error.\nIt opens no port, connection or store, and takes the same settings as `sluice run`.",
		Args:  onlyFlags,
	}
	flags := addSettingFlags(cmd, isConfigFlag)
	asJSON := cmd.Flags().Bool("json", false, "Print the problems to stdout as a JSON list.")
	cmd.RunE = func(*cobra.Command, []string) error { return a.check(a.process(flags), *asJSON) }
	return cmd
}

func (a *app) check(process *setup.Process, asJSON bool) error {
	s := supervisor.Supervisor{Process: process, Catalog: a.catalog, Host: a.host(slog.New(slog.DiscardHandler))}
	report, vertices, err := s.Load()
	if err != nil {
		return err
	}
	if process.Problems.Errors() == 0 { // a setting that could not be read would only show up again as missing
		report.Problems = append(report.Problems, api.Check(&process.Settings)...)
	}
	report.Problems = append(report.Problems, process.UnusedVariables(os.Environ(), report.Sources)...)
	problems, _ := config.ConcealProblems(report.Problems.Sorted(), report.Sources, a.catalog)
	if asJSON {
		if err := printJSON(a.secrets.Hiding(a.stdout), append(plugin.Problems{}, problems...)); err != nil || problems.Errors() == 0 {
			return err
		}
		return errReported
	}
	if err := a.report(report); err != nil {
		return err
	}
	warnings := slices.DeleteFunc(problems, func(p plugin.Problem) bool { return p.Severity != plugin.SeverityWarning })
	fmt.Fprintf(a.stderr, "Configuration OK: %d vertices, %s\n", vertices, screen.Count(int64(len(warnings)), "warning"))
	return nil
}
