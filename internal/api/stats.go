package api

import (
	"math"
	"slices"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

func (h *handler) nodeStats(q request) (object, *failure) {
	totals := h.Totals()
	var stored int64
	for _, p := range q.pipelines {
		stored += int64(p.stored(backlog)(p.Sample))
	}
	return q.sections(map[string]func() any{
		"jvm":     func() any { return h.process.runtimeStats() },
		"process": func() any { return h.process.stats() },
		"memory":  func() any { return h.memoryStats() },
		"os":      func() any { return osStats() },
		"events":  func() any { return eventStats(totals.Events) },
		"flow":    func() any { return nodeFlow(q.pipelines) },
		"reloads": func() any { return object{"successes": totals.ReloadSuccesses, "failures": totals.ReloadFailures} },
		"queue":   func() any { return object{"events_count": stored} },
		"pipelines": func() any {
			return q.eachPipeline(func(p Pipeline) object { return pipelineStats(p, q.flag("vertices")) })
		},
	})
}

func eventStats(e monitor.Events) object {
	return object{
		"in": e.In, "filtered": e.Filtered, "out": e.Out,
		"duration_in_millis": e.Working.Milliseconds(), "queue_push_duration_in_millis": e.Pushing.Milliseconds(),
	}
}

// throughputs returns the flow metrics that add up over pipelines.
func throughputs(w monitor.Windows) map[string]monitor.Rates {
	return map[string]monitor.Rates{
		"input_throughput":   w.PerSecond(func(s *monitor.Sample) float64 { return float64(s.Events.In) }),
		"filter_throughput":  w.PerSecond(func(s *monitor.Sample) float64 { return float64(s.Events.Filtered) }),
		"output_throughput":  w.PerSecond(func(s *monitor.Sample) float64 { return float64(s.Events.Out) }),
		"queue_backpressure": w.PerSecond(func(s *monitor.Sample) float64 { return s.Events.Pushing.Seconds() }),
		"worker_concurrency": w.PerSecond(func(s *monitor.Sample) float64 { return s.Events.Working.Seconds() }),
	}
}

func nodeFlow(pipelines []Pipeline) map[string]monitor.Rates {
	flow := map[string]monitor.Rates{}
	for _, p := range pipelines {
		for name, rates := range throughputs(p.Windows) {
			if flow[name] == nil {
				flow[name] = monitor.Rates{}
			}
			flow[name].Add(rates)
		}
	}
	return flow
}

func (p Pipeline) flow() map[string]monitor.Rates {
	flow, workers := throughputs(p.Windows), float64(p.workers())
	flow["worker_utilization"] = p.Windows.PerSecond(func(s *monitor.Sample) float64 { return 100 * s.Events.Working.Seconds() / workers })
	if p.firstDurable() >= 0 {
		flow["queue_persisted_growth_events"] = p.Windows.PerSecond(p.stored(backlog))
		flow["queue_persisted_growth_bytes"] = p.Windows.PerSecond(p.stored(func(q *monitor.QueueSample) int64 { return q.Bytes }))
	}
	return flow
}

func backlog(q *monitor.QueueSample) int64 { return q.Backlog }

func (p Pipeline) firstDurable() int {
	return slices.IndexFunc(p.Layout.Queues, func(q monitor.QueueLayout) bool { return q.Durable })
}

// stored returns a function that adds up a measure over the durable queues.
func (p Pipeline) stored(measure func(*monitor.QueueSample) int64) func(*monitor.Sample) float64 {
	return func(s *monitor.Sample) (sum float64) {
		for i, q := range p.Layout.Queues {
			if q.Durable {
				sum += float64(measure(&s.Queues[i]))
			}
		}
		return sum
	}
}

func pipelineStats(p Pipeline, withVertices bool) object {
	queues := object{}
	for i, q := range p.Layout.Queues {
		queues[p.Layout.Vertices[q.Vertex].ID] = p.queueStats(i, p.Health[i])
	}
	stats := object{
		"events": eventStats(p.Sample.Events), "flow": p.flow(), "plugins": p.pluginStats(), "reloads": reloadStats(p.Reloads),
		"queue": p.queueStats(max(p.firstDurable(), 0), monitor.Worst(p.Health)), "queues": queues,
		"pipeline": p.batching(), "hash": p.Hash, "ephemeral_id": uuid(p.Instance),
	}
	if p.DeadLetters != nil {
		stats["dead_letter_queue"] = deadLetterStats(p.DeadLetters)
	}
	if withVertices {
		stats["vertices"] = p.vertexStats()
	}
	return stats
}

func reloadStats(r supervisor.Reloads) object {
	stats := object{
		"successes": r.Successes, "failures": r.Failures, "last_error": nil,
		"last_success_timestamp": timestamp(r.LastSuccess), "last_failure_timestamp": timestamp(r.LastFailure),
	}
	if r.LastError != "" {
		stats["last_error"] = object{"message": r.LastError, "backtrace": []string{}}
	}
	return stats
}

func deadLetterStats(d *dlq.Stats) object {
	lastError := "no errors" // as Logstash has it
	if d.LastError != nil {
		lastError = d.LastError.Error()
	}
	return object{
		"queue_size_in_bytes": d.Bytes, "max_queue_size_in_bytes": d.MaxBytes, "storage_policy": d.Policy,
		"stored_events": d.Stored, "held_events": d.Held, "dropped_events": d.Dropped, "expired_events": d.Expired, "last_error": lastError,
	}
}

func (p Pipeline) queueStats(i int, h monitor.Health) object {
	layout, q := &p.Layout.Queues[i], &p.Sample.Queues[i]
	var toFull any
	if h.ToFull >= 0 {
		toFull = int64(math.Ceil(h.ToFull.Seconds()))
	}
	stats := object{
		"type": p.Layout.Vertices[layout.Vertex].Name, "status": h.Status.String(),
		"events_count": 0, "queue_size_in_bytes": 0, "max_queue_size_in_bytes": 0,
		"health": object{
			"reason": h.Reason, "since": timestamp(h.Since), "blocked": math.Round(h.Blocked*1000) / 1000,
			"backlog_events": h.Backlog, "oldest_age_ms": h.Age.Milliseconds(), "seconds_to_full": toFull,
			"bottleneck": h.Bottleneck, "cause": h.Kind, "advice": h.Advice,
			"pipeline": h.Pipeline, "vertex": textOrNull(h.Vertex), "shard": textOrNull(h.Shard),
		},
	}
	if layout.Durable {
		stats["events"], stats["events_count"], stats["damaged_records"] = q.Backlog, q.Backlog, q.Damaged
		if layout.Remote {
			stats["expired_records"] = q.Expired
		}
		stats["queue_size_in_bytes"], stats["max_queue_size_in_bytes"] = q.Bytes, q.MaxBytes
		stats["capacity"] = object{
			"queue_size_in_bytes": q.Bytes, "max_queue_size_in_bytes": q.MaxBytes,
			"page_capacity_in_bytes": q.SegmentBytes, "max_unread_events": q.MaxEvents,
		}
		stats["data"] = object{"path": q.Path, "free_space_in_bytes": q.FreeBytes, "storage_type": storageType(q.Path)}
	}
	return stats
}

func (p Pipeline) pluginStats() map[string][]object {
	plugins := map[string][]object{"inputs": {}, "codecs": {}, "filters": {}, "outputs": {}}
	workers := float64(p.workers())
	for i := range p.Layout.Vertices {
		l, v, d := &p.Layout.Vertices[i], &p.Sample.Vertices[i], &p.Vertices[i]
		if l.Kind == plugin.KindQueue || l.Kind == plugin.KindPredicate {
			continue
		}
		stats := object{"id": l.ID, "name": l.Name}
		var decoded, encoded int64
		if d.Drops != nil {
			stats["dropped"] = d.Drops
		}
		if l.Kind == plugin.KindInput {
			stats["events"] = object{"out": v.Out, "queue_push_duration_in_millis": v.Spent.Milliseconds()}
			stats["flow"] = object{"throughput": p.Windows.PerSecond(func(s *monitor.Sample) float64 { return float64(s.Vertices[i].Out) })}
			decoded = v.Out
		} else {
			stats["events"] = object{"in": v.In, "out": v.Out, "duration_in_millis": v.Spent.Milliseconds()}
			stats["flow"] = object{
				"worker_utilization": p.Windows.PerSecond(func(s *monitor.Sample) float64 { return 100 * s.Vertices[i].Spent.Seconds() / workers }),
				"worker_millis_per_event": p.Windows.Ratio(
					func(s *monitor.Sample) float64 { return 1000 * s.Vertices[i].Spent.Seconds() },
					func(s *monitor.Sample) float64 { return float64(s.Vertices[i].In) }),
			}
			encoded = v.In
		}
		switch l.Kind {
		case plugin.KindFilter:
			stats["matches"], stats["failures"] = d.Matched, d.Failed
		case plugin.KindOutput:
			p.addDelivery(stats, i)
		}
		list := string(l.Kind) + "s"
		plugins[list] = append(plugins[list], stats)
		if d.Codec != "" {
			plugins["codecs"] = append(plugins["codecs"], codecStats(l.ID, d.Codec, decoded, encoded))
		}
	}
	return plugins
}

// codecStats has every key of Logstash's, because Elastic Agent drops all the plugins of a node if
// one is missing. The times are 0, since they are counted with the input or output.
func codecStats(vertex, name string, decoded, encoded int64) object {
	return object{
		"id": vertex + "-codec", "name": name,
		"decode": object{"writes_in": decoded, "out": decoded, "duration_in_millis": 0},
		"encode": object{"writes_in": encoded, "duration_in_millis": 0},
	}
}

// addDelivery adds how an output's attempts have gone.
func (p Pipeline) addDelivery(stats object, i int) {
	slot := p.Layout.Vertices[i].Slot
	o := &p.Sample.Outputs[slot]
	pace, shardPaces := p.Windows.Pace(slot)
	stats["documents"] = object{"successes": o.Out, "non_retryable_failures": o.Dead}
	stats["failures"], stats["failing_since"], stats["last_error"] = o.Failures, timestamp(o.FailingSince), textOrNull(o.LastError)
	stats["last_rejection"] = textOrNull(o.LastRejection)
	addRequests(stats, &o.Traffic, pace)
	if o.Shards == nil {
		return
	}
	shards := make([]object, len(o.Shards))
	for j, s := range o.Shards {
		shards[j] = object{"id": s.ID, "state": s.State, "events": object{"out": s.Out}, "failures": s.Failures, "last_error": textOrNull(s.LastError)}
		addRequests(shards[j], &s.Traffic, shardPaces[j])
	}
	stats["shards"] = shards
}

// addRequests adds the requests of an output or a shard, and how they are tuned.
func addRequests(stats object, t *monitor.Traffic, pace monitor.Pace) {
	stats["requests"], stats["throttled"], stats["in_flight"] = t.Requests, t.Throttled, t.InFlight
	stats["latency_ms"], stats["events_per_second"] = float64(pace.Latency.Microseconds())/1000, math.Round(pace.Rate*10)/10
	if tuning := t.Tuning; tuning.Limit != "" {
		stats["tuning"] = object{"in_flight": tuning.InFlight, "batch_size": tuning.BatchSize, "limit": tuning.Limit, "why": tuning.Why}
	}
}

func (p Pipeline) vertexStats() []object {
	vertices, instance := []object{}, uuid(p.Instance)
	for i := range p.Layout.Vertices {
		l, v, d := &p.Layout.Vertices[i], &p.Sample.Vertices[i], &p.Vertices[i]
		stats := object{"id": l.ID, "pipeline_ephemeral_id": instance, "events_out": v.Out}
		switch l.Kind {
		case plugin.KindInput:
			stats["queue_push_duration_in_millis"] = v.Spent.Milliseconds()
		case plugin.KindFilter:
			stats["long_counters"] = []object{{"name": "matches", "value": d.Matched}, {"name": "failures", "value": d.Failed}}
			fallthrough
		case plugin.KindOutput:
			stats["events_in"], stats["duration_in_millis"] = v.In, v.Spent.Milliseconds()
		default:
			continue
		}
		if d.ClusterUUID != "" {
			stats["cluster_uuid"] = d.ClusterUUID
		}
		vertices = append(vertices, stats)
	}
	return vertices
}
