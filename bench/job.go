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
	"time"
)

// stall is how long a program may write nothing, or take to stop, before its run fails.
const stall = time.Minute

// job is one run of a program from an input file to out.json, which Sluice knows as ${OUT}.
type job struct {
	config, input string
	// events is how many lines go in, and want how many events must come out.
	events, want int
	flags        []string
	// follows is set if the program opens the input itself and never exits. Otherwise it reads stdin.
	follows bool
	// mark is what each event in the output has once, if that is not a line end.
	mark string
	// proof is text in an event which shows that the work was done.
	proof string
	// drops is text in the lines of the input that must not come out.
	drops string
}

// job returns the run of one of the embedded pipelines over the log, which keeps every line.
func (b *bench) job(pipeline string, flags ...string) job {
	return job{config: b.path("pipelines/" + pipeline + ".conf"), input: b.input, events: b.lines, want: b.lines, flags: flags}
}

// shortened returns the job on at most that many lines of its input.
func (b *bench) shortened(j job, lines int) (job, error) {
	if lines >= j.events {
		return j, nil
	}
	source := j.input
	j.input, j.events = b.path(fmt.Sprint("first-", lines)), lines
	err := errors.Join(writeInput(j.input, source, lines), j.countWanted())
	return j, err
}

// countWanted works out from the input how many events must come out.
func (j *job) countWanted() error {
	j.want = j.events
	if j.drops == "" {
		return nil
	}
	counter := lineCounter{path: j.input, mark: j.drops}
	dropped, err := counter.count()
	j.want -= dropped
	return err
}

// command returns Sluice with the benchmark's settings: ECS off and two workers.
func (b *bench) command(config string, flags ...string) *exec.Cmd {
	return b.commandOf(b.sluice, config, flags...)
}

func (b *bench) commandOf(binary, config string, flags ...string) *exec.Cmd {
	args := []string{"run", "-f", config, "-w", "2", "--pipeline.ecs_compatibility", "disabled", "--path.data", b.path("data")}
	cmd := exec.Command(binary, append(args, flags...)...)
	cmd.Env = append(os.Environ(), "OUT="+b.path("out.json"), "GEOIP_DB="+b.geoip)
	return cmd
}

func (b *bench) runSluice(j job) (sample, error) {
	return b.runJob(b.command(j.config, j.flags...), j)
}

// timed returns Sluice on a job as a contender.
func (b *bench) timed(name string, j job) contender {
	return contender{name, func() (sample, error) { return b.runSluice(j) }}
}

// clean removes what the last run left.
func (b *bench) clean() error {
	return errors.Join(os.RemoveAll(b.path("out.json")), os.RemoveAll(b.path("data")), os.Mkdir(b.path("data"), 0o755))
}

// runJob runs a program on a job, and checks what it wrote.
func (b *bench) runJob(cmd *exec.Cmd, j job) (sample, error) {
	if err := b.clean(); err != nil {
		return sample{}, err
	}
	in, err := os.Open(j.input)
	if err != nil {
		return sample{}, err
	}
	defer in.Close()
	out := lineCounter{path: b.path("out.json"), mark: j.mark}
	var drive func() (time.Time, error)
	if j.follows {
		drive = func() (time.Time, error) { return out.await(j.want) }
	} else {
		cmd.Stdin = in
	}
	s, err := b.execute(cmd, j.events, drive)
	if err != nil {
		return s, err
	}
	if got, err := out.count(); err != nil || got != j.want {
		return s, cmp.Or(err, fmt.Errorf("%s wrote %d events, not %d", cmd.Path, got, j.want))
	}
	if j.proof == "" {
		return s, nil
	}
	// A real log has a few broken lines.
	proved := lineCounter{path: out.path, mark: j.proof}
	if got, err := proved.count(); err != nil || got < j.want*99/100 {
		return s, cmp.Or(err, fmt.Errorf("%s wrote %s in only %d of %d events", cmd.Path, j.proof, got, j.want))
	}
	return s, nil
}

// lineCounter counts the lines, or else the marks, of a file that may still be growing, or not exist yet.
type lineCounter struct {
	path, mark string
	offset     int64
	lines      int
}

func (c *lineCounter) count() (int, error) {
	f, err := os.Open(c.path)
	if os.IsNotExist(err) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	mark := []byte(cmp.Or(c.mark, "\n"))
	for buf := make([]byte, 256<<10); ; {
		n, err := f.ReadAt(buf, c.offset)
		c.lines += bytes.Count(buf[:n], mark)
		c.offset += int64(max(n-len(mark)+1, 0)) // the next read finds a mark that this one cut
		if err == io.EOF {
			return c.lines, nil
		} else if err != nil {
			return 0, err
		}
	}
}

// await returns when the last of the wanted lines was written. It counts only while the file is
// quiet, which leaves the CPUs to the program.
func (c *lineCounter) await(want int) (time.Time, error) {
	const quiet = 50 * time.Millisecond
	for written := time.Now(); ; {
		time.Sleep(quiet)
		if info, err := os.Stat(c.path); err == nil {
			written = info.ModTime()
		}
		if time.Since(written) < quiet {
			continue
		}
		got, err := c.count()
		if err != nil {
			return written, err
		}
		if got == want {
			info, err := os.Stat(c.path) // it may have grown during the count
			if err != nil {
				return written, err
			}
			return info.ModTime(), nil
		}
		if got > want || time.Since(written) > stall {
			return written, fmt.Errorf("it wrote %d events, not %d", got, want)
		}
	}
}

// awaitLines returns when the last of the wanted lines of a file was written.
func awaitLines(path string, want int) (time.Time, error) {
	out := lineCounter{path: path}
	return out.await(want)
}
