package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// manCommand prints the manual page that the packages install, made from the commands' own help.
func (a *app) manCommand() *cobra.Command {
	return &cobra.Command{Use: "man", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		var page strings.Builder
		root := cmd.Root()
		fmt.Fprintf(&page, ".TH SLUICE 1\n.SH NAME\nsluice \\- %s\n.SH DESCRIPTION\n%s\n.SH COMMANDS\n", strings.ToLower(root.Short[:1])+root.Short[1:], roff(root.Long))
		writeManSections(&page, root)
		page.WriteString(".SH FILES\n.TP\n/etc/sluice\nThe service's settings folder.\n.TP\n/var/lib/sluice\nIts queues, dead letters and checkpoints.\n")
		_, err := io.WriteString(a.stdout, page.String())
		return err
	}}
}

func writeManSections(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(page, ".SS %s\n%s\n", roff(parent.CommandPath()+" "+cmd.Use), roff(cmp.Or(cmd.Long, cmd.Short+".")))
		for _, block := range []string{cmd.Example, cmd.Flags().FlagUsagesWrapped(100)} {
			if block != "" {
				fmt.Fprintf(page, ".PP\n.nf\n%s\n.fi\n", roff(block))
			}
		}
		if cmd.Name() != "completion" {
			writeManSections(page, cmd)
		}
	}
}

func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n", "\n\\&").Replace(strings.TrimRight(text, "\n"))
}
