package ui

import (
	"cmp"
	"encoding/hex"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/supervisor"
	"github.com/sluice/sluice/plugin"
)

// object is a JSON object.
type object = map[string]any

// find returns the pipeline that the query names, or the first if it names none.
func (q request) find(all []supervisor.Status) (int, error) {
	id := q.URL.Query().Get("pipeline")
	if len(all) == 0 {
		return 0, refuse(http.StatusServiceUnavailable, "no pipeline has started yet")
	}
	i := slices.IndexFunc(all, func(p supervisor.Status) bool { return id == "" || p.Definition.Settings.PipelineID == id })
	if i < 0 {
		return 0, refuse(http.StatusNotFound, "there is no pipeline %q", id)
	}
	return i, nil
}

// graph answers with what stays the same for one run of a pipeline.
func (u *UI) graph(q request) (any, error) {
	all := u.Pipelines()
	i, err := q.find(all)
	if err != nil {
		return nil, err
	}
	p := all[i]
	g, files := config.Conceal(p.Pipeline.Graph, p.Definition.Sources, u.Catalog)
	if q.locked != "" {
		files = nil
		withoutConfig(g.Vertices)
	}
	instance := p.Watch.Snapshot().Instance
	return object{"instance": hex.EncodeToString(instance[:]), "vertices": fromGraph(g.Sorted(), files), "locked": q.locked}, nil
}

// withoutConfig leaves only the shape of a concealed graph.
func withoutConfig(vertices []*graph.Vertex) {
	for _, v := range vertices {
		v.Options, v.Arms = nil, each(v.Arms, func(a graph.Arm) graph.Arm { return graph.Arm{To: a.To} })
		withoutConfig(v.Shards)
	}
}

// counters are one vertex's totals. The page makes rates of them.
type counters struct {
	In      int64   `json:"in,omitempty"`
	Out     int64   `json:"out,omitempty"`
	Failed  int64   `json:"failed,omitempty"`
	Dropped int64   `json:"dropped,omitempty"`
	Busy    float64 `json:"busy,omitempty"`
	Edges   []int64 `json:"edges,omitempty"`
	// Trouble is why the vertex does not work just now.
	Trouble string          `json:"trouble,omitempty"`
	Shards  []shardCounters `json:"shards,omitempty"`
	*traffic
}

type shardCounters struct {
	ID       string `json:"id"`
	State    string `json:"state"`
	Out      int64  `json:"out"`
	Failures int64  `json:"failures"`
	Error    string `json:"error"`
	*traffic
}

// traffic is the requests of an output or a shard. Rate and Latency, which is in seconds, cover the
// last ten seconds.
type traffic struct {
	Rate     float64 `json:"rate"`
	Latency  float64 `json:"latency,omitempty"`
	InFlight int     `json:"inFlight"`
	Tuning   object  `json:"tuning,omitempty"`
}

func trafficOf(t *monitor.Traffic, pace monitor.Pace) *traffic {
	shown := &traffic{Rate: pace.Rate, Latency: pace.Latency.Seconds(), InFlight: t.InFlight}
	if tuning := t.Tuning; tuning.Limit != "" {
		shown.Tuning = object{"inFlight": tuning.InFlight, "batchSize": tuning.BatchSize, "limit": tuning.Limit, "why": tuning.Why}
	}
	return shown
}

// live answers with all that changes: the list of pipelines, and the numbers of one.
func (u *UI) live(q request) (any, error) {
	all := u.Pipelines()
	chosen, err := q.find(all)
	if err != nil {
		return nil, err
	}
	snapshots := each(all, func(p supervisor.Status) *engine.Snapshot { return p.Watch.Snapshot() })
	p, s := all[chosen], snapshots[chosen]
	body := object{
		"pipelines": each(snapshots, func(s *engine.Snapshot) object {
			state := [...]string{engine.Running: "running", engine.Stopping: "stopping", engine.Finished: "finished", engine.Terminated: "failed"}[s.State]
			return object{"id": s.Settings.PipelineID, "state": state, "status": s.Status().String()}
		}),
		"node": node(snapshots),
		"id":   s.Settings.PipelineID, "instance": hex.EncodeToString(s.Instance[:]), "at": seconds(s.Sample.At), "failure": s.Failure,
		"vertices": vertexCounters(s), "queues": queues(s), "history": history(s, p.Watch.Recent(), q.URL.Query().Get("vertex")),
	}
	if h := s.DeadLetterHealth; h.Status > monitor.Green {
		body["deadLetters"] = object{"status": h.Status.String(), "cause": h.Cause, "action": h.Action}
	}
	if p.Pipeline.IsPlaceholder() { // it has no real queue, and no earlier config that runs on
		body["queues"] = []object{}
	} else if p.Reloads.Failing() {
		body["reloadError"] = p.Reloads.LastError
	}
	return body, nil
}

// node returns the colour of the whole process and its findings, the worst first.
func node(snapshots []*engine.Snapshot) object {
	var findings []monitor.Finding
	for _, s := range snapshots {
		findings = append(findings, s.Findings()...)
	}
	slices.SortStableFunc(findings, func(a, b monitor.Finding) int { return cmp.Compare(b.Status, a.Status) })
	problems := []object{}
	for _, f := range findings {
		problems = append(problems, object{
			"pipeline": f.Pipeline, "status": f.Status.String(), "kind": f.Probe, "vertex": f.Vertex, "shard": f.Shard, "cause": f.Cause, "action": f.Action,
		})
	}
	return object{"status": monitor.StatusOf(findings).String(), "problems": problems}
}

func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

func vertexCounters(s *engine.Snapshot) map[string]counters {
	all := make(map[string]counters, len(s.Vertices))
	for i, d := range s.Vertices {
		l, sample := &s.Layout.Vertices[i], &s.Sample.Vertices[i]
		c := counters{In: sample.In, Out: sample.Out, Failed: d.Failed, Dropped: d.Dropped, Busy: sample.Busy.Seconds(), Edges: d.Edges, Trouble: s.Trouble(i)}
		if l.Kind == plugin.KindOutput {
			o := &s.Sample.Outputs[l.Slot]
			pace, shardPaces := s.Windows.Pace(l.Slot)
			c.traffic = trafficOf(&o.Traffic, pace)
			for j, shard := range o.Shards {
				c.Shards = append(c.Shards, shardCounters{shard.ID, shard.State, shard.Out, shard.Failures, shard.LastError, trafficOf(&shard.Traffic, shardPaces[j])})
			}
		}
		all[l.ID] = c
	}
	return all
}

func queues(s *engine.Snapshot) (all []object) {
	for i, h := range s.Health {
		l := &s.Layout.Queues[i]
		all = append(all, object{
			"id": s.Layout.Vertices[l.Vertex].ID, "workers": l.Workers, "status": h.Status.String(), "reason": h.Reason, "since": seconds(h.Since),
			"backlog": h.Backlog, "blocked": h.Blocked, "toFull": h.ToFull.Seconds(),
			"cause": h.Kind, "pipeline": h.Pipeline, "vertex": h.Vertex, "shard": h.Shard, "advice": h.Advice,
		})
	}
	return all
}

// history returns the points of the charts, for the vertex with the id or else the whole pipeline.
func history(s *engine.Snapshot, samples []*monitor.Sample, id string) object {
	v := slices.IndexFunc(s.Layout.Vertices, func(l monitor.VertexLayout) bool { return l.ID == id })
	workers := 0
	for _, l := range s.Layout.Queues {
		workers += l.Workers
	}
	points := []object{}
	// The newest samples are the closest, and would look wilder than the rest.
	then, step := samples[0], samples[len(samples)-1].At.Sub(samples[0].At)/40
	for _, now := range samples[1:] {
		if now.At.Sub(then.At) < step {
			continue
		}
		in, out, busy := now.Events.In-then.Events.In, now.Events.Out-then.Events.Out, now.Events.Working-then.Events.Working
		var backlog int64
		for slot, queue := range now.Queues {
			if v < 0 || s.Layout.Queues[slot].Vertex == v {
				backlog += queue.Backlog
			}
		}
		if v >= 0 {
			a, b := &then.Vertices[v], &now.Vertices[v]
			in, out, busy = b.In-a.In, b.Out-a.Out, b.Busy-a.Busy
		}
		span := max(now.At.Sub(then.At), time.Millisecond).Seconds()
		points = append(points, object{
			"at": seconds(now.At), "in": float64(in) / span, "out": float64(out) / span, "busy": busy.Seconds() / span / float64(workers), "backlog": backlog,
		})
		then = now
	}
	return object{"vertex": id, "points": points}
}
