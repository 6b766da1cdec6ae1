//go:build unix

package main

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

//go:embed pipelines
var pipelines embed.FS

func workloadSuites() []suite {
	return []suite{
		{"pass", func(b *bench) error { return b.compare("pass", "pass", b.job("pass")) }},
		{"parse", func(b *bench) error { return b.compare("parse", "parse", b.job("parse")) }},
		{"full", (*bench).full},
		{"json", (*bench).json},
	}
}

// job returns the run of one of the embedded pipelines over the log, which keeps every line.
func (b *bench) job(pipeline string, flags ...string) job {
	return job{config: b.path("pipelines/" + pipeline + ".conf"), input: b.input, events: b.lines, want: b.lines, flags: flags}
}

// compare times one of the four workloads beside the peers, on the same input. rsyslog has only
// three of them, and runs the one that is named.
func (b *bench) compare(name, rsyslogWorkload string, j job) error {
	labels := []string{"sluice"}
	measurements := []func() (sample, error){b.timed(j)}
	add := func(wanted bool, label string, measure func() (sample, error)) {
		if wanted {
			labels, measurements = append(labels, label), append(measurements, measure)
		}
	}
	add(b.peer, "rsyslog "+rsyslogWorkload, func() (sample, error) { return b.runRsyslog(rsyslogWorkload, j) })
	add(b.fluentBit != "" && name != "full", "fluent-bit", func() (sample, error) { return b.runFluentBit(name, j) })
	add(b.logstash != "", "logstash", func() (sample, error) { return b.runLogstash(j) })
	results, err := b.medians(measurements...)
	for i, s := range results {
		fmt.Printf("%-6s %-14s %s", name, labels[i], s)
		if i > 0 {
			fmt.Printf("  sluice does %.2f× as much per CPU-second", results[0].perCPUSecond()/s.perCPUSecond())
		}
		fmt.Println()
	}
	return err
}

// full has no rsyslog version, so it stands beside rsyslog's lighter parse.
func (b *bench) full() error {
	if b.geoip == "" {
		fmt.Println("full   left out: it needs -geoip")
		return nil
	}
	return b.compare("full", "parse", b.job("full"))
}

// json reads what parse writes, and drops the responses with status 304.
func (b *bench) json() error {
	j := b.job("json")
	j.input = b.path("parsed.json")
	if _, err := b.runSluice(b.job("parse")); err != nil {
		return err
	}
	if err := os.Rename(b.path("out.json"), j.input); err != nil {
		return err
	}
	var malformed error
	err := eachLine(j.input, func(line []byte) bool {
		var e struct{ Response int }
		malformed = json.Unmarshal(line, &e)
		if e.Response == 304 {
			j.want--
		}
		return malformed == nil
	})
	if err != nil || malformed != nil {
		return errors.Join(err, malformed)
	}
	return b.compare("json", "json", j)
}

func (b *bench) startTime() error {
	took, err := b.timeOneLine(b.job("parse"))
	fmt.Printf("start  %s to start, parse one line and exit\n", took)
	return err
}

// timeOneLine returns the median time of whole runs over one line, from exec to exit.
func (b *bench) timeOneLine(j job) (time.Duration, error) {
	j.input, j.events, j.want = b.path("one.log"), 1, 1
	if err := writeInput(j.input, b.input, 1); err != nil {
		return 0, err
	}
	var times []time.Duration
	for range 7 * b.runs {
		s, err := b.runSluice(j)
		if err != nil {
			return 0, err
		}
		times = append(times, s.wall)
	}
	slices.Sort(times)
	return times[len(times)/2].Round(100 * time.Microsecond), nil
}
