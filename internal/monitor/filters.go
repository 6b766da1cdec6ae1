package monitor

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/plugin"
)

// spending starts a sentence on the workers' time in a vertex.
func (q *inquiry) spending(vertex int) string {
	if !q.queued() && q.load < fullLoad {
		return q.awaiting()
	}
	return fmt.Sprintf("Workers spend %.0f%% of their time", 100*min(q.busy(vertex)/float64(q.queue.Workers), 1))
}

// awaiting starts a sentence on the time that senders wait.
func (q *inquiry) awaiting() string {
	return fmt.Sprintf("Senders wait for their acknowledgements %.0f%% of the time. Their events spend that time", 100*q.awaited)
}

func (c cpuView) String() string { return fmt.Sprintf("%.1f of %.3g cores in use", c.used, c.cores) }

// more says how to get more CPU.
func (c cpuView) more() string {
	if c.limited {
		return "raise the CPU limit"
	}
	return "add cores"
}

// filterLimit advises on a filter or predicate that takes the most of the workers' time.
func (q *inquiry) filterLimit(top int) Cause {
	l, cpu := &q.Vertices[top], q.cpu()
	kind := q.classify(top)
	switch {
	case l.Serial != nil && l.Serial.Serial() || l.Traits.Has(plugin.SharesState):
		return q.blame(SerialFilter, top, "%s in %s, which keeps state and so takes one event at a time. More workers will not help: make %s cheaper, or send it only the events that need it.",
			q.spending(top), l, l.ID)
	case kind == computing:
		return q.cpuBound(top)
	case kind == waiting && q.failedShare(top) > 0.5 && !l.Traits.Has(plugin.Pure):
		return q.filterFailing(top)
	case kind == waiting && cpu.saturated():
		return q.blame(SlowFilter, top, "%s waiting on %s, and other work keeps the CPUs busy (%s). Speed up what it waits for, or %s.", q.spending(top), l, cpu, cpu.more())
	}
	text := fmt.Sprintf("%s waiting on %s while the CPU has room (%s).", q.spending(top), l, cpu)
	cure := "speed up what it waits for"
	if kind == unclear {
		text = fmt.Sprintf("%s in %s (%s).", q.spending(top), l, cpu)
		cure = "make " + l.ID + " faster"
	}
	if l.Pool == "" {
		return q.blame(SlowFilter, top, "%s %s", text, q.moreWorkers("", cure))
	}
	if q.inOrder() >= 0 || !q.queued() {
		return q.blame(SlowFilter, top, "%s Raise its %s if a batch has more look-ups than that, or %s.", text, l.Pool, cure)
	}
	return q.blame(SlowFilter, top, "%s %s", text, q.moreWorkers(" together with its "+l.Pool, cure))
}

// failedShare returns the share of its events that a filter has failed on.
func (v *view) failedShare(filter int) float64 {
	now, then := &v.now.Vertices[filter], &v.then.Vertices[filter]
	// Failures are counted when a batch ends, so the events that are still inside are left out.
	finished := min(now.In-then.In, now.Out+now.Dropped-then.Out-then.Dropped)
	return min(float64(now.Failed-then.Failed)/float64(max(finished, 1)), 1)
}

// failingLookup finds a filter whose service fails on nearly every event. That need not slow the
// workers, since a service that has stopped answering is left alone.
func (q *inquiry) failingLookup() (Cause, bool) {
	for _, vertex := range q.queue.Below {
		l := &q.Vertices[vertex]
		if l.Kind == plugin.KindFilter && !l.Traits.Has(plugin.Pure|plugin.ReadOnly) && q.failedShare(vertex) > 0.9 {
			return q.filterFailing(vertex), true
		}
	}
	return Cause{}, false
}

func (q *inquiry) filterFailing(filter int) Cause {
	return q.blame(FailingFilter, filter, "%s fails on %.0f%% of its events, which go on with its failure tag. Check the service that it asks; the log has its error.",
		&q.Vertices[filter], 100*q.failedShare(filter)).asFault()
}

// cpuBound advises on a vertex that computes.
func (q *inquiry) cpuBound(top int) Cause {
	l, cpu := &q.Vertices[top], q.cpu()
	costliest := q.judge.queues[q.index].profile.costliest(q.view, top, q.judge.window)
	text := fmt.Sprintf("%s in %s, which is CPU-bound (%s).%s", q.spending(top), l, cpu, costliest)
	switch {
	case cpu.contended() && !cpu.limited:
		return q.blame(CPUBound, top, "%s Other processes take the rest, so more workers will not help: free some CPU, or make %s cheaper.", text, l.ID)
	case cpu.saturated() || float64(q.queue.Workers) >= cpu.cores && q.queued():
		return q.blame(CPUBound, top, "%s More workers will not help: make %s cheaper, or %s.", text, l.ID, cpu.more())
	}
	return q.blame(CPUBound, top, "%s %s", text, q.moreWorkers(" up to the number of cores", "make "+l.ID+" cheaper"))
}

// inOrder returns a filter below the queue that needs its events in order, or -1.
func (q *inquiry) inOrder() int {
	i := slices.IndexFunc(q.queue.Below, func(vertex int) bool { return q.Vertices[vertex].Traits.Has(plugin.NeedsOrder) })
	if i < 0 || !q.queue.Ordered {
		return -1
	}
	return q.queue.Below[i]
}

// moreWorkers advises more workers, with the given words on how, or else says why they would not
// help. cure is what helps in any case.
func (q *inquiry) moreWorkers(how, cure string) string {
	raise := fmt.Sprintf("raise %s (now %d)%s, or %s.", q.queue.WorkersSetting, q.queue.Workers, how, cure)
	switch filter := q.inOrder(); {
	case filter >= 0:
		return fmt.Sprintf("There can be only one worker, because %s needs its events in order: %s.", q.Vertices[filter].ID, cure)
	case !q.queued():
		return fmt.Sprintf("No events wait for a worker, so more workers will not help: %s, or have the senders send more at once.", cure)
	case q.queue.OrderSetting != "":
		return fmt.Sprintf("If the order of events does not matter, set %s to false and %s", q.queue.OrderSetting, raise)
	case q.queue.Ordered:
		return "If the order of events does not matter, " + raise
	}
	return capital(raise)
}

func (q *inquiry) holder(filter int) Cause {
	return q.blame(Holding, filter, "The workers have time to spare, and %s is holding events back. Shorten the time that it keeps them, or lengthen queue.health.window.", &q.Vertices[filter])
}
