//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// sample is one run of one program. Its CPU time is user plus system, the start included.
type sample struct {
	events    int
	wall, cpu time.Duration
	peakBytes int64
}

func (s sample) perCPUSecond() float64 { return float64(s.events) / s.cpu.Seconds() }
func (s sample) perSecond() float64    { return float64(s.events) / s.wall.Seconds() }

// execute measures one run of a program. If drive is nil, the program ends by itself. Otherwise
// drive returns the time at which its work was done, and it is then stopped.
func (b *bench) execute(cmd *exec.Cmd, events int, drive func() (time.Time, error)) (sample, error) {
	if err := b.reserve.fill(); err != nil {
		return sample{}, err
	}
	var log bytes.Buffer
	cmd.Stderr = &log
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	var peak int64
	stop := every(5*time.Millisecond, func() {
		b.reserve.release()
		peak = max(peak, procBytes(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid), "VmHWM"))
	})
	var end time.Time
	var err error
	if drive != nil {
		end, err = drive()
		err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM))
		stuck := time.AfterFunc(stall, func() { _ = cmd.Process.Kill() }) // Wait reports it
		defer stuck.Stop()
	}
	err = errors.Join(err, cmd.Wait())
	if drive == nil {
		end = time.Now()
	}
	stop()
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", cmd.Path, err, &log)
	}
	state := cmd.ProcessState
	// Linux starts a child's recorded peak at that of its parent, so only a higher one is its own.
	if recorded := recordedPeak(state); recorded > procBytes("/proc/self/status", "VmHWM") {
		peak = recorded
	}
	return sample{events, end.Sub(start), state.UserTime() + state.SystemTime(), peak}, nil
}

// every calls do at intervals, until stop is called.
func every(interval time.Duration, do func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				do()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

func recordedPeak(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it is narrower on some systems
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// procBytes returns a size from a file of Linux's /proc, or zero if there is none.
func procBytes(path, name string) int64 {
	text, _ := os.ReadFile(path)
	_, rest, _ := bytes.Cut(text, []byte(name+":"))
	var kib int64
	_, _ = fmt.Sscan(string(rest), &kib)
	return kib << 10
}

// reserve keeps memory warm for the program that runs next.
//
// A virtual machine may hand free pages back to its host within seconds. Whoever touches one next
// is charged the host's work as system time, which can make a write 15 times as dear. So a run's
// cost would depend on what had been freed just before it. The reserve touches pages ahead of the
// run, as the cache of a sparse file, and frees them at the pace at which the run takes memory.
type reserve struct {
	file       *os.File
	size, held int64
	// free is the amount of free memory that release maintains.
	free int64
}

// reserveLead is how much is freed ahead of the program's need.
const reserveLead = 128 << 20

func (r *reserve) fill() error {
	if err := r.file.Truncate(r.size); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, io.NewSectionReader(r.file, r.held, r.size-r.held)); err != nil {
		return err
	}
	r.held = r.size - reserveLead
	r.free = procBytes("/proc/meminfo", "MemFree") + reserveLead
	return r.file.Truncate(r.held)
}

func (r *reserve) release() {
	taken := r.free - procBytes("/proc/meminfo", "MemFree")
	if r.held > 0 && taken > reserveLead/8 {
		r.held = max(r.held-taken, 0)
		_ = r.file.Truncate(r.held) // the next fill reports a failure
	}
}
