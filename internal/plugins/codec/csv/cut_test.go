package csv

import (
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestThePiecesOfARowStayTextAndTheHeaderHolds(t *testing.T) {
	c := plugintest.Codec(t, plugintest.NewLoader(t, Spec()), `{"autodetect_column_names":true}`)
	d := c.NewDecoder().(*decoder)
	var b event.Batch
	for _, data := range []string{"a,b\n11,2", "2\n3,\"x\nyy", "y\nv,w\nz\"\n4,5\n"} {
		d.Decode(&b, data)
		if d.Cut(&b); d.Buffered() != 0 {
			t.Errorf("%d bytes stay after %q", d.Buffered(), data)
		}
	}
	var want []string
	for _, text := range []string{`11,2`, `2`, `3,\"x`, `yy`, `y`, `v,w`, `z\"`} {
		want = append(want, `{"message":"`+text+`","tags":["_csvparsefailure","_linepiece"]}`)
	}
	for _, e := range b.Events {
		e.Root().Delete(event.TimestampKey)
	}
	plugintest.WantEvents(t, b.Events, append(want, `{"a":"4","b":"5"}`)...)
}

func TestInputsCanSeeTheCharset(t *testing.T) {
	if framing.ReadsASCII(plugintest.Codec(t, plugintest.NewLoader(t, Spec()), `{"charset":"UTF-16LE"}`).NewDecoder()) {
		t.Error("UTF-16 counts as ASCII")
	}
}
