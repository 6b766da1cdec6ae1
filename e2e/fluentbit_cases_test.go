package e2e

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// recordedCase is one line of testdata/fluentbit, whose README describes it.
type recordedCase struct {
	Name, Config, Stdin string
	Files, Env          map[string]string
	Feed                []feedStep
	API                 map[string]json.RawMessage
	AnyOrder            bool `json:"any_order"`
	Expect              map[string][]any
}

type feedStep struct {
	Await                                    int
	Append, Text, Rename, To, TCP, UDP, Post string
	TCPHex                                   string `json:"tcp_hex"`
	Headers                                  map[string]string
	Body                                     string
}

func TestFluentBitCases(t *testing.T) {
	topics, _ := filepath.Glob("testdata/fluentbit/*.jsonl")
	if len(topics) == 0 {
		t.Fatal("there are no cases")
	}
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, 8) // more than there are cores, since many cases wait for a timer
	for _, topic := range topics {
		text, err := os.ReadFile(topic)
		must(t, err)
		for line := range bytes.Lines(text) {
			var c recordedCase
			d := json.NewDecoder(bytes.NewReader(line))
			d.UseNumber()
			must(t, d.Decode(&c))
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				t.Run(c.Name, c.run)
			})
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c recordedCase) run(t *testing.T) {
	folder, err := os.MkdirTemp("", "case") // the name of t.TempDir is too long for a tag
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	seen := &observed{folder: folder, api: c.API}
	server := httptest.NewServer(seen)
	defer server.Close()
	port := sparePort(t)
	fill := strings.NewReplacer("__DIR__", folder, "__DIR_TAG__", seen.folderTag(), "__PORT__", port, "__SERVER__", server.URL[len("http://127.0.0.1:"):]).Replace
	must(t, os.Mkdir(filepath.Join(folder, "out"), 0o755))
	for name, text := range c.Files {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(fill(text)), 0o644))
	}
	stdout, err := os.Create(filepath.Join(folder, "stdout"))
	must(t, err)
	defer stdout.Close()
	cmd := command(t, "-c", c.Config, "--api.enabled=false")
	cmd.Dir, cmd.Stdout = folder, stdout
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+fill(value))
	}
	d := startCommand(t, cmd)
	_, _ = io.WriteString(d.stdin, c.Stdin)
	d.stdin.Close()

	want := flatten(c.Expect)
	for _, step := range append(c.Feed, feedStep{Await: len(want)}) {
		step.perform(d, seen, port)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM) // a stop delivers any further records
	// If the inputs have ended, the signal may come between the drain and the exit.
	if err := d.wait(); err != nil && cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Fatalf("%v\n%s", err, d.log())
	}
	got := flatten(seen.streams())
	if c.AnyOrder {
		slices.Sort(got)
		slices.Sort(want)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s\n%s\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"), c.Files[c.Config], d.log())
	}
}

func (s feedStep) perform(d *daemon, seen *observed, port string) {
	t, address := d.t, "127.0.0.1:"+port
	if s.TCP+s.TCPHex+s.UDP+s.Post != "" {
		d.logs(1, address)
	}
	switch {
	case s.Append != "":
		appendTo(t, filepath.Join(seen.folder, s.Append), s.Text)
	case s.Rename != "":
		must(t, os.Rename(filepath.Join(seen.folder, s.Rename), filepath.Join(seen.folder, s.To)))
	case s.TCP+s.TCPHex != "":
		data, err := hex.DecodeString(s.TCPHex)
		must(t, err)
		conn := d.dial(port)
		defer conn.Close()
		_, _ = conn.Write(append(data, s.TCP...))
		must(t, conn.(*net.TCPConn).CloseWrite())
		_, _ = io.Copy(io.Discard, conn) // until the input has read it all
	case s.UDP != "":
		conn, err := net.Dial("udp", address)
		must(t, err)
		defer conn.Close()
		_, _ = io.WriteString(conn, s.UDP)
	case s.Post != "":
		request, err := http.NewRequest(http.MethodPost, "http://"+address+s.Post, strings.NewReader(s.Body))
		must(t, err)
		for name, value := range s.Headers {
			request.Header.Set(name, value)
		}
		reply, err := http.DefaultClient.Do(request)
		must(t, err)
		reply.Body.Close()
		appendTo(t, filepath.Join(seen.folder, "out/responses"), fmt.Sprintln(reply.StatusCode))
	default:
		d.until(fmt.Sprint(s.Await, " records"), func() bool {
			select {
			case <-d.ended:
				return true
			default:
				return len(flatten(seen.streams())) >= s.Await
			}
		})
	}
}

func appendTo(t *testing.T, path, text string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	must(t, err)
}
