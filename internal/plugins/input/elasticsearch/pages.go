package elasticsearch

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/elastic"
)

// hits pushes every hit of the query.
func (r *run) hits(ctx context.Context) error {
	api, err := r.searchAPI(ctx)
	if err != nil {
		return err
	}
	if api == "scroll" {
		return r.eachSlice(func(s *slice) error {
			// A page that was lost on its way cannot be asked for again, so a retry starts over.
			return r.retry(ctx, func() error { return s.scroll(ctx) })
		})
	}
	path, idKey := "/_pit", "id"
	if r.openSearch {
		path, idKey = "/_search/point_in_time", "pit_id"
	}
	var pit event.Value
	err = r.post(ctx, r.below(path)+"?keep_alive="+url.QueryEscape(r.KeepAlive), nil, func(reply event.Value) error {
		pit = elastic.Dig(reply, idKey)
		r.notePartial(reply)
		return nil
	})
	if err != nil {
		return err
	}
	defer r.free(ctx, path, idKey, pit)
	return r.eachSlice(func(s *slice) error { return s.searchAfter(ctx, pit) })
}

func (r *run) searchAPI(ctx context.Context) (api string, err error) {
	if r.SearchAPI != "auto" {
		return r.SearchAPI, nil
	}
	api = "scroll"
	err = r.retry(ctx, func() error {
		err := r.request(ctx, http.MethodGet, "/", nil, func(reply event.Value) error {
			if event.ToFloat(elastic.Dig(reply, "version", "number").Text()) >= 8 {
				api = "search_after"
			}
			return nil
		})
		if elastic.Status(err)/100 == 4 {
			return nil // a user who may only search is not told the version, and every version can scroll
		}
		return err
	})
	return api, err
}

// free tells the server that a search is over. If it does not hear, it lets the search expire.
func (r *run) free(ctx context.Context, target, idKey string, id event.Value) {
	if id.IsNull() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := r.request(ctx, http.MethodDelete, target, object(nil, field(idKey, id)), func(event.Value) error { return nil }); err != nil {
		r.log.Debug("cannot end the search", "error", err)
	}
}

// slice is one part of the results, which is read page by page.
type slice struct {
	*run
	body *event.Object
	// last is the tracked field of the last event that had one.
	last event.Value
	done bool
}

func (r *run) eachSlice(read func(*slice) error) error {
	failures := make([]error, max(r.Slices, 1))
	var readers sync.WaitGroup
	for i := range failures {
		s := &slice{run: r, body: object(r.query)}
		if r.Slices > 1 {
			s.body.Set(nil, "slice", object(nil, field("id", event.Int(int64(i))), field("max", event.Int(int64(r.Slices)))).Value())
		}
		readers.Go(func() {
			failures[i] = read(s)
			r.reach(s.last)
		})
	}
	readers.Wait()
	return errors.Join(failures...)
}

// page pushes the hits of a reply, and returns the sort values of the last.
func (s *slice) page(reply event.Value) (after event.Value, err error) {
	found := elastic.Dig(reply, "hits", "hits")
	if found.Kind() != event.KindArray {
		return after, errors.New("the reply is not that of a search")
	}
	s.notePartial(reply)
	hits := found.Items()
	s.done = len(hits) == 0
	if s.done {
		return after, nil
	}
	after = elastic.Dig(hits[len(hits)-1], "sort").Detach()
	last, err := s.emit(hits, s.documentAt("_source"))
	if !last.IsNull() {
		s.last = last
	}
	return after, err
}

func (s *slice) scroll(ctx context.Context) error {
	var id event.Value
	defer func() { s.free(ctx, "/_search/scroll", "scroll_id", id) }()
	take := func(reply event.Value) error {
		id = elastic.Dig(reply, "_scroll_id").Detach()
		_, err := s.page(reply)
		return err
	}
	err := s.request(ctx, http.MethodPost, s.below("/_search")+"?size="+strconv.Itoa(s.Size)+"&scroll="+url.QueryEscape(s.KeepAlive), s.body, take)
	for err == nil && !s.done {
		err = s.request(ctx, http.MethodPost, "/_search/scroll", object(nil, field("scroll", event.String(s.KeepAlive)), field("scroll_id", id)), take)
	}
	return err
}

func (s *slice) searchAfter(ctx context.Context, pit event.Value) (err error) {
	s.body.Set(nil, "sort", s.totalOrder())
	for err == nil && !s.done {
		s.body.Set(nil, "pit", object(nil, field("id", pit), field("keep_alive", event.String(s.KeepAlive))).Value())
		err = s.post(ctx, "/_search?size="+strconv.Itoa(s.Size), s.body, func(reply event.Value) error {
			if renewed := elastic.Dig(reply, "pit_id"); !renewed.IsNull() {
				pit = renewed.Detach()
			}
			after, err := s.page(reply)
			if err != nil || s.done {
				return err
			}
			if after.IsNull() {
				return errors.New("the hits have no sort values to go on from")
			}
			s.body.Set(nil, "search_after", after)
			return nil
		})
	}
	return err
}

// totalOrder returns the query's sort, such that no two hits tie and so none is skipped between
// pages. Elasticsearch sees to that itself once there is a sort.
func (s *slice) totalOrder() event.Value {
	sort, _ := s.body.Get("sort")
	keys := sort.Items()
	if sort.Kind() != event.KindArray && !sort.IsNull() {
		keys = []event.Value{sort}
	}
	switch {
	case s.openSearch:
		return event.Array(slices.Concat(keys, event.Strings("_index", "_id").Items())...)
	case len(keys) == 0:
		return event.Strings("_shard_doc")
	}
	return sort
}
