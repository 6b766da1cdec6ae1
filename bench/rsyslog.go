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

// rsyslogStall is how long rsyslog may write nothing before it counts as finished short.
const rsyslogStall = 10 * time.Second

// runRsyslog runs rsyslog's version of a workload. It does not exit at the end of the file, so it
// is stopped once it has written all the lines.
func (b *bench) runRsyslog(workload string, j job) (sample, error) {
	cmd, out, err := b.rsyslogCommand(workload, j.input)
	if err != nil {
		return sample{}, err
	}
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	counter, got := lineCounter{path: out}, 0
	for progress := start; got < j.want && err == nil && time.Since(progress) < rsyslogStall; {
		time.Sleep(50 * time.Millisecond)
		before := got
		if got, err = counter.count(); got > before {
			progress = time.Now()
		}
	}
	wall := time.Since(start)
	if err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err == nil {
		got, err = counter.count()
	}
	if err != nil || got != j.want {
		return sample{}, fmt.Errorf("%w\n%s", cmp.Or(err, fmt.Errorf("rsyslog wrote %d events, not %d", got, j.want)), &log)
	}
	return sampleOf(cmd.ProcessState, j.events, wall), nil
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
