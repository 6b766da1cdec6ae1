// Package cli is the sluice command. Data goes to stdout, and everything else to stderr.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice/sluice/internal/config/secrets"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/load"
)

// app is what every command works with.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	catalog        load.Catalog
	// foreign holds the JVM and X-Pack flags, which have no fixed names.
	foreign []string
	// secrets are those of the process, once its settings have been read.
	secrets *secrets.Store
	// listening, if set, is told the API's URL.
	listening func(url string)
}

// errReported ends a command whose problems have been printed already.
var errReported = errors.New("reported")

// Main runs the command line with the plugins of the catalog, and returns the exit status.
func Main(args []string, catalog load.Catalog) int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: withoutSIGPIPE(os.Stderr), catalog: catalog}
	root := a.rootCommand()
	root.SetArgs(a.normalize(args))
	err := root.Execute()
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(a.stderr, "sluice:", a.secrets.Hide(err.Error()))
	}
	return 1
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "A log and event pipeline engine that runs Logstash configs, Fluent Bit configs and graphs",
		Long: "Sluice is a log and event pipeline engine that runs Logstash configs, Fluent Bit configs and graphs.\n\n" +
			"Without a command it takes the flags of bin/logstash and runs: see `sluice run --help`.",
		Example:       "  sluice run -f pipeline.conf < access.log\n  sluice run -c fluent-bit.conf\n  sluice check -f pipeline.conf\n  sluice graph -f pipeline.conf --format yaml",
		SilenceErrors: true, SilenceUsage: true,
	}
	flags := addSettingFlags(root, func(string) bool { return false })
	showVersion := root.Flags().BoolP("version", "V", false, "Print the version.")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case *showVersion:
			return a.printVersion()
		case cmd.Flags().NFlag() == 0 && !settings.ReadsEnvironment(os.LookupEnv): // the image runs with no arguments
			return cmd.Help()
		}
		return a.run(flags)
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(a.runCommand(), a.checkCommand(), a.graphCommand(), a.demoCommand(), a.dlqCommand(), a.pluginsCommand(), a.versionCommand(), a.manCommand())
	root.AddCommand(a.traceCommand(), a.testCommand(), a.compareCommand(), a.topCommand(), a.tapCommand())
	return root
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func useColour(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
