package e2e

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// daemon is a program that runs beside the test, and is killed when that ends. Its stdin stays
// open until the test closes it, and its log holds both stdout and stderr.
type daemon struct {
	t     *testing.T
	cmd   *exec.Cmd
	stdin io.WriteCloser

	ended chan struct{}
	err   error // how it ended

	mu      sync.Mutex
	printed bytes.Buffer
}

// startDaemon starts sluice with the arguments.
func startDaemon(t *testing.T, args ...string) *daemon {
	t.Helper()
	return startCommand(t, command(t, args...))
}

// startCommand starts a command whose context ends with the test.
func startCommand(t *testing.T, cmd *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{t: t, cmd: cmd, ended: make(chan struct{})}
	if cmd.Stderr = d; cmd.Stdout == nil {
		cmd.Stdout = d
	}
	var err error
	if d.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		d.err = cmd.Wait()
		close(d.ended)
	}()
	t.Cleanup(func() { <-d.ended })
	return d
}

func (d *daemon) Write(data []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.printed.Write(data)
}

func (d *daemon) log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.printed.String()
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

// found waits until the log matches the pattern, and returns its first group.
func (d *daemon) found(pattern string) string {
	d.t.Helper()
	re := regexp.MustCompile(pattern)
	d.until(pattern, func() bool { return re.MatchString(d.log()) })
	return re.FindStringSubmatch(d.log())[1]
}

// apiURL waits for the API to listen.
func (d *daemon) apiURL() string {
	d.t.Helper()
	return d.found(`the API is listening.*?(https?://[\d.:]+)`)
}

func (d *daemon) signal(s syscall.Signal) {
	d.t.Helper()
	if err := d.cmd.Process.Signal(s); err != nil {
		d.t.Fatalf("%v\n%s", err, d.log())
	}
}

// wait returns how it ended.
func (d *daemon) wait() error {
	<-d.ended
	return d.err
}

// succeeds waits for its end, which must go well.
func (d *daemon) succeeds() {
	d.t.Helper()
	if err := d.wait(); err != nil {
		d.t.Fatalf("%v\n%s", err, d.log())
	}
}

// terminate stops it, which must go well.
func (d *daemon) terminate() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	d.succeeds()
}

// kill ends it as a crash would.
func (d *daemon) kill() {
	d.t.Helper()
	d.signal(syscall.SIGKILL)
	<-d.ended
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

// portsTried counts the ports that takenPort has tried.
var portsTried atomic.Int32

// takenPort returns a loopback port that is in use until free is called. No other test gets it, and
// it is below those that the system hands out, so nothing takes it by chance after that.
func takenPort(t *testing.T) (port string, free func()) {
	const first, count = 20_000, 10_000
	var l net.Listener
	for err := error(nil); l == nil; {
		tried := int(portsTried.Add(1))
		if tried > count {
			t.Fatal("no port is free: ", err)
		}
		l, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(first+(os.Getpid()+tried)%count))
	}
	free = func() { l.Close() }
	t.Cleanup(free)
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port), free
}

// sparePort returns a loopback port that was free a moment ago.
func sparePort(t *testing.T) string {
	port, free := takenPort(t)
	free()
	return port
}

// postText returns the status that an http input answers with, or 0 if it does not.
func postText(port, text string) int {
	client := http.Client{Timeout: time.Minute}
	reply, err := client.Post("http://127.0.0.1:"+port, "text/plain", strings.NewReader(text))
	if err != nil {
		return 0
	}
	reply.Body.Close()
	return reply.StatusCode
}

// fetched returns the body at a URL, or nothing.
func fetched(url string) []byte {
	reply, err := http.Get(url)
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return body
}

// metric returns the first value whose line in /metrics matches the pattern, or -1.
func metric(apiURL, pattern string) float64 {
	found := regexp.MustCompile(`(?m)^` + pattern + `.* (\S+)$`).FindSubmatch(fetched(apiURL + "/metrics"))
	if found == nil {
		return -1
	}
	value, _ := strconv.ParseFloat(string(found[1]), 64)
	return value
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
