package cli

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/cli/reference"
	"github.com/sluice/sluice/internal/cli/schema"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/spelling"
)

func (a *app) pluginsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plugins [NAME]",
		Short:   "List the plugins, or show one's reference page",
		Example: "  sluice plugins\n  sluice plugins grok\n  sluice plugins codec-json",
		Args:    cobra.MaximumNArgs(1),
	}
	for _, spec := range a.catalog {
		cmd.ValidArgs = append(cmd.ValidArgs, spec.Component())
	}
	asJSON := cmd.Flags().Bool("json", false, "Print the plugins and their options as JSON.")
	asSchema := cmd.Flags().Bool("schema", false, "Print a JSON Schema for graph YAML, for editors.")
	cmd.MarkFlagsMutuallyExclusive("json", "schema")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *asSchema && len(args) > 0 {
			return errors.New("--schema covers every plugin, and takes no name")
		} else if *asSchema {
			return printJSON(a.stdout, schema.Graph(a.catalog))
		}
		var specs load.Catalog
		names := cmd.ValidArgs[:len(a.catalog):len(a.catalog)]
		for _, spec := range reference.Sorted(a.catalog) {
			names = append(names, spec.Name)
			if len(args) == 0 || args[0] == spec.Name || args[0] == spec.Component() {
				specs = append(specs, spec)
			}
		}
		switch {
		case specs == nil:
			return fmt.Errorf("there is no plugin %q; %s", args[0], spelling.Hint(args[0], names, "`sluice plugins` lists them"))
		case *asJSON:
			return printPluginsJSON(a.stdout, specs)
		case len(args) == 0:
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			for _, spec := range specs {
				fmt.Fprintf(table, "%s\t%s\n", spec.Component(), reference.Summary(spec))
			}
			return table.Flush()
		}
		for _, spec := range specs {
			fmt.Fprintln(a.stdout, reference.Page(spec))
		}
		return nil
	}
	return cmd
}

func printPluginsJSON(w io.Writer, specs load.Catalog) error {
	type option struct {
		Name     string   `json:"name"`
		Type     string   `json:"type"`
		Required bool     `json:"required"`
		Default  string   `json:"default,omitempty"`
		Values   []string `json:"values,omitempty"`
		Help     string   `json:"help"`
	}
	type entry struct {
		Component string   `json:"component"`
		Summary   string   `json:"summary"`
		Options   []option `json:"options"`
	}
	var entries []entry
	for _, spec := range specs {
		e := entry{spec.Component(), reference.Summary(spec), []option{}}
		for _, o := range append(load.OptionsOf(spec), load.CommonOptionsOf(spec)...) {
			if o.Refused == "" && o.Ignored == "" {
				e.Options = append(e.Options, option{o.Name, o.Type, o.Required, o.Default, o.Enum, o.Help})
			}
		}
		entries = append(entries, e)
	}
	return printJSON(w, entries)
}
