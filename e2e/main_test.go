// Package e2e tests the sluice binary from outside, as its users meet it.
package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// binary is the sluice that TestMain built.
var binary string

// noMetadata keeps AWS's credential chain from asking the instance metadata service.
const noMetadata = "AWS_EC2_METADATA_DISABLED"

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "sluice-e2e-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv(noMetadata, "true"); err != nil {
		fmt.Println(err)
		return 1
	}
	binary = filepath.Join(dir, "sluice")
	// The compiler's profile would have every package compiled a second time.
	if out, err := exec.Command("go", "build", "-pgo=off", "-o", binary, "../cmd/sluice").CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// command returns sluice with the arguments, in UTC and with a state folder of its own. It is
// killed when the test ends, or after two minutes.
func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = append(os.Environ(), "TZ=UTC", "XDG_STATE_HOME="+t.TempDir())
	return cmd
}

// output runs sluice to its end, which must be a success, and returns its stdout.
func output(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := command(t, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("sluice %q: %v\n%s", args, err, &stderr)
	}
	return string(stdout)
}

// writeFile returns the path of a new file with the given name and text.
func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScripts(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
		env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
		env.Setenv(noMetadata, "true")
		env.Setenv("TZ", "UTC")
		env.Setenv("ROOT", root)
		return nil
	}})
}
