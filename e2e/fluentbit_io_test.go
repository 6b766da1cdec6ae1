package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
)

// fluentBitIO returns the arguments that run one input and one output, each a YAML mapping without its braces.
func fluentBitIO(t *testing.T, input, output string) []string {
	config := "pipeline:\n  inputs: [{" + input + "}]\n  outputs: [{match: '*', " + output + "}]\n"
	return []string{"-c", writeFile(t, "f.yaml", config), "--api.enabled=false"}
}

// socketPath returns a path that is short enough for a socket.
func socketPath(t *testing.T) string {
	folder, err := os.MkdirTemp("", "s")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	return filepath.Join(folder, "socket")
}

func TestRecordsCrossFluentBitsTransportsUnchanged(t *testing.T) {
	const (
		entry  = `[[1709632801.5, {"m":1}], {"@timestamp":"own","@version":2,"tags":"t","host":{"a":1}}]`
		fields = `{"@timestamp"=>"own", "@version"=>2, "tags"=>"t", "host"=>{"a"=>1}}]`
	)
	asJSON := `{"__internal__"=>{"log_metadata"=>{"m"=>1}}, ` + fields[1:]
	ca := tlstest.NewCA(t)
	cert := ca.Issue("node")
	secureClient := "port: PORT, format: json_lines, json_date_key: false, tls: on, tls.ca_file: " + ca.File
	secureServer := fmt.Sprintf("port: PORT, tls: on, tls.ca_file: %s, tls.crt_file: %s, tls.key_file: %s", ca.File, cert.File, cert.KeyFile)
	for name, c := range map[string]struct{ output, input, want string }{
		"tcp with TLS":    {"name: tcp, " + secureClient, "name: tcp, " + secureServer, asJSON},
		"syslog with TLS": {"name: tcp, " + secureClient, "name: syslog, mode: tcp, parser: json, " + secureServer, asJSON},
		"http with TLS":   {"name: http, " + secureClient + ", header: Content-Type application/json", "name: http, " + secureServer, asJSON},
		"forward": {
			"name: forward, port: PORT, shared_key: k, username: u, password: p, require_ack_response: true, compress: gzip",
			"name: forward, port: PORT, shared_key: k, security.users: u p", `a.b: [[1709632801.500000000, {"m"=>1}], ` + fields,
		},
		"forward in seconds": {
			"name: forward, unix_path: SOCKET, time_as_integer: on, tag: 'x.$TAG[1]', empty_shared_key: on",
			"name: forward, unix_path: SOCKET, tag_prefix: p., empty_shared_key: on", `p.x.b: [[1709632801.000000000, {}], ` + fields,
		},
		"tcp":   {"name: tcp, port: PORT, format: json_stream, json_date_key: false", "name: tcp, port: PORT", asJSON},
		"udp":   {"name: udp, port: PORT, json_date_key: false", "name: udp, port: PORT", asJSON},
		"value": {"name: tcp, port: PORT, raw_message_key: $tags", "name: tcp, port: PORT, format: none, source_address_key: from", `{"log"=>"t", "from"=>"tcp://127.0.0.1:`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fill := strings.NewReplacer("PORT", sparePort(t), "SOCKET", socketPath(t)).Replace
			receiver := startDaemon(t, fluentBitIO(t, fill(c.input)+", listen: 127.0.0.1", "name: stdout")...)
			receiver.logs(1, "listening")
			output(t, entry, fluentBitIO(t, "name: stdin, tag: a.b", fill(c.output))...)
			receiver.logs(1, c.want)
			receiver.terminate()
		})
	}
}

func TestFluentBitsSyslogKeepsWhatItCannotParse(t *testing.T) {
	for mode, network := range map[string]string{"unix_udp": "unixgram", "unix_tcp": "unix", "udp": "udp", "tcp": "tcp"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			path, port := socketPath(t), sparePort(t)
			input := fmt.Sprintf("name: syslog, mode: %s, path: %s, unix_perm: '0660', listen: 127.0.0.1, port: %s, parser: syslog-rfc5424", mode, path, port)
			d := startDaemon(t, fluentBitIO(t, input, "name: stdout")...)
			address, ending := "127.0.0.1:"+port, ""
			if strings.HasPrefix(mode, "unix") {
				address = path
				d.until("the socket's permissions", func() bool {
					info, err := os.Stat(path)
					return err == nil && info.Mode().Perm() == 0o660
				})
			} else {
				d.logs(1, address)
			}
			if strings.HasSuffix(mode, "tcp") {
				ending = "\x00"
			}
			conn, err := net.Dial(network, address)
			must(t, err)
			defer conn.Close()
			_, _ = io.WriteString(conn, "<134>1 2024-03-05T10:00:01.123456789Z gate doors 41 - - opened"+ending)
			_, _ = io.WriteString(conn, "junk"+ending)
			d.logs(1, `[[1709632801.123456789, {}], {"pri"=>"134"`)
			d.logs(1, `{}], {"log"=>"junk"}]`)
			d.terminate()
		})
	}
}

func TestATagOrAFieldCannotLeaveTheFolder(t *testing.T) {
	for options, file := range map[string]string{
		"file: ''":    "_/_/a_b",
		"file: $name": "_filepath_failures",
		"file: $other, on_missing_field: fallback, fallback_file: rest": "rest",
		"file: 'day-%F', enable_strftime: on":                           "day-1970-01-02",
	} {
		folder := filepath.Join(t.TempDir(), "a", "b")
		arguments := fluentBitIO(t, "name: stdin, tag: '/../../a:b'", "name: file, format: csv, csv_column_names: on, path: "+folder+", "+options)
		output(t, `[86400, {"name":"../x"}]`, arguments...)
		output(t, `[86401, {"name":"../y"}]`, arguments...)
		const want = "timestamp,\"name\"\n86400.000000000,\"../x\"\n86401.000000000,\"../y\"\n"
		if got, err := os.ReadFile(filepath.Join(folder, file)); string(got) != want {
			t.Errorf("%s: got %q, %v", options, got, err)
		}
	}
}

func TestTheIDsOfFluentBitsDocuments(t *testing.T) {
	seen := &observed{folder: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.Path != "/_bulk" {
			t.Errorf("the output asked for %s %s", r.Method, r.URL)
		}
		seen.ServeHTTP(w, r)
	}))
	defer server.Close()
	send := func(records, options string) string {
		seen.requests = nil
		output(t, records, fluentBitIO(t, "name: stdin", "suppress_type_name: on, port: "+server.URL[len("http://127.0.0.1:"):]+", "+options)...)
		var bodies string
		for _, request := range seen.requests {
			bodies += request[1]
		}
		return bodies
	}

	got := send(`[1,{"id":"a\n","k.x":1,"k_x":2}][1,{"ns":"shop"}]`, "name: es, id_key: id, replace_dots: on, logstash_format: on, logstash_prefix_key: ns")
	const want = `{"create":{"_index":"logstash-1970.01.01","_id":"a\n"}}
{"@timestamp":"1970-01-01T00:00:01.000Z","id":"a\n","k.x":1,"k_x":2}
{"create":{"_index":"shop-1970.01.01"}}
{"@timestamp":"1970-01-01T00:00:01.000Z","ns":"shop"}
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}

	got = send(`[1,{}][1,{}][1.0001,{}]`, "name: opensearch, generate_id: on")
	ids := regexp.MustCompile(`"_id":"[0-9a-f-]{36}"`).FindAllString(got, -1)
	if len(ids) != 3 || ids[0] != ids[1] || ids[1] == ids[2] {
		t.Errorf("only equal records of the same time should share an id:\n%s", got)
	}
}

func TestTraceReadsLinesAsFluentBitsInputsDo(t *testing.T) {
	for _, input := range []string{"stdin", "dummy", "tcp", "udp", "http", "forward", "syslog, mode: tcp, parser: json", "syslog, path: /s, parser: json"} {
		config := fluentBitIO(t, "tag: app, name: "+input, "name: stdout")[1]
		const line = `{"tags":"t","@timestamp":"own"}` + "\n"
		trace := output(t, line, "trace", "-c", config, "--json")
		if !strings.Contains(trace, `"tags":"t","@timestamp":"own"`) || strings.Contains(trace, "@version") || strings.Contains(trace, `"host"`) {
			t.Errorf("%s: %s", input, trace)
		}
		output(t, "", "compare", "-c", config, "--input", writeFile(t, "in", line), "--expected", writeFile(t, "out", line))
	}
}
