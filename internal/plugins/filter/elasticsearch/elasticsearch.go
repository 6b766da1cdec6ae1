// Package elasticsearch is the filter that copies fields from the results of a search.
package elasticsearch

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	elastic.Connection
	elastic.Cloud
	elastic.Auth
	Index             event.Template                 `opt:"index" help:"The indices to search, with commas between; by default all."`
	Query             event.Template                 `opt:"query" help:"A query string, in which the text of fields is escaped; or an ES|QL query."`
	QueryTemplate     plugin.File                    `opt:"query_template" help:"A file with the template of a whole search request, in place of query."`
	QueryType         string                         `opt:"query_type" default:"dsl" enum:"dsl,esql" help:"The language of query."`
	QueryParams       event.Value                    `opt:"query_params" type:"hash" help:"For ES|QL: the value of each ?name. One in square brackets names a field."`
	Fields            event.Value                    `opt:"fields" type:"hash" help:"Fields of the documents found, and the fields that take them. Several documents give arrays."`
	DocinfoFields     plugin.Map[event.Path, string] `opt:"docinfo_fields" help:"The same for a hit's own fields, such as _id."`
	AggregationFields plugin.Map[string, string]     `opt:"aggregation_fields" help:"Aggregations, and the fields that take them."`
	Target            event.Path                     `opt:"target" help:"The field below which results go. For ES|QL it takes all rows; without it, the first row's columns become fields."`
	ResultSize        int                            `opt:"result_size" default:"1" min:"0" help:"How many documents a query string fetches."`
	Sort              string                         `opt:"sort" default:"@timestamp:desc" help:"Their order: field:direction, with commas between."`
	EnableSort        bool                           `opt:"enable_sort" default:"true" help:"Whether sort applies."`
	TagOnFailure      []string                       `opt:"tag_on_failure" default:"_elasticsearch_lookup_failure" help:"Tags for an event whose search failed."`
	RetryOnFailure    int                            `opt:"retry_on_failure,advanced" default:"0" min:"0" help:"How often a failed request is repeated, beyond trying each host once."`
	RetryOnStatus     []int                          `opt:"retry_on_status,advanced" default:"500,502,503,504" help:"The statuses that count as such a failure."`
	Timeout           time.Duration                  `opt:"timeout" default:"30" min:"0.001" help:"How long one request may take."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("elasticsearch", doc, newFilter) }

// concurrency is the most requests that one worker has open, where one cannot serve the batch.
const concurrency = 16

// cluster makes the requests of either kind of filter.
type cluster struct {
	Options
	nodes    []*elastic.Node
	breakers []lookup.Breaker
	turn     atomic.Uint64
	limits   plugin.Limits
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	c := &cluster{Options: o, nodes: o.Nodes(env, o.Cloud), limits: env.Limits}
	o.Authenticate(env, c.nodes)
	c.breakers = make([]lookup.Breaker, len(c.nodes))
	foreign := []string{"query_params"}
	if o.QueryType == "esql" {
		foreign = []string{"index", "query_template", "sort", "fields", "docinfo_fields", "aggregation_fields", "enable_sort", "result_size"}
	}
	for _, option := range foreign {
		if env.IsSet(option) {
			env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s does not apply to the query_type %s", option, o.QueryType)
		}
	}
	if env.IsSet("query") == env.IsSet("query_template") {
		return nil, errors.New("set either query or query_template")
	}
	if o.QueryType == "esql" {
		return newESQL(c, env), nil
	}
	return newSearcher(c, env), nil
}

func (c *cluster) Close() (err error) {
	for _, n := range c.nodes {
		err = errors.Join(err, n.Close())
	}
	return err
}

// post sends a request to the next host, and to others if that fails, and parses the reply.
func (c *cluster) post(ctx context.Context, request elastic.Request) (v event.Value, err error) {
	request.Method = http.MethodPost
	var body []byte
	turn := c.turn.Add(1)
	for try := range uint64(len(c.nodes) + c.RetryOnFailure) {
		i := (turn + try) % uint64(len(c.nodes))
		err = c.breakers[i].Do(func() (err error) {
			ctx, cancel := context.WithTimeout(ctx, c.Timeout)
			defer cancel()
			body, err = c.nodes[i].Do(ctx, request, nil)
			return err
		})
		if status := elastic.Status(err); err == nil || status != 0 && !slices.Contains(c.RetryOnStatus, status) {
			break
		}
	}
	if err != nil {
		return v, err
	}
	if v, err = c.limits.JSON(false).Parse(nil, textview.Of(body)); err != nil {
		return v, fmt.Errorf("the reply is not JSON: %w", err)
	}
	return v, nil
}
