package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/cli/samplefile"
	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/cli/trace"
	"github.com/sluice/sluice/internal/trial"
	"github.com/sluice/sluice/internal/ui"
)

func (a *app) traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace (-f PATH | -c FILE)",
		Short: "Show the way that each line of stdin takes through a config",
		Long: "Shows the way that each line of stdin takes: what each vertex changed and how long it took, the arms taken,\n" +
			"and where a grok pattern stopped matching. Inputs, queues and outputs are never opened, and\n" +
			"filters that may change another system are skipped unless --live is given.",
		Example: "  head -3 access.log | sluice trace -f pipeline.conf",
		Args:    onlyFlags,
	}
	flags := addSettingFlags(cmd, isConfigFlag)
	asJSON := cmd.Flags().Bool("json", false, "Print one JSON object for each line.")
	input := cmd.Flags().String("input", "", "The id of the input that reads the lines. Default: the first.")
	live := cmd.Flags().Bool("live", false, "Also run the filters that call other systems, and code that needs a real Ruby.")
	draft := cmd.Flags().Bool(ui.DraftFlag, false, "Try the editor's draft that is on stdin.")
	cmd.Flags().Lookup(ui.DraftFlag).Hidden = true
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		if *draft {
			return ui.ServeDraft(a.stdin, a.stdout, a.catalog)
		}
		l, c, err := a.loadTrial(flags)
		if err != nil {
			return err
		}
		c.Live, c.Origin = *live, trial.Here
		t, err := a.newTrial(l, c)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, t.Close()) }()
		if err := a.checkInput(t, *input, "--input"); err != nil {
			return err
		}
		if err := t.Start(); err != nil {
			return err
		}
		return a.trace(t, *input, *asJSON)
	}
	return cmd
}

func (a *app) trace(t *trial.Trial, input string, asJSON bool) error {
	source := a.stdin
	if isTerminal(source) {
		fmt.Fprintln(a.stderr, "sluice: type or paste lines; Ctrl-D ends")
	} else {
		var marked bool
		source, marked = samplefile.Unmarked(source)
		t.Undecoded = !marked
	}
	out := a.secrets.Hiding(a.stdout)
	var cutShort error
	show := func(title string, r trial.Result) error {
		if r.Error != "" {
			cutShort = cmp.Or(cutShort, errors.New(title+" "+r.Error))
		}
		if asJSON {
			return printJSONLine(out, r)
		}
		_, err := fmt.Fprintln(out, trace.Describe(title, r, columnsOf(a.stdout), screen.Colour(useColour(a.stdout))))
		return err
	}
	number := 0
	for line, err := range samplefile.Lines(source) {
		number++
		if err != nil {
			return fmt.Errorf("reading line %d: %w", number, err)
		}
		if err := show(fmt.Sprintf("line %d:", number), t.Feed(input, line)); err != nil {
			return err
		}
	}
	for _, r := range t.Finish() {
		if err := show("held until the end:", r); err != nil {
			return err
		}
	}
	return cutShort
}
