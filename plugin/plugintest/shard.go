package plugintest

import (
	"context"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/plugin"
)

// neighbour is the healthy shard beside the output under test.
type neighbour struct {
	mu       sync.Mutex
	messages []string
}

func (n *neighbour) Send(_ context.Context, events []*event.Event, _ *plugin.Results) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, e := range events {
		message, _ := e.Root().Get("message")
		n.messages = append(n.messages, message.Text())
	}
	return nil
}

// asShard shares events between the output and a neighbour, and then breaks the output.
func (o *outputTest) asShard() {
	output, other := o.Output.Plugin.(plugin.Output), new(neighbour)
	if received := o.Received; received != nil {
		o.Received = func() []string { return append(received(), other.messages...) }
	}
	use := func(strategy shard.Strategy) *shard.Group {
		g := shard.New([]shard.Shard{{ID: "out/tested", Output: output}, {ID: "out/other", Output: other}}, shard.Options{Strategy: strategy})
		o.Output = &Instance{Plugin: g}
		return g
	}
	group := use(shard.RoundRobin)
	o.concurrent()
	if s := group.Shards()[0]; s.Out == 0 || s.Out == int64(len(o.delivered)) || s.State != "active" || s.Failures > 0 {
		o.t.Errorf("after %d events, the output's state is %+v", len(o.delivered), s)
	}
	if o.Break == nil {
		return
	}
	group = use(shard.Failover)
	defer o.Break()()
	o.deliver(numbered("failed over", 20)...)
	if s := group.Shards(); s[0].Failures == 0 || s[0].LastError == "" || s[len(s)-1].Out == 0 {
		o.t.Errorf("with the output broken, the shards are %+v", s)
	}
}
