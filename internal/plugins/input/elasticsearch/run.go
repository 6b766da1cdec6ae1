package elasticsearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/delivery/mark"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// Start reads the last value. It does not wait for the cluster.
func (in *input) Start(context.Context) error {
	if in.mark == nil {
		return nil
	}
	return in.mark.Open()
}

// Close stores the last value that was acknowledged. It is also where the failure of a search that
// runs only once is returned: from Run, that would cut the pipeline's other inputs short.
func (in *input) Close() (err error) {
	if failure := in.Trouble(); in.when == nil && failure != nil {
		err = fmt.Errorf("the search did not run to its end: %w", failure)
	}
	in.SetTrouble(nil)
	if in.mark != nil {
		err = errors.Join(err, in.mark.Close())
	}
	for _, n := range in.nodes {
		err = errors.Join(err, n.Close())
	}
	return err
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	job := func() error {
		return dial.Readers(ctx, sink, 1, func(ctx context.Context, push func([]*event.Event) error) {
			err := (&run{input: in, push: push}).do(ctx)
			if ctx.Err() != nil {
				return
			}
			in.SetTrouble(err)
			if err != nil {
				in.log.Error("the search failed", "error", err)
			}
		})
	}
	if in.when == nil {
		return job()
	}
	return in.when.Run(ctx, job)
}

// run is one execution of the query.
type run struct {
	*input
	push    func([]*event.Event) error
	query   *event.Object
	tracked *mark.Run // nil without tracking_field

	mu sync.Mutex
	// reached is the greatest of the slices' last values, and partial why some results are missing.
	reached event.Value
	partial error
}

func (r *run) do(ctx context.Context) (err error) {
	if r.esql {
		return r.table(ctx)
	}
	var last event.Value
	if r.mark != nil {
		r.tracked, last = r.mark.Begin()
		defer func() {
			if err != nil {
				r.reached = event.Null()
			}
			r.mark.End(r.tracked, r.reached)
		}()
	}
	if r.query, err = r.body(last); err != nil {
		return err
	}
	if r.ResponseType == "aggregations" {
		err = r.aggregate(ctx)
	} else {
		err = r.hits(ctx)
	}
	return cmp.Or(err, r.partial)
}

// retry calls attempt until it succeeds, or each host has been tried and the retries are spent.
func (in *input) retry(ctx context.Context, attempt func() error) error {
	pause := backoff.Retry{First: 100 * time.Millisecond, Most: 2 * time.Second}
	for left := len(in.nodes) + in.Retries - 1; ; left-- {
		err := attempt()
		if err == nil || left == 0 || !pause.Wait(ctx.Done()) {
			return err
		}
		in.log.Warn("trying again", "error", err)
	}
}

// replyFactor is about the memory of a reply and its values, over the size of its text.
const replyFactor = 3

// request makes one request, and calls use with the reply, whose memory is charged until then.
func (in *input) request(ctx context.Context, method, target string, body *event.Object, use func(reply event.Value) error) error {
	if err := in.memory.Reserve(ctx, 0); err != nil {
		return err
	}
	call := elastic.Request{Method: method, Target: target}
	if body != nil {
		call.Body = body.Value().AppendJSON(nil)
	}
	ctx, cancel := context.WithTimeout(ctx, in.RequestTimeout)
	defer cancel()
	failures := in.failures.Load()
	text, err := in.nodes[failures%uint64(len(in.nodes))].Do(ctx, call, nil)
	if err != nil {
		in.failures.CompareAndSwap(failures, failures+1)
		return err
	}
	in.memory.Charge(replyFactor * len(text))
	defer in.memory.Release(replyFactor * len(text))
	reply, err := in.limits.JSON(false).Parse(new(event.Arena), textview.Of(text))
	if err != nil {
		return fmt.Errorf("cannot read the reply; if it is too large, lower size: %w", err)
	}
	return use(reply)
}

// post is request with retries.
func (in *input) post(ctx context.Context, target string, body *event.Object, use func(reply event.Value) error) error {
	return in.retry(ctx, func() error { return in.request(ctx, http.MethodPost, target, body, use) })
}

// below returns the path of an API of the indices.
func (in *input) below(api string) string {
	return "/" + url.PathEscape(cmp.Or(in.Index, "_all")) + api
}

// object returns the fields of base, which may be nil, with more of them set.
func object(base *event.Object, more ...event.Field) *event.Object {
	o := new(event.Object)
	for _, fields := range [][]event.Field{base.Fields(), more} {
		for _, f := range fields {
			o.Set(nil, f.Key, f.Value)
		}
	}
	return o
}

func field(key string, v event.Value) event.Field { return event.Field{Key: key, Value: v} }

func (r *run) aggregate(ctx context.Context) error {
	return r.post(ctx, r.below("/_search?size=0"), r.query, func(reply event.Value) error {
		r.notePartial(reply)
		_, err := r.emit([]event.Value{reply}, r.documentAt("aggregations"))
		return err
	})
}

func (r *run) table(ctx context.Context) error {
	return r.post(ctx, "/_query?format=json&drop_null_columns=true", object(nil, field("query", event.String(r.Query))), func(reply event.Value) error {
		r.notePartial(reply)
		rows, err := elastic.Rows(reply)
		if err == nil {
			_, err = r.emit(rows, r.addRow)
		}
		return err
	})
}

// notePartial makes the run fail, once it has pushed what there is, if the reply lacks results.
func (r *run) notePartial(reply event.Value) {
	shards := elastic.Dig(reply, "_shards")
	r.mu.Lock()
	defer r.mu.Unlock()
	if elastic.Dig(shards, "failed").Float() > 0 {
		r.partial = fmt.Errorf("some shards gave no results: %.500s", elastic.Dig(shards, "failures").AppendJSON(nil))
	} else if elastic.Dig(reply, "timed_out").Bool() || elastic.Dig(reply, "is_partial").Bool() {
		r.partial = errors.New("the server gave only a part of the results")
	}
}
