package otlp_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/internal/wire/otlp/otlptest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func protobuf(t testing.TB, text string) []byte {
	t.Helper()
	message, err := otlp.FromJSON(otlp.RequestMessage, text, plugin.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func request(records ...string) string {
	return `{"resourceLogs":[{"resource":{},"scopeLogs":[{"scope":{},"logRecords":[` + strings.Join(records, ",") + `]}]}]}`
}

func wantJSON(t *testing.T, sent, want string) {
	t.Helper()
	records, err := otlptest.Decode(protobuf(t, sent))
	if got := otlptest.JSON(records); err != nil || !event.Equal(plugintest.Value(t, got), plugintest.Value(t, want)) {
		t.Errorf("%v\n got: %.2000s\nwant: %.2000s", err, got, want)
	}
}

func TestRoundTrip(t *testing.T) {
	wantJSON(t, otlptest.Request, otlptest.Request)
	for _, size := range []int{120, 126, 127, 128, 16380, 16384, 3 << 20} {
		long := request(`{"body":{"stringValue":"`+strings.Repeat("x", size)+`"}}`, `{"eventName":"next"}`)
		wantJSON(t, long, long)
	}
}

func TestOtherSpellingsOfJSON(t *testing.T) {
	wantJSON(t, "\uFEFF"+`{"future":1,"resource_logs":[{"resource":null,"scope_logs":[{"log_records":[{"time_unix_nano":1700000000123456789,
		"severityNumber":"SEVERITY_NUMBER_WARN2","flags":"1","spanId":"EEE19B7EC3C1B174","traceId":"","body":{"bytesValue":"AP8-AQ"},
		"attributes":[{"key":"a","value":{"intValue":1e3}},{"key":"b","value":{"doubleValue":"1.5"}},{"key":"c","value":{"doubleValue":3}}]}]}]}]}`,
		request(`{"timeUnixNano":"1700000000123456789","severityNumber":14,"flags":1,"spanId":"eee19b7ec3c1b174","body":{"bytesValue":"AP8+AQ=="},
		"attributes":[{"key":"a","value":{"intValue":"1000"}},{"key":"b","value":{"doubleValue":1.5}},{"key":"c","value":{"doubleValue":3.0}}]}`))
}

func TestBadJSONNamesThePlace(t *testing.T) {
	for text, want := range map[string]string{
		`{"resourceLogs":`:       "byte 16",
		`{"resourceLogs":[{},]}`: "byte 20",
		`{"resourceLogs":[]} {}`: "text after the value",
		`[]`:                     "$ must be an object",
		`{"message":"hi"}`:       `it has "message", and no resourceLogs`,
		`{"resourceLogs":{}}`:    "$.resourceLogs must be an array",
		request(`{}`, `{"traceId":"W47/95gDgQM="}`): `$.resourceLogs[0].scopeLogs[0].logRecords[1].traceId must be hexadecimal, not "W47/95gDgQM="`,
		request(`{"timeUnixNano":"2024-01-01"}`):    "timeUnixNano must be nanoseconds since 1970",
		request(`{"body":"text"}`):                  "body must be an object",
		request(`{"body":{"intValue":1.5}}`):        "intValue must be an integer",
	} {
		if _, err := otlp.FromJSON(otlp.RequestMessage, text, plugin.DefaultLimits()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, not %s", text, err, want)
		}
	}
}

func TestTheLimitOnValuesHoldsForEachRecordOfJSON(t *testing.T) {
	many := request(strings.Repeat(`{"body":{"intValue":1}} , `, 5000) + `{}`)
	message, err := otlp.FromJSON(otlp.RequestMessage, many, plugin.Limits{JSONValues: 10})
	if records, _ := otlptest.Decode(message); err != nil || len(records) != 5001 {
		t.Errorf("%d records, %v", len(records), err)
	}
}

func TestRecordsPastALimitAreRejectedAlone(t *testing.T) {
	const good = `{"body":{"stringValue":"ok"}}`
	for bad, want := range map[string]string{
		`{"body":{"stringValue":"` + strings.Repeat("x", 200) + `"}}`:                                       "limits.event_bytes",
		`{"body":` + strings.Repeat(`{"arrayValue":{"values":[`, 4) + `{}` + strings.Repeat(`]}}`, 4) + `}`: "limits.nesting",
		`{"body":{"arrayValue":{"values":[` + strings.Repeat(`{},`, 20) + `{}]}}}`:                          "limits.memory",
	} {
		taken := 0
		d := otlp.Decoder{Limits: plugin.Limits{EventBytes: 100, Nesting: 3, JSONValues: 10}, Take: func(*otlp.Record, int) { taken++ }}
		result, err := d.Decode(protobuf(t, request(good, bad, good)))
		if err != nil || taken != 2 || result.Rejected != 1 || !strings.HasPrefix(result.Message, "log record 2:") || !strings.Contains(result.Message, want) {
			t.Errorf("%s: took %d, %+v, %v", want, taken, result, err)
		}
	}
}

func TestACutRequestGivesNoRecord(t *testing.T) {
	whole := protobuf(t, otlptest.Request)
	if records, err := otlptest.Decode(whole[:len(whole)-1]); err == nil || len(records) > 0 {
		t.Errorf("%d records, %v", len(records), err)
	}
}

func TestTextIsMadeUTF8(t *testing.T) {
	if got := otlptest.JSON([]otlp.Record{{Body: event.String("a\xffb")}}); !strings.Contains(got, "a\uFFFDb") {
		t.Error(got)
	}
}

// FuzzDecode checks that what is decoded is encoded as valid JSON, which then survives a round trip.
func FuzzDecode(f *testing.F) {
	f.Add(protobuf(f, otlptest.Request))
	f.Fuzz(func(t *testing.T, message []byte) {
		records, _ := otlptest.Decode(message)
		text := otlptest.JSON(records)
		if !json.Valid([]byte(text)) {
			t.Fatal(text)
		}
		again, err := otlp.FromJSON(otlp.RequestMessage, text, plugin.Limits{Nesting: 2000})
		if back, _ := otlptest.Decode(again); err != nil || len(back) != len(records) {
			t.Fatalf("%d records of %d, %v", len(back), len(records), err)
		}
	})
}

func FuzzFromJSON(f *testing.F) {
	f.Add(otlptest.Request)
	f.Fuzz(func(t *testing.T, text string) {
		message, err := otlp.FromJSON(otlp.RequestMessage, text, plugin.DefaultLimits())
		if err != nil {
			return
		}
		if !json.Valid([]byte(strings.TrimPrefix(text, "\uFEFF"))) {
			t.Fatal("invalid JSON was taken")
		}
		d := otlp.Decoder{Limits: plugin.DefaultLimits(), Take: func(*otlp.Record, int) {}}
		if result, err := d.Decode(message); err != nil || result.Rejected > 0 {
			t.Fatalf("malformed protobuf: %+v, %v", result, err)
		}
	})
}

func FuzzAnswers(f *testing.F) {
	f.Add(otlp.Status{Code: otlp.Unavailable, Message: "50% ż", Retry: true, Delay: 1500 * time.Millisecond}.Append(nil))
	f.Add(otlp.Result{Rejected: 2, Message: "old"}.Append(nil))
	f.Add(otlp.Frame([]byte("x"), true))
	f.Fuzz(func(t *testing.T, data []byte) {
		if message, packed, err := otlp.Unframe(data); err == nil && string(otlp.Frame(message, packed)) != string(data) {
			t.Error("the frame changed")
		}
		result, _ := otlp.ParseResult(data)
		if again, err := otlp.ParseResult(result.Append(nil)); err != nil || again.Rejected != result.Rejected {
			t.Errorf("%+v became %+v, %v", result, again, err)
		}
		status, _ := otlp.ParseStatus(data)
		status.Code %= 17
		status.Delay %= time.Hour
		header := http.Header{}
		status.SetIn(header, "")
		if again, _ := otlp.StatusIn(header); again != status {
			t.Errorf("%+v became %+v", status, again)
		}
	})
}
