package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/cli/remote"
	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/cli/top"
	"github.com/sluice/sluice/internal/engine"
)

// addRemoteFlags gives cmd the flags that find the API, and returns what makes a client of them.
func addRemoteFlags(cmd *cobra.Command) func() (*remote.Client, error) {
	var o remote.Options
	cmd.Flags().StringVar(&o.URL, "url", "http://127.0.0.1:9600", "The API's address, as the running process logs it.")
	cmd.Flags().StringVar(&o.User, "user", "", "The user for basic auth. The password comes from $"+remote.PasswordVariable+".")
	cmd.Flags().StringVar(&o.CA, "ca", "", "A PEM file with the certificate authority of an https API.")
	return func() (*remote.Client, error) {
		o.Password = os.Getenv(remote.PasswordVariable)
		return remote.New(o)
	}
}

func (a *app) topCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Watch the queues and vertices of a running process",
		Long: "Shows each queue's colour and advice, the shards, and the vertices by their share of worker time.\n" +
			"Without a terminal it prints them once.",
		Args: cobra.NoArgs,
	}
	connect := addRemoteFlags(cmd)
	pipeline := cmd.Flags().String("pipeline", "", "The pipeline to show first, or with --once or --json the only one.")
	once := cmd.Flags().Bool("once", false, "Print the tables once, and exit.")
	asJSON := cmd.Flags().Bool("json", false, "Print one JSON object, and exit.")
	interval := cmd.Flags().Duration("interval", time.Second, "The time between updates.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *interval < 100*time.Millisecond {
			return errors.New("--interval takes at least 100ms")
		}
		client, err := connect()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		all, err := client.Overview(ctx)
		if err != nil {
			return err
		}
		picked, colour := *all, screen.Colour(useColour(a.stdout))
		if *pipeline != "" {
			p, err := remote.Pick(all, *pipeline)
			if err != nil {
				return err
			}
			picked.Pipelines = []api.PipelineOverview{*p}
		}
		switch {
		case *asJSON:
			return printJSONLine(a.stdout, picked)
		case *once || !isTerminal(a.stdin) || !isTerminal(a.stdout) || os.Getenv("TERM") == "dumb":
			return top.Print(a.stdout, &picked, columnsOf(a.stdout), colour)
		}
		return top.Live{
			In: a.stdin.(*os.File), Out: a.stdout.(*os.File), Colour: colour, Fetch: client.Overview, Interval: *interval, Pipeline: *pipeline,
		}.Run(ctx, all)
	}
	return cmd
}

func (a *app) tapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tap VERTEX",
		Short: "Sample the events that leave a vertex of a running process",
		Long: "Prints samples of the events that leave a vertex, or reach an output, as JSON lines with their @metadata.\n" +
			"It follows the vertex across reloads. `sluice top` lists the vertices.",
		Example: "  sluice tap parse --count 5\n  sluice tap route --to alerts --rate 100",
		Args:    cobra.ExactArgs(1),
	}
	var tap remote.Tap
	connect := addRemoteFlags(cmd)
	cmd.Flags().StringVar(&tap.Pipeline, "pipeline", "", "The pipeline, if there are several.")
	cmd.Flags().StringVar(&tap.To, "to", "", "Sample only the edge to this vertex.")
	cmd.Flags().IntVar(&tap.Rate, "rate", 10, fmt.Sprintf("The most events a second, up to %d.", engine.MaxTapRate))
	cmd.Flags().IntVar(&tap.Count, "count", 0, "Exit after this many events.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		tap.Vertex = args[0]
		if tap.Rate < 1 || tap.Rate > engine.MaxTapRate {
			return fmt.Errorf("--rate takes 1 to %d events a second", engine.MaxTapRate)
		} else if tap.Count < 0 {
			return errors.New("--count cannot be negative")
		}
		client, err := connect()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return client.Tap(ctx, tap, a.stdout, a.stderr)
	}
	return cmd
}

// columnsOf returns the width of a terminal, or one that suits a file.
func columnsOf(w io.Writer) int { return cmp.Or(terminalWidth(w), 120) }
