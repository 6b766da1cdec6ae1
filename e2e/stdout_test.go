//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
)

const printMessages = `output { stdout { codec => line { format => "%{message}" } } }`

func TestAClosedStdoutKeepsWhatWasAcknowledged(t *testing.T) {
	t.Parallel()
	port, data := sparePort(t), t.TempDir()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	cmd := command(t, "--api.enabled=false", "--path.data", data, "-e",
		fmt.Sprintf(`input { http { host => "127.0.0.1" port => %s answer_when => queued } } %s`, port, printMessages))
	cmd.Stdout = writer
	d := startCommand(t, cmd)
	d.dial(port).Close()
	if status := postText(port, "kept"); status != http.StatusOK {
		t.Fatalf("the status is %d\n%s", status, d.log())
	}
	if _ = d.wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(d.log(), "the reader of standard output has gone") {
		t.Errorf("%v\n%s", d.wait(), d.log())
	}
	if got := output(t, "", "--api.enabled=false", "--path.data", data, "-e", printMessages); got != "kept\n" {
		t.Errorf("the next start printed %q", got)
	}
}

func TestAStepOfAShellPipelineEndsQuietlyWithItsReader(t *testing.T) {
	t.Parallel()
	args := []string{"--api.enabled=false", "--path.data", t.TempDir(), "-w", "1", "-e", printMessages}
	var stderr bytes.Buffer
	cmd := command(t, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(numberedLines(0, 200_000)), &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", err)
	}
	first, _ := bufio.NewReader(stdout).ReadString('\n')
	stdout.Close()
	if err := cmd.Wait(); first != "0\n" || cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGPIPE || stderr.Len() > 0 {
		t.Errorf("printed %q and ended with %v\n%s", first, err, &stderr)
	}
	if got := output(t, "new\n", args...); got != "new\n" {
		t.Errorf("the next run printed %.100q", got)
	}
}
