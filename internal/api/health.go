package api

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// finding is one thing that is wrong with a pipeline.
type finding struct {
	status monitor.Status
	// probe and name make its id, and impact says what it does to the pipeline.
	probe, name, cause, action string
	impact                     impact
	// unready says that senders should go elsewhere.
	unready bool
}

type impact struct{ name, description string }

var deadLetterImpacts = map[string]impact{
	dlq.Filling: {"running_out_of_room", "the store for undeliverable events will be full"},
	dlq.Blocked: {"not_storing", "undeliverable events are held, and hold up the others"},
	dlq.Dropped: {"losing_events", "undeliverable events were lost"},
}

// findings returns what keeps a pipeline from green, or from being ready.
func (p Pipeline) findings() []finding {
	stopped := impact{"not_processing", "the pipeline takes no new events"}
	switch p.State {
	case engine.Terminated:
		return []finding{{monitor.Red, "status", "terminated", "the pipeline has stopped: " + p.Failure, "fix the cause and start it again", stopped, true}}
	case engine.Finished:
		return []finding{{monitor.Red, "status", "finished", "the pipeline has stopped, since its inputs have ended", "if it is to keep running, give it an input that does not end", stopped, true}}
	}
	var found []finding
	if p.State == engine.Stopping {
		found = append(found, finding{monitor.Yellow, "status", "stopping", "the pipeline is draining before it stops", "wait for at most pipeline.shutdown_timeout", stopped, true})
	}
	delayed := impact{"blocked_processing", "events are delayed"}
	for i, v := range p.Layout.Vertices {
		if trouble := p.Vertices[i].Trouble; trouble != "" && v.Kind == plugin.KindFilter {
			found = append(found, finding{
				monitor.Red, "filter", "failing", v.ID + " withholds acknowledgements: " + trouble,
				"free space in path.data, or fix its permissions; the filter keeps trying", delayed, false,
			})
		} else if trouble != "" {
			found = append(found, finding{
				monitor.Red, "input", "failing", v.ID + " cannot listen or read: " + trouble, "fix the source; the input keeps trying",
				impact{"not_receiving", "an input gets no events"}, true,
			})
		}
		if v.Kind != plugin.KindOutput {
			continue
		}
		for _, shard := range p.Vertices[i].Shards {
			if shard.State == "ejected" {
				found = append(found, finding{
					monitor.Yellow, "output", "shard_ejected", fmt.Sprintf("%s is ejected: %s", shard.ID, shard.LastError),
					"fix the destination; it is probed, and takes events again by itself", impact{"fewer_shards", "an output has fewer shards to send to"}, false,
				})
			}
		}
		if o := &p.Sample.Outputs[v.Slot]; !o.FailingSince.IsZero() && p.Sample.At.Sub(o.FailingSince) >= p.Settings.HealthWindow {
			found = append(found, finding{
				monitor.Red, "output", "failing", fmt.Sprintf("%s has failed since %s: %s", v.ID, timestamp(o.FailingSince), o.LastError),
				"fix the destination; its events are held and retried", impact{"not_delivering", "an output delivers no events"}, false,
			})
		}
	}
	for i, h := range p.Health {
		q := &p.Layout.Queues[i]
		cause := fmt.Sprintf("%s is %s (%s)", p.Layout.Vertices[q.Vertex].ID, h.Status, h.Reason)
		if h.Refusing {
			cause += " and takes no events"
		}
		if h.Status > monitor.Green || h.Refusing {
			found = append(found, finding{monitor.Yellow, "queue", h.Reason, cause, h.Advice, delayed, h.Refusing && p.fedByInput(q.Vertex)})
		}
	}
	if h := p.DeadLetterHealth; h.Status > monitor.Green {
		found = append(found, finding{h.Status, "dead_letter_queue", h.Reason, h.Cause, h.Action, deadLetterImpacts[h.Reason], false})
	}
	return found
}

func (p Pipeline) fedByInput(queue int) bool {
	return slices.ContainsFunc(p.Vertices, func(v engine.VertexDetails) bool {
		return v.Written.Kind() == plugin.KindInput && slices.ContainsFunc(v.Written.To, func(to graph.Ref) bool { return to.ID == p.Layout.Vertices[queue].ID })
	})
}

func worst(findings []finding) (status monitor.Status) {
	for _, f := range findings {
		status = max(status, f.status)
	}
	return status
}

// nodeStatus is red only for what exporters should read as "down". With no pipeline yet it is yellow.
func nodeStatus(pipelines []Pipeline) (status monitor.Status) {
	if len(pipelines) == 0 {
		return monitor.Yellow
	}
	for _, p := range pipelines {
		status = max(status, worst(p.findings()))
	}
	return status
}

// unready returns why senders should go elsewhere.
func unready(pipelines []Pipeline) (reasons []string) {
	if len(pipelines) == 0 {
		return []string{"no pipeline is running"}
	}
	for _, p := range pipelines {
		for _, f := range p.findings() {
			if f.unready {
				reasons = append(reasons, p.Settings.PipelineID+": "+f.cause)
			}
		}
	}
	return reasons
}

func (h *handler) ready(w http.ResponseWriter, r *http.Request) {
	switch reasons := unready(h.Pipelines()); {
	case reasons == nil:
		plain(w, http.StatusOK, "ok")
	case h.guard.authorized(r):
		plain(w, http.StatusServiceUnavailable, strings.Join(reasons, "\n"))
	default:
		plain(w, http.StatusServiceUnavailable, "not ready")
	}
}

func (h *handler) healthReport(q request) (object, *failure) {
	indicators, statuses := object{}, map[string]monitor.Status{}
	for _, p := range q.pipelines {
		findings := p.findings()
		indicators[p.Settings.PipelineID], statuses[p.Settings.PipelineID] = p.indicator(findings), worst(findings)
	}
	status := nodeStatus(q.pipelines)
	return object{
		"symptom":    symptom(map[string]monitor.Status{"pipelines": status}),
		"indicators": object{"pipelines": object{"status": status.String(), "symptom": symptom(statuses), "indicators": indicators}},
	}, nil
}

const helpURL = "https://github.com/sluice/sluice/blob/main/docs/bottleneck.md"

func (p Pipeline) indicator(findings []finding) object {
	status := worst(findings)
	report := object{"status": status.String(), "symptom": "The pipeline is " + adjective(status), "details": object{
		"status": object{"state": [...]string{engine.Running: "RUNNING", engine.Stopping: "RUNNING", engine.Finished: "FINISHED", engine.Terminated: "TERMINATED"}[p.State]},
		"flow":   object{"worker_utilization": p.flow()["worker_utilization"]},
	}}
	if len(findings) == 0 {
		return report
	}
	var diagnoses, impacts []object
	seen := map[impact]bool{}
	for _, f := range findings {
		prefix := "logstash:health:pipeline:" + f.probe
		diagnoses = append(diagnoses, object{"id": prefix + ":diagnosis:" + f.name, "cause": f.cause, "action": f.action, "help_url": helpURL})
		if !seen[f.impact] {
			seen[f.impact] = true
			impacts = append(impacts, object{
				"id": prefix + ":impact:" + f.impact.name, "severity": 1 + int(monitor.Red-f.status),
				"description": f.impact.description, "impact_areas": []string{"pipeline_execution"},
			})
		}
	}
	report["diagnosis"], report["impacts"] = diagnoses, impacts
	report["symptom"] = fmt.Sprintf("The pipeline is %s; 1 area is impacted and %s available", adjective(status), counted(len(diagnoses), "diagnosis is", "diagnoses are"))
	return report
}

func adjective(s monitor.Status) string { return [...]string{"healthy", "concerning", "unhealthy"}[s] }

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// symptom sums up indicators, the worst first: "1 indicator is healthy (`main`)".
func symptom(statuses map[string]monitor.Status) string {
	var parts []string
	for status := monitor.Red; status >= monitor.Green; status-- {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(statuses)), func(name string) bool { return statuses[name] != status })
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("%s %s (`%s`)", counted(len(names), "indicator is", "indicators are"), adjective(status), strings.Join(names, "`, `")))
		}
	}
	if parts == nil {
		return "no indicators"
	}
	return strings.Join(parts, " and ")
}
