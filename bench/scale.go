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
	"time"
)

// scale times parse with one worker and two, and on a tenth of the input. A run over one line
// shows how much of a time is the start, which no worker shares and no input lengthens.
func (b *bench) scale() error {
	tenth, err1 := b.shortened(b.job("parse"), max(b.lines/10, 2))
	oneLine, err2 := b.shortened(b.job("parse"), 1)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	r, err := b.compare(b.timed("Two workers", b.job("parse")), b.timed("One worker", b.job("parse", "-w", "1")),
		b.timed("A tenth of the input", tenth), b.timed("one line", oneLine))
	if err != nil {
		return err
	}
	printTable("Scale", r[:3])
	start := r[3].wall
	fmt.Printf("Without the start of %s, ten times the input takes %.1f times as long.\n",
		start.Round(time.Millisecond), (r[0].wall-start).Seconds()/(r[2].wall-start).Seconds())
	return nil
}

// disk times parse through the synced disk queue.
func (b *bench) disk() error {
	_, err := b.table("Queues", b.timed("Memory", b.job("parse")), b.timed("Disk", b.job("parse", "--queue.type", "persisted")))
	return err
}

// backlog watches memory as copies of the input queue up on disk, behind an output that nobody reads.
func (b *bench) backlog() error {
	config := b.path("backlog.conf")
	if err := os.WriteFile(config, []byte("input { stdin { } } output { stdout { } }"), 0o644); err != nil {
		return err
	}
	return errors.Join(b.queueUp(config, 1), b.queueUp(config, 9))
}

func (b *bench) queueUp(config string, copies int) error {
	cmd := b.command(config, "--queue.type", "persisted", "--queue.max_bytes", "0", "--pipeline.shutdown_timeout", "1s")
	stdin, err1 := cmd.StdinPipe()
	_, err2 := cmd.StdoutPipe()
	in, err3 := os.Open(b.input)
	if err := errors.Join(err1, err2, err3, b.clean()); err != nil {
		return err
	}
	defer in.Close()
	s, err := b.execute(cmd, copies*b.lines, func() (time.Time, error) {
		for range copies {
			if _, err := io.Copy(stdin, io.NewSectionReader(in, 0, 1<<62)); err != nil {
				return time.Time{}, err
			}
		}
		return time.Now(), stdin.Close()
	})
	if err != nil {
		return err
	}
	var stored int64
	err = filepath.Walk(b.path("data"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			stored += info.Size()
		}
		return err
	})
	fmt.Printf("With a backlog of %d MiB, the peak memory is %d MiB.\n", stored>>20, s.peakBytes>>20)
	return errors.Join(err, b.clean())
}

// counters finds the share of parse's CPU that goes to counting and to queue health. They cannot
// be turned off, so it reads a profile: every stack through them, or through an atomic add.
func (b *bench) counters() error {
	args := []string{"tool", "pprof", "-top", "-nodefraction=0", `-focus=internal/monitor\.|engine\.\(\*Watch\)\.(tick|sample)|atomic\.\(\*Int64\)\.Add|grok\..*(timedFind|cost)`, `-ignore=regex\.`}
	for i := range min(b.runs, steadyRounds) {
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
	fmt.Printf("Counters and health take %s of CPU.\n", share[1])
	return nil
}
