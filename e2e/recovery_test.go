//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// listed returns the entry of pipelines.yml for a config.
func listed(id, format string, args ...any) string {
	return fmt.Sprintf("- pipeline.id: %s\n  config.string: %q\n", id, fmt.Sprintf(format, args...))
}

const (
	fromTCP      = `input { tcp { host => "127.0.0.1" port => %s } } `
	fromPipeline = `input { pipeline { address => %s } } `
	toPipeline   = `output { pipeline { send_to => %s } }`
	toFile       = `output { file { path => %q codec => line { format => "%%{message}" } } }`
)

// passes sends a line to the port, and waits for it in the file.
func (d *daemon) passes(line, port, out string) {
	d.t.Helper()
	conn := d.dial(port)
	fmt.Fprintln(conn, line)
	conn.Close()
	d.until(line, func() bool { return slices.Contains(linesOf(out), line) })
}

func TestAPipelineThatCouldNotListenStartsOnceItsPortIsFree(t *testing.T) {
	port, free := takenPort(t)
	out := filepath.Join(t.TempDir(), "out")
	config := writeFile(t, "main.conf", fmt.Sprintf(fromTCP+toFile, port, out))
	d := startDaemon(t, "-f", config, "-r", "--config.reload.interval=20ms", "--api.enabled=false")
	d.logs(1, "already in use")
	free()
	d.passes("one", port, out)
	d.terminate()
}

func TestAPipelineWaitsForASenderThatIsStartedAgain(t *testing.T) {
	port, free := takenPort(t)
	other, out := sparePort(t), filepath.Join(t.TempDir(), "out")
	listing := writeFile(t, "pipelines.yml", listed("front", fromTCP+toPipeline, port, "back")+
		listed("back", fromPipeline+toFile, "back", out)+listed("other", fromTCP+toFile, other, out))
	d := startDaemon(t, "--path.settings", filepath.Dir(listing), "--api.enabled=false")
	d.passes("one", other, out)
	free()
	d.signal(syscall.SIGHUP)
	d.passes("two", port, out)
	d.terminate()
}

func TestAReloadMovesAnAddressAndRefusesToShareOne(t *testing.T) {
	port, dir := sparePort(t), t.TempDir()
	outA, outB := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	text := func(a, b string) string {
		return listed("a", fromPipeline+toFile, a, outA) + listed("b", fromPipeline+toFile, b, outB) + listed("front", fromTCP+toPipeline, port, "wanted")
	}
	listing := writeFile(t, "pipelines.yml", text("spare", "wanted"))
	d := startDaemon(t, "--path.settings", filepath.Dir(listing), "--api.enabled=false")
	d.passes("one", port, outB)
	rewrite(t, listing, text("wanted", "wanted"))
	d.signal(syscall.SIGHUP)
	d.logs(1, "the old config runs on")
	d.passes("two", port, outB)
	rewrite(t, listing, text("wanted", "unused"))
	d.signal(syscall.SIGHUP)
	d.logs(2, "the pipeline is reloaded")
	d.passes("three", port, outA)
	d.terminate()
}

func TestAReloadRemovesAPipelineAfterThoseThatSendToIt(t *testing.T) {
	port, out := sparePort(t), filepath.Join(t.TempDir(), "out")
	other := listed("other", fromTCP+toFile, port, out)
	listing := writeFile(t, "pipelines.yml", listed("back", fromPipeline+`output { null { } }`, "back")+
		listed("front", `input { generator { } } `+toPipeline, "back")+other)
	d := startDaemon(t, "--path.settings", filepath.Dir(listing), "--api.enabled=false", "--pipeline.shutdown_timeout=5s")
	d.passes("one", port, out)
	rewrite(t, listing, other)
	d.signal(syscall.SIGHUP)
	d.logs(2, "the pipeline is removed")
	if d.terminate(); strings.Contains(d.log(), "giving up") {
		t.Errorf("events were left between the two:\n%s", d.log())
	}
}

func TestADiskQueueInUseIsNoOrphanButAStoppedOneIs(t *testing.T) {
	port, data := sparePort(t), t.TempDir()
	dead := fmt.Sprintf(`output { http { url => "http://127.0.0.1:%s" http_method => post } }`, sparePort(t))
	d := startDaemon(t, "-e", fmt.Sprintf(fromTCP, port)+dead, "--queue.type=persisted", "--path.data", data, "--api.enabled=false", "--pipeline.shutdown_timeout=0s")
	conn := d.dial(port)
	fmt.Fprintln(conn, "held")
	conn.Close()
	d.logs(1, "the output failed")
	beside := []string{"-e", "", "--path.data", data, "--api.enabled=false"}
	if got := output(t, "beside\n", beside...); !strings.Contains(got, "beside") {
		t.Errorf("got %q", got)
	}
	d.terminate()
	if said, err := command(t, beside...).CombinedOutput(); err == nil || !strings.Contains(string(said), "still holds events") {
		t.Errorf("%v: %s", err, said)
	}
	if said, err := command(t, append(beside, "--pipeline.id=other")...).CombinedOutput(); err != nil || !strings.Contains(string(said), "another pipeline.id") {
		t.Errorf("under another id: %v: %s", err, said)
	}
	renamed := filepath.Dir(writeFile(t, "pipelines.yml", listed("renamed", "input { stdin { } } output { stdout { } }")))
	if said, err := command(t, "--path.settings", renamed, "--path.data", data, "--api.enabled=false").CombinedOutput(); err == nil || !strings.Contains(string(said), "no pipeline with that id") {
		t.Errorf("renamed in pipelines.yml: %v: %s", err, said)
	}
}

func TestAPipelineThatStoresNothingNeedsNoDataFolder(t *testing.T) {
	if got := output(t, "one\n", "-e", "", "--path.data", filepath.Join(os.DevNull, "data"), "--api.enabled=false"); !strings.Contains(got, "one") {
		t.Errorf("got %q", got)
	}
}

func TestEventsFlowOnWhenNobodyReadsTheLog(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	cmd := command(t, "-e", "", "-u", "5", "--api.enabled=false") // -u draws a warning before any event
	cmd.Stdin, cmd.Stderr = strings.NewReader("one\n"), writer
	if got, err := cmd.Output(); err != nil || !strings.Contains(string(got), "one") {
		t.Errorf("%v: %q", err, got)
	}
}

func TestAReloadThatLosesEveryInputIsRefused(t *testing.T) {
	port, out := sparePort(t), filepath.Join(t.TempDir(), "out")
	config := writeFile(t, "main.conf", fmt.Sprintf(fromTCP+toFile, port, out))
	d := startDaemon(t, "-f", config, "--api.enabled=false")
	d.passes("one", port, out)
	rewrite(t, config, fmt.Sprintf(toFile, out))
	d.signal(syscall.SIGHUP)
	d.logs(1, "the old config runs on")
	d.passes("two", port, out)
	d.terminate()
}

func TestReloadsUnderLoadNeverOrphanADiskQueue(t *testing.T) {
	port, out := sparePort(t), filepath.Join(t.TempDir(), "out")
	inMemory := listed("main", fromTCP+toFile, port, out)
	onDisk := inMemory + "  queue.type: persisted\n"
	listing := writeFile(t, "pipelines.yml", onDisk)
	d := startDaemon(t, "--path.settings", filepath.Dir(listing), "--api.enabled=false")
	conn, sent := d.dial(port), 0
	for range 8 { // from the disk queue to memory, which may be refused, and back
		for _, text := range []string{inMemory, onDisk} {
			before := d.log()
			rewrite(t, listing, text)
			d.signal(syscall.SIGHUP)
			d.until("the reload", func() bool {
				sent++
				fmt.Fprintln(conn, sent)
				return d.log() != before
			})
			d.until("every line", func() bool { return len(linesOf(out)) >= sent })
		}
	}
	conn.Close()
	d.terminate()
}

func TestAPipelineIsNotRemovedWhileItsDiskQueueHoldsEvents(t *testing.T) {
	port, otherPort, dir := sparePort(t), sparePort(t), t.TempDir()
	obstacle := writeFile(t, "folder", "")
	out, other := filepath.Join(obstacle, "out"), listed("other", fromTCP+toFile, otherPort, filepath.Join(dir, "other"))
	listing := writeFile(t, "pipelines.yml", other+listed("main", fromTCP+toFile, port, out)+"  queue.type: persisted\n")
	d := startDaemon(t, "--path.settings", filepath.Dir(listing), "--api.enabled=false", "-r", "--config.reload.interval=20ms")
	conn := d.dial(port)
	fmt.Fprintln(conn, "held")
	conn.Close()
	d.logs(1, "the output failed")
	rewrite(t, listing, other)
	d.logs(1, "would orphan")
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	d.logs(1, "the pipeline is removed")
	if d.terminate(); !slices.Equal(linesOf(out), []string{"held"}) {
		t.Errorf("got %q", linesOf(out))
	}
}
