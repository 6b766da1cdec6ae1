package api

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

func (h *handler) root(request) (object, *failure) {
	body := object{"build_date": "", "build_sha": "", "build_snapshot": false}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			switch s.Key {
			case "vcs.time":
				body["build_date"] = s.Value
			case "vcs.revision":
				body["build_sha"] = s.Value
			}
		}
	}
	return body, nil
}

func (h *handler) plugins(request) (object, *failure) {
	var names []string
	for _, spec := range h.Catalog {
		if spec.Kind != plugin.KindQueue && spec.Kind != plugin.KindPredicate {
			names = append(names, "logstash-"+spec.Component())
		}
	}
	slices.Sort(names)
	plugins := make([]object, len(names))
	for i, name := range names {
		plugins[i] = object{"name": name, "version": h.Version}
	}
	return object{"total": len(plugins), "plugins": plugins}, nil
}

func (h *handler) nodeInfo(q request) (object, *failure) {
	return q.sections(map[string]func() any{
		"pipelines": func() any {
			return q.eachPipeline(func(p Pipeline) object { return pipelineInfo(p, q.flag("graph")) })
		},
		"os": func() any {
			return object{"name": osName(), "arch": runtime.GOARCH, "version": readProc("sys/kernel/osrelease"), "available_processors": runtime.GOMAXPROCS(0)}
		},
		"jvm": func() any {
			return object{
				"pid": os.Getpid(), "version": runtime.Version(), "vm_version": runtime.Version(), "vm_vendor": "The Go Authors", "vm_name": "Go",
				"start_time_in_millis": h.process.started.UnixMilli(), "gc_collectors": []string{"Go"},
				"mem": object{"heap_init_in_bytes": 0, "heap_max_in_bytes": memoryLimit(), "non_heap_init_in_bytes": 0, "non_heap_max_in_bytes": 0},
			}
		},
	})
}

// osName is the name that Java gives the system.
func osName() string {
	if name, ok := map[string]string{"linux": "Linux", "darwin": "Mac OS X", "windows": "Windows", "freebsd": "FreeBSD"}[runtime.GOOS]; ok {
		return name
	}
	return runtime.GOOS
}

// workers counts those of all the pipeline's queues.
func (p Pipeline) workers() (n int) {
	for _, q := range p.Layout.Queues {
		n += q.Workers
	}
	return n
}

func (p Pipeline) batching() object { return batching(p.workers(), p.Layout.Queues[0].BatchSize) }

func pipelineInfo(p Pipeline, withGraph bool) object {
	info := p.batching()
	info["ephemeral_id"], info["hash"], info["dead_letter_queue_enabled"] = uuid(p.Instance), p.Hash, p.DeadLetters != nil
	if p.DeadLetters != nil {
		info["dead_letter_queue_path"] = dlq.At(p.Settings.DeadLetterDir, p.Settings.PipelineID).Dir
	}
	if withGraph {
		g := lir{vertices: []object{}, edges: []object{}}
		for _, v := range p.Vertices {
			g.add(v.Written)
			if v.ClusterUUID != "" { // an output is one vertex
				g.vertices[len(g.vertices)-1]["cluster_uuid"] = v.ClusterUUID
			}
		}
		info["graph"] = object{"hash": p.Hash, "type": "lir", "version": "0.0.0", "graph": object{"vertices": g.vertices, "edges": g.edges}}
	}
	return info
}

// lir is a graph in Logstash's terms. It shows no options.
type lir struct{ vertices, edges []object }

func (g *lir) add(v *graph.Vertex) {
	switch v.Kind() {
	case plugin.KindPredicate:
		g.addConditions(v)
		return
	case plugin.KindQueue:
		g.vertex(v.ID, !v.Generated, v.Pos, object{"type": "queue"})
	default:
		g.vertex(v.ID, !v.Generated, v.Pos, object{"type": "plugin", "config_name": v.Name(), "plugin_type": string(v.Kind())})
	}
	g.link(v.ID, v.To, nil)
}

// addConditions makes a chain of Logstash's two-way ifs from the arms of a predicate.
func (g *lir) addConditions(v *graph.Vertex) {
	id := v.ID
	for i, arm := range v.Arms {
		if i > 0 && arm.Condition == graph.Else {
			g.link(id, arm.To, false)
			return
		}
		if i > 0 {
			next := v.ID + "#" + strconv.Itoa(i+1)
			g.link(id, []graph.Ref{{ID: next}}, false)
			id = next
		}
		g.vertex(id, i == 0 && !v.Generated, arm.Pos, object{"type": "if", "condition": arm.Condition})
		g.link(id, arm.To, true)
	}
}

func (g *lir) vertex(id string, explicit bool, at plugin.Pos, fields object) {
	fields["id"], fields["explicit_id"], fields["meta"] = id, explicit, nil
	if at.Line > 0 || fields["type"] == "plugin" { // Elastic Agent reads the source of every plugin
		protocol := "file"
		if at.File == "-e" || at.File == "" {
			protocol = "string"
		}
		fields["meta"] = object{"source": object{"protocol": protocol, "id": at.File, "line": at.Line, "column": at.Column}}
	}
	g.vertices = append(g.vertices, fields)
}

// link adds edges. when is true or false for those of an if, and otherwise nil.
func (g *lir) link(from string, targets []graph.Ref, when any) {
	for _, to := range targets {
		edge := object{"id": "edge-" + strconv.Itoa(len(g.edges)+1), "from": from, "to": to.ID, "type": "plain"}
		if when != nil {
			edge["type"], edge["when"] = "boolean", when
		}
		g.edges = append(g.edges, edge)
	}
}
