//go:build services

package sqs

import (
	"testing"

	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestMoto(t *testing.T) {
	for _, c := range []struct{ suffix, options, want string }{
		{"", "", "3+0"},
		{".fifo", "", "3+0"},
		{".fifo", `, "message_group_id": "%{host}", "message_deduplication_id": "%{id}"`, "2+0"},
	} {
		name := linktest.Fresh() + c.suffix
		url := awstest.MotoQueue(t, name)
		in := start(t, awstest.Moto(), name, c.options)
		plugintest.Deliver(t, in, `{"host": "a", "id": 1}`, `{"host": "a", "id": 1}`, `{"host": "b", "id": 2}`)
		if got, err := awstest.Depth(t, url), in.Plugin.(plugin.Prober).Probe(t.Context()); got != c.want || err != nil {
			t.Errorf("%+v: the queue has %s, and the probe says %v", c, got, err)
		}
	}
	linktest.WantRetry(t, start(t, awstest.Moto(), "missing", ""), "finding the queue missing")
}
