package loki

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/net/httpclient/httpfake"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, url, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"url":%q%s}`, url, options))
}

type pushed struct {
	Streams []struct {
		Stream json.RawMessage
		Values [][]any
	}
}

func parse(t *testing.T, r httpfake.Request) (p pushed) {
	if err := json.Unmarshal([]byte(r.Text), &p); err != nil || r.URL.Path != "/loki/api/v1/push" {
		t.Errorf("%s got %s: %v", r.URL, r.Text, err)
	}
	return p
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		s := httpfake.New(t, httpfake.Answer(204, ""))
		return plugintest.Destination{Output: start(t, s.URL, `,"http_compression":true`), Break: s.Break, Received: func() (lines []string) {
			for _, r := range s.Requests() {
				for _, stream := range parse(t, r).Streams {
					for _, v := range stream.Values {
						lines = append(lines, v[1].(string))
					}
				}
			}
			return lines
		}}
	})
}

func TestEntries(t *testing.T) {
	for _, c := range []struct{ name, options, events, want string }{
		{"as Grafana's plugin", `,"metadata_fields":["n"]`, `{"message":"m","a.b":"x","n":1,"h":{"k":1},"e":""}`, `{"a_b":"x","n":"1"} m map[n:1]`},
		{"listed fields", `,"include_fields":["a","[h][k]","h"],"message_field":"log"`, `{"log":"m","a":"x","b":"y","h":{"k":1}}`, `{"a":"x","h_k":"1"} m`},
		{"templates", `,"labels":{"job":"j","at":"%{a}/%{b}"},"metadata":{"id":"%{id}"}`, `{"message":"1","a":1,"b":2,"id":7} {"message":"2","a":1} {"message":"3","a":1,"b":2}`,
			`{"at":"1/2","job":"j"} 1 map[id:7] 3 {"job":"j"} 2`},
		{"hashes", `,"labels_from":["l","message"],"metadata_from":"m"`, `{"message":"m","l":{"9a/b":"x","a.b":"1","a-b":"2","":"3"},"m":{"k":[1]}}`, `{"_9a_b":"x","a_b":"2"} m map[k:[1]]`},
		{"no message", `,"labels":{"a":"%{none}"},"omit_fields":["@timestamp","@version"]`, `{"n":1}`, `{"job":"sluice"} {"n":1}`},
		{"too many labels", `,"max_labels":2`, `{"message":"m","c":1,"b":2,"a":3}`, `{"b":"2","c":"1"} m map[a:3]`},
		{"too long a label", `,"max_label_length":3`, `{"message":"m","a":"four","b":"two"}`, `{"b":"two"} m map[a:four]`},
		{"too many values", `,"max_label_values":1`, `{"message":"1","a":"x","id":1} {"message":"2","a":"x","id":2} {"message":"3","a":"x","id":1} {"message":"4","a":"x","id":3}`,
			`{"a":"x","id":"1"} 1 3 {"a":"x"} 2 map[id:2] 4 map[id:3]`},
		{"json", `,"line_format":"json","omit_fields":["@timestamp","@version","[h][k]","[l][0]","[n][x]"]`, `{"n":1,"h":{"k":1,"j":2},"l":[1,2]}`, `{"job":"sluice"} {"n":1,"h":{"j":2},"l":[2]}`},
		{"key_value", `,"line_format":"key_value","omit_fields":["@timestamp","@version"]`, `{"s":"\"q\"\n","k=k":2.0,"z":null,"h":{"l":[1,"x"]}}`,
			`{"job":"sluice"} s="\"q\"\n" k_k=2.0 z=null h="map[l:\"[1 \"x\"]\"]"`},
		{"single key", `,"line_format":"json","drop_single_key":"on","omit_fields":["@timestamp","@version"]`, `{"s":"x"}`, `{"job":"sluice"} "x"`},
		{"metadata as in Fluent Bit", `,"record_accessors":true,"labels":{"job":"j"},"metadata":{"k":"$own"},"metadata_from":["h"]`,
			`{"message":"1","own":"a","h":{"k":"b"}} {"message":"2"}`, `{"job":"j"} 1 map[k:a] 2 map[]`},
		{"accessors", `,"record_accessors":true,"labels":{"p":"$h['k'].$none","t":"$TAG[1]"}`, `{"message":"m","h":{"k":1},"@metadata":{"tag":"a.b"}}`, `{"p":"1.","t":"b"} m`},
	} {
		s := httpfake.New(t, httpfake.Answer(204, ""))
		plugintest.Deliver(t, start(t, s.URL, c.options), strings.Fields(c.events)...)
		var got []string
		for _, stream := range parse(t, s.Requests()[0]).Streams {
			got = append(got, string(stream.Stream))
			for _, v := range stream.Values {
				if v[0] != "1614834367089000000" {
					t.Errorf("%s: the time is %v", c.name, v[0])
				}
				got = append(got, strings.TrimSpace(fmt.Sprintln(v[1:]...)))
			}
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestLabelMap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "map.json")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("\uFEFF" + `{"k":{"pod":"instance"},"stream":"stream"}` + "\r\n")
	s := httpfake.New(t, httpfake.Answer(204, ""))
	options := fmt.Sprintf(`,"label_map":%q,"line_format":"key_value","omit_fields":["@timestamp","@version"]`, path)
	plugintest.Deliver(t, start(t, s.URL, options), `{"k":{"pod":"p","n":1}}`)
	if got := parse(t, s.Requests()[0]).Streams[0]; string(got.Stream) != `{"instance":"p"}` || got.Values[0][1] != `k="map[n:1]"` {
		t.Errorf("got %s", s.Requests()[0].Text)
	}
	write(`{"k":{"pod":1}}`)
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"url":"http://h"`+options+`}`)
	plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, "[k][pod]")
}

func TestTheGuardForgetsValues(t *testing.T) {
	g := start(t, "http://127.0.0.1:1", `,"max_label_values":1`).Plugin.(*output).guard
	now := time.Now()
	g.split([]label{{"a", "1"}}, now)
	_, soon := g.split([]label{{"a", "2"}}, now.Add(time.Minute))
	_, later := g.split([]label{{"a", "2"}}, now.Add(guardPeriod))
	if len(soon) != 1 || len(later) != 0 {
		t.Errorf("moved %v, and later %v", soon, later)
	}
}

func TestTenants(t *testing.T) {
	s := httpfake.New(t, func(r httpfake.Request) (int, string) {
		if user, password, _ := r.BasicAuth(); user+password != "up" {
			return 401, ""
		}
		return map[string]int{"a": 204, "shared": 204, "busy": 429, "banned": 403}[r.Header.Get("X-Scope-OrgID")], ""
	})
	out := start(t, s.URL, `,"tenant_id":["%{t}","shared"],"username":"u","password":"p"`)
	got := httpfake.Fates(t, out, `{"t":"a"}`, `{"t":"busy"}`, `{}`, `{"t":"banned"}`, `{"t":"a\r\nX: y"}`, `{"t":"a"}`, `{"@timestamp":"1960-01-01T00:00:00Z"}`)
	if got != "dtdxxdx" || len(s.Requests()) != 4 {
		t.Errorf("got %s in %d requests", got, len(s.Requests()))
	}
	if got := httpfake.Fates(t, start(t, s.URL, `,"tenant_id":"%{t}"`), `{}`); got != "x" {
		t.Errorf("without a tenant: %s", got)
	}
}

func TestAnswers(t *testing.T) {
	const old = `entry for stream '{job="sluice"}' has timestamp too old: 2020-01-01T01:00:00+01:00, oldest acceptable timestamp is: 2021-01-01T00:00:00Z`
	const long = `max entry size '3' bytes exceeded for stream '{job="sluice"}' while adding an entry with length '4' bytes`
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{400, long + "\n", "ddxd"},
		{400, "2 errors like: " + old, "xxdd"},
		{400, "1 errors like: " + long + "; 2 errors like: " + old + "\n", "xxxd"},
		{400, old, "hhhh"}, // only one of two in that second
		{400, "1 errors like: " + long + "; 1 errors like: stream '{}' has label value too long: 'x'", "hhhh"},
		{400, "user 'fake', total ignored: 4 out of 4 for stream: {}", "xxxx"},
		{400, "user 'fake', total ignored: 2 out of 2 for stream: {}", "hhhh"},
		{500, "rpc error: code = ResourceExhausted desc = grpc: received message larger than max (5 vs. 4)", "hhhh"},
		{400, "Client sent an HTTP request to an HTTPS server.", "rrrr"},
		{413, "", "hhhh"}, {429, "", "tttt"}, {260, "ingestion blocked", "rrrr"}, {403, "", "rrrr"}, {404, "", "rrrr"}, {405, "", "rrrr"}, {302, "", "rrrr"},
	} {
		out := start(t, httpfake.New(t, httpfake.Answer(c.status, c.body)).URL, "")
		const early = `{"message":"a","@timestamp":"2020-01-01T00:00:00.5Z"}`
		if got := httpfake.Fates(t, out, early, early, `{"message":"four"}`, `{"message":"b"}`); got != c.want {
			t.Errorf("%d %s: got %s, want %s", c.status, c.body, got, c.want)
		}
	}
}

func TestTLSOptionsOfGrafanasPlugin(t *testing.T) {
	ca := tlstest.NewCA(t)
	own, theirs := ca.Issue("client"), ca.Issue("127.0.0.1")
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	s.TLS = &tls.Config{Certificates: []tls.Certificate{theirs.TLS}, ClientCAs: ca.Pool, ClientAuth: tls.RequireAndVerifyClientCert}
	s.StartTLS()
	defer s.Close()
	identity, trust := fmt.Sprintf(`,"cert":%q,"key":%q`, own.File, own.KeyFile), fmt.Sprintf(`,"ca_cert":%q`, ca.File)
	for options, want := range map[string]string{identity + trust: "d", identity + `,"insecure_skip_verify":true`: "d", identity: "r", trust: "r"} {
		if got := httpfake.Fates(t, start(t, s.URL, options), `{}`); got != want {
			t.Errorf("%s: got %s", options, got)
		}
	}
}

func TestBatchSize(t *testing.T) {
	out := start(t, httpfake.New(t, httpfake.Answer(204, "")).URL, `,"batch_size":10`)
	if got := httpfake.Fates(t, out, `{}`, `{}`) + httpfake.Fates(t, out, `{}`); got != "hhd" {
		t.Errorf("got %s", got)
	}
}

func TestBadOptions(t *testing.T) {
	for options, text := range map[string]string{
		`{"url":"loki:3100"}`:                       "http://",
		`{"url":"http://h","tenant_id":"a|b"}`:      "cannot be a tenant",
		`{"url":"http://h","headers":{"A":"%{b}"}}`: "cannot be templates",
		`{"url":"http://h","labels":{"a":"%{[b}"}}`: "labels",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), plugin.CodeInvalidOption, text)
	}
}

func FuzzRefused(f *testing.F) {
	f.Add("1 errors like: max entry size '3' bytes exceeded for stream 's' while adding an entry with length '4' bytes")
	f.Fuzz(func(t *testing.T, body string) {
		for i := range refused(body, []entry{{3, 0, 4}, {5, 1, 2}}) {
			if i != 3 && i != 5 {
				t.Errorf("event %d was not in the request", i)
			}
		}
	})
}
