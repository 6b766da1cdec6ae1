// Package clickhouse is the output that inserts events into a ClickHouse table.
package clickhouse

import (
	"context"
	_ "embed"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	URL         string                           `opt:"url,required" help:"The server's HTTP interface, such as http://clickhouse:8123."`
	Table       string                           `opt:"table,required" help:"The table. Without the option database, it may be written as database.table."`
	Database    string                           `opt:"database" help:"The database. Default: the user's own."`
	Mapping     *plugin.Map[string, event.Value] `opt:"mapping" help:"Columns and their templates, in place of the event's own fields. A template that is one field keeps its type."`
	SkipUnknown bool                             `opt:"skip_unknown_fields" default:"true" help:"Leaves out fields that have no column. With false, an event with one is dead-lettered."`
	Settings    plugin.Map[string, string]       `opt:"settings" help:"ClickHouse's settings for each insert, such as async_insert."`
	httpclient.EndpointOptions
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("clickhouse", doc, newOutput) }

type output struct {
	*httpclient.Endpoint
	mapping *pick.Mapping // nil for the whole event
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	if !env.IsSet("socket_timeout") {
		o.SocketTimeout = 0 // the server is silent while it writes, and giving up then would store the rows twice
	}
	out := &output{Endpoint: o.Endpoint(env, o.URL, "/")}
	if o.Mapping != nil {
		out.mapping = pick.NewMapping(*o.Mapping, true)
	}
	if o.Table == "" || strings.Contains(o.Table+o.Database, "%{") {
		env.Errorf(plugin.CodeInvalidOption, env.At("table"), "table takes the name of one table").Hintf("for several, use an output for each, inside conditionals")
	}
	query := out.URL.Query()
	query.Set("query", "INSERT INTO "+o.quotedTable()+" FORMAT JSONEachRow")
	query.Set("date_time_input_format", "best_effort")
	query.Set("input_format_skip_unknown_fields", "0")
	if o.SkipUnknown {
		query.Set("input_format_skip_unknown_fields", "1")
	}
	for _, setting := range o.Settings {
		query.Set(setting.Key, setting.Value)
	}
	if wait := query.Get("wait_for_async_insert"); wait == "0" || wait == "false" {
		env.Warnf(plugin.CodeSuspicious, env.Within("settings", "wait_for_async_insert"), "without wait_for_async_insert, ClickHouse answers before it has stored the rows, and may lose them").
			Hintf("remove the setting")
	}
	out.URL.RawQuery = query.Encode()
	out.Header.Set("Content-Type", "application/x-ndjson")
	return out, nil
}

func (o Options) quotedTable() string {
	if o.Database != "" {
		return quote(o.Database) + "." + quote(o.Table)
	}
	if database, table, found := strings.Cut(o.Table, "."); found {
		return quote(database) + "." + quote(table)
	}
	return quote(o.Table)
}

func quote(name string) string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
}

// Policy leaves the deadline to request_timeout.
func (out *output) Policy() plugin.Policy { return plugin.Policy{Timeout: -1} }

func (out *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	body := make([]byte, 0, 512*len(events))
	if len(events) == 1 {
		body = headroom.Grow(body, events[0])
	}
	for i, e := range events {
		if out.mapping == nil {
			body = append(e.AppendJSON(body), '\n')
			continue
		}
		row, err := out.mapping.Fill(e)
		if err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		body = append(row.AppendJSON(body), '\n')
	}
	if len(body) == 0 {
		return nil
	}
	response, err := out.Post(ctx, nil, body)
	if err != nil {
		return err
	}
	return outcome(response)
}
