//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
)

var (
	neverEnds = regexp.MustCompile(`(?m)^(while|yes) |sluice demo|port =>`)
	watches   = regexp.MustCompile(`sluice (top|tap)|curl `)
	duration  = regexp.MustCompile(`[\d.]+[nµm]?s\b`)
)

// prelude keeps the commands off the default ports, where another Sluice may be.
const prelude = `set -e -o pipefail
sluice() {
  case $1 in
    top | tap) "$SLUICE" "$@" --url "$API" ;;
    run | demo) "$SLUICE" "$@" --api.http.port 0 ;;
    *) "$SLUICE" "$@" ;;
  esac
}
`

// desk is the folder of a reader who follows one page.
type desk struct {
	t      *testing.T
	dir    string
	env    []string
	answer atomic.Int32 // the status with which the HTTP server at $COLLECTOR answers
}

func newDesk(t *testing.T, blocks []block) *desk {
	d := &desk{t: t, dir: t.TempDir()}
	if err := os.CopyFS(d.dir+"/examples", os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	putFile(t, d.dir+"/pipeline.conf", readFile(t, "../examples/bottleneck/forward.conf"))
	putFile(t, d.dir+"/api.p12", readFile(t, tlstest.NewCA(t).Issue("api").PKCS12("changeit")))
	for _, b := range blocks {
		if b.file != "" {
			putFile(t, filepath.Join(d.dir, b.file), b.text)
		}
	}
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(d.answer.Load())) }))
	t.Cleanup(collector.Close)
	d.env = []string{"SLUICE=" + binary, "COLLECTOR=" + collector.URL, "XDG_STATE_HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(),
		"API_PASSWORD=secret", "STORE_PASSWORD=changeit"}
	return d
}

// onDesk moves the addresses of a script to loopback, and has it use the binary under test.
var onDesk = strings.NewReplacer("go run ./cmd/sluice", "sluice", "go test ", ": ", "localhost:9600", "$API",
	"0.0.0.0", "127.0.0.1", "port => 8099", "port => 0").Replace

// start runs a script in a process group of its own.
func (d *desk) start(script string) *daemon {
	cmd := command(d.t, "-c", prelude+onDesk(script))
	cmd.Path, cmd.Err = exec.LookPath("bash")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = d.dir, append(cmd.Env, d.env...), &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	shell := startCommand(d.t, cmd)
	shell.stdin.Close()
	return shell
}

// The pages take turns, since one that keeps every core busy would change the advice on another.
func TestCommandsInTheDocs(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		blocks := blocksOf(text)
		var d *desk
		for _, b := range blocks {
			if b.lang != "sh" && b.lang != "console" {
				continue
			}
			if d == nil {
				d = newDesk(t, blocks)
			}
			d.try(b)
		}
	})
}

// commandsOf returns a block without the output that it shows.
func commandsOf(b block) (script string) {
	if b.lang == "sh" {
		return b.text
	}
	for line := range strings.Lines(b.text) {
		if call, ok := strings.CutPrefix(line, "$ "); ok {
			script += call
		}
	}
	return script
}

// try runs a block. Of one that is not known to stay on this machine, it checks only Sluice's flags.
func (d *desk) try(b block) {
	switch {
	case !scriptIsLocal(onDesk(commandsOf(b)), d.dir):
		d.t.Log("only checked:", b.text)
		for _, call := range regexp.MustCompile(`(?m)^sluice [^|&<>#\n]*`).FindAllString(commandsOf(b), -1) {
			output(d.t, "", append(strings.Fields(call)[1:], "--help")...)
		}
		return
	case neverEnds.MatchString(b.text):
		d.awaitAdvice(b)
		return
	case watches.MatchString(b.text):
		needs(d.t, "curl", "jq")
		demo := d.start("sluice demo")
		defer d.stop(demo)
		d.env = append(d.env, "API="+demo.ready())
	case strings.Contains(b.text, "sluice dlq"):
		d.answer.Store(http.StatusBadRequest)
		d.start("seq 20 | sluice run -f pipeline.conf").succeeds()
	}
	d.answer.Store(http.StatusOK)
	if b.lang == "sh" {
		shell := d.start(b.text)
		if shell.succeeds(); shell.log() == "" {
			d.t.Errorf("this printed nothing:\n%s", b.text)
		}
		return
	}
	for _, step := range strings.Split("\n"+b.text, "\n$ ")[1:] {
		script, shown, _ := strings.Cut(step, "\n")
		d.compare(script, shown)
	}
}

// compare lets a command that watches the demo try again, since a busy machine changes its advice.
func (d *desk) compare(script, shown string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(250 * time.Millisecond) {
		shell := d.start(script)
		_ = shell.wait() // a page may show a failure
		if isAsShown(duration.ReplaceAllString(shell.log(), "1s"), duration.ReplaceAllString(shown, "1s")) {
			return
		}
		if !watches.MatchString(script) || time.Now().After(deadline) {
			d.t.Errorf("%s gave\n%s\nbut the page shows\n%s", script, shell.log(), shown)
			return
		}
	}
}

// awaitAdvice runs a pipeline, with the collector down, until its advice is what the page quotes
// below the block, apart from the numbers.
func (d *desk) awaitAdvice(b block) {
	d.answer.Store(http.StatusServiceUnavailable)
	shell := d.start(b.text)
	defer d.stop(shell)
	url := shell.ready()
	if quote, ok := strings.CutPrefix(b.after, "\n> "); ok {
		quote, _, _ = strings.Cut(quote, "\n")
		advice := regexp.MustCompile(regexp.MustCompile(`\d+`).ReplaceAllLiteralString(asShown(quote), `\d+`))
		shell.until(fmt.Sprintf("the advice %q", quote), func() bool {
			time.Sleep(100 * time.Millisecond)
			return advice.MatchString(strings.Join(strings.Fields(output(d.t, "", "top", "--once", "--url", url)), " "))
		})
	}
}

func (d *desk) stop(shell *daemon) {
	if err := shell.cmd.Cancel(); err != nil {
		d.t.Errorf("it has ended by itself: %v\n%s", err, shell.log())
	}
	<-shell.ended
}

// needs skips the test where a program is missing, except in CI.
func needs(t *testing.T, programs ...string) {
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		}
	}
}
