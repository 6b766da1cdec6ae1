//go:build services && unix

package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
)

var scaleEvents = flag.Int("scale.events", 60_000, "how many events TestNodesShareAKafkaQueueWhileOneDiesAndAnotherJoins sends")

// queueVertex is the vertex "shared", with further options and keys.
func queueVertex(address, topic, options, rest string) string {
	return fmt.Sprintf("  shared: {component: queue-kafka, options: {bootstrap_servers: %q, topic: %s, %s}, %s}\n", address, topic, options, rest)
}

func edgeGraph(address, topic string) string {
	return "graph:\n  in: {component: input-stdin, to: [shared]}\n" + queueVertex(address, topic, "role: produce", "")
}

func fileVertex(path string) string {
	return fmt.Sprintf("  out: {component: output-file, options: {path: %q, codec: {line: {format: '%%{message}'}}}}\n", path)
}

func TestNodesShareAKafkaQueueWhileOneDiesAndAnotherJoins(t *testing.T) {
	topic, dir, total := kafkatest.Real(t, 12, nil), t.TempDir(), *scaleEvents
	var nodes []*daemon
	path := func(node int) string { return filepath.Join(dir, strconv.Itoa(node)) }
	addNode := func() {
		graph := "graph:\n" + queueVertex(topic.Address, topic.Name, "role: consume, session_timeout_ms: 4000, heartbeat_interval_ms: 200", "to: [out]") + fileVertex(path(len(nodes)))
		nodes = append(nodes, startDaemon(t, "run", "--api.enabled=false", "-e", graph))
	}
	size := func(node int) int64 {
		if info, err := os.Stat(path(node)); err == nil {
			return info.Size()
		}
		return 0
	}
	for range 3 {
		addNode()
	}
	for _, node := range nodes {
		node.logs(1, "assigned partitions")
	}

	edge := startDaemon(t, "run", "--api.enabled=false", "-e", edgeGraph(topic.Address, topic.Name))
	lines, sent := bufio.NewWriter(edge.stdin), 0
	send := func(upTo int) {
		for ; sent < min(upTo, total); sent++ {
			fmt.Fprintf(lines, "%d;\n", sent)
		}
		if err := lines.Flush(); err != nil {
			t.Fatalf("%v\n%s", err, edge.log())
		}
	}
	// Each phase keeps the load up until its condition holds, within its share of the events.
	phase := func(what string, upTo int, holds func() bool) {
		edge.until(what, func() bool { send(min(sent+total/2000, upTo)); return holds() })
	}
	phase("all three to work", total/3, func() bool { return sent >= total/5 && min(size(0), size(1), size(2)) > 0 })
	before := size(0)
	phase("the first to be writing", total/2, func() bool { return size(0) > before })
	nodes[0].kill()
	addNode()
	phase("the fourth to join", total*3/4, func() bool { return strings.Contains(nodes[3].log(), "assigned partitions") })
	phase("the last event", total, func() bool { return sent == total })
	edge.stdin.Close()
	edge.succeeds()
	edge.until("the group to catch up", func() bool {
		lags, err := topic.Admin.Lag(t.Context(), "sluice-"+topic.Name)
		lag := lags["sluice-"+topic.Name].Lag
		return err == nil && len(lag[topic.Name]) == 12 && lag.Total() == 0
	})
	for _, node := range nodes[1:] {
		node.terminate()
	}

	seen, shares, duplicates := make([]bool, total), make([]int, len(nodes)), 0
	for node := range nodes {
		written := linesOf(path(node))
		for i, line := range written {
			digits, whole := strings.CutSuffix(line, ";")
			if !whole && node == 0 && i == len(written)-1 {
				continue // the kill tore it
			}
			n, err := strconv.Atoi(digits)
			if !whole || err != nil || n < 0 || n >= total {
				t.Fatalf("node %d invented %q", node, line)
			}
			if seen[n] {
				duplicates++
			}
			seen[n] = true
			shares[node]++
		}
	}
	for n, ok := range seen {
		if !ok {
			t.Fatalf("event %d is missing", n)
		}
	}
	if shares[3] == 0 {
		t.Error("the node that joined did no work")
	}
	t.Logf("%d events, %d duplicates; the nodes wrote %v", total, duplicates, shares)
}

func TestAKafkaQueueDrainsFiniteInputAndDeadLettersWhatIsTooLarge(t *testing.T) {
	topic, data, out := kafkatest.Real(t, 1, nil), t.TempDir(), filepath.Join(t.TempDir(), "out")
	graph := "graph:\n  in: {component: input-stdin, to: [shared]}\n" + queueVertex(topic.Address, topic.Name, "workers: 1", "to: [out]") + fileVertex(out)
	output(t, "a\n"+strings.Repeat("x", 2<<20)+"\nb\n", "run", "--api.enabled=false", "--path.data", data, "-e", graph)
	if got := strings.Join(linesOf(out), " "); got != "a b" {
		t.Errorf("got %.100q", got)
	}
	if letters := output(t, "", "dlq", "list", "--path.data", data); !strings.Contains(letters, "the event takes") {
		t.Errorf("the dead letters are %.1000s", letters)
	}
}

func TestWhatKafkaDidNotTakeBeforeAStopIsSentAtTheNextStart(t *testing.T) {
	topic, data := kafkatest.Real(t, 1, nil), t.TempDir()
	graph := "graph:\n  in: {component: input-generator, options: {lines: [a, b, c], count: 1}, to: [shared]}\n" +
		queueVertex("127.0.0.1:"+sparePort(t), topic.Name, "role: produce", "")
	config := writeFile(t, "edge.yaml", graph)
	args := []string{"run", "--api.enabled=false", "--path.data", data, "--pipeline.shutdown_timeout=200ms", "-f", config}
	edge := startDaemon(t, args...)
	edge.logs(1, "Kafka takes no events")
	edge.terminate()

	rewrite(t, config, edgeGraph(topic.Address, topic.Name))
	output(t, "", args...)
	out := filepath.Join(t.TempDir(), "out")
	worker := startDaemon(t, "run", "--api.enabled=false", "-e", "graph:\n"+queueVertex(topic.Address, topic.Name, "role: consume, workers: 1", "to: [out]")+fileVertex(out))
	worker.until("the events", func() bool { return strings.Join(linesOf(out), "") == "abc" })
	worker.terminate()
}

func TestTheScaleOutExample(t *testing.T) {
	topic, port := kafkatest.Real(t, 2, nil), sparePort(t)
	t.Setenv("KAFKA", topic.Address)
	t.Setenv("TOPIC", topic.Name)
	t.Setenv("PORT", port)
	log, err := os.ReadFile("../examples/apache/access.log")
	if err != nil {
		t.Fatal(err)
	}
	edge := startDaemon(t, "run", "--api.enabled=false", "-f", "../examples/scale-out/edge.yaml")
	conn := edge.dial(port)
	defer conn.Close()
	if _, err := conn.Write(log); err != nil {
		t.Fatal(err)
	}
	worker := startDaemon(t, "run", "--api.enabled=false", "-f", "../examples/scale-out/worker.yaml")
	worker.logs(strings.Count(string(log), "\n"), `"@version"`)
	worker.logs(1, `"status_code":200`)
	edge.terminate()
	worker.terminate()
	for _, node := range []*daemon{edge, worker} {
		node.logs(1, fmt.Sprintf("%d events in, %[1]d out", strings.Count(string(log), "\n")))
	}
}

func TestAnEdgeNodesHealthPointsToTheGroup(t *testing.T) {
	topic := kafkatest.Real(t, 1, nil)
	edge := startDaemon(t, "run", "--api.enabled=false", "--queue.health.window=2s", "-e",
		"graph:\n  in: {component: input-generator, options: {count: 10}, to: [shared]}\n  idle: {component: input-tcp, options: {host: 127.0.0.1, port: 0}, to: [shared]}\n"+
			queueVertex(topic.Address, topic.Name, "role: produce, lag_interval: 0.1", ""))
	edge.logs(1, "the queue is yellow")
	edge.logs(1, "The group that consumes shared (kafka queue) is behind")
	edge.terminate()
}

func TestAReloadFixesAWrongBrokerAndLosesNothing(t *testing.T) {
	topic, port, out := kafkatest.Real(t, 1, nil), sparePort(t), filepath.Join(t.TempDir(), "out")
	graph := func(address string) string {
		return "graph:\n  in: {component: input-tcp, options: {host: 127.0.0.1, port: " + port + "}, to: [shared]}\n" +
			queueVertex(address, topic.Name, "workers: 1", "to: [out]") + fileVertex(out)
	}
	config := writeFile(t, "node.yaml", graph("127.0.0.1:"+sparePort(t)))
	node := startDaemon(t, "run", "--api.enabled=false", "--pipeline.shutdown_timeout=5m", "-f", config)
	conn := node.dial(port)
	defer conn.Close()
	fmt.Fprint(conn, "a\nb\n")
	node.logs(1, "cannot measure the group's lag")
	rewrite(t, config, graph(topic.Address))
	node.signal(syscall.SIGHUP)
	node.until("the held events", func() bool { return strings.Join(linesOf(out), "") == "ab" })
	fmt.Fprint(conn, "c\n")
	node.until("a fresh event", func() bool { return strings.Join(linesOf(out), "") == "abc" })
	node.terminate()
}
