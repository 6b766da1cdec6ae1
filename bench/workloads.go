//go:build unix

package main

import (
	"cmp"
	"embed"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"
)

//go:embed pipelines
var pipelines embed.FS

// missShare is how many lines of the other workloads cost about as much as one that misses.
const missShare = 4

// programs returns all who do pass, parse and json, and the floor.
func (b *bench) programs() []program {
	return slices.Concat(
		b.sluices(),
		b.rsyslog(),
		installed(b.fluentBit, program{name: "Fluent Bit", start: b.startFluentBit, peer: true}),
		installed(b.fileD, program{name: "file.d", start: b.startFileD, peer: true}),
		installed(b.vector, program{name: "Vector", start: b.startVector, peer: true}),
		installed(b.otelcol, program{name: "Collector", start: b.startCollector, peer: true}),
		installed(b.logstash, program{name: "Logstash", start: b.startLogstash}),
		[]program{{name: "Plain copy", start: b.startCopy}},
	)
}

func (b *bench) rsyslog() []program {
	if !b.withRsyslog {
		return nil
	}
	return []program{{name: "rsyslog", start: b.startRsyslog, peer: true}}
}

// workload compares the programs on a job, and prints the table.
func (b *bench) workload(name string, programs []program, j job) error {
	peersJob, err := b.shortened(j, cmp.Or(b.peerLines, j.events))
	if err != nil {
		return err
	}
	var contenders []contender
	for _, p := range programs {
		if p.peer {
			contenders = append(contenders, b.contender(p, name, peersJob))
		} else {
			contenders = append(contenders, b.contender(p, name, j))
		}
	}
	results, err := b.compare(contenders...)
	if err != nil {
		return err
	}
	for i := 0; b.instructions && i < len(programs); i++ {
		results[i].instructions, err = b.instructionsPerEvent(programs[i], name, j)
		if err != nil {
			return fmt.Errorf("instructions of %s: %w", programs[i].name, err)
		}
	}
	printTable("`"+name+"`", results)
	b.chart.add(name, results)
	return nil
}

func (b *bench) pass() error { return b.workload("pass", b.programs(), b.job("pass")) }

func (b *bench) parse() error {
	j := b.job("parse")
	j.proof = `"verb"`
	return b.workload("parse", b.programs(), j)
}

// full has no peer that does all of it, so it stands beside Sluice and rsyslog on the lighter parse.
func (b *bench) full() error {
	if b.geoip == "" {
		fmt.Println("full is left out: it needs -geoip")
		return nil
	}
	programs := slices.Concat(b.sluices(), installed(b.logstash, program{name: "Logstash", start: b.startLogstash}))
	for _, p := range slices.Concat(b.sluices()[:1], b.rsyslog()) {
		programs = append(programs, program{p.name + " on parse", func(_ string, j *job) (*exec.Cmd, error) {
			j.config, j.proof = b.job("parse").config, `"verb"`
			return p.start("parse", j)
		}, p.peer})
	}
	j := b.job("full")
	j.proof = `"useragent"`
	return b.workload("full", programs, j)
}

// misses is full on a log in which every address and every agent is new, so that no cache helps.
func (b *bench) misses() error {
	if b.geoip == "" {
		fmt.Println("misses is left out: it needs -geoip")
		return nil
	}
	lines := max(b.lines/missShare, 1)
	input, err := b.generated("misses.log", lines, func(r *rand.Rand) string {
		return fmt.Sprintf(`%s - - [01/Mar/2024:10:05:03 +0000] "GET /articles/%d HTTP/1.1" 200 %d "-" "%s build/%d"`,
			address(r), r.IntN(5000), r.IntN(90_000), agent(r.Uint32()), r.Uint32())
	})
	if err != nil {
		return err
	}
	j := b.job("full")
	j.input, j.events, j.want, j.proof = input, lines, lines, `"useragent"`
	return b.workload("misses", b.sluices(), j)
}

// json reads what parse writes, and drops the responses with status 304.
func (b *bench) json() error {
	if _, err := b.runSluice(b.job("parse")); err != nil {
		return err
	}
	j := b.job("json")
	j.input, j.drops, j.proof = b.path("parsed.json"), `"response":304`, `"client_ip"`
	if err := os.Rename(b.path("out.json"), j.input); err != nil {
		return err
	}
	defer os.Remove(j.input)
	if err := j.countWanted(); err != nil {
		return err
	}
	return b.workload("json", b.programs(), j)
}

// startTime times whole runs of parse over one line, from exec to exit.
func (b *bench) startTime() error {
	j, err := b.shortened(b.job("parse"), 1)
	if err != nil {
		return err
	}
	results, err := b.compare(b.besideBaseline(j)...)
	for _, r := range results {
		fmt.Printf("%s starts, parses one line and exits in %s (n = %d).\n", r.name, r.wall.Round(100*time.Microsecond), r.rounds)
	}
	return err
}
