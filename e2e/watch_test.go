//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
)

// trickle makes about fifty events a second, whose text would steer a terminal.
func trickle(id, version string) string {
	return fmt.Sprintf(`input { generator { message => "a%sb" } }
		filter { sleep { id => "nap" time => 0.02 } mutate { id => %q add_field => { "v" => %q } } } output { null { } }`, "\x1b[2J\u009b", id, version)
}

func TestTopAndTapWatchARunningProcess(t *testing.T) {
	const password = "Correct7horse"
	ca, config := tlstest.NewCA(t), writeFile(t, "main.conf", trickle("mark", "one"))
	cert := ca.Issue("api")
	d := startDaemon(t, "-f", config, "-w", "1", "-b", "1", "--pipeline.shutdown_timeout=0.2", "--path.data", t.TempDir(),
		"--api.http.host=127.0.0.1", "--api.http.port=0",
		"--api.auth.type=basic", "--api.auth.basic.username=ops", "--api.auth.basic.password="+password,
		"--api.ssl.enabled", "--api.ssl.certificate="+cert.File, "--api.ssl.key="+cert.KeyFile)
	url := d.apiURL()
	client := func(args ...string) *exec.Cmd {
		cmd := command(t, append([]string{args[0], "--url", url, "--ca", ca.File, "--user", "ops"}, args[1:]...)...)
		cmd.Env = append(cmd.Env, "SLUICE_API_PASSWORD="+password)
		return cmd
	}
	d.until("the pipeline", func() bool { return client("tap", "mark", "--count", "1").Run() == nil })

	out, err := client("tap", "mark", "--count", "2", "--rate", "100").Output()
	if strings.Count(string(out), "\n") != 2 || strings.ContainsAny(string(out), "\x1b\u009b") || err != nil {
		t.Errorf("%q, %v", out, err)
	}
	for line := range strings.Lines(string(out)) {
		var e struct{ Message, V string }
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Message != "a\x1b[2J\u009bb" || e.V != "one" {
			t.Errorf("%q, %v", line, err)
		}
	}
	for args, want := range map[string]string{
		"top":                  `(?s)main-queue +(green|yellow|red) .*DROPPED\nnap +filter-sleep`,
		"top --json":           `^\{"name":.*"id":"mark","component":"filter-mutate","share":`,
		"top --pipeline other": `must name one of main`,
		"top --user nobody":    `refuses the login`,
		"top --ca=":            `with --ca`,
		"tap marc":             `did you mean "mark"`,
		"tap mark --to nap":    `no edge`,
		"tap mark --rate 0":    `--rate takes 1 to`,
	} {
		if out, _ := client(strings.Fields(args)...).CombinedOutput(); !regexp.MustCompile(want).Match(out) {
			t.Errorf("%s: %s", args, out)
		}
	}

	tap := startCommand(t, client("tap", "mark"))
	tap.logs(1, `"v":"one"`)
	rewrite(t, config, trickle("mark", "two"))
	d.signal(syscall.SIGHUP)
	tap.logs(1, `"v":"two"`)
	rewrite(t, config, trickle("renamed", "two"))
	d.signal(syscall.SIGHUP)
	if err := tap.wait(); err == nil || !strings.Contains(tap.log(), `there is no vertex "mark"`) {
		t.Errorf("%v\n%s", err, tap.log())
	}
}
