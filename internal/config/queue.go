package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

const (
	memoryQueue = "queue-memory"
	diskQueue   = "queue-persisted"
	// queueComment starts a config that was converted from a graph with a disk queue.
	queueComment = "# Its disk queue needs these settings:"
)

// queueSettings pairs each option of a disk queue with the setting that is its default.
var queueSettings = []struct{ option, setting string }{
	{"path", "path.queue"}, {"max_bytes", "queue.max_bytes"}, {"max_events", "queue.max_events"},
	{"page_capacity", "queue.page_capacity"}, {"drain", "queue.drain"}, {"compression", "queue.compression"},
}

// WithQueueSettings returns g with its queues as the settings make them. queue.type: persisted puts
// main-queue on disk, also in a graph, since that was converted from a config whose queue it was.
// The other queue settings are the defaults of every disk queue.
func WithQueueSettings(g *graph.Graph, s *settings.Settings) *graph.Graph {
	g = g.WithVertices(slices.Clone(g.Vertices))
	for i, written := range g.Vertices {
		if !isOnDisk(written, s) {
			continue
		}
		v := *written
		v.Component = diskQueue
		for _, pair := range queueSettings {
			entry := s.Written(pair.setting)
			if entry != nil && graph.Find(v.Options, pair.option) == nil {
				v.Options = append(slices.Clip(v.Options), graph.Entry{Key: pair.option, Value: entry.Value, Pos: entry.Pos})
			}
		}
		g.Vertices[i] = &v
	}
	return g
}

func isOnDisk(v *graph.Vertex, s *settings.Settings) bool {
	isMain := v.Component == memoryQueue && v.ID == graph.MainQueue && !v.Generated
	return v.Component == diskQueue || isMain && s.QueueType == "persisted"
}

// CheckQueueType says where queue.type: persisted does not do what it seems to, or does more. g has
// its implicit queues.
func CheckQueueType(g *graph.Graph, s *settings.Settings, problems *plugin.Problems) {
	if s.QueueType != "persisted" {
		return
	}
	index := g.Index()
	for _, v := range g.Vertices {
		if v.Component == memoryQueue && isOnDisk(v, s) && !v.Implicit {
			problems.Infof(plugin.CodeSuspicious, v.Pos, "%s is on disk, since queue.type is persisted", v.ID).Hintf("write component: %s", diskQueue)
		}
		if v.Kind() != plugin.KindInput {
			continue
		}
		for _, edge := range v.To {
			if q := index[edge.ID]; q != nil && q.Name() != "kafka" && !isOnDisk(q, s) {
				problems.Warnf(plugin.CodeIgnored, q.Pos, "queue.type is persisted, but does not apply to %s, whose events are only in memory", q.ID).
					Hintf("send the input to a vertex with component: %s; the setting only changes a %s named %s", diskQueue, memoryQueue, graph.MainQueue)
			}
		}
	}
}

// IdleQueueSettings returns the written settings of disk queues that change no queue of g, which
// has been through WithQueueSettings. A setting that has its default value is left out.
func IdleQueueSettings(g *graph.Graph, s *settings.Settings) (idle []graph.Entry) {
	defaults := map[string]string{}
	for _, o := range load.Describe[settings.Queue]() {
		defaults[o.Name] = o.Default
	}
	for _, pair := range queueSettings {
		entry := s.Written(pair.setting)
		if entry == nil || entry.Value.Text == defaults[pair.setting] {
			continue
		}
		holds := func(v *graph.Vertex) bool {
			return v.Component == diskQueue && sameText(graph.Find(v.Options, pair.option), entry)
		}
		if !slices.ContainsFunc(g.Vertices, holds) {
			idle = append(idle, *entry)
		}
	}
	return idle
}

func sameText(a, b *graph.Entry) bool { return a != nil && b != nil && a.Value.Text == b.Value.Text }

// writeLogstashUnder writes a config that runs under the settings. A config can only get a disk
// queue from them, so they must give the one that g has.
func writeLogstashUnder(g *graph.Graph, o Options, s *settings.Settings, catalog load.Catalog) ([]byte, error) {
	g = keepOrder(g, catalog)
	i := slices.IndexFunc(g.Vertices, func(v *graph.Vertex) bool { return v.Component == diskQueue })
	if i < 0 {
		return writeLogstash(g, o)
	}
	queue := g.Vertices[i]
	needed, missing, others := settingsOf(queue, s)
	plain := *queue
	plain.Component, plain.Options = memoryQueue, others
	g.Vertices[i] = &plain
	text, err := writeLogstash(g, o)
	switch {
	case err != nil:
		return nil, err
	case queue.ID != graph.MainQueue:
		return nil, fmt.Errorf("the Logstash language cannot express the vertex %q: a config's disk queue is stored as %s, so the events under this id would be left behind; "+
			"drain it, or rename its folder while Sluice is stopped, and then give the vertex that id", queue.ID, graph.MainQueue)
	case missing != nil:
		return nil, fmt.Errorf("the Logstash language cannot express the vertex %q: a config has a disk queue only through its settings; "+
			"convert it, and then run it, with %s", queue.ID, strings.Join(missing, " "))
	}
	return fmt.Appendf(nil, "%s %q\n\n%s", queueComment, strings.Join(needed, " "), text), nil
}

// settingsOf returns the flags that give a config the disk queue, those of them that s lacks, and
// the options for which there is no setting.
func settingsOf(queue *graph.Vertex, s *settings.Settings) (needed, missing []string, others []graph.Entry) {
	need := func(flag string, given bool) {
		needed = append(needed, flag)
		if !given {
			missing = append(missing, flag)
		}
	}
	need("--queue.type=persisted", s.QueueType == "persisted")
	others = slices.Clone(queue.Options)
	for _, pair := range queueSettings {
		if option := graph.Find(queue.Options, pair.option); option != nil {
			need("--"+pair.setting+"="+option.Value.Text, sameText(option, s.Written(pair.setting)))
			others = slices.DeleteFunc(others, func(e graph.Entry) bool { return e.Key == pair.option })
		}
	}
	return needed, missing, others
}
