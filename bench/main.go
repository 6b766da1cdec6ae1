//go:build unix

// Bench times Sluice beside its peers on the same log, in one run, and prints Markdown tables.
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
	"time"
)

// bench is one invocation: its flags, and the files that its suites share.
type bench struct {
	sluice, baseline, log, geoip                string
	logstash, fluentBit, fileD, vector, otelcol string
	withRsyslog, instructions                   bool
	lines, peerLines, runs                      int
	spread                                      float64
	time                                        time.Duration

	// dir is a scratch folder, and input the log in it, with exactly `lines` lines.
	dir, input string
	reserve    reserve
	chart      chart
}

// suite is a set of measurements that prints one table.
type suite struct {
	name string
	run  func(*bench) error
}

func suites() []suite {
	return []suite{
		{"pass", (*bench).pass},
		{"parse", (*bench).parse},
		{"full", (*bench).full},
		{"misses", (*bench).misses},
		{"json", (*bench).json},
		{"start", (*bench).startTime},
		{"watch", (*bench).watch},
		{"tail", (*bench).tail},
		{"idle", (*bench).idle},
		{"lookup", (*bench).lookup},
		{"inputs", (*bench).inputs},
		{"connections", (*bench).connections},
		{"variants", (*bench).variants},
		{"scale", (*bench).scale},
		{"disk", (*bench).disk},
		{"backlog", (*bench).backlog},
		{"kafka", (*bench).kafka},
		{"counters", (*bench).counters},
		{"ruby", (*bench).ruby},
		{"large", (*bench).large},
		{"estate", (*bench).estate},
		{"otlp", (*bench).otlp},
		{"shard", (*bench).shard},
		{"tuning", (*bench).tuning},
		{"paths", (*bench).paths},
	}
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
	flag.StringVar(&b.baseline, "baseline", "", "an older Sluice, to time too")
	flag.StringVar(&b.log, "log", "", "an Apache combined log, plain or gzip, repeated as needed (default: generate one)")
	flag.StringVar(&b.geoip, "geoip", "", "a GeoLite2-City.mmdb, without which full and misses are left out")
	flag.IntVar(&b.lines, "lines", 1_000_000, "lines of input")
	flag.IntVar(&b.peerLines, "peer-lines", 0, "fewer lines for the peers in the workloads, so that all runs are about as long and more rounds fit")
	flag.Float64Var(&b.spread, "spread", 3, "a comparison ends when each ratio is known to within this percentage, with 95% confidence")
	flag.IntVar(&b.runs, "runs", 30, "the most rounds of a comparison")
	flag.DurationVar(&b.time, "time", time.Minute, "the most time for a comparison, once it has had three rounds")
	flag.BoolVar(&b.instructions, "instructions", false, "count the instructions of the workloads too, with the processor's counters or else valgrind")
	flag.BoolVar(&b.withRsyslog, "rsyslog", true, "time rsyslog too")
	flag.StringVar(&b.fluentBit, "fluent-bit", "", "an installed fluent-bit, to time too")
	flag.StringVar(&b.fileD, "file.d", "", "an installed file.d, to time too")
	flag.StringVar(&b.vector, "vector", "", "an installed Vector, to time too")
	flag.StringVar(&b.otelcol, "otelcol", "", "an OpenTelemetry Collector, to time too; the workloads need its file_log receiver and file exporter")
	flag.StringVar(&b.logstash, "logstash", "", "the bin/logstash of an installed Logstash, to time too")
	chartPath := flag.String("chart", "", "an SVG file in which to draw pass, parse, full and json")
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
	if b.lines < 1 || b.runs < 1 || b.peerLines < 0 {
		return errors.New("-lines and -runs must be at least 1, and -peer-lines cannot be negative")
	}
	var err error
	if b.dir, err = os.MkdirTemp("", "sluice-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.prepare(); err != nil {
		return err
	}
	defer b.reserve.file.Close()
	if b.instructions {
		fmt.Printf("Instructions are counted with %s.\n", instructionCounter())
	}
	for _, s := range suites() {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			if err := s.run(&b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	if *chartPath == "" {
		return nil
	}
	return create(*chartPath, b.chart.draw)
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
	if err := writeInput(b.input, b.log, b.lines); err != nil {
		return err
	}
	// No program's output and memory come to more than this.
	b.reserve.size = int64(b.lines)*2000 + 2*reserveLead
	var err error
	b.reserve.file, err = os.Create(b.path("reserve"))
	return err
}
