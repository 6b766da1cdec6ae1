package cli

import (
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/graph"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check -f PATH",
		Short: "Report every error and warning in a config",
		Long:  "Reports every error and warning in a config, and exits with 1 if there is an error.\nIt opens no port, connection or store, and takes the same settings as `sluice run`.",
		Args:  cobra.NoArgs,
	}
	flags := addSettingFlags(cmd, isConfigFlag)
	asJSON := cmd.Flags().Bool("json", false, "Print the problems to stdout as a JSON list.")
	cmd.RunE = func(*cobra.Command, []string) error {
		l, err := a.load(flags)
		if err != nil {
			return err
		}
		return a.check(l, *asJSON)
	}
	return cmd
}

func (a *app) check(l *loaded, asJSON bool) error {
	p := a.build(l, slog.New(slog.DiscardHandler))
	if asJSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(append(graph.Problems{}, l.problems.Sorted()...)); err != nil || p != nil {
			return err
		}
		return errReported
	}
	if err := a.report(l); err != nil {
		return err
	}
	warnings := 0
	for _, problem := range l.problems.Sorted() {
		if problem.Severity == graph.Warning {
			warnings++
		}
	}
	fmt.Fprintf(a.stderr, "Configuration OK: %d vertices, %s\n", len(p.Nodes), count(int64(warnings), "warning"))
	return nil
}
