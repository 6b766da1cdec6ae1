//go:build unix

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// countedLines is the longer of two inputs whose difference is counted, so that the start and the
// stop cancel out. The other has a quarter of it.
const countedLines = 40_000

// instructionsPerEvent counts a program's instructions outside the kernel.
func (b *bench) instructionsPerEvent(p program, workload string, j job) (float64, error) {
	var counts []float64
	long := min(countedLines, j.events)
	for _, lines := range []int{long / 4, long} {
		short, err := b.shortened(j, lines)
		if err != nil {
			return 0, err
		}
		cmd, err := p.start(workload, &short)
		if err != nil {
			return 0, err
		}
		count, err := b.countInstructions(cmd, short)
		if err != nil {
			return 0, err
		}
		counts = append(counts, float64(count))
	}
	return (counts[1] - counts[0]) / float64(long-long/4), nil
}

// instructionCounter names what countInstructions uses on this machine.
func instructionCounter() string {
	counter, err := openCounter()
	if err != nil {
		return "valgrind, since the processor's counters are not available"
	}
	counter.Close()
	return "the processor's counters"
}

func (b *bench) countInstructions(cmd *exec.Cmd, j job) (uint64, error) {
	runtime.LockOSThread() // the counter follows the children of this thread
	defer runtime.UnlockOSThread()
	counter, err := openCounter()
	if err != nil {
		return b.countWithValgrind(cmd, j)
	}
	defer counter.Close()
	if _, err := b.runJob(cmd, j); err != nil {
		return 0, err
	}
	var count uint64
	err = binary.Read(counter, binary.NativeEndian, &count)
	return count, err
}

func (b *bench) countWithValgrind(cmd *exec.Cmd, j job) (uint64, error) {
	report := b.path("cachegrind.out")
	args := []string{"--tool=cachegrind", "--cache-sim=no", "--fair-sched=yes", "--cachegrind-out-file=" + report, cmd.Path}
	valgrind := exec.Command("valgrind", append(args, cmd.Args[1:]...)...)
	// Under valgrind Go's preempting signals are unsafe.
	valgrind.Env = append(cmd.Environ(), "GODEBUG=asyncpreemptoff=1")
	if _, err := b.runJob(valgrind, j); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return 0, err
	}
	_, summary, _ := bytes.Cut(text, []byte("\nsummary:"))
	var count uint64
	_, err = fmt.Sscan(string(summary), &count)
	return count, err
}
