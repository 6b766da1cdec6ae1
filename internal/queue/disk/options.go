package disk

import (
	"cmp"
	_ "embed"
	"path/filepath"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// Options are the options of queue-persisted.
type Options struct {
	queue.Options
	Path         string      `opt:"path" help:"The folder that holds a folder for each pipeline, and in that one for each queue. Default: path.queue, or queue in path.data."`
	MaxBytes     plugin.Size `opt:"max_bytes" default:"1024mb" help:"Inputs wait once the queue's files take this much space; 0 is no limit."`
	MaxEvents    int         `opt:"max_events" default:"0" min:"0" help:"Inputs wait once this many events are waiting for a worker; 0 is no limit."`
	PageCapacity plugin.Size `opt:"page_capacity,advanced" default:"64mb" min:"1" help:"The size at which a new file is begun, which is never more than a quarter of max_bytes. Space is freed a file at a time."`
	Drain        bool        `opt:"drain" default:"false" help:"Empty the queue before stopping on a signal."`
	Compression  string      `opt:"compression,advanced" default:"none" enum:"none,speed,balanced,size,disabled" help:"How hard to compress stored events, with zstd. It can be changed while events are stored."`
}

//go:embed doc.md
var doc string

// Spec describes queue-persisted.
func Spec() plugin.Spec {
	return queue.Define("persisted", doc, func(o Options, env *plugin.Env) (queue.Queue, error) {
		if load.SiteOf(env).Vertex.Generated {
			env.Errorf(plugin.CodeMissingOption, load.SiteOf(env).Vertex.Pos, "a disk queue needs a written id, because its events are stored under it").
				Hintf("give the vertex an id, and keep that id for as long as the queue holds events")
		}
		return newQueue(o, store.OS{}, Root(env.DataDir, o.Path), env.PipelineID, env.ID, env.Log), nil
	})
}

// Root returns the folder that holds the pipelines' queues, given path.data and the option path,
// which may be empty.
func Root(dataDir, path string) string { return cmp.Or(path, filepath.Join(dataDir, "queue")) }

// segmentsPerQueue is the least number of segments that max_bytes is divided into. Space comes
// back a segment at a time, and the open one must never be able to fill the queue alone.
const segmentsPerQueue = 4

func (o Options) segmentBytes() int64 {
	if o.MaxBytes == 0 {
		return int64(o.PageCapacity)
	}
	return int64(max(1, min(o.PageCapacity, o.MaxBytes/segmentsPerQueue)))
}
