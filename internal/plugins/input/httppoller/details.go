package httppoller

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/httpclient"
)

// detail is a field that every event of one poll gets. Its value is frozen or a scalar.
type detail struct {
	field event.Path
	value event.Value
}

// metadata appends a detail below metadata_target, if there is one.
func (in *input) metadata(dst []detail, legacy, ecs string, v event.Value) []detail {
	if in.MetadataTarget.IsZero() {
		return dst
	}
	if in.ecs {
		return append(dst, detail{in.MetadataTarget.Join(strings.Split("input.http_poller."+ecs, ".")...), v})
	}
	return append(dst, detail{in.MetadataTarget.Join(legacy), v})
}

// elapsed is in microseconds with ECS, as in Logstash, although the fields' names promise nanoseconds.
func (in *input) elapsed(took time.Duration) event.Value {
	if in.ecs {
		return event.Int(took.Microseconds())
	}
	return event.Float(took.Seconds())
}

func (in *input) requestDetails(r *request, took time.Duration) (ds []detail) {
	ds = in.metadata(ds, "host", "request.host.hostname", in.host)
	ds = in.metadata(ds, "runtime_seconds", "response.elapsed_time_ns", in.elapsed(took))
	ds = in.metadata(ds, "name", "request.name", event.String(r.name))
	return in.metadata(ds, "request", "request.original", r.shown)
}

func (in *input) responseDetails(r *httpclient.Response) (ds []detail) {
	headers := new(event.Object)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		v := event.Strings(r.Header[name]...)
		if len(v.Items()) == 1 {
			v = v.Items()[0]
		}
		headers.Set(nil, strings.ToLower(name), v)
	}
	ds = in.metadata(ds, "code", "response.status_code", event.Int(int64(r.Status)))
	ds = in.metadata(ds, "response_headers", "response.headers", headers.Value().Freeze())
	ds = in.metadata(ds, "response_message", "response.status_message", event.String(http.StatusText(r.Status)))
	return in.metadata(ds, "times_retried", "request.retry_count", event.Int(int64(r.Retries)))
}

func (in *input) failureDetails(r *request, took time.Duration, err error) []detail {
	at, cause := event.MustPath, event.String(err.Error())
	if in.ecs {
		return []detail{
			{at("[url][full]"), event.String(r.shownURL)}, {at("[http][request][method]"), event.String(strings.ToLower(r.Method))},
			{at("[host][hostname]"), in.host}, {at("[event][duration]"), in.elapsed(took)},
			{at("[error][message]"), cause}, {at("[error][stack_trace]"), event.Null()},
		}
	}
	failure := at("http_request_failure")
	return []detail{
		{failure.Join("request"), r.shown}, {failure.Join("name"), event.String(r.name)}, {failure.Join("runtime_seconds"), in.elapsed(took)},
		{failure.Join("error"), cause}, {failure.Join("backtrace"), event.Null()},
	}
}
