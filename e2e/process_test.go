//go:build unix

package e2e

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// daemon is a sluice that runs beside the test.
type daemon struct {
	t   *testing.T
	cmd *exec.Cmd

	mu     sync.Mutex
	stderr bytes.Buffer
}

func startDaemon(t *testing.T, args ...string) *daemon {
	t.Helper()
	d := &daemon{t: t, cmd: command(t, args...)}
	d.cmd.Stderr = d
	if err := d.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *daemon) Write(data []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stderr.Write(data)
}

func (d *daemon) log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stderr.String()
}

func (d *daemon) until(what string, holds func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("gave up waiting for %s\n%s", what, d.log())
		}
	}
}

// logs waits until the log has the text that many times.
func (d *daemon) logs(times int, text string) {
	d.t.Helper()
	d.until(text, func() bool { return strings.Count(d.log(), text) >= times })
}

func (d *daemon) signal(s syscall.Signal) {
	d.t.Helper()
	if err := d.cmd.Process.Signal(s); err != nil {
		d.t.Fatalf("%v\n%s", err, d.log())
	}
}

// terminate stops it, which must go well.
func (d *daemon) terminate() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	if err := d.cmd.Wait(); err != nil {
		d.t.Fatalf("%v\n%s", err, d.log())
	}
}

// dial connects once the port is open.
func (d *daemon) dial(port string) (conn net.Conn) {
	d.t.Helper()
	d.until("port "+port, func() bool {
		conn, _ = net.Dial("tcp", "127.0.0.1:"+port)
		return conn != nil
	})
	return conn
}

// sparePort returns a loopback port that was free a moment ago.
func sparePort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

// rewrite replaces a file in one step.
func rewrite(t *testing.T, path, text string) {
	t.Helper()
	if err := os.Rename(writeFile(t, "next", text), path); err != nil {
		t.Fatal(err)
	}
}

func linesOf(path string) []string {
	data, _ := os.ReadFile(path) // one that is not there yet has none
	return strings.Fields(string(data))
}
