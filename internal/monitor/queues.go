package monitor

import "slices"

// idle is the cause of a queue at which nothing is failing or awaited.
func (q *inquiry) idle() Cause {
	top := most(q.queue.Below, func(vertex int) float64 { return max(q.whole.busy(vertex), q.whole.sending(vertex)) })
	idle := 100 * (1 - q.brief.strain(q.index).load)
	c := q.blame(Idle, top, "The workers are idle %.0f%% of the time, so the inputs are the limit. "+
		"For more throughput tune upstream: more senders, connections or partitions, or larger batches from each.", idle)
	if cpu := q.cpu(); cpu.used >= fullLoad*cpu.cores && top >= 0 {
		c = q.blame(Idle, top, "The workers are idle %.0f%% of the time, but the inputs or other pipelines use up the CPU (%s). For more throughput, %s.", idle, cpu, cpu.more())
	}
	c.Bottleneck = Inputs
	return c
}

// caughtUp is the cause once what held the queue up has ended. done says that the backlog has gone too.
func (q *inquiry) caughtUp(held Cause, done bool) Cause {
	var c Cause
	switch {
	case !done:
		c = q.blame(CaughtUp, -1, "The failure has ended, and the workers are taking the backlog. Nothing needs to change.")
	case q.health.Status > Green:
		c = q.blame(CaughtUp, -1, "The pipeline has caught up. The queue turns green once the wait has left the window, within %s.", spoken(q.judge.window*3/2))
	default:
		c = q.blame(CaughtUp, -1, "The pipeline has caught up, and nothing needs to change.")
		c.Bottleneck = Inputs
	}
	if held.Vertex != "" {
		c.Pipeline, c.Vertex, c.Shard = held.Pipeline, held.Vertex, held.Shard
	}
	return c
}

// storeLimit advises on a queue that takes the workers' time although it has room.
func (q *inquiry) storeLimit(next int) Cause {
	if q.classify(next) == computing {
		return q.cpuBound(next)
	}
	return q.blame(SlowStore, next, "%s waiting on %s to store events. Give it faster storage.", q.spending(next), &q.Vertices[next])
}

// elsewhere advises on a remote queue that is unwell although this node's workers are not the cause.
func (q *inquiry) elsewhere() Cause {
	own := q.queue.Vertex
	if q.blocked > yellowBlocked {
		return q.blame(SlowStore, own, "The inputs wait for the brokers of %s to take their events. Check the brokers and the network to them, or add partitions; more workers will not help.", &q.Vertices[own])
	}
	return q.blame(GroupBehind, own, "The group that consumes %s is behind, and not for want of workers on this node. Check that the consuming nodes run with the same group_id, and read their health; "+
		"if all are busy, add nodes, up to one for each partition.", &q.Vertices[own])
}

// unfinished advises on events that wait while nothing is seen to work on them.
func (q *inquiry) unfinished() Cause {
	output := most(q.queue.Below, q.outstanding)
	if output < 0 {
		return q.blame(Holding, q.queue.Vertex, "The workers have time to spare, but events of %s are not finished. More workers will not help; look for errors in the log.", &q.Vertices[q.queue.Vertex])
	}
	o, _ := q.output(output)
	if o.LastError == "" {
		return q.outputLimit(output)
	}
	return q.blame(Flaky, output, "Some events wait for %s to try them again. Check the destination; more workers will not help. Last error: %s", &q.Vertices[output], o.LastError).asFault()
}

// memorySpent advises on a queue that waits for limits.memory. If another pipeline holds that
// because it is held up itself, its cause is the one to cure.
func (q *inquiry) memorySpent() Cause {
	m := &q.now.Memory
	holders := q.judge.Links.find(q.Pipeline, func(other *Layout, queue *QueueLayout) bool {
		holds := func(vertex int) bool { return other.Vertices[vertex].ID == m.Vertex }
		return other.Pipeline == m.Pipeline && (holds(queue.Vertex) || slices.ContainsFunc(queue.Below, holds) || slices.ContainsFunc(queue.Inputs, holds))
	})
	if c, found := heaviest(holders, func(f *feed) bool { return f.holdsUp() && f.Kind != MemorySpent }); found {
		c.Kind = MemorySpent
		return c.seenFrom(q.Pipeline, "Events wait for memory, because another pipeline that is held up has filled the budget. ")
	}
	c := q.blame(MemorySpent, -1, "Events wait for memory: the budget is spent, and %s in the pipeline %s holds the most of it. Raise limits.memory (now %dmb); more workers will not help.",
		m.Vertex, m.Pipeline, max(m.Limit>>20, 1))
	c.Pipeline, c.Vertex = m.Pipeline, m.Vertex
	if m.Vertex == "" {
		c.Pipeline = q.Pipeline
	}
	return c
}

// AfterEnd returns the last verdicts on a pipeline that has stopped, with advice that says only that.
func (l *Layout) AfterEnd(health []Health, advice string) []Health {
	health = slices.Clone(health)
	for i := range health {
		health[i].Cause = l.blame(Stopped, -1, "%s", advice).asFault()
	}
	return health
}
