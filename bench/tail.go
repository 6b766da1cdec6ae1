//go:build unix

package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strings"
	"time"
)

// pods is how many containers write the log of the Kubernetes workloads.
const pods = 20

// tail gives Sluice and Fluent Bit the same config files. The last row is Sluice's own config for
// container logs, beside Fluent Bit's.
func (b *bench) tail() error {
	api := httptest.NewServer(http.HandlerFunc(servePod))
	defer api.Close()
	if err := b.writeTailInputs(); err != nil {
		return err
	}
	for _, w := range []struct{ name, config, input, proof string }{
		{"regex", "regex", "input.log", `"clientip"`},
		{"json", "json", "objects.log", `"status"`},
		{"lua", "lua", "objects.log", `"failed"`},
		{"kubernetes", "kubernetes", "containers/*.log", `"tier"`},
		{"containers", "kubernetes", "containers/*.log", `"tier"`},
	} {
		config := b.path("pipelines/tail/" + w.config + ".conf")
		add := func(contenders []contender, name string, command func() *exec.Cmd) []contender {
			return append(contenders, contender{name, func() (sample, error) {
				cmd := command()
				cmd.Env = append(cmd.Environ(), "IN="+b.path(w.input), "DIR="+b.dir, "API="+api.URL)
				return b.runJob(cmd, job{input: b.input, events: b.lines, want: b.lines, follows: true, proof: w.proof})
			}})
		}
		contenders := add(nil, "Sluice", func() *exec.Cmd {
			if w.name != w.config {
				return b.command(b.path("pipelines/tail/"+w.name+".conf"), "--api.enabled=false")
			}
			return exec.Command(b.sluice, "-c", config, "--path.data", b.path("data"), "--api.enabled=false")
		})
		if b.fluentBit != "" {
			contenders = add(contenders, "Fluent Bit", func() *exec.Cmd { return exec.Command(b.fluentBit, "-q", "-c", config) })
		}
		if _, err := b.table("Tail, "+w.name, contenders...); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

// writeTailInputs writes the log as JSON objects, and as the JSON lines of containers in the CRI format.
func (b *bench) writeTailInputs() error {
	if err := cmp.Or(os.MkdirAll(b.path("containers"), 0o755), os.WriteFile(b.path("token"), []byte("none"), 0o600)); err != nil {
		return err
	}
	write := func(name string, keep func(n int) bool, prefix func(n int) string) error {
		return create(b.path(name), func(w io.Writer) error {
			n := 0
			return eachLine(b.input, func(line []byte) bool {
				if keep(n) {
					fmt.Fprintln(w, prefix(n)+objectOf(string(line)))
				}
				n++
				return true
			})
		})
	}
	err := write("objects.log", func(int) bool { return true }, func(int) string { return "" })
	start := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for pod := 0; pod < pods && err == nil; pod++ {
		err = write(fmt.Sprintf("containers/shop-%d_web_app-%064x.log", pod, 1), func(n int) bool { return n%pods == pod }, func(n int) string {
			return start.Add(time.Duration(n)*1234567).Format(time.RFC3339Nano) + " stdout F "
		})
	}
	return err
}

// objectOf rewrites a line of an Apache combined log as a program would log it in JSON.
func objectOf(line string) string {
	words := append(strings.Fields(line), make([]string, 12)...)
	status := strings.Trim(words[8], "-")
	if status == "" || strings.Trim(status, "0123456789") != "" {
		status = "0"
	}
	return fmt.Sprintf(`{"level":"info","message":"request served","client":%+q,"method":%+q,"request":%+q,"status":%s,"agent":%+q}`,
		words[0], strings.Trim(words[5], `"`), words[6], status, strings.Trim(strings.Join(words[11:], " "), `" `))
}

// servePod stands in for the API server.
func servePod(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/api/v1/namespaces/web/pods/") {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"kind":"Pod","apiVersion":"v1","metadata":{"name":%q,"namespace":"web","uid":"0b6f5c1e-7d52-4a40-9c57-3f1d2e8a9b10",
"labels":{"app":"shop","tier":"front","pod-template-hash":"5d9c7b8f6"},"annotations":{"prometheus.io/scrape":"true"}},
"spec":{"nodeName":"node-1","containers":[{"name":"app","image":"shop:1.4"}]},
"status":{"podIP":"192.0.2.7","containerStatuses":[{"name":"app","image":"shop:1.4","containerID":"containerd://%064x"}]}}`, path.Base(r.URL.Path), 1)
}
