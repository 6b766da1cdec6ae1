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

// compare times a job beside one of rsyslog's workloads on the same input.
func (b *bench) compare(name, peerWorkload string, j job) error {
	measurements := []func() (sample, error){func() (sample, error) { return b.runSluice(j) }}
	if b.peer {
		measurements = append(measurements, func() (sample, error) { return b.runRsyslog(peerWorkload, j) })
	}
	results, err := b.medians(measurements...)
	if err != nil {
		return err
	}
	fmt.Printf("%-6s sluice   %s\n", name, results[0])
	if b.peer {
		fmt.Printf("%-6s rsyslog  %s  (%s; sluice does %.2f× as much per CPU-second)\n",
			"", results[1], peerWorkload, results[0].perCPUSecond()/results[1].perCPUSecond())
	}
	return nil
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
		if malformed = json.Unmarshal(line, &e); e.Response == 304 {
			j.want--
		}
		return malformed == nil
	})
	if err != nil || malformed != nil {
		return errors.Join(err, malformed)
	}
	return b.compare("json", "json", j)
}

// startTime times whole runs of parse over one line, from exec to exit.
func (b *bench) startTime() error {
	j := b.job("parse")
	j.input, j.events, j.want = b.path("one.log"), 1, 1
	if err := writeInput(j.input, b.input, 1); err != nil {
		return err
	}
	var times []time.Duration
	for range 7 * b.runs {
		s, err := b.runSluice(j)
		if err != nil {
			return err
		}
		times = append(times, s.wall)
	}
	slices.Sort(times)
	fmt.Printf("start  sluice   %s to start, parse one line and exit\n", times[len(times)/2].Round(100*time.Microsecond))
	return nil
}
