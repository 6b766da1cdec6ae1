package elasticsearch

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func always(status int, body string) func(elastictest.Call) (int, string) {
	return func(elastictest.Call) (int, string) { return status, body }
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		f := elastictest.NewFake(t, nil)
		return plugintest.Destination{Output: start(t, f, ""), Received: f.Messages, Break: func() func() {
			f.Answer(always(503, "starting"))
			return func() { f.Answer(nil) }
		}}
	})
}

func fate(err error) string {
	_, throttled := errors.AsType[*plugin.ThrottledError](err)
	switch {
	case err == nil:
		return "done"
	case rejected(err):
		return "dead"
	case throttled:
		return "later"
	case errors.Is(err, plugin.ErrTooLarge):
		return "halve"
	}
	return "retry"
}

func TestEachItemHasItsOwnOutcome(t *testing.T) {
	var items, events, want []string
	for _, c := range []struct {
		action     string
		status     int
		kind, fate string
	}{
		{"create", 201, "", "done"},
		{"create", 429, "es_rejected_execution_exception", "later"},
		{"create", 400, "document_parsing_exception", "dead"},
		{"create", 409, "version_conflict_engine_exception", "done"},
		{"update", 409, "version_conflict_engine_exception", "dead"},
		{"update", 404, "document_missing_exception", "dead"},
		{"delete", 404, "", "done"},
		{"index", 403, "cluster_block_exception", "retry"},
		{"index", 403, "security_exception", "retry"},
		{"index", 503, "unavailable_shards_exception", "retry"},
		{"index", 500, "exception", "dead"},
		{"index", 400, "index_closed_exception", "done"},
	} {
		cause := ""
		if c.kind != "" {
			cause = fmt.Sprintf(`,"error":{"type":%q,"reason":"\"errors\":false","caused_by":{"reason":"the root"}}`, c.kind)
		}
		items = append(items, fmt.Sprintf(`{%q:{"status":%d%s}}`, c.action, c.status, cause))
		events, want = append(events, `{"app":"a"}`, `{}`), append(want, c.fate, "dead") // the second is never sent
	}
	f := elastictest.NewFake(t, nil)
	f.Answer(always(200, `{"items":[`+strings.Join(items, ",")+`],"errors":true}`))
	out := start(t, f, `"index":"%{app}","manage_template":false,"dlq_custom_codes":[500],"drop_error_types":["index_closed_exception"]`)
	outcomes := plugintest.Send(t.Context(), out, plugintest.Events(t, events...))
	for i, err := range outcomes {
		if fate(err) != want[i] {
			t.Errorf("event %d: %s (%v), want %s", i, fate(err), err, want[i])
		}
	}
	if reason := outcomes[4].Error(); !strings.Contains(reason, "document_parsing_exception") || !strings.Contains(reason, "the root") {
		t.Error(reason)
	}
}

// A missing right is an outage, whoever chose the index. Only a name that no role could help is a
// dead letter, and it is one also where the server refuses the whole request, as OpenSearch does.
func TestForbiddenEventsAreHeldUnlessTheyChoseABadName(t *testing.T) {
	const (
		forbidden = `{"status":403,"error":{"type":"security_exception"}}`
		indices   = `"manage_template":false,"ilm_enabled":false,"data_stream":false`
	)
	ingested := func(index string) string {
		return fmt.Sprintf(`{"@metadata":{"_ingest_document":{"index":%q}}}`, index)
	}
	for _, c := range []struct {
		options string
		events  []string
		want    string
	}{
		{`"data_stream":true`, []string{`{"data_stream":{"dataset":"other"}}`, `{}`, `{"data_stream":{"dataset":"a b"}}`}, "retry retry dead"},
		{indices, []string{ingested("other"), `{}`, ingested(""), ingested("_a"), ingested(strings.Repeat("a", 256))}, "retry retry dead dead dead"},
		{indices + `,"index":"An-Alias"`, []string{`{}`}, "retry"},
		{indices + `,"index":"i-%{app}"`, []string{`{"app":"a"}`, `{"app":"A"}`, `{"app":"a\"b"}`, `{"app":"é"}`}, "retry dead dead retry"},
		{indices + `,"index":"i-%{app}","dlq_on_failed_indexname_interpolation":false`, []string{`{"app":"a"}`, `{}`}, "retry dead"},
		{indices + `,"index":"<%{app}-{now/M}>"`, []string{`{"app":"a"}`}, "retry"},
	} {
		f := elastictest.NewFake(t, nil)
		out := start(t, f, `"ecs_compatibility":"v8",`+c.options)
		plugintest.Deliver(t, out, c.events...) // which sets the cluster up
		items := slices.Repeat([]string{`{"create":` + forbidden + `}`}, len(c.events))
		for status, body := range map[int]string{200: `{"errors":true,"items":[` + strings.Join(items, ",") + `]}`, 403: forbidden} {
			f.Answer(always(status, body))
			if got := fates(t, out, c.events...); got != c.want {
				t.Errorf("%s, status %d: %s, want %s", c.options, status, got, c.want)
			}
		}
	}
}

func fates(t *testing.T, out *plugintest.Instance, events ...string) string {
	var all []string
	for _, err := range plugintest.Send(t.Context(), out, plugintest.Events(t, events...)) {
		all = append(all, fate(err))
	}
	return strings.Join(all, " ")
}

func TestWholeRequestOutcomes(t *testing.T) {
	for _, c := range []struct {
		status             int
		body, fate, reason string
	}{
		{200, "{\n  \"errors\" : false\n}", "done", "<nil>"},
		{200, `<html>Sign in</html>`, "retry", "Sign in"},
		{200, `{}`, "retry", "not that of a bulk"},
		{200, `{"errors":true,"items":[]}`, "retry", "0 results for 1"},
		{200, `{"errors":true,"items":[{"index":null}]}`, "retry", "no result"},
		{200, `{"errors":true,"items":[{"index":{"status":403,"error":{"type":"security_exception"}}}]}`, "retry", "Forbidden"},
		{302, ``, "retry", "302"},
		{400, `{"error":{"type":"action_request_validation_exception"}}`, "halve", "validation"},
		{400, `{"error":{"type":"illegal_argument_exception","reason":"request [/_bulk] contains unrecognized parameter: [version]"}}`, "retry", "unrecognized"},
		{400, `plain HTTP sent to an HTTPS port`, "retry", "HTTPS port"},
		{401, `{"error":{"type":"security_exception","reason":"unable to authenticate"}}`, "retry", "unable to authenticate"},
		{403, ``, "retry", "Forbidden"},
		{404, `{"error":"no handler"}`, "retry", "no handler"},
		{413, ``, "halve", "413"},
		{429, ``, "later", "429"},
	} {
		f := elastictest.NewFake(t, nil)
		f.Answer(always(c.status, c.body))
		err := plugintest.Send(t.Context(), start(t, f, `"index":"i","manage_template":false`), plugintest.Events(t, `{}`))[0]
		if fate(err) != c.fate || !strings.Contains(fmt.Sprint(err), c.reason) {
			t.Errorf("%d %s: %s (%v)", c.status, c.body, fate(err), err)
		}
		if throttled, ok := errors.AsType[*plugin.ThrottledError](err); ok && throttled.Wait != 7*time.Second {
			t.Errorf("waits %v", throttled.Wait)
		}
	}
}

func TestHostsTakeTurnsAndOneMayDie(t *testing.T) {
	a, b := elastictest.NewFake(t, nil), elastictest.NewFake(t, nil)
	out := plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"hosts":"%s %s","index":"i"}`, a.URL, b.URL))
	for i := range 20 {
		if i == 10 {
			a.Close()
		}
		plugintest.Deliver(t, out, `{"message":"m"}`)
	}
	if len(a.Messages()) != 5 || len(b.Messages()) != 15 {
		t.Errorf("the hosts got %d and %d", len(a.Messages()), len(b.Messages()))
	}
	puts := slices.DeleteFunc(append(a.Calls(), b.Calls()...), func(c elastictest.Call) bool { return c.Method != http.MethodPut })
	if len(puts) != 1 {
		t.Errorf("set up with %v", puts)
	}
}
