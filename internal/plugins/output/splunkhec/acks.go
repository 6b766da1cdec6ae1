package splunkhec

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// The wait between two questions about an acknowledgement doubles from firstPoll to slowestPoll.
const (
	firstPoll   = 100 * time.Millisecond
	slowestPoll = 5 * time.Second
)

// acks waits for indexer acknowledgements. It is safe for concurrent use.
type acks struct {
	endpoint httpclient.Endpoint
	timeout  time.Duration
	// random is the header of the channel, or nil if the config names one.
	random   atomic.Pointer[http.Header]
	log      *slog.Logger
	warnings notice.Limiter
}

func newAcks(events *httpclient.Endpoint, o Options, env *plugin.Env) *acks {
	address := *events.URL
	prefix, _, _ := strings.Cut(address.Path, "/services/collector")
	address.Path = prefix + "/services/collector/ack"
	a := &acks{endpoint: *events, timeout: o.AckTimeout, log: env.Log}
	a.endpoint.URL = &address
	if events.Header.Get(channelHeader) == "" {
		a.random.Store(newChannel())
	}
	return a
}

func newChannel() *http.Header { return &http.Header{channelHeader: {uuid.NewString()}} }

// confirm calls post, and returns nil once what that sent is indexed.
func (a *acks) confirm(ctx context.Context, post func(channel http.Header) (ackID *int64, err error)) error {
	var channel http.Header
	current := a.random.Load()
	if current != nil {
		channel = *current
	}
	id, err := post(channel)
	switch {
	case err != nil:
		return err
	case id == nil:
		a.warnings.Warn(a.log, "Splunk took the events but will not acknowledge them; switch on indexer acknowledgement for the token")
		return nil
	}
	err = a.await(ctx, channel, *id)
	if err != nil && current != nil {
		// A collector that has restarted counts from 0 again, so on the old channel one request
		// could get the acknowledgement of another.
		a.random.CompareAndSwap(current, newChannel())
	}
	return err
}

func (a *acks) await(ctx context.Context, channel http.Header, id int64) error {
	deadline := time.Now().Add(a.timeout)
	question := fmt.Appendf(nil, `{"acks":[%d]}`, id)
	polls := backoff.Retry{First: firstPoll, Most: slowestPoll}
	for polls.Wait(ctx.Done()) {
		response, err := a.endpoint.Post(ctx, channel, question)
		if err != nil {
			return fmt.Errorf("asking for the acknowledgement: %w", err)
		}
		var answer struct{ Acks map[int64]bool }
		busy := response.Status == http.StatusServiceUnavailable || response.Status == http.StatusTooManyRequests
		switch {
		case busy:
		case !response.OK() || json.Unmarshal(response.Body, &answer) != nil:
			return fmt.Errorf("asking for the acknowledgement: %w", response.Err())
		case answer.Acks[id]:
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the events were not acknowledged within ack_timeout, %v", a.timeout)
		}
	}
	return ctx.Err()
}
