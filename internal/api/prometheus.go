package api

import (
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// exposition gathers metrics in Prometheus's text format, which wants the lines of each together.
type exposition struct {
	order    []*strings.Builder
	families map[string]*strings.Builder
	escape   *strings.Replacer
}

func newExposition() *exposition {
	return &exposition{families: map[string]*strings.Builder{}, escape: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)}
}

func (e *exposition) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, family := range e.order {
		fmt.Fprint(w, family)
	}
}

// add records one value. A name that ends in _total is a counter. labels are names and values in turn.
func (e *exposition) add(name, help string, value float64, labels ...string) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	e.line(e.family(name, kind, help), name, value, labels)
}

func (e *exposition) family(name, kind, help string) *strings.Builder {
	out := e.families[name]
	if out == nil {
		out = new(strings.Builder)
		e.order, e.families[name] = append(e.order, out), out
		fmt.Fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(help), name, kind)
	}
	return out
}

// addCounted adds what a filter has counted.
func (e *exposition) addCounted(m load.Metric, labels ...string) {
	for _, s := range m.Samples {
		e.line(e.family(m.Name, m.Kind, m.Help), m.Name+s.Suffix, s.Value, slices.Concat(labels, s.Labels))
	}
}

func (e *exposition) line(out *strings.Builder, name string, value float64, labels []string) {
	out.WriteString(name)
	for i, separator := 0, "{"; i < len(labels); i, separator = i+2, "," {
		out.WriteString(separator + labels[i] + `="` + e.escape.Replace(strings.ToValidUTF8(labels[i+1], "\uFFFD")) + `"`)
	}
	if len(labels) > 0 {
		out.WriteByte('}')
	}
	out.WriteString(" " + strconv.FormatFloat(value, 'f', -1, 64) + "\n")
}

func one(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (h *handler) metrics(w http.ResponseWriter, _ *http.Request) {
	e := newExposition()
	pipelines := h.Pipelines()
	e.add("sluice_build_info", "The version, as a label.", 1, "version", h.Version)
	e.add("sluice_status", "The node's colour: 0 green, 1 yellow, 2 red.", float64(nodeStatus(pipelines)))
	e.add("sluice_ready", "1 while the inputs listen and their queues accept events.", one(unready(pipelines) == nil))
	e.add("process_cpu_seconds_total", "User and system CPU time.", monitor.ProcessCPU().Seconds())
	e.add("process_start_time_seconds", "When the process started, in Unix time.", float64(h.process.started.Unix()))
	e.add("go_goroutines", "The number of goroutines.", float64(runtime.NumGoroutine()))
	if resident := procNumber("self/status", "VmRSS:") << 10; resident > 0 {
		e.add("process_resident_memory_bytes", "Resident memory.", float64(resident))
		e.add("process_open_fds", "Open file descriptors.", float64(openFiles()))
		e.add("process_max_fds", "The limit on file descriptors.", float64(maxFiles()))
	}
	h.addMemory(e)
	for _, p := range pipelines {
		e.addPipeline(p)
		for i := range p.Layout.Queues {
			e.addQueue(p, i)
		}
		for i := range p.Layout.Vertices {
			e.addVertex(p, i)
		}
	}
	e.write(w)
}

// adder is exposition.add with some of the name and the labels given.
type adder func(name, help string, value float64, more ...string)

// with returns add for one set of labels, and names that start with sluice_ and prefix.
func (e *exposition) with(prefix string, labels ...string) adder {
	return func(name, help string, value float64, more ...string) {
		e.add("sluice_"+prefix+name, help, value, append(labels[:len(labels):len(labels)], more...)...)
	}
}

func (e *exposition) addPipeline(p Pipeline) {
	add, events := e.with("pipeline_", "pipeline", p.Settings.PipelineID), &p.Sample.Events
	add("status", "The pipeline's colour in the health report: 0 green, 1 yellow, 2 red.", float64(p.Status()))
	add("events_in_total", "Events that the inputs pushed.", float64(events.In))
	add("events_filtered_total", "Events that came through the filters.", float64(events.Filtered))
	add("events_out_total", "Events that the outputs have finished with.", float64(events.Out))
	add("reloads_total", "Attempts to reload the pipeline.", float64(p.Reloads.Successes), "result", "success")
	add("reloads_total", "", float64(p.Reloads.Failures), "result", "failure")
	if d := p.DeadLetters; d != nil {
		add = e.with("dead_letters_", "pipeline", p.Settings.PipelineID)
		add("bytes", "The size of the dead-letter store.", float64(d.Bytes))
		add("max_bytes", "The limit of the dead-letter store.", float64(d.MaxBytes))
		add("stored_total", "Dead letters stored.", float64(d.Stored))
		add("held", "Dead letters that wait for a full or failing store.", float64(d.Held))
		add("dropped_total", "Dead letters that dead_letter_queue.storage_policy dropped.", float64(d.Dropped))
		add("expired_total", "Dead letters removed for their age.", float64(d.Expired))
	}
}

func (e *exposition) addQueue(p Pipeline, i int) {
	l, q, h := &p.Layout.Queues[i], &p.Sample.Queues[i], &p.Health[i]
	add := e.with("queue_", "pipeline", p.Settings.PipelineID, "queue", p.Layout.Vertices[l.Vertex].ID)
	add("status", "The queue's colour: 0 green, 1 yellow, 2 red.", float64(h.Status))
	add("health_info", "Why the queue has its colour, as labels.", 1, "reason", h.Reason, "bottleneck", h.Bottleneck, "vertex", h.Vertex,
		"cause", string(h.Kind), "cause_pipeline", h.Pipeline, "shard", h.Shard)
	add("blocked_seconds_total", "Time in which an input was held back.", q.Blocked.Seconds())
	add("backlog_events", "Events pushed and not yet acknowledged.", float64(q.Backlog))
	add("oldest_age_seconds", "The age of the oldest of the backlog.", h.Age.Round(time.Millisecond).Seconds())
	add("acknowledged_events_total", "Events acknowledged.", float64(q.Acked))
	add("bytes", "The space in use.", float64(q.Bytes))
	add("max_bytes", "The limit on space; 0 is none.", float64(q.MaxBytes))
	add("workers", "The queue's workers.", float64(l.Workers))
	add("worker_seconds_total", "Time that the workers spent on batches.", q.Busy.Seconds())
	if l.Durable {
		add("damaged_records_total", "Stored records set aside as unreadable.", float64(q.Damaged))
	}
	if l.Remote {
		add("expired_records_total", "Records that Kafka deleted before the group had read them.", float64(q.Expired))
	}
	if h.ToFull >= 0 {
		add("time_to_full_seconds", "How long the room will last at the present growth.", h.ToFull.Seconds())
	}
}

func (e *exposition) addVertex(p Pipeline, i int) {
	l, v, d := &p.Layout.Vertices[i], &p.Sample.Vertices[i], &p.Vertices[i]
	add := e.with("", "pipeline", p.Settings.PipelineID, "vertex", l.ID, "component", d.Written.Component)
	add("vertex_events_out_total", "Events that the vertex passed on or delivered.", float64(v.Out))
	add("vertex_seconds_total", "Time spent in the vertex; for an input, in pushing.", v.Spent.Seconds())
	add("vertex_events_failed_total", "Events tagged as failed; for an output, dead letters.", float64(d.Failed))
	if l.Kind == plugin.KindInput {
		add("input_failing", "1 while the input cannot listen or read.", one(p.Trouble(i) != ""))
		for _, reason := range slices.Sorted(maps.Keys(d.Drops)) {
			add("input_dropped_total", "Messages that were lost before they became events.", float64(d.Drops[reason]), "reason", reason)
		}
		return
	}
	if d.Metric != nil {
		e.addCounted(d.Metric(), "pipeline", p.Settings.PipelineID, "vertex", l.ID)
	}
	add("vertex_events_in_total", "Events that reached the vertex.", float64(v.In))
	if l.Kind != plugin.KindOutput {
		add("vertex_events_dropped_total", "Events that the config ended at the vertex.", float64(d.Dropped))
		if early, ok := d.Drops["expired_early"]; ok {
			add("filter_expired_early_total", "Keys whose state was ended early for lack of memory.", float64(early))
		}
		return
	}
	o := &p.Sample.Outputs[l.Slot]
	add("output_failing", "1 if the output's last attempt failed.", one(!o.FailingSince.IsZero()))
	add("output_failures_total", "Attempts that left events to retry.", float64(o.Failures))
	add("output_rejecting", "1 while all the output's events become dead letters.", one(o.Rejecting(p.Sample.At, p.Settings.HealthWindow)))
	labels := []string{"pipeline", p.Settings.PipelineID, "vertex", l.ID, "component", d.Written.Component}
	pace, shardPaces := p.Windows.Pace(l.Slot)
	addTraffic(e.with("output_", labels...), &o.Traffic, pace)
	for j, s := range o.Shards {
		add := e.with("shard_", slices.Concat(labels, []string{"shard", s.ID})...)
		add("info", "The shard's state, as a label.", 1, "state", s.State)
		add("events_out_total", "Events that the shard delivered.", float64(s.Out))
		add("failures_total", "The shard's failed attempts.", float64(s.Failures))
		addTraffic(add, &s.Traffic, shardPaces[j])
	}
}

// addTraffic adds the requests of an output or a shard.
func addTraffic(add adder, t *monitor.Traffic, pace monitor.Pace) {
	add("requests_total", "Requests that have ended.", float64(t.Requests))
	add("request_seconds_total", "The time of the requests that have ended.", t.Took.Seconds())
	add("throttled_requests_total", "Requests that were answered with a demand to slow down.", float64(t.Throttled))
	add("in_flight_requests", "Requests under way.", float64(t.InFlight))
	add("latency_seconds", "The mean time of a request in the last ten seconds, or the time without an answer if that is longer.", pace.Latency.Seconds())
	add("events_per_second", "Events delivered per second in the last ten seconds.", pace.Rate)
	if t.Tuning.Limit == "" {
		return
	}
	add("max_in_flight_requests", "The most requests that may be under way just now.", float64(t.Tuning.InFlight))
	add("max_request_events", "The most events in a request just now.", float64(t.Tuning.BatchSize))
	add("tuning_info", "What keeps the requests from growing, as a label.", 1, "limit", string(t.Tuning.Limit))
}
