//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func tcpToFile(port, version, out string) string {
	return fmt.Sprintf(`input { tcp { host => "127.0.0.1" port => %s } }
		filter { mutate { add_field => { "v" => "%s" } } }
		output { file { path => %q codec => line { format => "%%{message}/%%{v}" } } }`, port, version, out)
}

func TestReloadsUnderLoadLoseNothingAndRefuseNoConnection(t *testing.T) {
	for queue, reloads := range map[string]int{"memory": 100, "persisted": 20} {
		t.Run(queue, func(t *testing.T) {
			port, out := sparePort(t), filepath.Join(t.TempDir(), "out")
			config := writeFile(t, "main.conf", tcpToFile(port, "0", out))
			d := startDaemon(t, "-f", config, "--api.enabled=false", "--queue.type", queue)
			lasting := d.dial(port)
			var sent atomic.Int64
			var stop atomic.Bool
			var senders sync.WaitGroup
			send := func(conn net.Conn) { // in two writes, so that reloads also fall inside a line
				line := fmt.Sprintf("line%d\n", sent.Add(1))
				for _, part := range []string{line[:3], line[3:]} {
					if _, err := io.WriteString(conn, part); err != nil {
						t.Error(err)
						stop.Store(true)
					}
				}
			}
			senders.Go(func() {
				for i := 0; !stop.Load(); i++ {
					if send(lasting); i%20 == 0 {
						time.Sleep(time.Millisecond)
					}
				}
				lasting.Close()
			})
			senders.Go(func() {
				for ; !stop.Load(); time.Sleep(2 * time.Millisecond) {
					conn, err := net.Dial("tcp", "127.0.0.1:"+port)
					if err != nil {
						t.Error(err)
						return
					}
					send(conn)
					conn.Close()
				}
			})
			for i := 1; i <= reloads; i++ {
				rewrite(t, config, tcpToFile(port, fmt.Sprint(i), out))
				d.signal(syscall.SIGHUP)
				d.logs(i, "the pipeline is reloaded")
			}
			stop.Store(true)
			senders.Wait()
			d.until("every line", func() bool { return len(linesOf(out)) >= int(sent.Load()) })
			d.terminate()
			seen, versions := map[string]int{}, map[string]bool{}
			for _, line := range linesOf(out) {
				text, version, _ := strings.Cut(line, "/")
				seen[text], versions[version] = seen[text]+1, true
			}
			for n := range sent.Load() {
				if times := seen[fmt.Sprint("line", n+1)]; times != 1 {
					t.Fatalf("line %d arrived %d times", n+1, times)
				}
			}
			if t.Logf("%d lines under %d configs", len(seen), len(versions)); len(versions) < 2 {
				t.Error("no reload took effect")
			}
		})
	}
}

func TestAFailedReloadLeavesTheOldConfigRunning(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	port, out := sparePort(t), filepath.Join(t.TempDir(), "out")
	config := writeFile(t, "main.conf", tcpToFile(port, "old", out))
	d := startDaemon(t, "-f", config, "-r", "--config.reload.interval=20ms", "--api.enabled=false")
	conn := d.dial(port)
	defer conn.Close()
	for i, step := range []struct{ extra, logs, version string }{
		{`filter { grock { } }`, `did you mean "grok"`, "old"},
		{fmt.Sprintf(`input { tcp { host => "127.0.0.1" port => %d } }`, taken.Addr().(*net.TCPAddr).Port), "already in use", "old"},
		{"", "the pipeline is reloaded", "new"},
	} {
		rewrite(t, config, tcpToFile(port, "new", out)+step.extra)
		d.logs(1, step.logs)
		fmt.Fprintln(conn, i)
		d.until("a line", func() bool { return slices.Contains(linesOf(out), fmt.Sprint(i, "/", step.version)) })
	}
	if d.terminate(); strings.Count(d.log(), "the old config runs on") != 2 {
		t.Errorf("each failure must be logged once:\n%s", d.log())
	}
}

func TestAReloadGivesHeldEventsToTheFixedOutput(t *testing.T) {
	got := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- r.URL.Path + " " + string(body)
	}))
	defer server.Close()
	port := sparePort(t)
	text := func(url string) string {
		return fmt.Sprintf(`input { http { host => "127.0.0.1" port => %s } } output {
			http { url => "%s/other" http_method => post format => message message => "%%{message}" }
			http { url => "%s/fixed" http_method => post format => message message => "%%{message}" } }`, port, server.URL, url)
	}
	config := writeFile(t, "main.conf", text("http://127.0.0.1:"+sparePort(t)))
	d := startDaemon(t, "-f", config, "--api.enabled=false")
	d.dial(port).Close()
	status := make(chan int, 1)
	go func() {
		defer close(status)
		if reply, err := http.Post("http://127.0.0.1:"+port, "text/plain", strings.NewReader("held")); err == nil {
			status <- reply.StatusCode
			reply.Body.Close()
		}
	}()
	d.logs(1, "the output failed")
	d.until("the healthy output", func() bool { return len(got) == 1 })
	rewrite(t, config, text(server.URL))
	d.signal(syscall.SIGHUP)
	d.until("the held event", func() bool { return len(got) == 2 })
	if a, b, code := <-got, <-got, <-status; a != "/other held" || b != "/fixed held" || code != http.StatusOK {
		t.Errorf("the server got %q and %q, and the sender %d", a, b, code)
	}
	d.terminate()
}

func TestAcknowledgementsCrossPipelines(t *testing.T) {
	var arrived atomic.Bool
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Store(true); <-release }))
	defer server.Close()
	port := sparePort(t)
	front := fmt.Sprintf("- pipeline.id: front\n  config.string: 'input { http { host => \"127.0.0.1\" port => %s } } output { pipeline { send_to => back } }'\n", port)
	back := fmt.Sprintf("- pipeline.id: back\n  config.string: 'input { pipeline { address => back } } output { http { url => %q http_method => post } }'\n", server.URL)
	listing := writeFile(t, "pipelines.yml", front)
	d := startDaemon(t, "--path.settings", filepath.Dir(listing), "--api.enabled=false")
	d.dial(port).Close()
	var status atomic.Int64
	go func() {
		if reply, err := http.Post("http://127.0.0.1:"+port, "text/plain", strings.NewReader("x")); err == nil {
			status.Store(int64(reply.StatusCode))
			reply.Body.Close()
		}
	}()
	d.logs(1, "no running pipeline listens")
	rewrite(t, listing, front+back)
	d.signal(syscall.SIGHUP)
	d.until("the event", arrived.Load)
	if status.Load() != 0 {
		t.Error("the sender was answered before the second pipeline had delivered")
	}
	close(release)
	d.until("the answer", func() bool { return status.Load() == http.StatusOK })
	d.terminate()
}

func TestTheNodesTotalsOutliveReloadsAndRemovals(t *testing.T) {
	t.Parallel()
	entry := func(id string, count int) string {
		return fmt.Sprintf("- pipeline.id: %s\n  config.string: 'input { generator { count => %d } stdin { } } output { null { } }'\n", id, count)
	}
	listing := writeFile(t, "pipelines.yml", entry("a", 100)+entry("b", 20))
	d := startDaemon(t, "--path.settings", filepath.Dir(listing), "--api.http.port=0")
	url := d.apiURL()
	type counts struct{ In, Filtered, Out int }
	await := func(node, own, reloads int) {
		t.Helper()
		d.until(fmt.Sprint(node, " events in all"), func() bool {
			var stats struct {
				Events    counts
				Reloads   struct{ Successes int }
				Pipelines map[string]struct{ Events counts }
			}
			return json.Unmarshal(fetched(url+"/_node/stats"), &stats) == nil && stats.Reloads.Successes == reloads &&
				stats.Events == counts{node, node, node} && stats.Pipelines["a"].Events.In == own
		})
	}
	await(120, 100, 0)
	rewrite(t, listing, entry("a", 3)+entry("b", 20))
	d.signal(syscall.SIGHUP)
	await(123, 3, 1)
	rewrite(t, listing, entry("b", 20))
	d.signal(syscall.SIGHUP)
	await(123, 0, 1)
	d.terminate()
}

func TestAReloadDoesNotWaitForABlockedReceiver(t *testing.T) {
	t.Parallel()
	for _, lines := range []int{1, 5000} { // the receiver's queue has room for the one, and not for the many
		t.Run(fmt.Sprint(lines), func(t *testing.T) {
			t.Parallel()
			port, sink, out := sparePort(t), sparePort(t), filepath.Join(t.TempDir(), "out")
			text := func(version string) string {
				return fmt.Sprintf(`- pipeline.id: front
  config.string: 'input { tcp { host => "127.0.0.1" port => %s } } filter { mutate { add_tag => %s } } output { pipeline { send_to => back } }'
- pipeline.id: back
  config.string: 'input { pipeline { address => back } } output { tcp { host => "127.0.0.1" port => %s reconnect_interval => 0.1 }
    file { path => %q codec => line { format => "%%{message}" } } }'
`, port, version, sink, out)
			}
			listing := writeFile(t, "pipelines.yml", text("old"))
			d := startDaemon(t, "--path.settings", filepath.Dir(listing), "--api.enabled=false", "-w", "1", "--pipeline.shutdown_timeout", "3600")
			conn := d.dial(port)
			fmt.Fprint(conn, numberedLines(0, lines))
			d.logs(1, "the output failed")
			rewrite(t, listing, text("new"))
			d.signal(syscall.SIGHUP)
			d.logs(1, "the pipeline is reloaded")
			fmt.Fprintln(conn, lines)
			conn.Close()
			l, err := net.Listen("tcp", "127.0.0.1:"+sink)
			if err != nil {
				t.Fatal(err)
			}
			defer l.Close()
			go func() {
				for c, err := l.Accept(); err == nil; c, err = l.Accept() {
					go func() { _, _ = io.Copy(io.Discard, c) }()
				}
			}()
			d.until("the last line", func() bool { return slices.Contains(linesOf(out), fmt.Sprint(lines)) })
			d.terminate()
			if n := duplicatesAmong(t, lines+1, linesOf(out)); n > 125 {
				t.Errorf("%d duplicates", n)
			}
		})
	}
}
