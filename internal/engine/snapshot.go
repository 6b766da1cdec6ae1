package engine

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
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
	// Drops counts, by reason, the messages that an input lost. It is nil if the input cannot lose any.
	Drops map[string]int64
	// Metric, if set, returns what a filter has counted.
	Metric func() load.Metric
	// ClusterUUID is the id of the Elasticsearch cluster that an output writes to, once it is known.
	ClusterUUID string
}

// Trouble returns why the vertex at index i does not work just now, or "".
func (s *Snapshot) Trouble(i int) string {
	l := &s.Layout.Vertices[i]
	if l.Kind != plugin.KindOutput {
		return s.Sample.Troubles[i]
	}
	switch o := &s.Sample.Outputs[l.Slot]; {
	case o.Rejecting(s.Sample.At, s.Settings.HealthWindow):
		return "its events are rejected: " + o.LastRejection
	case !o.FailingSince.IsZero():
		return o.LastError
	}
	return ""
}

// Findings returns what keeps the pipeline from green, or from being ready. Every view takes the
// pipeline's colour from them.
func (s *Snapshot) Findings() (found []monitor.Finding) {
	f := monitor.Finding{Status: monitor.Red, Probe: "status", Pipeline: s.Settings.PipelineID, Unready: true}
	switch s.State {
	case Terminated:
		f.Name, f.Cause, f.Action = "terminated", "the pipeline has stopped: "+s.Failure, "fix the cause and start it again"
		return []monitor.Finding{f}
	case Finished:
		f.Name, f.Cause, f.Action = "finished", "the pipeline has stopped, since its inputs have ended", "if it is to keep running, give it an input that does not end"
		return []monitor.Finding{f}
	case Stopping:
		f.Status, f.Name, f.Cause, f.Action = monitor.Yellow, "stopping", "the pipeline is draining before it stops", "wait for at most pipeline.shutdown_timeout"
		found = append(found, f)
	}
	found = append(found, monitor.Findings(s.Layout, s.Sample, s.Health, s.Settings.HealthWindow)...)
	if h := s.DeadLetterHealth; h.Status > monitor.Green {
		found = append(found, monitor.Finding{Status: h.Status, Probe: "dead_letter_queue", Name: h.Reason, Pipeline: f.Pipeline, Cause: h.Cause, Action: h.Action})
	}
	return found
}

// Status returns the pipeline's colour. It is red only for what exporters should read as "down".
func (s *Snapshot) Status() monitor.Status { return monitor.StatusOf(s.Findings()) }

// Snapshot returns the counters as they are now, with the health as of the latest sample.
func (w *Watch) Snapshot() *Snapshot {
	p, id := w.pipeline, w.identity()
	s := &Snapshot{Settings: &p.Settings, Hash: id.hash, Instance: id.instance, Layout: w.layout, Vertices: make([]VertexDetails, len(p.Nodes))}
	w.mu.Lock()
	s.Sample = w.sample()
	s.Windows, s.Health, s.State, s.Failure = w.flow.Until(s.Sample), w.judge.Health(), w.ended, w.failure
	w.mu.Unlock()
	switch {
	case s.State == Running && p.stopping.Err() != nil:
		s.State = Stopping
	case s.State == Finished:
		s.Health = w.layout.AfterEnd(s.Health, "The pipeline has finished.")
	case s.State == Terminated:
		s.Health = w.layout.AfterEnd(s.Health, "The pipeline is not running: "+s.Failure)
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
		d.Metric = n.Metric
		if n.Dropping != nil {
			d.Drops = n.Dropping.Drops()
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
