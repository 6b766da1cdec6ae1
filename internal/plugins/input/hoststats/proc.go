package hoststats

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// reading is the kernel's counters at one moment, under the keys that Fluent Bit gives them.
type reading struct {
	at       time.Time
	counters []counter
}

type counter struct {
	key   string
	value int64
	// cores is how many cores share a counter of CPU time.
	cores int
}

// row is the words of a line in a file of the proc filesystem.
type row []string

// number returns the word at index i, or 0 if that is no number.
func (r row) number(i int) int64 {
	if i >= len(r) {
		return 0
	}
	n, _ := strconv.ParseInt(r[i], 10, 64)
	return n
}

func (in *input) read() (reading, error) {
	file, counters := "stat", cpuCounters
	switch in.Measure {
	case "mem":
		file, counters = "meminfo", memoryCounters
	case "disk":
		file, counters = "diskstats", in.diskCounters
	case "netif":
		file, counters = "net/dev", in.interfaceCounters
	}
	path := filepath.Join(in.Proc, file)
	text, err := os.ReadFile(path)
	if err != nil {
		return reading{}, err
	}
	var rows []row
	for line := range strings.Lines(strings.ReplaceAll(string(text), ":", " ")) {
		if words := strings.Fields(line); len(words) > 1 {
			rows = append(rows, words)
		}
	}
	now := reading{time.Now(), counters(rows)}
	if now.counters == nil {
		return now, fmt.Errorf("%s has no counters for the device %q", path, in.Device)
	}
	return now, nil
}

func cpuCounters(rows []row) (counters []counter) {
	rows = slices.DeleteFunc(rows, func(r row) bool { return !strings.HasPrefix(r[0], "cpu") })
	for _, r := range rows {
		key, cores := r[0]+".p_%s", 1
		if r[0] == "cpu" {
			key, cores = "%s_p", max(len(rows)-1, 1)
		}
		user, system := r.number(1)+r.number(2), r.number(3)
		counters = append(counters,
			counter{fmt.Sprintf(key, "cpu"), user + system, cores},
			counter{fmt.Sprintf(key, "user"), user, cores},
			counter{fmt.Sprintf(key, "system"), system, cores})
	}
	return counters
}

func memoryCounters(rows []row) (counters []counter) {
	kibibytes := map[string]int64{}
	for _, r := range rows {
		kibibytes[r[0]] = r.number(1)
	}
	for _, kind := range []string{"Mem", "Swap"} {
		total, free := kibibytes[kind+"Total"], kibibytes[kind+"Free"]
		counters = append(counters,
			counter{key: kind + ".total", value: total},
			counter{key: kind + ".used", value: total - free},
			counter{key: kind + ".free", value: free})
	}
	return counters
}

func (in *input) diskCounters(rows []row) []counter {
	const sector = 512
	rows = slices.DeleteFunc(rows, func(r row) bool { return len(r) < 3 || !strings.Contains(r[2], in.Device) })
	if len(rows) == 0 {
		return nil
	}
	read, written := counter{key: "read_size"}, counter{key: "write_size"}
	for _, r := range rows {
		read.value += r.number(5) * sector
		written.value += r.number(9) * sector
	}
	return []counter{read, written}
}

func (in *input) interfaceCounters(rows []row) (counters []counter) {
	const columns = "rx.bytes rx.packets rx.errors rx.drop rx.fifo rx.frame rx.compressed rx.multicast " +
		"tx.bytes tx.packets tx.errors tx.drop tx.fifo tx.collisions tx.carrier tx.compressepd" // as Fluent Bit spells it
	found := slices.IndexFunc(rows, func(r row) bool { return r[0] == in.Device })
	if found < 0 {
		return nil
	}
	for i, column := range strings.Fields(columns) {
		if in.Verbose || i%8 < 3 {
			counters = append(counters, counter{key: in.Device + "." + column, value: rows[found].number(i + 1)})
		}
	}
	return counters
}
