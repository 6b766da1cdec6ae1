package api

import (
	"net/http"

	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// Overview is the answer of /_sluice/top. Rates are per second and shares run from 0 to 1, both
// over the last ten seconds; counts are since the pipeline started.
type Overview struct {
	Name      string             `json:"name"`
	Status    string             `json:"status"`
	Pipelines []PipelineOverview `json:"pipelines"`
}

// PipelineOverview is one pipeline, with its queues and vertices in topological order.
type PipelineOverview struct {
	ID      string  `json:"id"`
	Status  string  `json:"status"`
	InRate  float64 `json:"in_rate"`
	OutRate float64 `json:"out_rate"`
	// Error is why the pipeline ended, or else why its latest reload failed, or else what is wrong
	// with its dead-letter store.
	Error string `json:"error,omitempty"`
	// Problems are the findings of the health report on its inputs, filters and outputs.
	Problems []ProblemOverview `json:"problems,omitempty"`
	Queues   []QueueOverview   `json:"queues"`
	Vertices []VertexOverview  `json:"vertices"`
}

// ProblemOverview is one finding of the health report.
type ProblemOverview struct {
	Status string `json:"status"`
	Vertex string `json:"vertex"`
	Cause  string `json:"cause"`
	Action string `json:"action"`
}

// QueueOverview is a queue's verdict. Busy is the share of its workers' time that they worked.
type QueueOverview struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Reason string `json:"reason"`
	Advice string `json:"advice,omitempty"`
	// Pipeline, Vertex and Shard say where the cause lies.
	Pipeline string  `json:"pipeline,omitempty"`
	Vertex   string  `json:"vertex,omitempty"`
	Shard    string  `json:"shard,omitempty"`
	Backlog  int64   `json:"backlog"`
	Workers  int     `json:"workers"`
	Busy     float64 `json:"busy"`
}

// VertexOverview is a vertex's traffic. Share is its part of the time that workers worked.
type VertexOverview struct {
	ID        string  `json:"id"`
	Component string  `json:"component"`
	Share     float64 `json:"share"`
	InRate    float64 `json:"in_rate"`
	OutRate   float64 `json:"out_rate"`
	Failed    int64   `json:"failed"`
	Dropped   int64   `json:"dropped"`
	// Error is why an input cannot read, or an output's attempts are failing or rejected now.
	Error  string          `json:"error,omitempty"`
	Shards []ShardOverview `json:"shards,omitempty"`
}

// ShardOverview is a shard's state and traffic.
type ShardOverview struct {
	ID        string  `json:"id"`
	State     string  `json:"state"`
	Out       int64   `json:"out"`
	Failures  int64   `json:"failures"`
	LastError string  `json:"last_error,omitempty"`
	Rate      float64 `json:"rate"`
	LatencyMS float64 `json:"latency_ms"`
	InFlight  int     `json:"in_flight"`
}

func (h *handler) overview(w http.ResponseWriter, r *http.Request) {
	pipelines, all := h.Pipelines(), []PipelineOverview{}
	for _, p := range pipelines {
		all = append(all, p.overview())
	}
	send(w, r, http.StatusOK, object{"name": h.Settings.NodeName, "status": nodeStatus(pipelines).String(), "pipelines": all})
}

func (p Pipeline) overview() PipelineOverview {
	rate := func(value func(*monitor.Sample) int64) float64 {
		return p.Windows.PerSecond(func(s *monitor.Sample) float64 { return float64(value(s)) })["current"]
	}
	o := PipelineOverview{
		ID: p.Settings.PipelineID, Status: p.Status().String(), Error: p.Failure,
		InRate: rate(func(s *monitor.Sample) int64 { return s.Events.In }), OutRate: rate(func(s *monitor.Sample) int64 { return s.Events.Out }),
	}
	if o.Error == "" && p.Reloads.Failing() {
		o.Error = "the latest reload failed: " + p.Reloads.LastError
	}
	if h := p.DeadLetterHealth; o.Error == "" && h.Status > monitor.Green {
		o.Error = h.Cause + "; " + h.Action
	}
	for _, f := range p.Findings() {
		if f.Vertex != "" && f.Probe != "queue" {
			o.Problems = append(o.Problems, ProblemOverview{f.Status.String(), f.Vertex, f.Cause, f.Action})
		}
	}
	for i, l := range p.Layout.Queues {
		h := &p.Health[i]
		busy := p.Windows.PerSecond(func(s *monitor.Sample) float64 { return s.Queues[i].Busy.Seconds() / float64(max(l.Workers, 1)) })
		o.Queues = append(o.Queues, QueueOverview{
			ID: p.Layout.Vertices[l.Vertex].ID, Status: h.Status.String(), Reason: h.Reason, Advice: h.Advice,
			Pipeline: h.Pipeline, Vertex: h.Vertex, Shard: h.Shard,
			Backlog: p.Sample.Queues[i].Backlog, Workers: l.Workers, Busy: min(busy["current"], 1),
		})
	}
	for i, l := range p.Layout.Vertices {
		d := &p.Vertices[i]
		v := VertexOverview{
			ID: l.ID, Component: d.Written.Component, Failed: d.Failed, Dropped: d.Dropped, Error: p.Trouble(i),
			OutRate: rate(func(s *monitor.Sample) int64 { return s.Vertices[i].Out }),
		}
		if l.Kind != plugin.KindInput {
			v.InRate = rate(func(s *monitor.Sample) int64 { return s.Vertices[i].In })
			v.Share = min(1, p.Windows.Ratio(
				func(s *monitor.Sample) float64 { return s.Vertices[i].Busy.Seconds() },
				func(s *monitor.Sample) float64 { return s.Events.Working.Seconds() })["current"])
		}
		if l.Kind == plugin.KindOutput {
			v.Shards = p.shardOverviews(l.Slot)
		}
		o.Vertices = append(o.Vertices, v)
	}
	return o
}

func (p Pipeline) shardOverviews(slot int) (all []ShardOverview) {
	_, paces := p.Windows.Pace(slot)
	for i, s := range p.Sample.Outputs[slot].Shards {
		all = append(all, ShardOverview{
			ID: s.ID, State: s.State, Out: s.Out, Failures: s.Failures, LastError: s.LastError,
			Rate: paces[i].Rate, LatencyMS: 1000 * paces[i].Latency.Seconds(), InFlight: s.InFlight,
		})
	}
	return all
}
