//go:build unix

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestADeadSpareOfAnyKindTurnsTheNodeYellow(t *testing.T) {
	port, obstacle := sparePort(t), writeFile(t, "obstacle", "")
	server := "host: 127.0.0.1, port: " + port
	spares := map[string]string{
		"tcp": server, "forward": server, "syslog": server + ", protocol: tcp", "gelf": server + ", protocol: TCP",
		"redis":         server + ", data_type: list, key: k",
		"rabbitmq":      server + ", exchange: x, exchange_type: direct",
		"http":          fmt.Sprintf(`url: "http://127.0.0.1:%s/%%{path}", http_method: post`, port),
		"elasticsearch": fmt.Sprintf(`hosts: ["127.0.0.1:%s", "127.0.0.1:%s"]`, port, sparePort(t)),
		"opensearch":    fmt.Sprintf(`hosts: ["127.0.0.1:%s"]`, port),
		"kafka":         fmt.Sprintf(`bootstrap_servers: "127.0.0.1:%s", topic_id: t`, port),
		"s3":            fmt.Sprintf(`endpoint: "http://127.0.0.1:%s", bucket: b, access_key_id: a, secret_access_key: hush-hush`, port),
		"file":          fmt.Sprintf("path: %q", filepath.Join(obstacle, "logs", "out")),
	}
	start := func(kinds ...string) *daemon {
		graph := "graph:\n  in: {component: input-stdin, to: out}\n  out:\n    component: output-sharded\n    options: {active: 1}\n    shards:\n      main: {component: output-null}\n"
		for _, kind := range kinds {
			graph += fmt.Sprintf("      %s: {component: output-%[1]s, options: {%s}}\n", kind, spares[kind])
		}
		d := startDaemon(t, "run", "--api.http.port", sparePort(t), "--path.data", t.TempDir(), "-e", graph)
		for _, kind := range kinds {
			d.reports("/_health_report", "out/"+kind+" is ejected")
		}
		d.reports("/", `"status":"yellow"`)
		return d
	}
	start("redis", "rabbitmq", "kafka").terminate()

	d := start("tcp", "forward", "syslog", "gelf", "http", "file", "elasticsearch", "opensearch", "s3")
	l, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	go func() {
		_ = http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	}()
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	d.reports("/", `"status":"green"`)
	d.terminate()
}
