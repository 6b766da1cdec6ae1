package monitor

import (
	"cmp"
	"fmt"
	"time"
)

// latency returns how long an output has taken to answer of late.
func (q *inquiry) latency(output int) time.Duration {
	now, then := q.output(output)
	_, first := q.whole.output(output)
	return q.latencyOf(&now.Destination, &then.Destination, &first.Destination)
}

// latencyOf looks back to first if no request has ended since then, or else to the start.
func (q *inquiry) latencyOf(now, then, first *Destination) time.Duration {
	latency := cmp.Or(now.latencySince(then), now.latencySince(first), now.latencySince(new(Destination)))
	return max(latency, now.silence(q.now.At))
}

// tuning returns how an output is driven. For a sharded one it is that of the busiest shard, or
// of one that is paced and whose keys cannot go elsewhere.
func (q *inquiry) tuning(output int) Tuning {
	o, _ := q.output(output)
	t, busiest := o.Tuning, 0.0
	for _, u := range q.shardUses(output) {
		if u.Tuning.Limit == ByThrottling && u.Keyed {
			return u.Tuning
		}
		if u.Tuning.Limit != "" && u.sending > busiest {
			t, busiest = u.Tuning, u.sending
		}
	}
	return t
}

// atItsLimit reports whether more events at once would not make an output deliver more.
func (q *inquiry) atItsLimit(output int) bool {
	switch q.tuning(output).Limit {
	case ByDestination, ByThrottling, ByOrder, BySetting, ByCeiling:
		return true
	}
	return !q.Vertices[output].Remote
}

// lacksMemory reports whether limits.memory keeps an output from getting more events at once.
func (q *inquiry) lacksMemory(output int) bool {
	if q.atItsLimit(output) {
		return false
	}
	now, then := q.output(output)
	cutShort := q.starved >= yellowBlocked && 2*(now.Out-then.Out) < int64(q.queue.BatchSize)*(now.Requests-then.Requests)
	return q.tuning(output).Limit == ByMemory || cutShort || q.starving(output) > max(q.busy(output)/2, yellowBlocked)
}

// outputLimit advises on an output that events wait for.
func (q *inquiry) outputLimit(output int) Cause {
	if c, found := q.unwell(output); found {
		return c
	}
	if c, found := q.follow([]int{output}, (*feed).holdsBack); found {
		return c
	}
	l, t := &q.Vertices[output], q.tuning(output)
	if t.Limit == ByThrottling && q.pushedBack(output) {
		return q.throttled(output)
	}
	if c, found := q.unevenShard(output); found {
		return c
	}
	switch {
	case q.load >= fullLoad/2 && q.classify(output) == computing:
		return q.cpuBound(output)
	case l.Addresses != nil:
		return q.blame(SlowStore, output, "%s waiting on %s to hand events over. Read the health of the pipeline that receives them; if it has a disk queue, give that faster storage.", q.spending(output), l)
	case !l.Remote:
		return q.blame(SlowOutput, output, "%s waiting on %s. What it writes to is slow: speed up that disk or reader; more workers will not help.", q.spending(output), l)
	case q.lacksMemory(output):
		return q.memorySpent()
	case !q.queued() && (!q.atItsLimit(output) || q.load < fullLoad/2):
		return q.awaitedOutput(output)
	}
	text := fmt.Sprintf("%s waiting on %s, which answers in %s.", q.spending(output), l, spoken(q.latency(output)))
	if q.load < fullLoad/2 {
		text = fmt.Sprintf("Events are waiting on %s, which answers in %s.", l, spoken(q.latency(output)))
	}
	return q.blame(SlowOutput, output, "%s %s", text, q.outputCure(output))
}

// outputCure says what makes a remote output deliver more. It never asks for what is tuned already.
func (q *inquiry) outputCure(output int) string {
	if cure := q.settingCure(output); cure != "" {
		return capital(cure) + ", or speed up the destination."
	}
	switch t := q.tuning(output); t.Limit {
	case Rising, ByThrottling:
		return t.Why + " Nothing needs to change while Sluice finds the right pace."
	case ByDestination, ByCeiling:
		return t.Why + " Speed up the destination or add shards; more workers will not help."
	}
	return "Speed up the destination; more workers will not help."
}

// pushedBack reports whether an output has had a request turned away in the window, outages aside.
func (q *inquiry) pushedBack(output int) bool {
	now, then := q.since(q.judge.window).output(output)
	failures := now.Failures - then.Failures
	for i := range now.Shards {
		failures += now.Shards[i].Failures - then.shard(i).Failures
	}
	return failures > 0
}

// settingCure names the setting that keeps a remote output from being driven harder, if one does.
func (q *inquiry) settingCure(output int) string {
	t := q.tuning(output)
	batch := fmt.Sprintf("raise %s (now %d)", q.queue.BatchSetting, q.queue.BatchSize)
	switch {
	case t.Limit == BySetting:
		return fmt.Sprintf("remove or raise %s, so that Sluice may send more than %d requests of %d events at once", t.Setting, t.InFlight, t.BatchSize)
	case t.Limit == ByOrder && q.inOrder() < 0:
		return fmt.Sprintf("if the order of events does not matter, remove %s, so that requests can overlap", t.Setting)
	case t.Limit != "" || q.load < fullLoad/2:
		return ""
	case q.queue.Ordered || q.cpu().saturated():
		return batch
	}
	return fmt.Sprintf("%s or %s (now %d)", batch, q.queue.WorkersSetting, q.queue.Workers)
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

// throttled advises on a destination that asks for less, and names the shard if only one does.
func (q *inquiry) throttled(output int) Cause {
	o, _ := q.output(output)
	who, reason := q.Vertices[output].String(), o.LastError
	var throttling []shardUse
	for _, u := range q.shardUses(output) {
		if u.throttled > 0 || u.Tuning.Limit == ByThrottling {
			throttling = append(throttling, u)
		}
	}
	shard := ""
	if len(throttling) > 0 {
		reason = throttling[0].LastError
	}
	if len(throttling) == 1 {
		shard = throttling[0].ID
		who = q.shardName(output, shard)
	}
	c := q.blame(Throttled, output, "%s is throttled: its destination turns requests away, and gets events as fast as it takes them. Raise the destination's quota or capacity; more workers will not help. Last error: %s", who, reason)
	c.Shard = shard
	return c
}
