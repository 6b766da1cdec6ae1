//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	idleFiles, idleFolders = 10_000, 100
	// idleWindow covers two searches for new files, and one check of all the files.
	idleSettling, idleWindow = 10 * time.Second, 30 * time.Second
)

// idle weighs a pipeline that waits. It then measures what following quiet files costs, and how soon
// a new line in one is read.
func (b *bench) idle() error {
	if _, err := cpuTime(os.Getpid()); err != nil {
		fmt.Println("idle is left out: it needs Linux's /proc")
		return nil //nolint:nilerr // the other suites can still run
	}
	if err := b.idleMemory(); err != nil {
		return err
	}
	name := func(n int) string { return b.path(fmt.Sprintf("idle/%d/app-%d.log", n%idleFolders, n)) }
	for n := range idleFiles {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name(n)), 0o755), os.WriteFile(name(n), []byte("old\n"), 0o644)); err != nil {
			return err
		}
	}
	config := fmt.Sprintf(`input { file { path => %q } } output { file { path => "${OUT}" } }`, b.path("idle/*/*.log"))
	if err := cmp.Or(b.clean(), os.WriteFile(b.path("idle.conf"), []byte(config), 0o644)); err != nil {
		return err
	}
	cmd := b.command(b.path("idle.conf"), "--api.enabled=false")
	if err := cmd.Start(); err != nil {
		return err
	}
	err := b.watchIdle(cmd.Process.Pid, name(idleFiles/2))
	return errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
}

func (b *bench) idleMemory() error {
	cmd := b.command(b.job("parse").config)
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	var resident, own int64
	s, err := b.execute(cmd, 0, func() (time.Time, error) {
		time.Sleep(idleSettling)
		status := fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)
		resident, own = procBytes(status, "VmRSS"), procBytes(status, "RssAnon")
		return time.Now(), nil
	})
	if err == nil {
		fmt.Printf("An idle pipeline is resident in %d MiB, of which %d are its own. It starts in %d.\n", resident>>20, own>>20, s.peakBytes>>20)
	}
	return err
}

func (b *bench) watchIdle(pid int, file string) error {
	time.Sleep(idleSettling)
	before, err := cpuTime(pid)
	if err != nil {
		return err
	}
	time.Sleep(idleWindow)
	after, err := cpuTime(pid)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = log.WriteString("new\n")
	written, out := time.Now(), lineCounter{path: b.path("out.json")}
	for err = errors.Join(err, log.Close()); err == nil && out.lines == 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(written) > stall {
			return errors.New("a new line was not read")
		}
		_, err = out.count()
	}
	fmt.Printf("%d idle files take %.2f%% of a core; a new line came out after %s.\n",
		idleFiles, 100*(after-before).Seconds()/idleWindow.Seconds(), time.Since(written).Round(10*time.Millisecond))
	return err
}

// cpuTime returns the user and system time of a running process, which Linux counts in hundredths of a second.
func cpuTime(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, userErr := strconv.Atoi(fields[11])
	system, systemErr := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond, cmp.Or(userErr, systemErr)
}
