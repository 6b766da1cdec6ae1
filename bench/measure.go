//go:build unix

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// sample is one run of one program.
type sample struct {
	events    int
	wall, cpu time.Duration
	peakBytes int64
}

func (s sample) perCPUSecond() float64 { return float64(s.events) / s.cpu.Seconds() }
func (s sample) perSecond() float64    { return float64(s.events) / s.wall.Seconds() }

func (s sample) String() string {
	return fmt.Sprintf("%6.0fk events/CPU-s  %6.0fk events/s  %4d MiB", s.perCPUSecond()/1e3, s.perSecond()/1e3, s.peakBytes>>20)
}

func sampleOf(state *os.ProcessState, events int, wall time.Duration) sample {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it is narrower on some systems
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	return sample{events, wall, state.UserTime() + state.SystemTime(), peak}
}

// medians runs the measurements in turn, b.runs times over, so that a noisy spell hits them
// alike. It returns each one's run of median CPU time, with the highest peak of all its runs.
func (b *bench) medians(measurements ...func() (sample, error)) ([]sample, error) {
	all := make([][]sample, len(measurements))
	for range b.runs {
		for i, measure := range measurements {
			s, err := measure()
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], s)
		}
	}
	medians := make([]sample, len(all))
	for i, samples := range all {
		slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.cpu, b.cpu) })
		medians[i] = samples[len(samples)/2]
		for _, s := range samples {
			medians[i].peakBytes = max(medians[i].peakBytes, s.peakBytes)
		}
	}
	return medians, nil
}

// job is one run of Sluice from a file on stdin to the file ${OUT}.
type job struct {
	config, input string
	// events is how many lines go in, and want how many must come out.
	events, want int
	flags        []string
}

// command returns Sluice with the benchmark's settings: ECS off and two workers.
func (b *bench) command(config string, flags ...string) *exec.Cmd {
	args := []string{"run", "-f", config, "-w", "2", "--pipeline.ecs_compatibility", "disabled", "--path.data", b.path("data")}
	cmd := exec.Command(b.sluice, append(args, flags...)...)
	cmd.Env = append(os.Environ(), "OUT="+b.path("out.json"), "GEOIP_DB="+b.geoip)
	return cmd
}

func (b *bench) runSluice(j job) (sample, error) {
	return b.runToEnd(b.command(j.config, j.flags...), j)
}

// timed returns a job as a measurement for medians.
func (b *bench) timed(j job) func() (sample, error) {
	return func() (sample, error) { return b.runSluice(j) }
}

// clean removes what the last run left.
func (b *bench) clean() error {
	return errors.Join(os.RemoveAll(b.path("out.json")), os.RemoveAll(b.path("data")))
}

// runToEnd runs a program that reads the job's input from stdin, writes ${OUT} and exits.
func (b *bench) runToEnd(cmd *exec.Cmd, j job) (sample, error) {
	if err := b.clean(); err != nil {
		return sample{}, err
	}
	in, err := os.Open(j.input)
	if err != nil {
		return sample{}, err
	}
	defer in.Close()
	var log bytes.Buffer
	cmd.Stdin, cmd.Stderr = in, &log
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", cmd.Path, err, &log)
	}
	s := sampleOf(cmd.ProcessState, j.events, time.Since(start))
	out := lineCounter{path: b.path("out.json")}
	if got, err := out.count(); err != nil || got != j.want {
		return s, cmp.Or(err, fmt.Errorf("%s wrote %d events, not %d", cmd.Path, got, j.want))
	}
	return s, nil
}

// lineCounter counts the lines of a file that may still be growing, or not exist yet.
type lineCounter struct {
	path   string
	offset int64
	lines  int
}

func (c *lineCounter) count() (int, error) {
	f, err := os.Open(c.path)
	if os.IsNotExist(err) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	for buf := make([]byte, 256<<10); ; {
		n, err := f.ReadAt(buf, c.offset)
		c.offset, c.lines = c.offset+int64(n), c.lines+bytes.Count(buf[:n], []byte{'\n'})
		if err == io.EOF {
			return c.lines, nil
		} else if err != nil {
			return 0, err
		}
	}
}
