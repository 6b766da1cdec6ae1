package heartbeat

import (
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestHeartbeat(t *testing.T) {
	for options, want := range map[string][]string{
		`"message":"sequence"`: {`{"host":"test-host","clock":1}`, `{"host":"test-host","clock":2}`},
		`"sequence":"epoch","ecs_compatibility":"v8"`: {
			`{"message":"ok","host":{"name":"test-host"},"event":{"sequence":946684800}}`,
			`{"message":"ok","host":{"name":"test-host"},"event":{"sequence":946684860}}`,
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			plugintest.WantEvents(t, plugintest.RunInput(t, plugintest.NewLoader(t, Spec()), `{"count":2,`+options+`}`), want...)
		})
	}
}
