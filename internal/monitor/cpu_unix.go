//go:build unix

package monitor

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// ProcessCPU returns the user and system time of the process.
func ProcessCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// readThreads returns the scheduler's account of each thread. Only Linux has one.
func readThreads() map[string]threadTimes {
	tasks, _ := os.ReadDir("/proc/self/task")
	threads := make(map[string]threadTimes, len(tasks))
	for _, task := range tasks {
		var t threadTimes
		text, _ := os.ReadFile("/proc/self/task/" + task.Name() + "/schedstat")
		if _, err := fmt.Sscan(string(text), &t.ran, &t.queued); err == nil {
			threads[task.Name()] = t
		}
	}
	return threads
}
