package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/config"
)

func (a *app) graphCommand() *cobra.Command {
	formats := config.Formats()
	cmd := &cobra.Command{
		Use:   "graph (-f PATH | -c FILE)",
		Short: "Convert a config to another syntax, or draw it",
		Long:  "Converts a config to another syntax, or draws it. Comments and ${VAR} references are kept,\nand plugins are not checked: `sluice check` does that. A disk queue that the settings give is kept.",
		Args:  onlyFlags,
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
		writer := config.Writer{Options: l.definition.Options, Settings: &l.definition.Settings, Catalog: a.catalog}
		written, err := writer.Translate(l.graph, l.definition.Sources, *format)
		if err != nil {
			return err
		}
		for _, note := range written.Notes {
			fmt.Fprintln(a.stderr, "sluice:", note)
		}
		_, err = io.WriteString(a.stdout, written.Files[0].Text)
		return err
	}
	return cmd
}
