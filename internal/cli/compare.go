package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cli/compare"
	"github.com/sluice/sluice/internal/cli/samplefile"
	"github.com/sluice/sluice/internal/cli/screen"
)

type compareFlags struct {
	input, events, expected, logstash, from string
	outputs, ignore                         []string
	asJSON, live, allowSkipped              bool
}

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare -f PATH --input FILE (--expected FILE | --logstash PATH)",
		Short: "Compare a config's events with those of Logstash",
		Long: "Runs sample lines through a config, and compares the events with the JSON lines that Logstash wrote for them.\n" +
			"It exits with 0 only if they agree. Inputs, queues and outputs are never opened, and filters that may\n" +
			"change another system are skipped unless --live is given. If samples reach a skipped filter, agreement is not proven.",
		Example: "  sluice compare -f pipeline.conf --input access.log --expected logstash.json\n" +
			"  sluice compare -f pipeline.conf --input access.log --logstash /usr/share/logstash",
		Args: onlyFlags,
	}
	settings := addSettingFlags(cmd, isConfigFlag)
	var f compareFlags
	flags := cmd.Flags()
	flags.StringVar(&f.input, "input", "", "The file of sample lines.")
	flags.StringVar(&f.events, "events", "", "In place of --input, a file of JSON events as the input would have made them.")
	flags.StringVar(&f.expected, "expected", "", "The file of JSON lines that Logstash wrote for the samples.")
	flags.StringVar(&f.logstash, "logstash", "", "In place of --expected, Logstash's folder or program, which is then run on the samples.")
	flags.StringVar(&f.from, "from", "", "The id of the input that reads the samples. Default: the first.")
	flags.StringSliceVar(&f.outputs, "output", nil, "Compare only these outputs, each named by its id or its plugin.")
	flags.StringSliceVar(&f.ignore, "ignore", nil, "Fields to leave out, such as [event][id], with all that is below them.")
	flags.BoolVar(&f.asJSON, "json", false, "Print the result as JSON.")
	flags.BoolVar(&f.live, "live", false, "Also run the filters that call other systems, and code that needs a real Ruby.")
	flags.BoolVar(&f.allowSkipped, "allow-skipped", false, "Exit with 0 if no event differs, even though filters were skipped.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		tuneMemory()
		job, err := a.compareJob(settings, f)
		if err != nil {
			return err
		}
		var report *compare.Report
		if f.logstash == "" {
			report, err = job.WithFile(f.expected)
		} else {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			job.Config.Context = ctx
			report, err = job.WithLogstash(ctx, f.logstash)
		}
		if err != nil {
			return err
		}
		out := a.secrets.Hiding(a.stdout)
		if f.asJSON {
			err = printJSON(out, report)
		} else {
			_, err = fmt.Fprint(out, report.Describe(screen.Colour(useColour(a.stdout))))
		}
		if err == nil && !report.Agree {
			return errReported
		}
		return err
	}
	return cmd
}

// compareJob checks the flags and the config, and reads the samples.
func (a *app) compareJob(settings *settingFlags, f compareFlags) (job compare.Job, err error) {
	if (f.input == "") == (f.events == "") {
		return job, errors.New("give the samples with either --input FILE or --events FILE")
	}
	if (f.expected == "") == (f.logstash == "") {
		return job, errors.New("give what to compare with, either --expected FILE or --logstash PATH")
	}
	for _, name := range f.ignore {
		path, err := event.ParsePath(strings.TrimSpace(name))
		if err != nil || strings.TrimSpace(name) == "" {
			return job, fmt.Errorf("--ignore takes fields, such as name or [outer][inner], and not %q", name)
		}
		job.Ignore = append(job.Ignore, path)
	}
	l, c, err := a.loadTrial(settings)
	if err != nil {
		return job, err
	}
	c.Live = f.live
	t, err := a.newTrial(l, c)
	if err != nil {
		return job, err
	}
	if err := errors.Join(a.checkInput(t, f.from, "--from"), t.Close()); err != nil {
		return job, err
	}
	job.Graph, job.Config, job.Input, job.Outputs = l.graph, c, f.from, f.outputs
	job.AllowSkipped = f.allowSkipped
	job.Samples, err = readSamples(f)
	return job, err
}

func readSamples(f compareFlags) (s compare.Samples, err error) {
	if f.events == "" {
		var marked bool
		s.Lines, marked, err = samplefile.ReadLines(f.input)
		s.Undecoded = !marked
	} else {
		s.Events = true
		err = samplefile.ReadEvents(f.events, func(e samplefile.Event) { s.Lines = append(s.Lines, string(e.Fields.Value().AppendJSON(nil))) })
	}
	if err == nil && !slices.ContainsFunc(s.Lines, func(line string) bool { return line != "" }) {
		err = fmt.Errorf("%s has no samples, so there is nothing to compare", f.input+f.events)
	}
	return s, err
}
