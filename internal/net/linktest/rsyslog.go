package linktest

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Rsyslog runs the installed rsyslogd until the test ends. @DIR@ in its config stands for dir.
func Rsyslog(t testing.TB, config string) (dir string) {
	dir = t.TempDir()
	path := filepath.Join(dir, "rsyslog.conf")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(config, "@DIR@", dir)), 0o600); err != nil {
		t.Fatal(err)
	}
	program, _ := exec.LookPath("rsyslogd")
	cmd := exec.Command(cmp.Or(program, "/usr/sbin/rsyslogd"), "-n", "-f", path, "-i", filepath.Join(dir, "pid"))
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatalf("install rsyslog: %v", err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // reports the kill
	})
	return dir
}
