package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/cli/configtest"
	"github.com/sluice/sluice/internal/cli/screen"
)

func (a *app) testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [FILE | FOLDER]...",
		Short: "Test a config against the events that you expect",
		Long: "Runs YAML files of input and expected events, and exits with 1 if a test fails. In a folder, by default\n" +
			"the current one, it finds the files whose names end in .test.yaml or .test.yml.\n" +
			"Filters run for real; inputs, queues and outputs are never opened.",
		Example: "  sluice test\n  sluice test --update web.test.yaml\n  sluice test --junit report.xml tests/",
	}
	runner := configtest.Runner{Catalog: a.catalog, Host: a.host(newLogger(a.stderr, "error", "plain"))}
	cmd.Flags().StringVarP(&runner.Config, "path.config", "f", "", "Test this config, in place of the one that each file names.")
	cmd.Flags().StringVarP(&runner.FluentBit, "path.fluent_bit", "c", "", "The same, for the main file of a Fluent Bit config.")
	cmd.MarkFlagsMutuallyExclusive("path.config", "path.fluent_bit")
	cmd.Flags().BoolVar(&runner.Update, "update", false, "Rewrite the expectations of the tests that fail or have none.")
	junit := cmd.Flags().String("junit", "", "Also write the results to this file, as JUnit XML.")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		files, err := configtest.Find(paths)
		if err != nil {
			return err
		}
		var suites []*configtest.Suite
		var tally testTally
		for _, file := range files {
			suite := runner.Run(file)
			suites = append(suites, suite)
			a.printSuite(suite, &tally)
		}
		a.printBranches(runner.Branches())
		fmt.Fprintln(a.stdout, tally)
		if *junit != "" {
			text, err := configtest.JUnit(suites)
			if err == nil {
				err = os.WriteFile(*junit, text, 0o644)
			}
			if err != nil {
				return fmt.Errorf("--junit: %w", err)
			}
		}
		if tally.failed+tally.broken > 0 {
			return errReported
		}
		return nil
	}
	return cmd
}

// testTally counts tests, but for broken, which counts files.
type testTally struct{ passed, failed, updated, broken int64 }

func (t testTally) String() string {
	text := fmt.Sprintf("%d passed, %d failed", t.passed, t.failed)
	if t.updated > 0 {
		text += fmt.Sprintf(", %d updated", t.updated)
	}
	if t.broken > 0 {
		text += ", " + screen.Count(t.broken, "file") + " with errors"
	}
	return text
}

func (a *app) printSuite(s *configtest.Suite, tally *testTally) {
	colour := screen.Colour(useColour(a.stdout))
	if fmt.Fprint(a.stderr, s.Errors(screen.Colour(useColour(a.stderr)))); s.Problems.Errors() > 0 {
		tally.broken++
	}
	for _, r := range s.Results {
		verdict, counter := colour.Paint(screen.Green, "ok     "), &tally.passed
		if r.Failed() {
			verdict, counter = colour.Paint(screen.Red, "FAIL   "), &tally.failed
		} else if r.Updated {
			verdict, counter = colour.Paint(screen.Yellow, "updated"), &tally.updated
		}
		*counter++
		fmt.Fprintf(a.stdout, "%s %s:%d  %s\n%s", verdict, screen.Safe(s.Path), r.Pos.Line, screen.Safe(r.Name), r.Explain(colour))
		if r.Failed() && r.Updated {
			fmt.Fprintln(a.stdout, "  it was updated, but these fields change with each run: list them under ignore, or expect <any>")
		}
	}
}

func (a *app) printBranches(all []configtest.Branch) {
	if len(all) == 0 {
		return
	}
	missed := slices.DeleteFunc(slices.Clone(all), func(b configtest.Branch) bool { return b.Reached })
	fmt.Fprintf(a.stdout, "\nBranches reached: %d of %d\n", len(all)-len(missed), len(all))
	for _, b := range missed {
		fmt.Fprintf(a.stdout, "  not reached: %s  %s\n", screen.Safe(b.Pos.String()), screen.Safe(b.Condition))
	}
}
