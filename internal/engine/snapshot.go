package engine

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/delivery/dlq"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// State is where a pipeline is in its life.
type State int

// The states. A pipeline is Terminated if it ended with an error.
const (
	Running State = iota
	Stopping
	Finished
	Terminated
)

// Snapshot is a pipeline at one moment, as plain data that nobody changes. Its texts hold no secret.
type Snapshot struct {
	Settings *settings.Settings
	// Hash stands for the graph, and Instance is random for each run of it.
	Hash     string
	Instance [16]byte
	State    State
	// Failure is why a Terminated pipeline ended.
	Failure string

	Layout  *monitor.Layout
	Sample  *monitor.Sample
	Windows monitor.Windows
	// Health follows Layout.Queues, and Vertices follows Layout.Vertices.
	Health   []monitor.Health
	Vertices []VertexDetails
	// DeadLetters is nil if the store is off.
	DeadLetters *dlq.Stats
	// DeadLetterHealth is green if the store is off.
	DeadLetterHealth dlq.Health
}

// VertexDetails is what a snapshot knows of a vertex beyond its sample.
type VertexDetails struct {
	// Written is the vertex in the config. Its options may hold secrets, and are not for showing.
	Written *graph.Vertex
	// Codec is the name of an input's or output's codec, if it has one.
	Codec                    string
	Matched, Failed, Dropped int64
	// Edges counts the events on each edge out, in the order of graph.Vertex.Edges.
	Edges []int64
	// Trouble is why an input cannot listen or read.
	Trouble string
	// Drops counts, by reason, the messages that an input lost. It is nil if the input cannot lose any.
	Drops  map[string]int64
	Shards []monitor.Shard
	// ClusterUUID is the id of the Elasticsearch cluster that an output writes to, once it is known.
	ClusterUUID string
}

// Trouble returns why the input or output at index i of Vertices does not work just now, or "".
func (s *Snapshot) Trouble(i int) string {
	if l := &s.Layout.Vertices[i]; l.Kind == plugin.KindOutput && !s.Sample.Outputs[l.Slot].FailingSince.IsZero() {
		return s.Sample.Outputs[l.Slot].LastError
	}
	return s.Vertices[i].Trouble
}

// Snapshot returns the counters as they are now, with the health as of the latest sample.
func (w *Watch) Snapshot() *Snapshot {
	p, id := w.pipeline, w.identity()
	s := &Snapshot{Settings: &p.Settings, Hash: id.hash, Instance: id.instance, Layout: w.layout, Vertices: make([]VertexDetails, len(p.Nodes))}
	w.mu.Lock()
	s.Sample = w.sample()
	s.Windows, s.Health, s.State, s.Failure = w.flow.Until(s.Sample), w.judge.Health(), w.ended, w.failure
	w.mu.Unlock()
	if s.State == Running && p.stopping.Err() != nil {
		s.State = Stopping
	}
	if stats, on := p.DeadLetterStats(); on {
		s.DeadLetters, s.DeadLetterHealth = &stats, w.deadLetters.Judge(stats, time.Now())
	}
	for i, n := range p.Nodes {
		c := &n.Counters
		d := VertexDetails{Written: n.Vertex, Codec: id.codecs[i], Matched: c.Matched.Load(), Failed: c.Failed.Load(), Dropped: c.Dropped.Load()}
		for edge := range c.Edges {
			d.Edges = append(d.Edges, c.Edges[edge].Load())
		}
		if n.Troubled != nil {
			d.Trouble = w.errorText(n.Troubled.Trouble())
		}
		if n.Dropping != nil {
			d.Drops = n.Dropping.Drops()
		}
		if n.Sharded != nil {
			for _, shard := range n.Sharded.Shards() {
				shard.LastError = w.secrets().clean(shard.LastError)
				d.Shards = append(d.Shards, shard)
			}
		}
		d.ClusterUUID = clusterUUID(n.Instance)
		s.Vertices[i] = d
	}
	return s
}

// clusterUUID returns the id of an output's cluster, or that of the first of its shards that has one.
func clusterUUID(in *load.Instance) (id string) {
	if in == nil {
		return ""
	}
	if in.Cluster != nil {
		return in.Cluster.ClusterUUID()
	}
	for _, shard := range in.Shards {
		id = cmp.Or(id, clusterUUID(shard))
	}
	return id
}

// describe returns the layout of a pipeline that has started.
func (w *Watch) describe() *monitor.Layout {
	p := w.pipeline
	layout, outputs := &monitor.Layout{Vertices: make([]monitor.VertexLayout, len(p.Nodes))}, 0
	greedy := map[*Stage]bool{}
	for i, n := range p.Nodes {
		l := &layout.Vertices[i]
		l.ID, l.Name, l.Kind = n.ID, n.Vertex.Name(), n.kind
		l.Holds, l.Parts = n.Flusher != nil, n.Parts
		if n.kind == plugin.KindOutput {
			l.Remote, l.Destination, l.Slot = !n.Sender.Local(), destination(n.Instance, p.variables), outputs
			outputs++
		}
		for _, st := range n.feeds() {
			others, fed := greedy[st]
			greedy[st] = (others || !fed) && (greedy[n.Stage] || n.Traits.Has(plugin.Finite))
		}
	}
	for i, st := range p.Stages {
		q := monitor.QueueLayout{
			Vertex: st.Node.index, Workers: st.Workers, BatchSize: st.BatchSize, Ordered: st.Ordered, Greedy: greedy[st],
			OwnWorkers: graph.Find(st.Node.Vertex.Options, "workers") != nil,
		}
		q.Durable, q.Remote = st.Durable != nil, st.Remote != nil
		q.Greedy = q.Greedy && !q.Remote // the group's backlog does not come from this node's pace
		for _, n := range st.Nodes {
			q.Below = append(q.Below, n.index)
		}
		layout.Vertices[q.Vertex].Slot, layout.Queues = i, append(layout.Queues, q)
	}
	return layout
}

// destination returns where an output sends to, without credentials.
func destination(in *load.Instance, variables graph.Variables) string {
	options := load.OptionsOf(in.Spec)
	text := func(option string) string {
		entry := graph.Find(in.Vertex.Options, option)
		if entry == nil || isSecret(options, option) {
			return ""
		}
		var items []string
		for _, item := range append([]graph.Value{entry.Value}, entry.Value.Items...) {
			text, _ := variables.Expand(item.Text) // the load has checked it
			if option != "path" || strings.Contains(text, "://") {
				text = bareAddress(text)
			}
			if text != "" {
				items = append(items, text)
			}
		}
		return strings.Join(items, " ")
	}
	address := cmp.Or(text("url"), text("hosts"), text("bootstrap_servers"), text("host"))
	if port := text("port"); address != "" && port != "" {
		return address + ":" + port
	}
	return cmp.Or(address, text("path"))
}

// identity is what only the API needs to know of a pipeline, and so is worked out on demand.
type identity struct {
	hash     string
	instance [16]byte
	codecs   []string // by node
}

func (p *Pipeline) newIdentity() identity {
	id, sum := identity{codecs: make([]string, len(p.Nodes))}, sha256.New()
	_, _ = rand.Read(id.instance[:]) // it cannot fail
	for i, n := range p.Nodes {
		fmt.Fprintf(sum, "%q %q", n.ID, n.Vertex.Component)
		for _, arm := range append([]graph.Arm{{To: n.Vertex.To}}, n.Vertex.Arms...) {
			fmt.Fprintf(sum, " %q", arm.Condition)
			for _, to := range arm.To {
				fmt.Fprintf(sum, ">%q", to.ID)
			}
		}
		eachValue(n.Instance, func(key, text string, secret bool) {
			if !secret { // a hash would let a weak one be guessed
				fmt.Fprintf(sum, " %q=%q", key, withoutCredentials(text))
			}
		})
		if n.kind == plugin.KindInput || n.kind == plugin.KindOutput {
			id.codecs[i] = codecName(n.Instance)
		}
	}
	id.hash = hex.EncodeToString(sum.Sum(nil))
	return id
}

func codecName(in *load.Instance) string {
	options := load.OptionsOf(in.Spec)
	i := slices.IndexFunc(options, func(o load.Option) bool { return o.Type == "codec" })
	if i < 0 {
		return ""
	}
	switch entry := graph.Find(in.Vertex.Options, options[i].Name); {
	case entry == nil:
		return options[i].Default
	case len(entry.Value.Entries) == 1:
		return entry.Value.Entries[0].Key
	default:
		return entry.Value.Text
	}
}
