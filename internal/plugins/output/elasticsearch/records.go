package elasticsearch

import (
	_ "embed"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/plugins/output/elasticsearch/bulk"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// RecordOptions are the es output's options.
type RecordOptions struct {
	elastic.Connection
	elastic.Cloud
	elastic.Auth
	bulk.RecordOptions
	Path            string        `opt:"path,advanced" help:"The path below which a proxy serves the cluster."`
	Pipeline        string        `opt:"pipeline" help:"The ingest pipeline."`
	HTTPCompression bool          `opt:"http_compression" help:"Compress requests with gzip."`
	Timeout         time.Duration `opt:"timeout" default:"60" min:"0" help:"The deadline of one attempt; 0 means none."`
}

//go:embed records.md
var recordDoc string

// RecordSpec describes the es output, which writes Fluent Bit's records to Elasticsearch or OpenSearch.
func RecordSpec() plugin.Spec {
	return plugin.DefineOutput("es", recordDoc, newRecords).With(plugin.Forgets)
}

// recordRequestBytes is below the 10 MB that Amazon's smallest instances take.
const recordRequestBytes = 9 << 20

func newRecords(o RecordOptions, env *plugin.Env) (plugin.Output, error) {
	c := bulk.Config{
		Options: bulk.Options{
			Action: event.ParseTemplate("create"), Path: o.Path, Timeout: o.Timeout,
			RetryInitialInterval: 2 * time.Second, RetryMaxInterval: 64 * time.Second,
		},
		Nodes: o.Nodes(env, o.Cloud), Records: o.Compile(env), RequestBytes: recordRequestBytes, FullReplies: true,
	}
	if o.Pipeline != "" {
		c.Parameters = plugin.Map[string, []string]{{Key: "pipeline", Value: []string{o.Pipeline}}}
	}
	if o.HTTPCompression {
		c.Compression = 1
	}
	o.Authenticate(env, c.Nodes)
	return bulk.New(c, env), nil
}
