package api

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// controlGroup returns the name and folder of the process's version 2 control group, if it has one.
func controlGroup() (name, dir string) {
	name, ok := strings.CutPrefix(readProc("self/cgroup"), "0::")
	if !ok {
		return "", ""
	}
	return name, filepath.Join("/sys/fs/cgroup", name)
}

func osStats() object {
	name, dir := controlGroup()
	if dir == "" {
		return object{}
	}
	stat, limit := readText(dir+"/cpu.stat"), readText(dir+"/cpu.max")
	quota, period, _ := strings.Cut(limit, " ")
	micros, err := strconv.ParseInt(quota, 10, 64)
	if err != nil {
		micros = -1 // there is no limit
	}
	return object{"cgroup": object{
		"cpuacct": object{"control_group": name, "usage_nanos": 1000 * numberAfter(stat, "usage_usec")},
		"cpu": object{"control_group": name, "cfs_quota_micros": micros, "cfs_period_micros": numberAfter(period, ""), "stat": object{
			"number_of_elapsed_periods": numberAfter(stat, "nr_periods"), "number_of_times_throttled": numberAfter(stat, "nr_throttled"),
			"time_throttled_nanos": 1000 * numberAfter(stat, "throttled_usec"),
		}},
	}}
}

// storageType returns the kind of filesystem that path is on.
func storageType(path string) string {
	path, _ = filepath.Abs(path) // an empty one is on no mount
	kind, longest := "unknown", 0
	for line := range strings.Lines(readProc("self/mounts")) {
		if f := strings.Fields(line); len(f) > 2 && len(f[1]) >= longest && strings.HasPrefix(path+"/", strings.TrimSuffix(f[1], "/")+"/") {
			kind, longest = f[2], len(f[1])
		}
	}
	return kind
}

func openFiles() int64 {
	files, _ := os.ReadDir("/proc/self/fd")
	return int64(max(len(files)-1, 0)) // one is for this listing
}

func maxFiles() int64 { return procNumber("self/limits", "Max open files") }

func procNumber(file, label string) int64 { return numberAfter(readProc(file), label) }

func readProc(file string) string { return readText("/proc/" + file) }

// readText returns nothing for a file that this system does not have.
func readText(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// numberAfter returns the number that follows label in text, or 0.
func numberAfter(text, label string) int64 {
	_, rest, _ := strings.Cut(text, label)
	for field := range strings.FieldsSeq(rest) {
		n, _ := strconv.ParseInt(field, 10, 64)
		return n
	}
	return 0
}
