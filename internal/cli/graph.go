package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/config"
)

func (a *app) graphCommand() *cobra.Command {
	formats := config.Formats()
	cmd := &cobra.Command{
		Use:   "graph -f PATH",
		Short: "Convert a config to another syntax, or draw it",
		Long:  "Converts a config to another syntax, or draws it. ${VAR} references stay as written,\nand plugins are not checked: `sluice check` does that. A disk queue that the settings give is kept.",
		Args:  cobra.NoArgs,
	}
	flags := addSettingFlags(cmd, isConfigFlag)
	format := cmd.Flags().String("format", "yaml", "One of "+strings.Join(formats, ", ")+".")
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(*cobra.Command, []string) error {
		if !slices.Contains(formats, *format) {
			return fmt.Errorf("--format takes one of %s, not %q", strings.Join(formats, ", "), *format)
		}
		l, err := a.load(flags)
		if err != nil {
			return err
		}
		l.report.Problems = append(l.report.Problems, l.graph.Check()...)
		if err := a.report(l.report); err != nil {
			return err
		}
		text, err := config.Convert(l.graph, *format, l.definition.Options, &l.definition.Settings, a.catalog)
		if err == nil {
			_, err = a.stdout.Write(text)
		}
		return err
	}
	return cmd
}
