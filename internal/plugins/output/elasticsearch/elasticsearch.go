// Package elasticsearch is the output that writes to Elasticsearch.
package elasticsearch

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/output/elasticsearch/bulk"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	elastic.Connection
	elastic.Cloud
	elastic.Auth
	bulk.Options
	TemplateAPI string `opt:"template_api,advanced" default:"auto" enum:"auto,legacy,composable" help:"The kind of template. auto is legacy for Elasticsearch 7, and composable from 8 on."`

	DataStream            string `opt:"data_stream" enum:"true,false,auto" help:"Whether to write to a data stream. If it is not set: yes, when ECS is on and no option concerns indices."`
	DataStreamType        string `opt:"data_stream_type" default:"logs" enum:"logs,metrics,synthetics,traces" help:"The first part of the stream's name."`
	DataStreamDataset     string `opt:"data_stream_dataset" default:"generic" help:"The second part of the stream's name."`
	DataStreamNamespace   string `opt:"data_stream_namespace" default:"default" help:"The last part of the stream's name."`
	DataStreamAutoRouting bool   `opt:"data_stream_auto_routing,advanced" default:"true" help:"Let an event's data_stream fields replace those parts."`
	DataStreamSyncFields  bool   `opt:"data_stream_sync_fields,advanced" default:"true" help:"Make each document's data_stream fields agree with its stream's name."`

	ILMEnabled       string `opt:"ilm_enabled" default:"auto" enum:"true,false,auto" help:"Write through a rollover alias, unless index is set and ilm_rollover_alias is not. auto does so if the server can."`
	ILMRolloverAlias string `opt:"ilm_rollover_alias" help:"The alias: by default logstash, or with ECS ecs-logstash."`
	ILMPattern       string `opt:"ilm_pattern,advanced" default:"{now/d}-000001" help:"What follows the alias in the name of its first index."`
	ILMPolicy        string `opt:"ilm_policy" default:"logstash-policy" help:"The lifecycle policy. Any but the default must exist already."`

	CompressionLevel int      `opt:"compression_level" default:"1" min:"0" max:"9" help:"The gzip level of requests; 0 means none."`
	HTTPCompression  bool     `opt:"http_compression,advanced" default:"true" deprecated:"write compression_level" help:"false is compression_level 0."`
	DLQCustomCodes   []int    `opt:"dlq_custom_codes,advanced" min:"300" max:"599" help:"Statuses of an item that dead-letter it, besides 400 and 404."`
	DLQOnUnfilled    bool     `opt:"dlq_on_failed_indexname_interpolation,advanced" default:"true" help:"Dead-letter an event that lacks a field which index names."`
	DropErrorTypes   []string `opt:"drop_error_types,advanced" help:"Types of error for which an event is passed over, not retried or dead-lettered."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineOutput("elasticsearch", doc, newOutput).With(plugin.Forgets)
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	c := bulk.Config{
		Options: o.Options, Nodes: o.Nodes(env, o.Cloud), Compression: o.CompressionLevel, RequestBytes: 20 << 20,
		Controls: true, RejectUnfilled: o.DLQOnUnfilled, DeadStatuses: o.DLQCustomCodes, DropTypes: o.DropErrorTypes,
		TemplateAPI: o.TemplateAPI, Priority: 200, Monitored: true, Stream: o.stream(env),
	}
	c.FullReplies = o.Authenticate(env, c.Nodes)
	if env.IsSet("http_compression") && env.IsSet("compression_level") {
		env.Errorf(plugin.CodeInvalidOption, env.At("http_compression"), "http_compression and compression_level are both set").Hintf("keep only compression_level")
	} else if !o.HTTPCompression {
		c.Compression = 0
	}
	if c.Stream != nil {
		c.ManageTemplate = false
	} else {
		c.Lifecycle = o.lifecycle(env)
	}
	return bulk.New(c, env), nil
}

// stream decides, as Logstash does, whether events go to a data stream.
func (o *Options) stream(env *plugin.Env) *bulk.Stream {
	obstacle := o.indexOption(env)
	switch {
	case o.DataStream == "true" && obstacle != "":
		env.Errorf(plugin.CodeInvalidOption, env.At(obstacle), "%s does not apply to a data stream", obstacle).Hintf("remove it, or set data_stream to false")
	case o.DataStream == "true" && !env.ECS():
		env.Errorf(plugin.CodeInvalidOption, env.At("data_stream"), "a data stream needs ECS").Hintf("set ecs_compatibility to v8")
	case o.DataStream == "true", o.DataStream == "" && obstacle == "" && env.ECS():
		for _, part := range [][2]string{{"data_stream_dataset", o.DataStreamDataset}, {"data_stream_namespace", o.DataStreamNamespace}} {
			if option, text := part[0], part[1]; text == "" || len(text) > 100 || strings.ContainsAny(text, `\/*?"<>| ,#:`) {
				env.Errorf(plugin.CodeInvalidOption, env.At(option), `%s takes 1 to 100 bytes, with no space and none of \/*?"<>|,#:`, option)
			}
		}
		parts := [3]string{o.DataStreamType, o.DataStreamDataset, o.DataStreamNamespace}
		return bulk.NewStream(parts, o.DataStreamAutoRouting, o.DataStreamSyncFields)
	default:
		if option := firstSet(env, "data_stream_"); option != "" {
			env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s is set, but this output does not write to a data stream", option).
				Hintf("set data_stream to true, or remove %s", option)
		} else if o.DataStream == "auto" && obstacle == "" && env.ECS() {
			env.Warnf(plugin.CodeSuspicious, env.At("data_stream"), "as in Logstash, writing out data_stream auto turns data streams off").Hintf("write true or false")
		}
	}
	return nil
}

// indexOption returns an option that rules out a data stream, if one is set.
func (o *Options) indexOption(env *plugin.Env) string {
	switch {
	case env.IsSet("action") && o.Action.String() != "create":
		return "action"
	case env.IsSet("manage_template") && o.ManageTemplate:
		return "manage_template"
	}
	return firstSet(env, "index", "document_type", "template", "version", "parent", "join_field", "upsert", "doc_as_upsert", "script", "retry_on_conflict", "ilm_")
}

// firstSet returns the first option that is written and starts with one of the prefixes.
func firstSet(env *plugin.Env, prefixes ...string) string {
	for _, option := range load.Describe[Options]() {
		if env.IsSet(option.Name) && slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(option.Name, p) }) {
			return option.Name
		}
	}
	return ""
}

func (o *Options) lifecycle(env *plugin.Env) *bulk.Lifecycle {
	alias := cmp.Or(o.ILMRolloverAlias, bulk.DefaultName(env))
	ownIndex := env.IsSet("index") && o.Index.String() != bulk.DefaultIndex(env)
	if o.ILMEnabled == "false" || ownIndex && alias == bulk.DefaultName(env) {
		return nil
	}
	if ownIndex {
		env.Warnf(plugin.CodeIgnored, env.At("index"), "index has no effect, because events go to the rollover alias %s", alias)
	}
	if strings.Contains(alias, "%{") {
		env.Errorf(plugin.CodeInvalidOption, env.At("ilm_rollover_alias"), "ilm_rollover_alias cannot be a template").Hintf("write one output for each alias, or use a data stream")
	}
	return &bulk.Lifecycle{Alias: alias, Pattern: o.ILMPattern, Policy: o.ILMPolicy, Required: o.ILMEnabled == "true"}
}
