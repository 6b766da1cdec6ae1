package http

import (
	"errors"
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/plugins/output/logstash"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestLogstashToLogstash(t *testing.T) {
	ca := tlstest.NewCA(t)
	own := ca.Issue("server", "127.0.0.1")
	l := plugintest.NewLoader(t, LogstashSpec())
	l.Host.ECSMode = "v8"
	in := plugintest.Start(t, l, fmt.Sprintf(`{"host":"127.0.0.1","port":0,"ssl_certificate":%q,"ssl_key":%q,"username":"u","password":"p"}`, own.File, own.KeyFile))
	sink, stop := plugintest.RunUntilStopped(t, in)
	sender := func(password string) *plugintest.Instance {
		return plugintest.Start(t, plugintest.NewLoader(t, logstash.Spec()),
			fmt.Sprintf(`{"hosts":%q,"ssl_certificate_authorities":%q,"username":"u","password":%q}`, in.Plugin.(*input).Addr(), ca.File, password))
	}
	linktest.WantRetry(t, sender("wrong"), "401")
	out := sender("p")
	for i, outcome := range []error{errors.New("given up"), nil} {
		go func() { plugintest.Ack(sink.Wait(i + 1)[i:], outcome) }()
		sent := plugintest.Send(t.Context(), out, plugintest.Events(t, `{"host":{"name":"edge"},"@metadata":{"a":1}}`))[0]
		if (sent == nil) != (outcome == nil) || linktest.IsRejected(sent) {
			t.Errorf("after %v the sender got %v", outcome, sent)
		}
	}
	plugintest.WantEvents(t, stop(), `{"host":{"name":"edge"}}`, `{"host":{"name":"edge"}}`)
}

func TestLogstashProblems(t *testing.T) {
	for options, code := range map[string]plugin.Code{
		`{}`: plugin.CodeMissingOption, `{"ssl_enabled":false,"username":"u"}`: plugin.CodeMissingOption,
		`{"codec":"json"}`: plugin.CodeUnsupported, `{"response_code":204}`: graph.CodeUnknownOption,
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, LogstashSpec()), options), code, "")
	}
}
