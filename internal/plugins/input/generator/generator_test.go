package generator

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loader(t *testing.T) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), plain.Spec(), json.Spec(), line.Spec())
}

func TestEvents(t *testing.T) {
	check := func(mode, options string, want ...string) {
		t.Helper()
		l := loader(t)
		l.Host.ECSMode, l.Host.Stdin = mode, strings.NewReader("typed\nnot read\n")
		plugintest.WantEvents(t, plugintest.RunInput(t, l, options), want...)
	}
	const host = `,"host":"test-host"}`
	check("v8", `{"count":1}`, `{"message":"Hello world!","event":{"original":"Hello world!","sequence":0},"host":{"name":"test-host"}}`)
	check("disabled", `{"count":2,"lines":["a","b"]}`,
		`{"message":"a","sequence":0`+host, `{"message":"b","sequence":0`+host, `{"message":"a","sequence":1`+host, `{"message":"b","sequence":1`+host)
	check("disabled", `{"count":1,"threads":2,"message":"a"}`, `{"message":"a","sequence":0`+host, `{"message":"a","sequence":0`+host)
	check("disabled", `{"count":1,"message":"stdin"}`, `{"message":"typed\n","sequence":0`+host)
	check("disabled", `{"count":1,"codec":"json","message":"{\"host\":\"mine\"}"}`, `{"host":"mine","sequence":0}`)
	check("disabled", `{"count":2,"codec":"line","message":"a"}`, `{"message":"aa"`+host)
	check("disabled", `{"lines":[]}`)
}

func TestRunsUntilStopped(t *testing.T) {
	sink, stop := plugintest.RunUntilStopped(t, plugintest.Start(t, loader(t), "{}"))
	sink.Wait(1000)
	for i, e := range stop() {
		v, _ := e.Root().Get("sequence")
		if n, _ := v.Int(); n != int64(i) {
			t.Fatalf("event %d has sequence %v", i, v)
		}
	}
}

func TestEndsWhenThePipelineIsAbandoned(t *testing.T) {
	in, abandoned := plugintest.Start(t, loader(t), `{"threads":3}`), errors.New("abandoned")
	sink := plugintest.NewSink(in)
	sink.Fail(abandoned)
	if err := in.Plugin.(plugin.Input).Run(t.Context(), sink); !errors.Is(err, abandoned) {
		t.Errorf("got %v", err)
	}
}
