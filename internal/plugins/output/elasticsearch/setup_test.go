package elasticsearch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func templateFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "template.json")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`"template":%q`, path)
}

func TestSetUp(t *testing.T) {
	const (
		seven      = `{"version":{"number":"7.17.9","build_flavor":"default"}}`
		serverless = `{"version":{"number":"8.11.0","build_flavor":"serverless"}}`
		openSearch = `{"version":{"number":"7.10.2"},"tagline":"The OpenSearch Project"}`
	)
	own := templateFile(t, "\ufeff{\r\n\"template\":\"old-*\",\"version\":12345678901234567890}")
	for _, c := range []struct{ name, root, exists, options, calls, sent string }{
		{
			"defaults", "", "", ``,
			"GET / HEAD /_index_template/logstash PUT /_index_template/logstash GET /_ilm/policy/logstash-policy PUT /_ilm/policy/logstash-policy " +
				"HEAD /logstash PUT /%3Clogstash-%7Bnow%2Fd%7D-000001%3E",
			`"settings":{"index.lifecycle.name":"logstash-policy","index.lifecycle.rollover_alias":"logstash",`,
		},
		{
			"own alias on 7", seven, "/_ilm/policy/keep /web", own + `,"ilm_rollover_alias":"web","ilm_policy":"keep","document_type":"t"`,
			"GET / HEAD /_template/web PUT /_template/web GET /_ilm/policy/keep HEAD /web",
			`{"index_patterns":["web-*"],"settings":{"index.lifecycle.name":"keep","index.lifecycle.rollover_alias":"web"},"version":12345678901234567890}` +
				`{"index":{"_index":"web","_type":"t"}}`,
		},
		{"template kept", "", "/_index_template/n", `"index":"i","template_name":"n"`, "GET / HEAD /_index_template/n", ""},
		{"template replaced", "", "/_template/logstash", own + `,"index":"i","template_overwrite":true,"template_api":"legacy"`, "GET / PUT /_template/logstash", `"old-*"`},
		{"stream", "", "", `"ecs_compatibility":"v8"`, "GET /", ""},
		{"nothing to set up", "", "", `"index":"i","manage_template":false`, "GET /", ""},
		{"serverless", serverless, "", ``, "GET / HEAD /_index_template/logstash PUT /_index_template/logstash", `"settings":{"index.refresh_interval":"5s"}`},
		{"OpenSearch", openSearch, "", `"manage_template":false`, "GET /", "logstash-2021.03.04"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := elastictest.NewFake(t, nil)
			if c.root != "" {
				f.Put("/", c.root)
			}
			for path := range strings.FieldsSeq(c.exists) {
				f.Put(path, "{}")
			}
			out := start(t, f, c.options)
			if len(f.Calls()) > 0 {
				t.Error("starting made a request")
			}
			plugintest.Deliver(t, out, `{}`)
			plugintest.Deliver(t, out, `{}`)
			if got, want := fmt.Sprint(f.Calls()), "["+strings.TrimSpace(c.calls+" POST /_bulk POST /_bulk")+"]"; got != want {
				t.Errorf("\n got: %s\nwant: %s", got, want)
			}
			var sent strings.Builder
			for _, call := range f.Calls() {
				sent.WriteString(call.Body)
			}
			if !strings.Contains(sent.String(), c.sent) {
				t.Errorf("%s is not in %s", c.sent, &sent)
			}
		})
	}
}

func TestEventsAreHeldUntilSetUpSucceeds(t *testing.T) {
	for _, c := range []struct {
		options, call string
		status        int
		body, reason  string
	}{
		{``, "GET /", 401, ``, "Unauthorized"},
		{``, "GET /", 200, `<html>`, "neither Elasticsearch"},
		{``, "GET /", 200, `{"version":{"number":"6.8.0"}}`, "Elasticsearch 6"},
		{`"ecs_compatibility":"v8"`, "GET /", 200, `{"version":{"number":"7.8.1"}}`, "7.9"},
		{`"ilm_enabled":true`, "GET /", 200, `{"version":{"number":"7.10.2","build_flavor":"oss"}}`, "ilm_enabled"},
		{``, "PUT /_index_template/logstash", 503, ``, "index template"},
		{`"ilm_policy":"mine"`, "GET /_ilm/policy/mine", 404, ``, `"mine" does not exist`},
		{`"ilm_pattern":"1"`, "PUT /%3Clogstash-1%3E", 400, `{"error":"a bad name"}`, "a bad name"},
		{``, "PUT /_index_template/logstash", 403, ``, "manage_template"},
		{``, "PUT /_index_template/logstash", 400, ``, "manage_template"},
		{`"ilm_enabled":false`, "PUT /_index_template/logstash", 400, ``, "manage_template"},
		{`"index":"i",` + templateFile(t, `{}`), "PUT /_index_template/logstash", 400, ``, "manage_template"},
		// No index is created here that the template was meant for.
		{`"ilm_rollover_alias":"existing"`, "PUT /_index_template/existing", 403, ``, "<nil>"},
		{`"index":"i"`, "PUT /_index_template/logstash", 400, ``, "<nil>"},
		{`"ilm_enabled":false`, "HEAD /_index_template/logstash", 403, ``, "<nil>"}, // an administrator keeps the templates
		{`"index":"i","manage_template":false`, "GET /", 403, ``, "<nil>"},
	} {
		f := elastictest.NewFake(t, nil)
		f.Put("/_ilm/policy/mine", "{}")
		f.Put("/existing", "{}")
		f.Answer(func(call elastictest.Call) (int, string) {
			if call.String() == c.call {
				return c.status, c.body
			}
			return 0, ""
		})
		out := start(t, f, c.options)
		err := plugintest.Send(t.Context(), out, plugintest.Events(t, `{"message":"m"}`))[0]
		if rejected(err) || !strings.Contains(fmt.Sprint(err), c.reason) || (err == nil) != (len(f.Messages()) == 1) {
			t.Errorf("%s %d: %v", c.call, c.status, err)
		}
		if c.reason == "manage_template" && strings.Contains(fmt.Sprint(f.Calls()), "PUT /%3C") {
			t.Errorf("%s %d: an index was created without its template", c.call, c.status)
		}
		f.Answer(nil)
		plugintest.Deliver(t, out, `{}`)
	}
}

func TestTheECSTemplateSuitsTheServer(t *testing.T) {
	for root, want := range map[string]string{
		`{"version":{"number":"8.19.4","build_flavor":"default"}}`:          "match_only_text wildcard flattened",
		`{"version":{"number":"7.13.0","build_flavor":"default"}}`:          "text keyword object",
		`{"version":{"number":"3.1.0"},"tagline":"The OpenSearch Project"}`: "text keyword object",
	} {
		f := elastictest.NewFake(t, nil)
		f.Put("/", root)
		plugintest.Deliver(t, start(t, f, `"ecs_compatibility":"v8","index":"i","template_api":"legacy"`), `{}`)
		template := event.Restore(nil, plugintest.Value(t, f.Calls()[2].Body).Object(), nil)
		var types []string
		for _, field := range []string{"message", "url.path", "file.elf.imports"} {
			name, _ := template.Text(event.MustPath("[mappings][properties][" + strings.ReplaceAll(field, ".", "][properties][") + "][type]"))
			types = append(types, name)
		}
		if got := strings.Join(types, " "); got != want {
			t.Errorf("%s: %s, want %s", root, got, want)
		}
	}
}

func TestLoadProblems(t *testing.T) {
	for options, text := range map[string]string{
		`"action":"creat"`:  `did you mean "create"`,
		`"action":"update"`: "needs document_id",
		`"action":"create","version":"1","version_type":"external"`: "no external version",
		`"version_type":"external"`:                                 "needs version",
		`"doc_as_upsert":true,"scripted_upsert":true`:               "exclude each other",
		`"parent":"p"`:       "join_field",
		`"data_stream":true`: "needs ECS",
		`"data_stream":true,"ecs_compatibility":"v8","index":"i"`: "index does not apply",
		`"data_stream_dataset":"d"`:                               "does not write to a data stream",
		`"ecs_compatibility":"v8","data_stream_dataset":"a b"`:    "no space",
		`"ilm_rollover_alias":"%{app}"`:                           "cannot be a template",
		`"http_compression":true,"compression_level":3`:           "both set",
		`"hosts":[]`:                                   "no host",
		`"hosts":"a:9200,b:9200"`:                      "host 1 of hosts",
		`"hosts":["a","ftp://b"]`:                      "host 2 of hosts",
		`"hosts":"http://a","ssl":true`:                "TLS is on",
		`"api_key":"a:b"`:                              "needs TLS",
		`"ssl":true,"api_key":"a b"`:                   "neither id:key",
		`"user":"u","password":"p","cloud_auth":"a:b"`: "more than one",
		`"cloud_id":"name:nonsense"`:                   "does not name a deployment",
		`"ca_trusted_fingerprint":"abc"`:               "64 hexadecimal",
		`"custom_headers":{"a":"b\nc"}`:                "does not allow",
		`"protocol":"transport"`:                       "HTTP ports",
		templateFile(t, "{\n\"a\":,}"):                 "line 2",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), "{"+options+"}"), plugin.CodeInvalidOption, text)
	}
	old := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"host":"a","cluster":"c","protocol":"http","index_type":"t","sniffing":true,"workers":2,
		"ssl":true,"ssl_certificate_verification":false,"failure_type_logging_whitelist":["x"],"codec":"json"}`)
	if old.Errors() > 0 || len(old) != 10 {
		t.Errorf("want a warning for each old option: %+v", old)
	}
}
