// Package splunkhec is the output that sends events to Splunk's HTTP Event Collector.
package splunkhec

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	URL   string        `opt:"url,required" help:"The collector. Without a path it gets /services/collector/event."`
	Token plugin.Secret `opt:"token" help:"The collector's token. It is needed unless user is set."`

	Index      []string                   `opt:"index" help:"The index, which may be a template. Of several, the first whose fields the event has counts."`
	Source     []string                   `opt:"source" help:"The source, chosen like index."`
	Sourcetype []string                   `opt:"sourcetype" help:"The source type, chosen like index."`
	Host       []string                   `opt:"host" help:"The host, chosen like index."`
	Fields     plugin.Map[string, string] `opt:"fields" help:"Indexed fields, as names and templates. A template that is one field keeps its type."`
	Event      string                     `opt:"event" help:"A template of what to send as the event. Without it, or if a field is missing, the whole event is sent."`
	Envelope   bool                       `opt:"envelope,advanced" default:"true" help:"With false, each event is sent as it is, and has to hold the collector's own keys, such as event and time."`
	FindTime   bool                       `opt:"auto_extract_timestamp,advanced" help:"Sends no time, and has Splunk find one in the event."`
	pick.Syntax

	Ack        bool          `opt:"indexer_acknowledgement" help:"Counts events as delivered only once Splunk says that they are indexed. The token needs it switched on too."`
	AckTimeout time.Duration `opt:"ack_timeout,advanced" default:"300" min:"0" help:"How long to wait for that, before the events are sent again."`
	Channel    string        `opt:"channel,advanced" help:"The GUID of the channel. With indexer_acknowledgement, the default is a random one."`
	BatchSize  plugin.Size   `opt:"batch_size,advanced" default:"1000000" min:"1" help:"The most bytes in a request, unless it has only one event."`
	httpclient.EndpointOptions
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("splunk_hec", doc, newOutput) }

const channelHeader = "X-Splunk-Request-Channel"

type output struct {
	*httpclient.Endpoint
	opts   Options
	format format
	acks   *acks // nil without indexer acknowledgement
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	out := &output{Endpoint: o.Endpoint(env, o.URL, "/services/collector/event"), opts: o, format: newFormat(o, env)}
	switch {
	case o.User != "":
	case o.Token == "":
		env.Errorf(plugin.CodeMissingOption, env.At("token"), "the collector needs a token").Hintf("set token, or user and password")
	default:
		token := strings.TrimPrefix(strings.TrimSpace(string(o.Token)), "Splunk ")
		out.Header.Set("Authorization", "Splunk "+httpclient.HeaderValue(token))
	}
	if o.Channel != "" {
		out.Header.Set(channelHeader, httpclient.HeaderValue(o.Channel))
	}
	if o.Ack {
		out.acks = newAcks(out.Endpoint, o, env)
	}
	if o.FindTime {
		query := out.URL.Query()
		query.Set("auto_extract_timestamp", "true")
		out.URL.RawQuery = query.Encode()
	}
	return out, nil
}

// Policy leaves the deadline to request_timeout and ack_timeout.
func (out *output) Policy() plugin.Policy { return plugin.Policy{Timeout: -1} }

func (out *output) Send(ctx context.Context, events []*event.Event, _ *plugin.Results) error {
	if len(events) == 0 {
		return nil
	}
	body := headroom.Grow(make([]byte, 0, min(512*len(events), int(out.opts.BatchSize))), events[0])
	for _, e := range events {
		body = append(out.format.append(body, e), '\n')
		if len(events) > 1 && len(body) > int(out.opts.BatchSize) {
			return plugin.ErrTooLarge
		}
	}
	if out.acks != nil {
		return out.acks.confirm(ctx, func(channel http.Header) (*int64, error) { return out.post(ctx, channel, body) })
	}
	_, err := out.post(ctx, nil, body)
	return err
}

// The codes of the collector's answers that need more than their status.
const (
	codeInvalidFormat = 6
	codeWrongIndex    = 7
	codeBusy          = 9
	codeNoEvent       = 12
	codeBlankEvent    = 13
	codeBadFields     = 15
)

// post returns the outcome of a request, and the id of its acknowledgement if it has one.
func (out *output) post(ctx context.Context, header http.Header, body []byte) (ackID *int64, err error) {
	response, err := out.Post(ctx, header, body)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Code  int    `json:"code"`
		AckID *int64 `json:"ackId"`
	}
	_ = json.Unmarshal(response.Body, &answer) // a proxy may have answered, and then the status decides
	switch answer.Code {
	case codeInvalidFormat, codeNoEvent, codeBlankEvent, codeBadFields:
		return nil, plugin.Divisible(response.Err())
	case codeWrongIndex:
		if out.format.eventChoosesIndex {
			return nil, plugin.Divisible(response.Err())
		}
	case codeBusy:
		return nil, plugin.Throttled(response.Err(), httpclient.RetryAfter(response.Header))
	}
	return answer.AckID, response.Blameless()
}
