// Package elasticsearch is the two inputs that make events of the results of a search, in
// Elasticsearch and in OpenSearch.
package elasticsearch

import (
	_ "embed"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/mark"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/schedule"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// Search are the options of both inputs.
type Search struct {
	elastic.Connection
	Index         string     `opt:"index" default:"logstash-*" help:"The indices to search, with commas between; empty text is all."`
	Query         string     `opt:"query" default:"{ \"sort\": [ \"_doc\" ] }" help:"The body of the search request, as JSON."`
	ResponseType  string     `opt:"response_type" default:"hits" enum:"hits,aggregations" help:"Whether each hit is an event, or the aggregations are one."`
	Target        event.Path `opt:"target" help:"The field that takes each document. Without it, the document's keys become top-level fields."`
	Docinfo       bool       `opt:"docinfo" default:"false" help:"Adds the hit's own fields, such as _id."`
	DocinfoFields []string   `opt:"docinfo_fields" default:"_index,_type,_id" help:"Which of those to add."`
	DocinfoTarget event.Path `opt:"docinfo_target" help:"Where they go. Default: below [@metadata][input], under the input's name, or [@metadata] with ECS off."`
	Schedule      string     `opt:"schedule" help:"A cron line, with optional seconds and time zone. Without it, the search runs once."`

	Size      int    `opt:"size" default:"1000" min:"1" help:"The hits of one page."`
	Slices    int    `opt:"slices" min:"1" help:"How many parts of the results are read at once."`
	SearchAPI string `opt:"search_api" default:"auto" enum:"auto,search_after,scroll" help:"How pages are fetched. auto is search_after on Elasticsearch 8 and later, and otherwise scroll."`
	KeepAlive string `opt:"scroll" default:"1m" help:"How long the server keeps the search open between two pages."`
	Retries   int    `opt:"retries" default:"0" min:"0" help:"How often a failed request is repeated, beyond trying each host once."`

	TrackingField event.Path `opt:"tracking_field" help:"The field of the last event that gives :last_value in the next run's query."`
	TrackingSeed  string     `opt:"tracking_field_seed" default:"1970-01-01T00:00:00.000000000Z" help:"The first :last_value."`
	LastRunPath   string     `opt:"last_run_metadata_path" help:"The file that keeps :last_value. By default, one for each input below path.data."`

	Connecting      time.Duration `opt:"connect_timeout_seconds,advanced" default:"10" min:"1" help:"How long connecting may take."`
	RequestTimeout  time.Duration `opt:"request_timeout_seconds,advanced" default:"60" min:"1" help:"How long a whole request may take."`
	Silence         time.Duration `opt:"socket_timeout_seconds,advanced" default:"60" min:"1" help:"How long the server may take to begin its reply."`
	ScheduleOverlap struct{}      `opt:"schedule_overlap" refused:"runs never overlap: one that falls due during another is skipped"`
}

// Options are the elasticsearch input's options.
type Options struct {
	Search
	elastic.Cloud
	QueryType string `opt:"query_type" default:"dsl" enum:"dsl,esql" help:"With esql, query is in ES|QL, and each row is an event."`
}

// OpenSearchOptions are the opensearch input's options.
type OpenSearchOptions struct {
	Search
	elastic.Auth
}

//go:embed doc.md
var doc string

//go:embed opensearch.md
var openSearchDoc string

// Spec describes the elasticsearch input.
func Spec() plugin.Spec { return plugin.DefineInput("elasticsearch", doc, newElasticsearch) }

// OpenSearchSpec describes the opensearch input.
func OpenSearchSpec() plugin.Spec {
	return plugin.DefineInput("opensearch", openSearchDoc, newOpenSearch)
}

type input struct {
	Search
	plugin.LastTrouble // of the latest run

	openSearch, esql bool
	nodes            []*elastic.Node
	// failures counts the requests that failed, and so chooses the node for the next.
	failures  atomic.Uint64
	when      *schedule.Schedule // nil to run once
	mark      *mark.Mark         // nil without tracking_field
	limits    plugin.Limits
	memory    *plugin.Account
	log       *slog.Logger
	untracked notice.Limiter
}

func newElasticsearch(o Options, env *plugin.Env) (plugin.Input, error) {
	in := newInput("elasticsearch", o.Search, o.Cloud, env)
	in.esql = o.QueryType == "esql"
	if !in.esql {
		in.checkQuery(env)
		return in, nil
	}
	if !env.IsSet("query") {
		env.Errorf(plugin.CodeMissingOption, env.At("query_type"), "the query_type esql needs a query")
	}
	for _, option := range []string{"index", "size", "slices", "search_api", "docinfo", "docinfo_target", "docinfo_fields", "response_type", "tracking_field"} {
		if env.IsSet(option) {
			env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s does not apply to the query_type esql", option)
		}
	}
	return in, nil
}

func newOpenSearch(o OpenSearchOptions, env *plugin.Env) (plugin.Input, error) {
	in := newInput("opensearch", o.Search, elastic.Cloud{}, env)
	in.openSearch = true
	if serverless := o.Authenticate(env, in.nodes); in.SearchAPI == "auto" && serverless {
		in.SearchAPI = "search_after" // it has no scroll
	} else if in.SearchAPI == "auto" {
		in.SearchAPI = "scroll"
	}
	in.checkQuery(env)
	return in, nil
}

func newInput(name string, o Search, cloud elastic.Cloud, env *plugin.Env) *input {
	o.ConnectTimeout, o.SocketTimeout = o.Connecting, o.Silence
	in := &input{Search: o, nodes: o.Nodes(env, cloud), limits: env.Limits, memory: env.Memory(plugin.Reading), log: env.Log}
	if o.DocinfoTarget.IsZero() {
		in.DocinfoTarget = event.MustPath(env.Pick("[@metadata]", "[@metadata][input]["+name+"]"))
	}
	env.Sets(o.Target, in.DocinfoTarget, load.Original())
	if o.Schedule != "" {
		when, err := schedule.Parse("cron", o.Schedule)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("schedule"), "schedule: %v", err)
		}
		in.when = &when
	}
	if !o.TrackingField.IsZero() {
		in.mark = mark.New(newCursorFile(o, in.nodes, env), env.Log)
	}
	return in
}

func (in *input) checkQuery(env *plugin.Env) {
	body, err := in.body(event.String(in.TrackingSeed))
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("query"), "%v", err).Hintf(`write a request such as '{ "query": { "match_all": {} } }'`)
	}
	if _, sliced := body.Get("slice"); sliced && in.Slices > 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("slices"), "slices and a slice in the query exclude each other")
	}
	if in.mark != nil && in.ResponseType == "aggregations" {
		env.Errorf(plugin.CodeInvalidOption, env.At("tracking_field"), "tracking_field does not apply to aggregations")
	}
}
