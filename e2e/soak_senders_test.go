//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// soakSecret is in every line that is sent, and must be in none that arrives.
const soakSecret = "ada@example.com"

func soakLines(first, count int) (lines []string) {
	for n := first; n < first+count; n++ {
		lines = append(lines, fmt.Sprintf("soak#%d; from %s %s", n, soakSecret, padding(n)))
	}
	return lines
}

// soakSender makes one attempt to send numbered lines, and reports whether all were acknowledged.
type soakSender func(first int, lines []string) bool

func sendByHTTP(port string) soakSender {
	return func(_ int, lines []string) bool {
		return postText(port, strings.Join(lines, "\n")+"\n") == http.StatusOK
	}
}

func sendByOTLP(port string) soakSender {
	return func(_ int, lines []string) bool {
		var records []string
		for _, line := range lines {
			records = append(records, fmt.Sprintf(`{"body":{"stringValue":%q}}`, line))
		}
		body := `{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + strings.Join(records, ",") + `]}]}]}`
		reply, err := http.Post("http://127.0.0.1:"+port+"/v1/logs", "application/json", strings.NewReader(body))
		if err != nil {
			return false
		}
		reply.Body.Close()
		return reply.StatusCode == http.StatusOK
	}
}

// sendByRELP takes a new connection each time, and leaves it in the middle of a frame.
func sendByRELP(port string) soakSender {
	return func(_ int, lines []string) bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return false
		}
		defer conn.Close()
		const offer = "relp_version=0\ncommands=syslog"
		frames := fmt.Appendf(nil, "1 open %d %s\n", len(offer), offer)
		for i, line := range lines {
			frames = fmt.Appendf(frames, "%d syslog %d %s\n", i+2, len(line), line)
		}
		if _, err := conn.Write(frames); err != nil {
			return false
		}
		unanswered := 1 + len(lines)
		for answers := bufio.NewScanner(conn); unanswered > 0 && answers.Scan(); {
			if strings.Contains(answers.Text(), "200 OK") {
				unanswered--
			}
		}
		fmt.Fprintf(conn, "%d syslog 100 cut", len(lines)+2)
		return unanswered == 0
	}
}

// sendByContainer is a pod that writes its log, and is deleted once the lines have arrived.
func sendByContainer(t *testing.T, dir string, arrived *ledger) soakSender {
	return func(first int, lines []string) bool {
		var log []byte
		for _, line := range lines {
			log = fmt.Appendf(log, "%s stdout F %s\n", time.Now().UTC().Format(time.RFC3339Nano), line)
		}
		path := filepath.Join(dir, "containers", fmt.Sprintf("shop-%d_web_app-%064x.log", first, first))
		if err := os.WriteFile(path, log, 0o644); err != nil {
			t.Error(err)
		}
		for !arrived.has(first, len(lines)) && t.Context().Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		if err := os.Remove(path); err != nil {
			t.Error(err)
		}
		return true
	}
}
