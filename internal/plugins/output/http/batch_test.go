package http

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/httpclient/httpfake"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func startAt(t *testing.T, url, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), plain.Spec()), fmt.Sprintf(`{"url":%q,"http_method":"post",%s}`, url, options))
}

func TestNDJSONContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		s := httpfake.New(t, httpfake.Answer(200, ""))
		return plugintest.Destination{Output: startAt(t, s.URL, `"format":"ndjson"`), Break: s.Break, Received: func() (messages []string) {
			for _, r := range s.Requests() {
				messages = append(messages, plugintest.Messages(t, r.Text)...)
			}
			return messages
		}}
	})
}

func TestBatchFormats(t *testing.T) {
	const typed = `"keep_types":true,"mapping":{"n":"%{n}"}`
	for options, want := range map[string]string{
		`"format":"ndjson","mapping":{"n":"%{n}"}`:                                         "application/x-ndjson {\"n\":\"1\"}\n{\"n\":\"%{n}\"}\n",
		`"format":"ndjson","envelope":"head\n%{events}",` + typed:                          "application/x-ndjson head\n{\"n\":1}\n{}\n",
		`"format":"json_batch","envelope":{"v":2,"in":{"all":"%{events}"}},` + typed:       `application/json {"v":2,"in":{"all":[{"n":1},{}]}}`,
		`"format":"json_batch","envelope":"{\"all\": %{events}}",` + typed:                 `application/json {"all": [{"n":1},{}]}`,
		`"format":"json_batch","keep_types":true,"mapping":{"l":["%{h}","%{n}%{n}",true]}`: `application/json [{"l":[null,"11",true]},{"l":[{"k":[2.5]},"%{n}%{n}",true]}]`,
		`"format":"encoded","separator":"; ","encoder":{"plain":{"format":"<%{n}>"}}`:      `text/plain <1>; <%{n}>`,
	} {
		s := httpfake.New(t, httpfake.Answer(200, ""))
		plugintest.Deliver(t, startAt(t, s.URL, options), `{"n":1}`, `{"h":{"k":[2.5]}}`)
		if r := s.Requests()[0]; r.Header.Get("Content-Type")+" "+r.Text != want {
			t.Errorf("%s: got %s %s", options, r.Header.Get("Content-Type"), r.Text)
		}
	}
}

func TestABatchIsDividedByURLAndHeaders(t *testing.T) {
	s := httpfake.New(t, func(r httpfake.Request) (int, string) {
		return map[string]int{"/a x": 200, "/a y": 503, "/b x": 404}[r.URL.Path+" "+r.Header.Get("X-Tag")], ""
	})
	out := startAt(t, s.URL+"/%{p}", `"format":"ndjson","headers":{"X-Tag":"%{t}"}`)
	got := httpfake.Fates(t, out, `{"p":"a","t":"x"}`, `{"p":"a","t":"y"}`, `{"p":"b","t":"x"}`, `{}`, `{"p":"a","t":"x"}`)
	if got != "drxxd" || len(s.Requests()) != 3 {
		t.Errorf("got %s in %d requests", got, len(s.Requests()))
	}
}

func TestBodyAndHeadersFromFields(t *testing.T) {
	s := httpfake.New(t, httpfake.Answer(200, ""))
	out := startAt(t, s.URL, `"format":"message","body_field":"b","headers_field":"h"`)
	got := httpfake.Fates(t, out, `{"b":"%{b}","h":{"x-a":"1\n2"}}`, `{"h":{}}`, `{"b":""}`, `{"b":"","h":{"a b":"1"}}`)
	if r := s.Requests()[0]; got != "dxxx" || r.Text != "%{b}" || r.Header.Get("X-A") != "1 2" {
		t.Errorf("got %s, and %s with %v", got, r.Text, r.Header)
	}
}

func TestPackingAndSigning(t *testing.T) {
	for format, unpack := range map[string]func(string) ([]byte, error){
		"snappy": func(body string) ([]byte, error) { return snappy.Decode(nil, []byte(body)) },
		"zstd": func(body string) ([]byte, error) {
			r, _ := zstd.NewReader(strings.NewReader(body))
			defer r.Close()
			return io.ReadAll(r)
		},
	} {
		s := httpfake.New(t, httpfake.Answer(200, ""))
		plugintest.Deliver(t, startAt(t, s.URL, `"mapping":{"a":"b"},"http_compression":true,"compression_format":"`+format+
			`","aws_service":"osis","access_key_id":"KEY","secret_access_key":"s"`), `{}`)
		r := s.Requests()[0]
		if body, err := unpack(r.Text); string(body) != `{"a":"b"}` || r.Header.Get("Content-Encoding") != format || awstest.Signer(r.Header) != "KEY" {
			t.Errorf("%s: got %s, %v with %v", format, body, err, r.Header)
		}
	}
}

func TestATokenIsKeptUntilItIsRefused(t *testing.T) {
	issued := 0
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id+secret+r.FormValue("audience")+r.FormValue("scope") != "isar w" {
			t.Errorf("asked with %v and %v", r.Header, r.Form)
		}
		issued++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"t%d","token_type":"bearer","expires_in":3600}`, issued)
	}))
	defer issuer.Close()
	s := httpfake.New(t, func(r httpfake.Request) (int, string) {
		return map[string]int{"Bearer t1": 401, "Bearer t2": 200, "Bearer t3": 400}[r.Header.Get("Authorization")], ""
	})
	out := startAt(t, s.URL, `"oauth2_token_url":"`+issuer.URL+`","oauth2_client_id":"i","oauth2_client_secret":"s","oauth2_audience":"a","oauth2_scope":"r w"`)
	if got := httpfake.Fates(t, out, `{}`) + httpfake.Fates(t, out, `{}`, `{}`); got != "rdd" {
		t.Errorf("got %s", got)
	}
}

func TestBadBatchOptions(t *testing.T) {
	for options, text := range map[string]string{
		`"envelope":"%{events}"`:                                   "envelope needs the format",
		`"format":"json_batch","envelope":{"a":"b"}`:               "holds %{events} once",
		`"format":"json_batch","envelope":["%{events}","%{host}"]`: "no other template",
		`"format":"json_batch","envelope":"{\"a\":\"%{events}\"}"`: "not JSON",
		`"format":"ndjson","envelope":{"a":"%{events}"}`:           "needs the format json_batch",
		`"keep_types":true`:                                        "needs a mapping",
	} {
		problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"url":"http://h","http_method":"post",`+options+`}`)
		plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, text)
	}
}
