//go:build unix

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// peerStall is how long a peer may write nothing before it counts as finished short.
const peerStall = 10 * time.Second

// runRsyslog runs rsyslog's version of a workload.
func (b *bench) runRsyslog(workload string, j job) (sample, error) {
	cmd, out, err := b.rsyslogCommand(workload, j.input)
	if err != nil {
		return sample{}, err
	}
	return runUntilWritten(cmd, out, j)
}

// runUntilWritten runs a peer that does not exit at the end of its file, and stops it once it has
// written all the lines.
func runUntilWritten(cmd *exec.Cmd, out string, j job) (_ sample, err error) {
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	counter, got := lineCounter{path: out}, 0
	for progress := start; got < j.want && err == nil && time.Since(progress) < peerStall; {
		time.Sleep(50 * time.Millisecond)
		before := got
		got, err = counter.count()
		if got > before {
			progress = time.Now()
		}
	}
	wall := time.Since(start)
	if err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err == nil {
		got, err = counter.count()
	}
	if err != nil || got != j.want {
		return sample{}, fmt.Errorf("%w\n%s", cmp.Or(err, fmt.Errorf("%s wrote %d events, not %d", cmd.Path, got, j.want)), &log)
	}
	return sampleOf(cmd.ProcessState, j.events, wall), nil
}

// runLogstash runs the same config on Logstash. Its start-up and warm-up count, so give it many lines.
func (b *bench) runLogstash(j job) (sample, error) {
	ours := b.command(j.config)
	cmd := exec.Command(b.logstash, append(ours.Args[2:], "--api.enabled=false", "--path.logs", b.path("logs"))...)
	cmd.Env = ours.Env
	return b.runToEnd(cmd, j)
}

func (b *bench) runFluentBit(workload string, j job) (sample, error) {
	out := b.path("fluent-bit.json")
	if err := os.RemoveAll(out); err != nil {
		return sample{}, err
	}
	cmd := exec.Command(b.fluentBit, "-q", "-c", b.path("pipelines/fluent-bit/"+workload+".conf"))
	cmd.Env = append(os.Environ(), "IN="+j.input, "DIR="+b.dir)
	return runUntilWritten(cmd, out, j)
}

func (b *bench) rsyslogCommand(workload, input string) (cmd *exec.Cmd, out string, err error) {
	binary, err := exec.LookPath("rsyslogd")
	if err != nil {
		if binary, err = exec.LookPath("/usr/sbin/rsyslogd"); err != nil {
			return nil, "", errors.New("rsyslog is missing: install rsyslog and libjemalloc2, or pass -rsyslog=false")
		}
	}
	jemalloc, _ := filepath.Glob("/usr/lib/*/libjemalloc.so.2") // the pattern is valid
	if jemalloc == nil {
		return nil, "", errors.New("rsyslog is tuned with jemalloc: install libjemalloc2, or pass -rsyslog=false")
	}
	dir, work := b.path("pipelines/rsyslog"), b.path("rsyslog-run")
	template, err := os.ReadFile(filepath.Join(dir, workload+".conf"))
	if err != nil {
		return nil, "", err
	}
	config, out := filepath.Join(work, "rsyslog.conf"), filepath.Join(work, "out.json")
	text := strings.NewReplacer("@IN@", input, "@OUT@", out, "@RUN@", work, "@DIR@", dir).Replace(string(template))
	cmd = exec.Command(binary, "-n", "-f", config, "-i", filepath.Join(work, "pid"))
	cmd.Env = append(os.Environ(), "LD_PRELOAD="+jemalloc[0])
	return cmd, out, errors.Join(os.RemoveAll(work), os.Mkdir(work, 0o755), os.WriteFile(config, []byte(text), 0o644))
}
