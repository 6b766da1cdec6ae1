// Package bulk is the output that writes to the bulk API of Elasticsearch and OpenSearch.
package bulk

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// Config is the shared options, and what differs between the two outputs.
type Config struct {
	Options
	Nodes []*elastic.Node
	// Compression is the gzip level; 0 means none.
	Compression int
	// RequestBytes is the size, before compression, past which a batch takes a further request.
	RequestBytes int
	// FullReplies is for a server that cannot be asked to leave out what we do not read.
	FullReplies bool
	// Controls lets an event's @metadata choose what the options leave open.
	Controls bool
	// RejectUnfilled dead-letters an event that lacks a field of the index's name.
	RejectUnfilled bool
	// DeadStatuses are further statuses of an item that dead-letter it, and DropTypes are the
	// types of error for which it is passed over.
	DeadStatuses []int
	DropTypes    []string
	// Stream is set for a data stream, and Lifecycle for a rollover alias. Never both.
	Stream    *Stream
	Lifecycle *Lifecycle
	// Records, if set, encodes the events in place of the options.
	Records *Records
	// TemplateAPI is "legacy", "composable", or "auto" to go by the server.
	TemplateAPI string
	// Priority is that of the built-in template, in the composable form.
	Priority int
	// Assumed, if set, is the server whenever it declines to say what it is.
	Assumed *Server
	// Monitored asks the server for its cluster's id even if nothing else needs to know the server.
	Monitored bool
}

// cluster is what the hosts of one output share.
type cluster struct {
	Config
	env      *plugin.Env
	template event.Value // the user's, or null
	target   string
	header   http.Header
	plan     atomic.Pointer[plan] // nil until a host has set the cluster up
	passed   notice.Limiter
}

// New returns the output, or nil if a problem went to env.
func New(c Config, env *plugin.Env) plugin.Output {
	c.check(env)
	if !env.IsSet("index") {
		c.Index = event.ParseTemplate(DefaultIndex(env))
	}
	shared := &cluster{Config: c, env: env, template: readTemplate(&c.Options, env), target: c.bulkTarget()}
	shared.header = http.Header{"Content-Type": {"application/x-ndjson"}}
	if c.Compression > 0 {
		shared.header.Set("Content-Encoding", "gzip")
	}
	if len(c.Nodes) == 0 {
		return nil
	}
	hosts := make([]*host, len(c.Nodes))
	for i, n := range c.Nodes {
		if len(c.Parameters) > 0 {
			query := n.URL.Query()
			for _, p := range c.Parameters {
				query[p.Key] = p.Value
			}
			n.URL.RawQuery = query.Encode()
		}
		if c.Path != "" && n.URL.Path == c.prefix() {
			n.URL.Path = "" // it is said twice
		}
		hosts[i] = &host{cluster: shared, node: n, settingUp: make(chan struct{}, 1)}
	}
	return balance(hosts, env)
}

// prefix returns the option path with a slash before it and none after.
func (c *Config) prefix() string { return strings.TrimSuffix(path.Clean("/"+c.Path), "/") }

func (c *Config) bulkTarget() string {
	target := c.prefix() + "/_bulk"
	if c.BulkPath != "" {
		target = "/" + strings.TrimLeft(c.BulkPath, "/")
	}
	if c.FullReplies || strings.Contains(target, "filter_path=") {
		return target
	}
	target, query, _ := strings.Cut(target, "?")
	return target + "?" + strings.TrimPrefix(query+"&filter_path="+url.QueryEscape("errors,items.*.error,items.*.status"), "&")
}

// host is the output for one node.
type host struct {
	*cluster
	node      *elastic.Node
	settingUp chan struct{} // a lock that a deadline can stop waiting for
}

func (h *host) Policy() plugin.Policy {
	return plugin.Policy{
		Timeout: cmp.Or(h.Timeout, -1), FirstBackoff: h.RetryInitialInterval, MaxBackoff: max(h.RetryMaxInterval, h.RetryInitialInterval),
	}
}

func (h *host) Close() error { return h.node.Close() }

// ClusterUUID returns the id of the cluster, or "" until the first batch has been sent.
func (c *cluster) ClusterUUID() string {
	if p := c.plan.Load(); p != nil {
		return p.clusterUUID
	}
	return ""
}

// request holds the buffers of one attempt.
type request struct {
	encoder
	zipped bytes.Buffer
	reply  []byte
	sent   []item
}

// item is one event in the body of a request.
type item struct {
	event int // its place in the batch
	// chosen is where the body has the name of the index. It is empty if the config alone gave it.
	chosen span
}

type span struct{ start, end int }

var requests = sync.Pool{New: func() any { return new(request) }}

const maxPooledBody = 24 << 20

func (h *host) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	if len(events) == 0 {
		return nil
	}
	p, err := h.ready(ctx)
	if err != nil {
		return throttled(err)
	}
	q := requests.Get().(*request)
	for next := 0; next < len(events); {
		first := next
		next = q.fill(p, events, first, r)
		if len(q.sent) == 0 {
			continue
		}
		if err := h.post(ctx, q, r); err != nil {
			for i := range first {
				r.Set(i, r.Outcome(i, nil))
			}
			return err // q is not reused: the transport may still be reading it
		}
	}
	if cap(q.body) <= maxPooledBody {
		requests.Put(q)
	}
	return nil
}

// fill encodes events from index i on until the request is full, and returns where it stopped.
func (q *request) fill(p *plan, events []*event.Event, i int, r *plugin.Results) int {
	q.body, q.sent = headroom.Grow(q.body[:0], events[i]), q.sent[:0]
	for ; i < len(events); i++ {
		start := len(q.body)
		if err := q.encode(p, events[i]); err != nil {
			q.body = q.body[:start]
			r.Set(i, plugin.Rejected(err))
			continue
		}
		if len(q.body) > p.RequestBytes && start > 0 {
			q.body = q.body[:start]
			break
		}
		q.sent = append(q.sent, item{i, q.chosen})
	}
	return i
}

func (h *host) post(ctx context.Context, q *request, r *plugin.Results) (err error) {
	call := elastic.Request{Method: http.MethodPost, Target: h.target, Header: h.header, Body: q.body}
	if h.Compression > 0 {
		call.Body = httpclient.Gzip(&q.zipped, q.body, h.Compression)
	}
	if q.reply, err = h.node.Do(ctx, call, q.reply[:0]); err != nil {
		return q.refused(err, r)
	}
	return h.readReply(q, r)
}
