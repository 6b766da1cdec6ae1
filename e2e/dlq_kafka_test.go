//go:build services && unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
)

func TestAKafkaQueuesDeadLettersWaitForRoomAndAreReplayedIntoItsTopic(t *testing.T) {
	topic, data, out := kafkatest.Real(t, 1, nil), "--path.data="+t.TempDir(), filepath.Join(t.TempDir(), "out")
	graph := func(options string) string {
		return writeFile(t, "main.yaml", "graph:\n  in: {component: input-stdin, to: [shared]}\n"+queueVertex(topic.Address, topic.Name, options, "to: [out]")+fileVertex(out))
	}
	d := startDaemon(t, "run", "--api.enabled=false", data, "--dead_letter_queue.max_bytes=1kb", "-f", graph("max_message_bytes: 2000"))
	first, second := strings.Repeat("a", 5000), strings.Repeat("b", 5000)
	if _, err := d.stdin.Write([]byte(first + "\n" + second + "\n")); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		d.logs(1, "the dead-letter store is red")
		d.until("a letter", func() bool { return countLetters(t, data) == 1 })
		before := len(linesOf(out))
		output(t, "", "dlq", "replay", data, "-f", graph("workers: 1"))
		d.until("the replayed event", func() bool { return len(linesOf(out)) > before })
	}
	d.terminate()
	if got := strings.Join(linesOf(out), " "); got != first+" "+second {
		t.Errorf("got %d bytes: %.100q", len(got), got)
	}
}
