package otlptest

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// FreeAddress returns an address on loopback that nothing listens on.
func FreeAddress(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// StartCollector runs the Collector that `scripts/services install otelcol` builds, with the config,
// until the test ends. It waits until it listens on the address.
func StartCollector(t testing.TB, config, address string) {
	t.Helper()
	cache, _ := os.UserCacheDir() // without one, the binary is not found below
	binary := filepath.Join(cmp.Or(os.Getenv("SLUICE_TOOLS"), filepath.Join(cache, "sluice-services")), "otelcol", "otelcol")
	dir := t.TempDir()
	path := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := exec.Command(binary, "--config", path)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; run scripts/services install otelcol", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended already
		t.Log("the Collector ended:", <-exited)
	})
	for len(exited) == 0 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	said, _ := os.ReadFile(log.Name()) // the test fails anyway
	t.Fatalf("the Collector ended: %s", said)
}
