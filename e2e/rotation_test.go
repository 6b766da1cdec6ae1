//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

var rotations = flag.Int("rotations", 8, "how often TestRotationLosesNoLine rotates its log")

// rotatingLog is an application's log of numbered lines.
type rotatingLog struct {
	path string
	// mu pauses the writer during a copytruncate, which would otherwise destroy lines itself.
	mu      sync.Mutex
	file    *os.File
	written int
}

func (l *rotatingLog) reopen() (err error) {
	if l.file != nil {
		l.file.Close()
	}
	l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	return err
}

// write adds lines, in two writes that part inside a line.
func (l *rotatingLog) write(lines int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var text []byte
	for range lines {
		text = fmt.Appendf(text, "<%d>\n", l.written)
		l.written++
	}
	_, _ = l.file.Write(text[:len(text)-3]) // a failure shows as missing lines
	_, _ = l.file.Write(text[len(text)-3:])
}

func (l *rotatingLog) rename(to string) error {
	if err := os.Rename(l.path, to); err != nil {
		return err
	}
	l.write(3) // the application has yet to hear of it
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reopen()
}

func (l *rotatingLog) copytruncate(to string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	text, err := os.ReadFile(l.path)
	if err == nil {
		err = os.WriteFile(to, text, 0o644)
	}
	if err != nil {
		return err
	}
	return l.file.Truncate(0)
}

func TestRotationLosesNoLine(t *testing.T) {
	for name, rotate := range map[string]func(*rotatingLog, string) error{
		"rename": (*rotatingLog).rename, "copytruncate": (*rotatingLog).copytruncate,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rotateAndKill(t, rotate)
		})
	}
}

func rotateAndKill(t *testing.T, rotate func(*rotatingLog, string) error) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	dir, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
	log := &rotatingLog{path: filepath.Join(dir, "app.log")}
	must(log.reopen())
	config := fmt.Sprintf(`input { file { path => "%s/*.log" start_position => "beginning" stat_interval => "20ms" } }
		output { file { path => "%s" codec => line { format => "%%{message}" } } }`, dir, out)
	data := t.TempDir()
	var sluice *daemon
	start := func() { sluice = startDaemon(t, "run", "-e", config, "--path.data", data, "--api.enabled=false") }

	stop := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(time.Millisecond):
				log.write(20)
			}
		}
	})
	stopWriter := sync.OnceFunc(func() { close(stop); writer.Wait() })
	defer stopWriter()
	start()
	sluice.until("the first lines", func() bool { info, err := os.Stat(out); return err == nil && info.Size() > 0 })

	// Of four rotations, Sluice is killed just after the first, and is down for the next two.
	random := rand.New(rand.NewPCG(1, 2))
	for i := range *rotations {
		time.Sleep(time.Duration(20+random.IntN(150)) * time.Millisecond)
		must(rotate(log, log.path+"."+strconv.Itoa(i)))
		if i%4 == 0 {
			time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
			sluice.kill()
		}
		if i%4 == 2 || i%4 < 2 && i == *rotations-1 {
			start()
		}
	}
	stopWriter()
	log.write(1)

	var missing, duplicates, torn int
	tally := func() bool {
		text, _ := os.ReadFile(out)
		seen := make([]bool, log.written)
		missing, duplicates, torn = len(seen), 0, 0
		for line := range strings.Lines(string(text)) {
			n, err := strconv.Atoi(strings.Trim(line, "<>\n"))
			switch {
			case err != nil || n >= len(seen) || line != "<"+strconv.Itoa(n)+">\n":
				torn++
			case seen[n]:
				duplicates++
			default:
				seen[n], missing = true, missing-1
			}
		}
		return missing == 0
	}
	sluice.until("every line", func() bool { time.Sleep(20 * time.Millisecond); return tally() })
	sluice.terminate()
	tally()
	t.Logf("%d rotations, %d lines: %d missing, %d duplicates, %d torn", *rotations, log.written, missing, duplicates, torn)
	if missing > 0 || torn > 0 || duplicates > log.written/2 {
		t.Errorf("the output is not the log\n%s", sluice.log())
	}
}
