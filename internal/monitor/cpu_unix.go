//go:build unix

package monitor

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// ProcessCPU returns the user and system time of the process.
func ProcessCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// readThreads returns the scheduler's account of each thread, and of the main thread of each child
// process. Only Linux has one.
func readThreads() map[string]threadTimes {
	tasks, _ := os.ReadDir("/proc/self/task")
	threads := make(map[string]threadTimes, len(tasks))
	read := func(id, folder string, t threadTimes) {
		text, _ := os.ReadFile(folder + id + "/schedstat")
		if _, err := fmt.Sscan(string(text), &t.ran, &t.queued); err == nil {
			threads[id] = t
		}
	}
	for _, task := range tasks {
		read(task.Name(), "/proc/self/task/", threadTimes{})
		children, _ := os.ReadFile("/proc/self/task/" + task.Name() + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			read(child, "/proc/", threadTimes{child: true})
		}
	}
	return threads
}
