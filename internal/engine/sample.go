package engine

import (
	"slices"
	"time"

	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// sample reads every counter. No total is less than in the sample before.
func (w *Watch) sample() *monitor.Sample {
	p, last := w.pipeline, w.last
	s := &monitor.Sample{At: time.Now(), Queues: make([]monitor.QueueSample, len(p.Stages))}
	for i, st := range p.Stages {
		s.Queues[i] = w.sampleQueue(st, &last.Queues[i])
		in, out := st.Node.crossed()
		s.Events.In, s.Events.Filtered = s.Events.In+in, s.Events.Filtered+st.filtered.Load()+out
		s.Events.Working += s.Queues[i].Busy
	}
	var work time.Duration
	var unsent int64
	w.scratch = w.scratch[:0]
	for i, n := range p.Nodes {
		c, old := &n.Counters, &last.Vertices[i]
		v := monitor.VertexSample{Out: c.Out.Load(), Failed: c.Failed.Load(), Dropped: c.Dropped.Load(), Busy: max(c.Busy.Total(), old.Busy)}
		v.In = c.In.Load()
		v.Retried, v.Bytes, v.DroppedBytes = c.Retried.Load(), c.Bytes.Load(), c.DroppedBytes.Load()
		spent := v.Busy - old.Busy
		switch {
		case n.kind == plugin.KindInput:
			s.Events.In, s.Events.Pushing = s.Events.In+v.Out, s.Events.Pushing+v.Busy
		case n.kind != plugin.KindQueue && !w.layout.Vertices[i].Remote:
			work += spent
		}
		if n.kind == plugin.KindOutput {
			o, before := w.sampleOutput(n, &v), &last.Outputs[len(s.Outputs)]
			o.Follow(before, s.At)
			spent = max(spent, o.Sending-before.Sending) // workers wait while attempts run
			s.Outputs, unsent = append(s.Outputs, o), unsent+v.In-v.Out-v.Failed
		}
		v.Spent = old.Spent + spent
		w.scratch = append(w.scratch, v)
	}
	s.Vertices = last.Vertices
	if !slices.Equal(w.scratch, last.Vertices) { // idle samples share one list
		s.Vertices = slices.Clone(w.scratch)
	}
	s.Events.Filtered = max(s.Events.Filtered, last.Events.Filtered)
	s.Events.Out = max(s.Events.Filtered-max(unsent, 0), last.Events.Out)
	s.CPU, s.Troubles, s.Overflows = w.cpu.Read(work), w.troubles(), w.overflows()
	s.Memory = w.process.memory(p.memory, p.Settings.PipelineID, w.interval()/2)
	w.last = s
	return s
}

func (w *Watch) sampleQueue(st *Stage, last *monitor.QueueSample) monitor.QueueSample {
	stats, pressure := st.Queue.Stats(), &st.Queue.Base().Pressure
	if stats.Backlog == 0 && stats.Err == nil {
		pressure.Refused(false) // a refusal may have been noted just after the workers went idle
	}
	return monitor.QueueSample{
		Held: pressure.Held(), Busy: max(st.Busy.Total(), last.Busy),
		Backlog: stats.Backlog, Acked: stats.Acked, Oldest: stats.Oldest, MaxEvents: stats.MaxEvents, Damaged: stats.Damaged, Expired: stats.Expired,
		Bytes: stats.Bytes, MaxBytes: stats.MaxBytes, FreeBytes: stats.FreeBytes, SegmentBytes: stats.SegmentBytes,
		Path: stats.Path, Err: w.errorText(stats.Err),
	}
}

func (w *Watch) sampleOutput(n *Node, counts *monitor.VertexSample) monitor.OutputSample {
	h := n.Sender.Health()
	o := monitor.OutputSample{
		Destination: monitor.Destination{Traffic: n.Sender.Traffic(), Out: counts.Out},
		Failures:    h.Failures, FailingSince: h.FailingSince, Throttling: h.Throttled, LastError: w.errorText(h.LastError),
		Dead: counts.Failed, LastRejection: w.errorText(h.LastRejection),
	}
	if n.Sharded == nil {
		return o
	}
	for _, s := range n.Sharded.Shards() {
		shard := monitor.ShardSample{Destination: monitor.Destination{Traffic: s.Traffic, Out: s.Out}, ID: s.ID, State: s.State, Keyed: s.Keyed, Failures: s.Failures}
		if s.LastError != "" {
			shard.LastError = w.Redact(s.LastError)
		}
		o.Shards = append(o.Shards, shard)
	}
	return o
}

// troubles returns why inputs and filters cannot do their work, by index. It is nil if all can.
func (w *Watch) troubles() (found map[int]string) {
	for i, n := range w.pipeline.Nodes {
		if n.Troubled == nil {
			continue
		}
		trouble := w.errorText(n.Troubled.Trouble())
		if trouble == "" {
			continue
		}
		if found == nil {
			found = map[int]string{}
		}
		found[i] = trouble
	}
	return found
}

// overflows returns how many datagrams each input has lost to a full buffer, by index.
func (w *Watch) overflows() (found map[int]int64) {
	for i, n := range w.pipeline.Nodes {
		if n.Dropping == nil || n.kind != plugin.KindInput {
			continue
		}
		if found == nil {
			found = map[int]int64{}
		}
		found[i] = n.Dropping.Drops()["overflow"]
	}
	return found
}

func (w *Watch) errorText(err error) string {
	if err == nil {
		return ""
	}
	return w.secrets().clean(err.Error())
}
