package kafka

import (
	"bytes"
	"os"
	"testing"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
	"github.com/sluice/sluice/plugin/plugintest"
)

var fixtureEvents = []string{
	`{"message":"héllo","int":-7,"float":2.0,"big":123456789012345678901234567890,"yes":true,"none":null,"list":[1,"1",{"a":[]}],"@metadata":{"index":"logs","n":1}}`,
	`{"message":"héllo","@timestamp":"2020-01-02T03:04:05.123456789Z"}`,
}

// The fixture is what a release wrote. It is never made anew: a new version gets a file of its own.
func TestVersion1StaysReadable(t *testing.T) {
	t.Parallel()
	value, err := os.ReadFile("testdata/record-v1")
	if err != nil {
		t.Fatal(err)
	}
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, string(value))
	n := start(t, topic)
	n.store(plugintest.Events(t, fixtureEvents...))
	for i, e := range n.take(4, 4) {
		want := plugintest.Events(t, fixtureEvents[i%2])[0]
		if plugintest.JSON(e) != plugintest.JSON(want) {
			t.Errorf("got %s", plugintest.JSON(e))
		}
		for _, f := range want.Root().Fields() {
			if got, _ := e.Root().Get(f.Key); got.Kind() != f.Value.Kind() {
				t.Errorf("%s is a %v", f.Key, got.Kind())
			}
		}
	}
}

func FuzzUnpack(f *testing.F) {
	p := &packer{maxBytes: 1 << 30}
	f.Add(p.pack(plugintest.Events(f, fixtureEvents...))[0].value)
	f.Fuzz(func(t *testing.T, value []byte) {
		events, err := unpack(nil, nil, value)
		if err != nil && len(events) > 0 {
			t.Fatal("an unreadable record gave events")
		}
		for _, r := range p.pack(events) {
			again, err := unpack(nil, nil, r.value)
			if err != nil || !bytes.Equal(eventops.AppendBinary(nil, again...), eventops.AppendBinary(nil, events...)) {
				t.Fatalf("the events do not survive another trip: %v", err)
			}
		}
	})
}
