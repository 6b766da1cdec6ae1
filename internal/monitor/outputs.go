package monitor

import (
	"cmp"
	"fmt"
	"time"
)

// busiestShard returns the innermost shard of an output that has had the most requests under way.
func (q *inquiry) busiestShard(output int) (busiest shardUse, found bool) {
	for _, u := range q.shardUses(output) {
		if u.Tuning.Limit != "" && (!found || u.sending > busiest.sending) {
			busiest, found = u, true
		}
	}
	return busiest, found
}

// latency returns how long an output, or its busiest shard, has taken to answer of late.
func (q *inquiry) latency(output int) time.Duration {
	if shard, found := q.busiestShard(output); found {
		return shard.latency
	}
	now, then := q.output(output)
	_, first := q.whole.output(output)
	return q.latencyOf(&now.Destination, &then.Destination, &first.Destination)
}

// latencyOf looks back to first if no request has ended since then, or else to the start.
func (q *inquiry) latencyOf(now, then, first *Destination) time.Duration {
	latency := cmp.Or(now.latencySince(then), now.latencySince(first), now.latencySince(new(Destination)))
	return max(latency, now.silence(q.now.At))
}

// tuning returns how an output, or its busiest shard, is driven. It is zero for a local one.
func (q *inquiry) tuning(output int) Tuning {
	if shard, found := q.busiestShard(output); found {
		return shard.Tuning
	}
	o, _ := q.output(output)
	return o.Tuning
}

// atItsLimit reports whether an output could not take more events at once, whatever the memory.
func (q *inquiry) atItsLimit(output int) bool {
	switch q.tuning(output).Limit {
	case ByDemand, Rising, ByMemory:
		return false
	}
	return true
}

// lacksMemory reports whether limits.memory keeps an output from getting more events at once.
func (q *inquiry) lacksMemory(output int) bool {
	waits := q.starving(output) > max(q.busy(output)/2, yellowBlocked)
	return q.tuning(output).Limit == ByMemory || waits && !q.atItsLimit(output)
}

// outputLimit advises on an output that events wait for.
func (q *inquiry) outputLimit(output int) Cause {
	if c, found := q.unwell(output); found {
		return c
	}
	if c, found := q.follow([]int{output}, (*feed).holdsBack); found {
		return c
	}
	if c, found := q.unevenShard(output); found {
		return c
	}
	l := &q.Vertices[output]
	lead := "Events are"
	if q.load >= fullLoad/2 {
		lead = q.spending(output)
	}
	switch {
	case q.load >= fullLoad/2 && q.classify(output) == computing:
		return q.cpuBound(output)
	case l.Addresses != nil:
		return q.blame(SlowStore, output, "%s waiting on %s to hand them over. Read the health of the pipeline that receives them; if it has a disk queue, give that faster storage.", lead, l)
	case q.tuning(output).Limit == "":
		return q.blame(SlowOutput, output, "%s waiting on %s. What it writes to is slow: speed up that disk or reader; more workers will not help.", lead, l)
	case q.awaited >= awaitedShare && q.blocked < yellowBlocked:
		return q.awaitedOutput(output)
	case q.lacksMemory(output):
		return q.memorySpent()
	}
	return q.blame(SlowOutput, output, "%s waiting on %s, which answers in %s. %s", lead, l, spoken(q.latency(output)), q.outputCure(output))
}

// outputCure says what makes a tuned output deliver more. It never asks for what is automatic.
func (q *inquiry) outputCure(output int) string {
	if cure := q.settingCure(output); cure != "" {
		return capital(cure) + ". If that does not help, the destination is at its capacity."
	}
	switch t := q.tuning(output); t.Limit {
	case Rising, ByThrottling:
		return t.Why + " Nothing needs to change while Sluice finds the right pace."
	case ByDestination, ByCeiling:
		return t.Why + " Speed up the destination or add shards; more workers will not help."
	case ByOrder:
		return t.Why + " Speed up the destination."
	}
	return "Speed up the destination; more workers will not help."
}

// settingCure names the setting that keeps an output from being driven harder, if one does.
func (q *inquiry) settingCure(output int) string {
	t := q.tuning(output)
	if t.Limit == BySetting {
		return fmt.Sprintf("remove or raise %s, which keeps Sluice from sending more at once (now %d × %d events)", t.Setting, t.InFlight, t.BatchSize)
	}
	if t.Limit != ByOrder || q.inOrder() >= 0 {
		return ""
	}
	change := "set " + cmp.Or(q.queue.OrderSetting, "pipeline.ordered") + " to false"
	if t.Setting == q.queue.WorkersSetting && q.queue.OrderSetting != "" {
		change += " and remove " + t.Setting
	} else if t.Setting == q.queue.WorkersSetting {
		change = "remove " + t.Setting
	}
	return "if the order of events does not matter, " + change + ", so that requests can overlap"
}

// awaitedOutput advises on an output that has room, and that senders wait for all the same.
func (q *inquiry) awaitedOutput(output int) Cause {
	store := "set queue.type to persisted"
	if q.queue.Written {
		store = "make " + q.Vertices[q.queue.Vertex].ID + " a queue-persisted"
	}
	return q.blame(SlowOutput, output, "%s waiting on %s, which answers in %s. More workers will not help. "+
		"Speed up the destination, or %s, which acknowledges events once they are on disk.", q.awaiting(), &q.Vertices[output], spoken(q.latency(output)), store)
}

// paced returns a cause if an output or any of its shards is held to the pace of a destination that
// has turned requests away, outages aside. It names the shard if there is only one.
func (q *inquiry) paced(output int) (Cause, bool) {
	now, _ := q.output(output)
	then := new(OutputSample)
	if cleared := q.judge.queues[q.index].cleared; cleared != nil {
		then = &cleared.Outputs[q.Vertices[output].Slot]
		if q.now.At.Sub(cleared.At) < q.judge.window/2 && now.Throttled == then.Throttled {
			return Cause{}, false // the last failures of the outage may be what slows it
		}
	}
	var shards []*ShardSample
	for i := range now.Shards {
		if s := &now.Shards[i]; s.Tuning.Limit == ByThrottling && s.Failures > then.shard(i).Failures {
			shards = append(shards, s)
		}
	}
	switch {
	case len(shards) == 1:
		c := q.throttled(output, q.shardName(output, shards[0].ID), shards[0].LastError)
		c.Shard = shards[0].ID
		return c, true
	case len(shards) > 1:
		return q.throttled(output, q.Vertices[output].String(), shards[0].LastError), true
	case now.Tuning.Limit == ByThrottling && now.Failures > then.Failures:
		return q.throttled(output, q.Vertices[output].String(), now.LastError), true
	}
	return Cause{}, false
}

func (q *inquiry) throttled(output int, who, reason string) Cause {
	return q.blame(Throttled, output, "%s is throttled: its destination turns requests away, and gets events as fast as it takes them. "+
		"Raise the destination's quota or capacity; more workers will not help. Last error: %s", who, reason)
}
