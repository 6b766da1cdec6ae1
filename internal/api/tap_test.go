package api

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/engine"
)

// tappable is a node whose pipeline makes about a hundred events a second.
func tappable(t *testing.T, flags ...string) *node {
	n := newNode(t, flags...)
	n.start(`input { generator { message => "<b>hi" } } filter { sleep { id => "slow" time => 0.01 }
		mutate { id => "mark" add_field => { "[@metadata][m]" => "1" } } drop { id => "half" percentage => 50 } } output { test { id => "out" } }`, "pipeline.batch.size=1")
	n.handler.Watch = func(id string) *engine.Watch {
		return map[string]*engine.Watch{"": n.watches[0], "main": n.watches[0]}[id]
	}
	return n
}

// tapStatus asks for a tap as a client that leaves at once.
func (n *node) tapStatus(change func(*http.Request)) int {
	ctx, cancel := context.WithCancel(n.t.Context())
	cancel()
	r := get("/_sluice/tap?vertex=mark").WithContext(ctx)
	change(r)
	status, _ := n.do(r)
	return status
}

func TestATapStreamsWhileThePipelineRuns(t *testing.T) {
	n := tappable(t)
	server := httptest.NewServer(n.handler)
	defer server.Close()
	response, err := server.Client().Get(server.URL + "/_sluice/tap?vertex=mark&to=half&rate=1000")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for range 3 {
		if !lines.Scan() || !json.Valid(lines.Bytes()) || !strings.HasPrefix(lines.Text(), `{"from":"mark","to":"half","event":{`) ||
			!strings.Contains(lines.Text(), `"message":"<b>hi"`) || !strings.Contains(lines.Text(), `"@metadata":{"m":"1"}`) {
			t.Fatalf("%q, %v", lines.Text(), lines.Err())
		}
	}
	if got := response.Header.Get("Content-Type"); got != "application/x-ndjson" {
		t.Errorf("the type is %s", got)
	}
	n.want("/_sluice/tap?vertex=marc", 404, `did you mean \"mark\"`)
	n.want("/_sluice/tap?vertex=mark&to=out", 404, "no edge")
	n.want("/_sluice/tap?vertex=mark&pipeline=other", 404, "running pipelines")
	n.want("/_sluice/tap?vertex=mark&rate=fast", 400)

	var o Overview
	if err := json.Unmarshal([]byte(n.want("/_sluice/top", 200, `"state":"ejected"`)), &o); err != nil || len(o.Pipelines) != 1 {
		t.Fatal(o, err)
	}
	if slow := o.Pipelines[0].Vertices[2]; slow.ID != "slow" || slow.Share <= 0 || slow.InRate <= 0 || o.Pipelines[0].Queues[0].Workers != 2 {
		t.Errorf("%+v", o)
	}
}

func TestATapRefusesOtherSites(t *testing.T) {
	n := tappable(t)
	for header, want := range map[[2]string]int{
		{"Sec-Fetch-Site", "same-origin"}: 200, {"Sec-Fetch-Site", "none"}: 200, {"Origin", "http://localhost:9600"}: 200,
		{"Sec-Fetch-Site", "cross-site"}: 403, {"Sec-Fetch-Site", "same-site"}: 403,
		{"Origin", "http://example.test"}: 403, {"Origin", "http://localhost:9601"}: 403, {"Origin", "null"}: 403,
	} {
		if got := n.tapStatus(func(r *http.Request) { r.Header.Set(header[0], header[1]) }); got != want {
			t.Errorf("%s: got %d, want %d", header, got, want)
		}
	}
}

func TestATapNeedsAuthOffLoopback(t *testing.T) {
	open, guarded := tappable(t), tappable(t, "api.auth.type=basic", "api.auth.basic.username=ann", "api.auth.basic.password=hunter2X!")
	open.handler.guard.loopback, guarded.handler.guard.loopback = false, false
	open.want("/_sluice/tap?vertex=mark", 403, "api.auth.type")
	guarded.want("/_sluice/tap?vertex=mark", 401)
	if got := guarded.tapStatus(func(r *http.Request) { r.SetBasicAuth("ann", "hunter2X!") }); got != http.StatusOK {
		t.Errorf("with the password, got %d", got)
	}
}
