package kafka

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestSchemaRegistry(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case !up.Load() || password != "secret":
			http.NotFound(w, r)
		case r.URL.Path == "/schemas/ids/1":
			fmt.Fprintf(w, `{"schema": %q, "references": [{"name": "Inner", "subject": "a/b", "version": 2}]}`, `{"type": "record", "name": "R", "fields": [
				{"name": "z", "type": ["null", "Inner"]}, {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}}]}`)
		case r.URL.EscapedPath() == "/subjects/a%2Fb/versions/2":
			fmt.Fprintf(w, `{"schema": %q}`, `{"type": "record", "name": "Inner", "fields": [{"name": "b", "type": "bytes"},
				{"name": "day", "type": {"type": "int", "logicalType": "date"}}]}`)
		default:
			http.Error(w, `{"error_code": 40403}`, http.StatusNotFound)
		}
	}))
	defer server.Close()
	topic := kafkatest.Fake(t, 1)
	const good = "\x00\x00\x00\x00\x01" + "\x02\x02\xe9\x04" + "\xd0\x0f"
	topic.Write(0, good, "\x00\x00\x00\x00\x09x", "text", good[:7])
	options := fmt.Sprintf(`"schema_registry_url": %q, "schema_registry_key": "k", "schema_registry_secret": "secret"`, server.URL)
	troubled := func(m *member) {
		kafkatest.Until(t, "the trouble", func() bool { return strings.Contains(fmt.Sprint(m.Trouble()), "schema registry") })
	}
	first := join(t, topic, options)
	troubled(first)
	first.leave() // without committing what it could not read
	m := join(t, topic, options)
	troubled(m)
	up.Store(true)
	events := m.events(4)
	if got := plugintest.JSON(events[0]); !strings.Contains(got, `"z":{"b":"é","day":2}`) || !strings.Contains(got, `"at":1000`) {
		t.Error(got)
	}
	for _, e := range events[1:] {
		if !e.HasTag("_avroparsefailure") || !e.Has(event.PathOf("kafka", "value_base64")) {
			t.Error(plugintest.JSON(e))
		}
	}
	plugintest.Ack(events, nil)
	wantCommit(t, topic, 0, 4)
}

func TestEnvelope(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, `{"a":[1]}`, "text")
	for i, e := range join(t, topic, `"envelope": "json"`).events(2) {
		want := fmt.Sprintf(`{"topic":%q,"partition":0,"offset":%d,"error":null,"key":null,"payload":%s}`, topic.Name, i, []string{`{"a":[1]}`, `"text"`}[i])
		if got := string(e.AppendJSON(nil)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
