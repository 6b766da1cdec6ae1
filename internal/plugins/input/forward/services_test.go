//go:build services

package forward

import (
	"os/exec"
	"strconv"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestPythonFluentLogger(t *testing.T) {
	instance, in := start(t, "")
	sink, stop := plugintest.RunUntilStopped(t, instance)
	const program = `
import sys
from fluent import sender
logger = sender.FluentSender("app", host="127.0.0.1", port=int(sys.argv[1]), timeout=30)
assert logger.emit_with_time("a", 1, {"text": "żółć", "list": [1, 2.5, None]})
assert logger.emit_with_time("b", sender.EventTime(2.25), {"n": 2**63})
logger.close()`
	port := strconv.Itoa(int(listen.Peer(in.Addr()).Port()))
	if text, err := exec.Command("/usr/bin/python3", "-c", program, port).CombinedOutput(); err != nil {
		t.Fatalf("install python3-fluent-logger: %v\n%s", err, text)
	}
	linktest.Await(t, sink, 2)
	plugintest.WantEvents(t, stop(),
		`{"@timestamp": "1970-01-01T00:00:01.000Z", "text": "żółć", "list": [1, 2.5, null], "tags": ["app.a"], "@metadata": {"fluent": {"tag": "app.a", "ip": "127.0.0.1"}}}`,
		`{"@timestamp": "1970-01-01T00:00:02.250Z", "n": 9223372036854775808, "tags": ["app.b"], "@metadata": {"fluent": {"tag": "app.b", "ip": "127.0.0.1"}}}`)
}
