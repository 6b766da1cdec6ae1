package monitor

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/plugin"
)

// fault finds what has stopped working in the queue's own stage.
func (q *inquiry) fault() (Cause, bool) {
	own := &q.now.Queues[q.index]
	if own.Err != "" {
		return q.brokenStore(own.Err), true
	}
	if output := most(q.queue.Below, q.outstanding); output >= 0 && q.now.DeadLetters != "" {
		dead := most(q.queue.Below, func(vertex int) float64 { return q.outstanding(vertex) * float64(q.now.Vertices[vertex].Failed) })
		if dead >= 0 {
			output = dead
		}
		return q.blame(DeadLettersHeld, output, "%s", q.now.DeadLetters).asFault(), true
	}
	if output := most(q.queue.Below, q.failing); output >= 0 {
		if c, found := q.follow([]int{output}, (*feed).holdsBack); found && q.hasShards(output) { // a link that is a shard times out
			return c, true
		}
		return q.outputDown(output), true
	}
	if output := most(q.queue.Below, q.silent); output >= 0 {
		return q.outputSilent(output), true
	}
	for _, vertex := range q.queue.Below {
		if o, _ := q.output(vertex); o.Rejecting(q.now.At, q.judge.window) && (o.LastDead.After(o.FirstDead) || q.load < fullLoad) {
			return q.rejecting(vertex, rejectsAll(o)), true
		}
		if trouble := q.now.Troubles[vertex]; trouble != "" {
			return q.blame(FailingFilter, vertex, "%s withholds acknowledgements: %s. To go on, %s.", &q.Vertices[vertex], trouble, filterRemedy).asFault(), true
		}
	}
	return Cause{}, false
}

const filterRemedy = "free space in path.data, or fix its permissions"

func (q *inquiry) brokenStore(err string) Cause {
	own := &q.Vertices[q.queue.Vertex]
	format := "%s cannot use its store: %s. Check the space and health of its disk; more workers will not help."
	if q.queue.Remote {
		format = "%s cannot use its topic: %s. Check the brokers and the network to them; more workers will not help."
	}
	return q.blame(BrokenStore, q.queue.Vertex, format, own, strings.TrimSuffix(err, ".")).asFault()
}

// failing returns for how many seconds an output has been down, or 0. One failure among good
// attempts is no outage, and nor is a destination that takes events as fast as its quota allows.
func (q *inquiry) failing(vertex int) float64 {
	now, then := q.brief.output(vertex)
	if now.FailingSince.IsZero() || now.Throttling || now.Rejecting(q.now.At, q.judge.window) {
		return 0
	}
	if now.Out > then.Out && !now.down(q.now.At, q.judge.window) {
		return 0
	}
	return (q.now.At.Sub(now.FailingSince) + 1).Seconds()
}

func (q *inquiry) outputDown(output int) Cause {
	l := &q.Vertices[output]
	o, _ := q.output(output)
	down := max(q.now.At.Sub(o.FailingSince).Round(time.Second), time.Second)
	if l.Addresses != nil && !q.hasShards(output) {
		return q.blame(NoReceiver, output, "%s has had no receiver for %s: %s. Start the pipeline that has that address, or correct send_to; the events are held until then.",
			l, down, o.LastError).asFault()
	}
	c := q.blame(FailingOutput, output, "%s has been failing for %s; its events are held and retried. Fix the destination; more workers will not help. Last error: %s",
		l, down, o.LastError).asFault()
	if ejected := o.ejected(); len(ejected) == 1 {
		c.Shard = ejected[0].ID
	}
	return c
}

// silent returns for how many seconds a remote output has not answered, if that is unusual.
func (q *inquiry) silent(vertex int) float64 {
	now, then := q.whole.output(vertex)
	if !q.Vertices[vertex].Remote || q.Vertices[vertex].Addresses != nil {
		return 0
	}
	if shard, found := q.busiestShard(vertex); found && shard.silence(q.now.At) < 3*patience(q.judge.window) {
		return 0 // the events wait for their turn at a shard that answers
	}
	return q.unusualSilence(&now.Destination, &then.Destination).Seconds()
}

// unusualSilence returns for how long a destination has not answered, if that is far longer than
// it has taken since then, and otherwise 0.
func (q *inquiry) unusualSilence(now, then *Destination) time.Duration {
	usual := cmp.Or(now.latencySince(then), now.latencySince(new(Destination)))
	silence := now.silence(q.now.At)
	if silence < 3*max(patience(q.judge.window), usual) {
		return 0
	}
	return silence
}

const silentAdvice = "%s has had no answer for %s. Check its destination and the network to it; more workers will not help."

func (q *inquiry) outputSilent(output int) Cause {
	if c, found := q.silentShard(output); found {
		return c
	}
	o, _ := q.output(output)
	return q.blame(Silent, output, silentAdvice, &q.Vertices[output], spoken(o.silence(q.now.At))).asFault()
}

// unwellOutput finds an output that works, but not as it should.
func (q *inquiry) unwellOutput() (Cause, bool) {
	for _, vertex := range q.queue.Below {
		if q.Vertices[vertex].Kind != plugin.KindOutput {
			continue
		}
		if c, found := q.unwell(vertex); found {
			return c, true
		}
	}
	return Cause{}, false
}

// notable is the share of an output's events or requests from which failures are worth naming.
const notable = 0.1

func (q *inquiry) unwell(output int) (Cause, bool) {
	if c, found := q.ejectedShard(output); found {
		return c, true
	}
	if c, found := q.silentShard(output); found {
		return c, true
	}
	now, then := q.output(output)
	dead, delivered := now.Dead-then.Dead, now.Out-then.Out
	_, lately := q.brief.output(output)
	if share := float64(dead) / float64(dead+delivered); now.Dead > lately.Dead && dead >= 5 && share >= notable {
		c := q.rejecting(output, fmt.Sprintf("rejects %.0f%% of its events", 100*share))
		c.partlyRejected = true
		return c, true
	}
	requests, failures := now.Requests-lately.Requests, now.Failures-lately.Failures
	throttled := now.Throttled - lately.Throttled
	failing := !now.FailingSince.IsZero()
	if failures > 2*throttled && (float64(failures) >= notable*float64(requests) || failing && !now.Throttling) {
		return q.blame(Flaky, output, "%s has failed %d of its last %d requests, and their events had to wait for a retry. Check the destination; more workers will not help. Last error: %s",
			&q.Vertices[output], failures, max(requests, failures), now.LastError).asFault(), true
	}
	if c, found := q.paced(output); found {
		return c, true
	}
	if failing && now.Throttling || throttled > 0 && float64(throttled) >= notable*float64(requests) {
		return q.throttled(output, q.Vertices[output].String(), now.LastError), true
	}
	return Cause{}, false
}

func rejectsAll(o *OutputSample) string {
	if o.LastDead.After(o.FirstDead) {
		return "rejects every event"
	}
	return "has rejected its latest events"
}

// rejecting advises on an output whose events become dead letters. how says how many it rejects.
func (q *inquiry) rejecting(output int, how string) Cause {
	now, then := q.output(output)
	c := q.blame(Rejected, output, "%s %s. %s. Last error: %s", &q.Vertices[output], how, capital(q.rejectedRemedy()), now.LastRejection).asFault()
	var greatest int64
	for i := range now.Shards {
		if rejected := now.Shards[i].Rejected - then.shard(i).Rejected; 2*rejected > now.Dead-then.Dead && rejected >= greatest {
			c.Shard, greatest = now.Shards[i].ID, rejected
		}
	}
	return c
}

// rejectedRemedy says where rejected events have gone, and what to do.
func (l *Layout) rejectedRemedy() string {
	if l.DeadLetterDir == "" {
		return "they are lost, because dead_letter_queue.enable is false: fix the destination or the events"
	}
	return fmt.Sprintf("they are kept as dead letters in %s: fix the destination or the events, then send them again with `sluice dlq replay`", l.DeadLetterDir)
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// unwellInput finds an input of the queue that cannot read, or that reads too slowly.
func (q *inquiry) unwellInput() (c Cause, found bool) {
	for _, input := range q.queue.Inputs {
		l, trouble := &q.Vertices[input], q.now.Troubles[input]
		lost := q.now.Overflows[input] - q.brief.then.Overflows[input]
		switch {
		case trouble != "":
			c = q.blame(FailingInput, input, "%s cannot listen or read: %s. Fix the source; the input keeps trying.", l, strings.TrimSuffix(trouble, "."))
		case lost > 0:
			c = q.blame(OverrunInput, input, "The workers have time to spare, but %s has just lost %d datagrams that came faster than it could read them. "+
				"The log says what to change for this input; more pipeline workers will not help.", l, lost)
		default:
			continue
		}
		c.Bottleneck = Inputs
		return c.asFault(), true
	}
	return c, false
}
