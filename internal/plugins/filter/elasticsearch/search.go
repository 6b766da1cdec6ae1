package elasticsearch

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// searcher is the filter for query strings and query templates.
type searcher struct {
	*cluster
	template           event.Template
	escape             func([]byte, string) []byte
	afterQuery         []byte
	hits, aggregations []copying
	totalHits          event.Path
}

// copying is a path in a hit or among the aggregations, and the field that takes what is there.
type copying struct {
	from []string
	to   event.Path
}

func newSearcher(c *cluster, env *plugin.Env) *searcher {
	f := &searcher{cluster: c, afterQuery: requestTail(&c.Options), totalHits: event.PathOf(event.MetadataKey, "total_hits")}
	if !lookup.IsOneField(c.Query) {
		f.escape = appendTerm
	}
	if c.QueryTemplate != "" {
		text, err := textfile.Read(string(c.QueryTemplate))
		f.template = event.ParseTemplate(text)
		if err == nil {
			err = f.template.Err()
		}
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("query_template"), "query_template: %v", err)
		} else if strings.TrimSpace(text) == "" {
			env.Errorf(plugin.CodeInvalidOption, env.At("query_template"), "the file %s is empty", c.QueryTemplate)
		}
	}
	keys := func(option, ref string) []string {
		p, err := event.ParsePath(ref)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within(option, ref), "%s: %v", option, err)
		}
		return p.Keys()
	}
	target := func(option, ref string) (p event.Path) {
		if below := keys(option, ref); len(below) > 0 {
			p = c.Target.Join(below...)
		}
		env.Sets(p)
		return p
	}
	words := flatten(c.Fields)
	if len(words)%2 != 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("fields"), "fields takes a hash, or a list of names in pairs")
		return f
	}
	env.Sets(f.totalHits)
	for pair := range slices.Chunk(words, 2) {
		f.hits = append(f.hits, copying{append([]string{"_source"}, keys("fields", pair[0])...), target("fields", pair[1])})
	}
	for _, pair := range c.DocinfoFields {
		f.hits = append(f.hits, copying{pair.Key.Keys(), target("docinfo_fields", pair.Value)})
	}
	for _, pair := range c.AggregationFields {
		f.aggregations = append(f.aggregations, copying{[]string{pair.Key}, target("aggregation_fields", pair.Value)})
	}
	return f
}

// flatten reads a hash, a flat list and a list of pairs alike.
func flatten(v event.Value) (words []string) {
	switch v.Kind() {
	case event.KindNull:
	case event.KindObject:
		for _, f := range v.Object().Fields() {
			words = append(words, f.Key, f.Value.Text())
		}
	case event.KindArray:
		for _, item := range v.Items() {
			words = append(words, flatten(item)...)
		}
	default:
		words = []string{v.Text()}
	}
	return words
}

func (f *searcher) Process(ctx context.Context, b *plugin.Batch) error {
	each, distinct := lookup.Gather[event.Value](b.Peek(), f.build)
	if len(distinct) < 2 || !f.searchTogether(ctx, distinct) {
		lookup.Run(distinct, concurrency, func(s search) (event.Value, error) {
			return f.post(ctx, elastic.Request{Target: strings.Replace("/"+url.PathEscape(s.index)+"/_search", "//", "/", 1), Body: s.body})
		})
	}
	lookup.Apply(b, each, f.TagOnFailure, func(e *event.Event, result event.Value) error { return f.store(b, e, result) })
	return nil
}

// searchTogether answers the calls with one request. It reports false if the server refused that
// in a way that one search may be to blame for.
func (f *searcher) searchTogether(ctx context.Context, calls []*lookup.Call[search, event.Value]) bool {
	var body []byte
	for _, c := range calls {
		body = append(body, '{')
		if c.Question.index != "" {
			body = event.AppendJSONString(append(body, `"index":`...), c.Question.index)
		}
		body = append(append(append(body, "}\n"...), c.Question.body...), '\n')
	}
	reply, err := f.post(ctx, elastic.Request{Target: "/_msearch", Header: http.Header{"Content-Type": {"application/x-ndjson"}}, Body: body})
	if status := elastic.Status(err); status/100 == 4 && status != http.StatusUnauthorized && status != http.StatusTooManyRequests {
		return false
	}
	results := elastic.Dig(reply, "responses").Items()
	if err == nil && len(results) != len(calls) {
		err = fmt.Errorf("the reply has %d results for %d searches", len(results), len(calls))
	}
	for i, c := range calls {
		c.Err = err
		if err == nil {
			c.Answer = results[i]
		}
	}
	return true
}

func (f *searcher) store(b *plugin.Batch, e *event.Event, result event.Value) error {
	for _, failure := range []event.Value{elastic.Dig(result, "error"), elastic.Dig(result, "_shards", "failures")} {
		if !failure.IsNull() {
			return fmt.Errorf("the search failed: %.500s", failure.AppendJSON(nil))
		}
	}
	if elastic.Dig(result, "hits").IsNull() {
		return fmt.Errorf("the reply is not that of a search: %.200s", result.AppendJSON(nil))
	}
	total := elastic.Dig(result, "hits", "total")
	if total.Object() != nil {
		total = elastic.Dig(total, "value")
	}
	if err := e.Set(f.totalHits, total.Clone(b.Arena)); err != nil {
		return err
	}
	hits, aggregations := elastic.Dig(result, "hits", "hits").Items(), elastic.Dig(result, "aggregations")
	if err := copyFrom(e, hits, f.hits); err != nil {
		return err
	}
	if aggregations.Object().Len() > 0 {
		if err := copyFrom(e, []event.Value{aggregations}, f.aggregations); err != nil {
			return err
		}
	} else if len(hits) == 0 {
		return nil
	}
	b.Matched(e)
	return nil
}

func copyFrom(e *event.Event, sources []event.Value, copyings []copying) error {
	if len(sources) == 0 {
		return nil
	}
	values := make([]event.Value, len(sources))
	for _, c := range copyings {
		for i, source := range sources {
			values[i] = elastic.Dig(source, c.from...).Clone(e.Arena())
		}
		v := values[0]
		if len(values) > 1 {
			v = e.Arena().Array(values...)
		}
		if err := e.Set(c.to, v); err != nil {
			return err
		}
	}
	return nil
}
