package rabbitmq

import (
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), jsoncodec.Spec()), "{"+options+"}")
}

func TestTrouble(t *testing.T) {
	s := linktest.Silent(t)
	in := start(t, s.Options+`, "connection_timeout": 50`)
	_, stop := plugintest.RunUntilStopped(t, in)
	defer stop()
	linktest.WantTrouble(t, in, "no answer in time")
	s.Break()
	linktest.WantTrouble(t, in, "refused")
}

func TestHeaders(t *testing.T) {
	got := valueOf(amqp091.Table{"a": []any{int8(-1), uint16(2), nil, []byte("x\xff"), float32(1.5), true}, "d": amqp091.Decimal{Scale: 1, Value: 25}})
	if want := plugintest.Value(t, `{"a": [-1, 2, null, "x\ufffd", 1.5, true], "d": 2.5}`); !event.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
