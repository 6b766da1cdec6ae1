package engine

import (
	"cmp"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

func (p *Pipeline) newSender(n *Node) *delivery.Sender {
	c := delivery.Config{
		Output: n.Output, Forgets: n.Traits.Has(plugin.Forgets), Retries: n.Retries, Settings: p.tuning(n), Counters: &n.Counters, Log: p.log.With("vertex", n.ID),
		DeadLetter: p.deadLetter(n), Account: p.account(n, budget.Working),
	}
	for _, st := range upstream(n.above) {
		c.Pressures = append(c.Pressures, &st.Queue.Base().Pressure)
	}
	return delivery.NewSender(c)
}

// tuning returns what an output's tuning starts from: a batch in flight for each worker above it.
func (p *Pipeline) tuning(n *Node) (s tune.Settings) {
	for _, st := range n.above {
		s.InFlight, s.BatchSize = s.InFlight+st.Workers, max(s.BatchSize, st.BatchSize)
		s.InFlightSetting = cmp.Or(s.InFlightSetting, p.written(st, "workers", "pipeline.workers"))
		s.BatchSetting = cmp.Or(s.BatchSetting, p.written(st, "batch_size", "pipeline.batch.size"))
		s.Ordered = s.Ordered || st.Ordered
	}
	if s.Ordered {
		s.InFlight = 1
	}
	return s
}

// written names the queue's option if the user set it, or else the setting that it falls back on if
// the user set that, or else nothing.
func (p *Pipeline) written(st *Stage, option, setting string) string {
	switch {
	case graph.Find(st.Node.Vertex.Options, option) != nil:
		return "the option " + option + " of " + st.Node.ID
	case p.Settings.Written(setting) != nil:
		return setting
	}
	return ""
}
