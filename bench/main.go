//go:build unix

// Bench times Sluice beside rsyslog on the same log, in one run, and checks the event counts.
// docs/benchmarks.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// bench is one invocation: its flags, and the files that its suites share.
type bench struct {
	sluice, log, geoip  string
	logstash, fluentBit string
	otelcol             string
	lines, runs         int
	peer                bool
	// dir is a scratch folder, and input the log in it, with exactly `lines` lines.
	dir, input string
}

// suite is a set of measurements that prints one table.
type suite struct {
	name string
	run  func(*bench) error
}

func suites() []suite {
	return append(workloadSuites(),
		suite{"start", (*bench).startTime},
		suite{"watch", (*bench).watch},
		suite{"tail", (*bench).tail},
		suite{"idle", (*bench).idle},
		suite{"lookup", (*bench).lookup},
		suite{"inputs", (*bench).inputs},
		suite{"variants", (*bench).variants},
		suite{"scale", (*bench).scale},
		suite{"disk", (*bench).disk},
		suite{"kafka", (*bench).kafka},
		suite{"counters", (*bench).counters},
		suite{"ruby", (*bench).ruby},
		suite{"large", (*bench).large},
		suite{"estate", (*bench).estate},
		suite{"otlp", (*bench).otlp},
		suite{"shard", (*bench).shard},
		suite{"tuning", (*bench).tuning},
	)
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var b bench
	flag.StringVar(&b.sluice, "sluice", "", "the binary to time (default: build this checkout)")
	flag.StringVar(&b.log, "log", "", "an Apache combined log, plain or gzip, repeated as needed (default: generate one)")
	flag.StringVar(&b.geoip, "geoip", "", "a GeoLite2-City.mmdb, without which the workload full is left out")
	flag.IntVar(&b.lines, "lines", 1_000_000, "lines of input")
	flag.IntVar(&b.runs, "runs", 3, "runs of each measurement, of which the median counts")
	flag.StringVar(&b.logstash, "logstash", "", "the bin/logstash of an installed Logstash, to time too")
	flag.StringVar(&b.fluentBit, "fluent-bit", "", "an installed fluent-bit, to time too")
	flag.StringVar(&b.otelcol, "otelcol", "", "an OpenTelemetry Collector, to time beside the suite otlp")
	flag.BoolVar(&b.peer, "rsyslog", true, "time rsyslog too")
	var names []string
	for _, s := range suites() {
		names = append(names, s.name)
	}
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go run ./bench [flags] [%s]...\n", strings.Join(names, "|"))
		flag.PrintDefaults()
	}
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no suite %q; there are %s", name, strings.Join(names, ", "))
		}
	}
	if b.lines < 1 || b.runs < 1 {
		return errors.New("-lines and -runs must be at least 1")
	}
	var err error
	if b.dir, err = os.MkdirTemp("", "sluice-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.prepare(); err != nil {
		return err
	}
	for _, s := range suites() {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			if err := s.run(&b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) prepare() error {
	if err := os.CopyFS(b.dir, pipelines); err != nil {
		return err
	}
	if b.sluice == "" {
		b.sluice = b.path("sluice")
		build := exec.Command("go", "build", "-o", b.sluice, "github.com/sluice/sluice/cmd/sluice")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build: %w\n%s", err, out)
		}
	}
	b.input = b.path("input.log")
	return writeInput(b.input, b.log, b.lines)
}
