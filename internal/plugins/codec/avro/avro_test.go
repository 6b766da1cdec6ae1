package avro

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const (
	schema = `{"type": "record", "name": "R", "fields": [
		{"name": "n", "type": "int"},
		{"name": "note", "type": ["null", "string"], "default": null},
		{"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
		{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}},
		{"name": "list", "type": {"type": "array", "items": ["null", "int", "float"]}}]}`
	// datum is encoded by hand, from the specification.
	datum  = "\x80\x01" + "\x02\x04hi" + "\xd0\x0f" + "\x04\x04\xd2" + "\x06\x00\x02\x01\x04\x00\x00\xc0\x3f\x00"
	fields = `"n":64,"note":"hi","at":"1970-01-01T00:00:01.000Z","price":12.34,"list":[null,-1,1.5]`
)

func open(t testing.TB, schema, more string) plugin.Codec {
	path := filepath.Join(t.TempDir(), "r.avsc")
	if err := os.WriteFile(path, []byte("\ufeff"+schema), 0o600); err != nil {
		t.Fatal(err)
	}
	return plugintest.Codec(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"schema_uri": %q%s}`, path, more))
}

func TestDecode(t *testing.T) {
	text := base64.StdEncoding.EncodeToString([]byte(datum))
	failed := func(data string) string {
		return fmt.Sprintf(`{"message":%q,"tags":["_avroparsefailure"]}`, base64.StdEncoding.EncodeToString([]byte(data)))
	}
	plugintest.WantEvents(t, plugintest.Decode(t, open(t, schema, ""), datum, text, "", datum[:9], datum+"\x00"),
		"{"+fields+"}", "{"+fields+"}", failed(datum[:9]), failed(datum+"\x00"))
	plugintest.WantEvents(t, plugintest.Decode(t, open(t, `"long"`, `, "target": "n"`), "\x03"), `{"n":-2}`)
}

func TestACountThatTheDataCannotBackIsRefused(t *testing.T) {
	for _, items := range []string{"null", "int"} {
		c := open(t, `{"type": "array", "items": "`+items+`"}`, "")
		if e := plugintest.Decode(t, c, "\x80\x80\x80\x80\x04\x00")[0]; !e.HasTag("_avroparsefailure") {
			t.Errorf("half a billion of %s were read", items)
		}
	}
}

func TestEncode(t *testing.T) {
	c := open(t, schema, `, "encoding": "binary"`)
	plugintest.WantEncoded(t, c, `{"extra":1,`+fields+`}`, datum)
	plugintest.WantEncoded(t, open(t, schema, ""), "{"+fields+"}", base64.StdEncoding.EncodeToString([]byte(datum)))
	if _, err := c.Encode(nil, plugintest.Events(t, `{"n": "text"}`)[0]); err == nil {
		t.Error("an event that does not fit was written")
	}
	// What is read can be written again, times and decimals included.
	if again, err := c.Encode(nil, plugintest.Decode(t, c, datum)[0]); string(again) != datum {
		t.Errorf("got %q, %v", again, err)
	}
}

func TestASchemaFromAServer(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if _, password, _ := r.BasicAuth(); password != "p" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"version": 1, "schema": %q}`, schema)
	}))
	defer server.Close()
	c := plugintest.Codec(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"schema_uri": %q, "username": "u", "password": "p"}`, server.URL))
	plugintest.WantEvents(t, plugintest.Decode(t, c, datum), "{"+fields+"}")
	loaded, problems := plugintest.Load(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"schema_uri": %q}`, server.URL))
	if len(problems) > 0 || requests.Load() != 1 {
		t.Fatalf("loading alone has brought the requests to %d, with the problems %v", requests.Load(), problems)
	}
	if err := loaded[0].Plugin.(plugin.Starter).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("got %v, want the server's 401", err)
	}
}

func TestAReloadOutlastsTheSchemasServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, schema) }))
	spec, options := Spec(), fmt.Sprintf(`{"schema_uri": %q}`, server.URL)
	for range 2 {
		c := plugintest.Codec(t, plugintest.NewLoader(t, spec), options)
		plugintest.WantEvents(t, plugintest.Decode(t, c, datum), "{"+fields+"}")
		server.Close()
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(datum)
	c := open(f, schema, "")
	f.Fuzz(func(t *testing.T, data string) {
		if events := plugintest.Decode(t, c, data); len(events) != 1 && data != "" {
			t.Errorf("%d events", len(events))
		}
	})
}
