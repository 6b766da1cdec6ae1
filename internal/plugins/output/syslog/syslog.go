// Package syslog is the output that sends events to a syslog server.
package syslog

import (
	"context"
	_ "embed"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Host              string         `opt:"host,required" help:"The server."`
	Port              int            `opt:"port,required" min:"1" max:"65535" help:"The server's port."`
	Protocol          string         `opt:"protocol" default:"udp" enum:"udp,tcp,ssl-tcp" help:"The transport."`
	RFC               string         `opt:"rfc" default:"rfc3164" enum:"rfc3164,rfc5424" help:"The format of each line."`
	Message           event.Template `opt:"message" default:"%{message}" help:"The text of each line, unless a codec other than plain, or one with a format, is given."`
	Codec             plugin.Codec   `opt:"codec" default:"plain" help:"How the text of each line is written."`
	UseLabels         bool           `opt:"use_labels" default:"true" help:"Take the priority from facility and severity. Otherwise it comes from priority."`
	Facility          event.Template `opt:"facility" default:"user-level" help:"The facility's label, such as daemon or local0. An unknown one is user-level."`
	Severity          event.Template `opt:"severity" default:"notice" help:"The severity's label, from emergency to debug. An unknown one is notice."`
	Priority          event.Template `opt:"priority" default:"%{syslog_pri}" help:"The priority, from 0 to 191. Anything else is 13."`
	Sourcehost        event.Template `opt:"sourcehost" default:"%{host}" help:"The host name in each line."`
	Appname           event.Template `opt:"appname" default:"LOGSTASH" help:"The program name in each line."`
	Procid            event.Template `opt:"procid" default:"-" help:"The process id in each line."`
	Msgid             event.Template `opt:"msgid" default:"-" help:"The message id, for rfc5424."`
	StructuredData    event.Template `opt:"structured_data" help:"The structured data with its brackets, for rfc5424."`
	ReconnectInterval time.Duration  `opt:"reconnect_interval" default:"1" min:"0" help:"The longest wait between attempts."`
	TLS
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("syslog", doc, newOutput) }

type output struct {
	Options
	*dial.Feed
	text dial.Encoder
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	if o.RFC == "rfc3164" && o.StructuredData.String() != "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("structured_data"), "rfc3164 has no structured data").Hintf("set rfc to rfc5424")
	}
	if n := slices.Index(facilities, o.Facility.String()); o.UseLabels && standardFacility(n) != n {
		env.Warnf(plugin.CodeSuspicious, env.At("facility"), "as in Logstash, %s is sent as facility %d, though servers know it as %d", o.Facility, n, standardFacility(n)).
			Hintf("for the standard number, set use_labels to false and priority to %d plus the severity", standardFacility(n)<<3)
	}
	dialer := &dial.Dialer{Network: "tcp", Addresses: dial.Addresses(env, "host", o.Port, o.Host), TLS: o.config(env, o.Protocol)}
	if o.Protocol == "udp" {
		dialer.Network = "udp"
	}
	out := &output{Options: o, Feed: dial.NewFeed(dialer), text: o.Codec.Encode}
	if isBarePlain(graph.Find(load.SiteOf(env).Vertex.Options, "codec")) {
		out.text = o.Message.Append
	}
	return out, nil
}

// isBarePlain reports whether the codec is plain with no format, which gives way to message.
func isBarePlain(codec *graph.Entry) bool {
	if codec == nil {
		return true
	}
	if block := codec.Value.Entries; len(block) == 1 {
		return block[0].Key == "plain" && graph.Find(block[0].Value.Entries, "format") == nil
	}
	return codec.Value.Text == "plain"
}

func (o *output) Policy() plugin.Policy {
	p := o.Feed.Policy()
	p.MaxBackoff = o.ReconnectInterval
	return p
}

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	f := &formatter{output: o}
	if o.Protocol != "udp" {
		return o.SendStream(ctx, f.line, events, r)
	}
	one := make([][]byte, 1)
	return o.SendDatagrams(ctx, func(e *event.Event) (_ [][]byte, err error) {
		one[0], err = f.line(one[0][:0], e)
		return one, err
	}, events, r)
}
