package api

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/monitor"
)

type impact struct{ name, description string }

// impactOf says what a finding does to the pipeline.
func impactOf(f monitor.Finding) impact {
	switch f.Probe + ":" + f.Name {
	case "status:terminated", "status:finished", "status:stopping":
		return impact{"not_processing", "the pipeline takes no new events"}
	case "input:failing":
		return impact{"not_receiving", "an input gets no events"}
	case "output:failing":
		return impact{"not_delivering", "an output delivers no events"}
	case "output:rejecting":
		return impact{"rejecting_events", "an output's events do not reach its destination"}
	case "output:shard_ejected":
		return impact{"fewer_shards", "an output has fewer shards to send to"}
	case "dead_letter_queue:" + dlq.Filling:
		return impact{"running_out_of_room", "the store for undeliverable events will be full"}
	case "dead_letter_queue:" + dlq.Blocked:
		return impact{"not_storing", "undeliverable events are held, and hold up the others"}
	case "dead_letter_queue:" + dlq.Dropped:
		return impact{"losing_events", "undeliverable events were lost"}
	}
	return impact{"blocked_processing", "events are delayed"}
}

// nodeStatus is red only for what exporters should read as "down". With no pipeline yet it is yellow.
func nodeStatus(pipelines []Pipeline) (status monitor.Status) {
	if len(pipelines) == 0 {
		return monitor.Yellow
	}
	for _, p := range pipelines {
		status = max(status, p.Status())
	}
	return status
}

// unready returns why senders should go elsewhere.
func unready(pipelines []Pipeline) (reasons []string) {
	if len(pipelines) == 0 {
		return []string{"no pipeline is running"}
	}
	for _, p := range pipelines {
		for _, f := range p.Findings() {
			if f.Unready {
				reasons = append(reasons, p.Settings.PipelineID+": "+f.Cause)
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
		findings := p.Findings()
		indicators[p.Settings.PipelineID], statuses[p.Settings.PipelineID] = p.indicator(findings), monitor.StatusOf(findings)
	}
	status := nodeStatus(q.pipelines)
	return object{
		"symptom":    symptom(map[string]monitor.Status{"pipelines": status}),
		"indicators": object{"pipelines": object{"status": status.String(), "symptom": symptom(statuses), "indicators": indicators}},
	}, nil
}

const helpURL = "https://github.com/sluice/sluice/blob/main/docs/bottleneck.md"

func (p Pipeline) indicator(findings []monitor.Finding) object {
	status := monitor.StatusOf(findings)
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
		prefix := "logstash:health:pipeline:" + f.Probe
		diagnoses = append(diagnoses, object{"id": prefix + ":diagnosis:" + f.Name, "cause": f.Cause, "action": f.Action, "help_url": helpURL})
		effect := impactOf(f)
		if !seen[effect] {
			seen[effect] = true
			impacts = append(impacts, object{
				"id": prefix + ":impact:" + effect.name, "severity": 1 + int(monitor.Red-f.Status),
				"description": effect.description, "impact_areas": []string{"pipeline_execution"},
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
