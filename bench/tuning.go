//go:build unix

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// tuningOutputs are the outputs that are measured, each with a place for the server's URL.
var tuningOutputs = []struct{ name, config string }{
	{"elasticsearch", `elasticsearch { hosts => [%q] index => "logs" manage_template => false ilm_enabled => false compression_level => 0 }`},
	{"http", `http { url => %q http_method => "post" format => "json_batch" }`},
}

// tuningCase is a destination, and the settings that a person might try for it.
type tuningCase struct {
	name        string
	destination destination
	// A run with default settings lasts tuned, and one with each of the grid lasts fixed. The first
	// half of a run does not count towards its rate.
	tuned, fixed time.Duration
	grid         []handTuned
}

type handTuned struct{ workers, batchSize int }

// tuning compares default settings with the best of a grid of workers and batch sizes.
func (b *bench) tuning() error {
	const ms, second = time.Millisecond, time.Second
	fmt.Println("\n| Output | Destination | Default settings, events per second | Refused | Best by hand | Its time, against the default's |\n|---|---|--:|--:|---|--:|")
	for _, c := range []tuningCase{
		{"5 ms", destination{latency: 5 * ms}, 3 * second, second, []handTuned{{8, 1000}, {32, 500}, {4, 4000}}},
		{"50 ms", destination{latency: 50 * ms}, 4 * second, second, []handTuned{{32, 1000}, {64, 2000}, {16, 8000}}},
		{"500 ms", destination{latency: 500 * ms}, 10 * second, 2 * second, []handTuned{{64, 4000}, {256, 1000}}},
	} {
		for output := range tuningOutputs {
			if err := b.compareTuning(c, output); err != nil {
				return err
			}
		}
	}
	// These leave the CPUs nearly idle, and so run side by side.
	grid := []handTuned{{1, 2000}, {2, 1000}, {4, 4000}}
	throttling := []tuningCase{
		{"4 requests at once", destination{latency: 20 * ms, perEvent: ms / 10, concurrency: 4}, 24 * second, 6 * second, grid},
		{"15 requests/s of 1 MB", destination{latency: 20 * ms, requestRate: 15, maxBytes: 1 << 20}, 24 * second, 6 * second, grid},
		{"20,000 events/s", destination{latency: 20 * ms, eventRate: 20_000}, 24 * second, 6 * second, grid},
	}
	var running sync.WaitGroup
	failures := make([]error, len(throttling)*len(tuningOutputs))
	for i := range failures {
		running.Go(func() { failures[i] = b.compareTuning(throttling[i/len(tuningOutputs)], i%len(tuningOutputs)) })
	}
	running.Wait()
	return errors.Join(failures...)
}

func (b *bench) compareTuning(c tuningCase, output int) error {
	var total servedCounts
	contenders := []contender{{"default settings", func() (sample, error) { return b.runTuning(c.destination, output, c.tuned, &total) }}}
	for _, h := range c.grid {
		flags := []string{"-w", strconv.Itoa(h.workers), "-b", strconv.Itoa(h.batchSize)}
		contenders = append(contenders, contender{strings.Join(flags, " "), func() (sample, error) {
			return b.runTuning(c.destination, output, c.fixed, new(servedCounts), flags...)
		}})
	}
	results, err := b.compare(contenders...)
	if err != nil {
		return err
	}
	best := slices.MaxFunc(results[1:], func(x, y result) int { return cmp.Compare(x.perSecond(), y.perSecond()) })
	fmt.Printf("| %s | %s | %s | %.1f%% | `%s` | %s |\n", tuningOutputs[output].name, c.name,
		figure(results[0].perSecond()), 100*total.throttled/total.requests, best.name, best.wallRatio)
	return nil
}

// runTuning returns the events and the time of the second half of a run, and adds all its requests
// to total. Several run at once and none ends by itself, so it does without execute.
func (b *bench) runTuning(d destination, output int, length time.Duration, total *servedCounts, flags ...string) (sample, error) {
	state := &served{destination: d}
	server := httptest.NewServer(state)
	defer server.Close()
	data, err := os.MkdirTemp(b.dir, "data-")
	if err != nil {
		return sample{}, err
	}
	config := "input { stdin {} } output { " + fmt.Sprintf(tuningOutputs[output].config, server.URL) + " }"
	cmd := exec.Command(b.sluice, append([]string{"run", "-e", config, "--api.enabled", "false", "--path.data", data}, flags...)...)
	log, err := os.Open(b.input)
	if err != nil {
		return sample{}, err
	}
	defer log.Close()
	var messages bytes.Buffer
	cmd.Stdin, cmd.Stderr = endless{log}, &messages
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	time.Sleep(length / 2)
	before, start := state.counts(), time.Now()
	time.Sleep(length / 2)
	after, took := state.counts(), time.Since(start)
	_ = cmd.Process.Kill() // if it has ended by itself, the counts show that
	_ = cmd.Wait()
	if after.events == 0 {
		return sample{}, fmt.Errorf("no events arrived:\n%s", &messages)
	}
	total.requests += after.requests
	total.throttled += after.throttled
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return sample{events: max(int(after.events-before.events), 1), wall: took, cpu: cpu / 2}, nil
}

// endless reads a file over and over.
type endless struct{ file *os.File }

func (e endless) Read(p []byte) (int, error) {
	n, err := e.file.Read(p)
	if errors.Is(err, io.EOF) {
		_, err = e.file.Seek(0, io.SeekStart)
	}
	return n, err
}
