//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// scale times parse with one worker and two, on a tenth of the input, and idle.
func (b *bench) scale() error {
	tenth := b.job("parse")
	tenth.input, tenth.events, tenth.want = b.path("tenth.log"), max(b.lines/10, 1), max(b.lines/10, 1)
	if err := writeInput(tenth.input, b.input, tenth.events); err != nil {
		return err
	}
	r, err := b.table("scale", variant{"two workers", b.job("parse")}, variant{"one worker", b.job("parse", "-w", "1")}, variant{"a tenth of the input", tenth})
	if err != nil {
		return err
	}
	fmt.Printf("scale    two workers run %.2f× as fast as one; ten times the input takes %.1f× as long\n",
		r[0].perSecond()/r[1].perSecond(), r[0].wall.Seconds()/r[2].wall.Seconds())
	const idle = 20 * time.Second
	cmd := b.command(tenth.config)
	stdin, err := cmd.StdinPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	time.Sleep(idle)
	if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
		return err
	}
	s := sampleOf(cmd.ProcessState, 0, idle)
	fmt.Printf("scale    idle for %s: %s of CPU, the start included, and %d MiB\n", idle, s.cpu.Round(time.Millisecond), s.peakBytes>>20)
	return nil
}

// disk times parse through the synced disk queue, and watches memory as a backlog grows.
func (b *bench) disk() error {
	r, err := b.table("disk", variant{"memory queue", b.job("parse")}, variant{"disk queue", b.job("parse", "--queue.type", "persisted")})
	if err != nil {
		return err
	}
	fmt.Printf("disk     %.0f%% of the memory queue's events/s\n", 100*r[1].perSecond()/r[0].perSecond())
	for _, copies := range []int{1, 9} {
		if err := b.backlog(copies); err != nil {
			return err
		}
	}
	return nil
}

// backlog queues copies of the input behind an output that nobody reads.
func (b *bench) backlog(copies int) error {
	config := b.path("backlog.conf")
	if err := errors.Join(os.RemoveAll(b.path("data")), os.WriteFile(config, []byte("input { stdin { } } output { stdout { } }"), 0o644)); err != nil {
		return err
	}
	cmd := b.command(config, "--queue.type", "persisted", "--queue.max_bytes", "0", "--pipeline.shutdown_timeout", "1s")
	stdin, err1 := cmd.StdinPipe()
	_, err2 := cmd.StdoutPipe()
	in, err3 := os.Open(b.input)
	if err := cmp.Or(err1, err2, err3, cmd.Start()); err != nil {
		return err
	}
	defer in.Close()
	var err error
	for range copies {
		_, failure := io.Copy(stdin, io.NewSectionReader(in, 0, 1<<62))
		err = cmp.Or(err, failure)
	}
	if err = errors.Join(err, stdin.Close(), cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
		return err
	}
	var stored int64
	err = filepath.Walk(b.path("data"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			stored += info.Size()
		}
		return err
	})
	fmt.Printf("disk     a backlog of %d MiB: peak memory %d MiB\n", stored>>20, sampleOf(cmd.ProcessState, 0, 0).peakBytes>>20)
	return errors.Join(err, os.RemoveAll(b.path("data")))
}

// counters finds the share of parse's CPU that goes to counting and to queue health. They cannot
// be turned off, so it reads a profile: every stack through them, or through an atomic add.
func (b *bench) counters() error {
	args := []string{"tool", "pprof", "-top", "-nodefraction=0", `-focus=internal/monitor\.|engine\.\(\*Watch\)\.(tick|sample)|atomic\.\(\*Int64\)\.Add|grok\..*(timedFind|cost)`, `-ignore=regex\.`}
	for i := range b.runs {
		profile := b.path(fmt.Sprint("cpu", i))
		if _, err := b.runSluice(b.job("parse", "--profile.cpu", profile)); err != nil {
			return err
		}
		args = append(args, profile)
	}
	out, err := exec.Command("go", args...).CombinedOutput()
	share := regexp.MustCompile(`accounting for .*, (.*% of .*) total`).FindSubmatch(out)
	if err != nil || share == nil {
		return fmt.Errorf("pprof: %w\n%s", cmp.Or(err, errors.New("no total")), out)
	}
	fmt.Printf("counters and health take %s of CPU\n", share[1])
	return nil
}
