//go:build unix

package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"os"
)

// kafka passes the log through a memory queue, and through a Kafka queue with and without a key. The
// broker's own CPU time is not counted.
func (b *bench) kafka() error {
	address := "127.0.0.1:" + cmp.Or(os.Getenv("SLUICE_KAFKA_PORT"), "19092")
	if conn, _ := net.Dial("tcp", address); conn == nil {
		fmt.Println("kafka is left out: it needs `scripts/services start kafka`")
		return nil
	} else if err := conn.Close(); err != nil {
		return err
	}
	const options = `{component: queue-kafka, to: out, options: {bootstrap_servers: "${KAFKA}", topic: "${TOPIC}"%s}}`
	names := []string{"memory queue", "kafka queue", "kafka queue, a key an event"}
	var contenders []contender
	for i, queue := range []string{"{component: queue-memory, to: out}", fmt.Sprintf(options, ""), fmt.Sprintf(options, `, key: "%{message}"`)} {
		j := b.job("")
		j.config = b.path(fmt.Sprint("kafka-", i, ".yaml"))
		graph := "graph:\n  in: {component: input-stdin, to: queue}\n  queue: " + queue + "\n  out: {component: output-file, options: {path: \"${OUT}\"}}\n"
		if err := os.WriteFile(j.config, []byte(graph), 0o644); err != nil {
			return err
		}
		contenders = append(contenders, contender{names[i], func() (sample, error) {
			cmd := b.command(j.config)
			cmd.Env = append(cmd.Env, "KAFKA="+address, "TOPIC=bench-"+rand.Text())
			return b.runJob(cmd, j)
		}})
	}
	_, err := b.table("Kafka", contenders...)
	return err
}
