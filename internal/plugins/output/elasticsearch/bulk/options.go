package bulk

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Options are the options that both outputs have.
type Options struct {
	Index           event.Template `opt:"index" help:"The index to write to. The default is logstash-%{+yyyy.MM.dd}, or with ECS ecs-logstash-%{+yyyy.MM.dd}."`
	Action          event.Template `opt:"action" default:"index" help:"index, create, update or delete, or a template that gives one of them."`
	DocumentID      event.Template `opt:"document_id" help:"The document's id. With one, an event that is sent twice is stored once."`
	Pipeline        event.Template `opt:"pipeline" help:"The ingest pipeline. Empty text means none."`
	Routing         event.Template `opt:"routing,advanced" help:"The value that picks the document's shard."`
	Version         event.Template `opt:"version,advanced" help:"The document's version, a whole number."`
	VersionType     string         `opt:"version_type,advanced" enum:"internal,external,external_gt,external_gte,force" help:"How versions are compared."`
	Parent          event.Template `opt:"parent,advanced" help:"The id of a child document's parent. It needs join_field."`
	JoinField       event.Path     `opt:"join_field,advanced" help:"The field that names a child document's relation."`
	DocumentType    event.Template `opt:"document_type,advanced" alias:"index_type" deprecated:"it is sent only to Elasticsearch 7 and OpenSearch 1; later servers have no types" help:"The mapping type."`
	DocAsUpsert     bool           `opt:"doc_as_upsert" default:"false" help:"For update: store the event if the document does not exist."`
	Upsert          event.Template `opt:"upsert,advanced" help:"For update: a JSON object to store if the document does not exist."`
	Script          event.Template `opt:"script,advanced" help:"For update: the script that changes the document, or the id of a stored one."`
	ScriptType      string         `opt:"script_type,advanced" default:"inline" enum:"inline,indexed,file" help:"inline, or indexed for a stored script. No supported server has file scripts."`
	ScriptLang      string         `opt:"script_lang,advanced" default:"painless" help:"The language of an inline script."`
	ScriptVarName   string         `opt:"script_var_name,advanced" default:"event" help:"The parameter under which a script finds the event."`
	ScriptedUpsert  bool           `opt:"scripted_upsert,advanced" default:"false" help:"Run the script also if the document does not exist."`
	RetryOnConflict int            `opt:"retry_on_conflict,advanced" default:"1" min:"0" help:"How often the server repeats an update that met another."`

	ManageTemplate    bool        `opt:"manage_template" default:"true" help:"Install an index template before the first event is sent."`
	Template          plugin.File `opt:"template" help:"A JSON file with the template to install, in place of the built-in one."`
	TemplateName      string      `opt:"template_name" help:"The template's name: by default logstash, or with ECS ecs-logstash."`
	TemplateOverwrite bool        `opt:"template_overwrite" default:"false" help:"Replace a template of that name."`

	Path                 string                       `opt:"path,advanced" help:"The path below which a proxy serves the cluster."`
	BulkPath             string                       `opt:"bulk_path,advanced" help:"The path of bulk requests, in place of path and /_bulk."`
	Parameters           plugin.Map[string, []string] `opt:"parameters,advanced" help:"Query parameters for every request."`
	Timeout              time.Duration                `opt:"timeout" default:"60" min:"0" help:"The deadline of one attempt; 0 means none."`
	RetryInitialInterval time.Duration                `opt:"retry_initial_interval,advanced" default:"2" min:"0" help:"The first wait before events are sent again."`
	RetryMaxInterval     time.Duration                `opt:"retry_max_interval,advanced" default:"64" min:"0" help:"The longest wait before events are sent again."`
	SilenceErrors        []string                     `opt:"silence_errors_in_log,advanced" alias:"failure_type_logging_whitelist" help:"Types of error not to log when an event is passed over, such as version_conflict_engine_exception."`

	Sniffing                bool     `opt:"sniffing,advanced" default:"false" help:"Has no effect: events go only to the nodes in hosts."`
	SniffingDelay           struct{} `opt:"sniffing_delay" ignored:"events go only to the nodes in hosts"`
	SniffingPath            struct{} `opt:"sniffing_path" ignored:"events go only to the nodes in hosts"`
	HealthcheckPath         struct{} `opt:"healthcheck_path" ignored:"a host is probed with a bulk request"`
	ResurrectDelay          struct{} `opt:"resurrect_delay" ignored:"a host that failed is probed after 1 s, doubling to 30 s"`
	PoolMax                 struct{} `opt:"pool_max" ignored:"there is one connection for each batch in flight"`
	PoolMaxPerRoute         struct{} `opt:"pool_max_per_route" ignored:"there is one connection for each batch in flight"`
	ValidateAfterInactivity struct{} `opt:"validate_after_inactivity" ignored:"a connection that the server closes is noticed at once"`
	FlushSize               struct{} `opt:"flush_size" ignored:"Logstash removed it; use pipeline.batch.size"`
	IdleFlushTime           struct{} `opt:"idle_flush_time" ignored:"Logstash removed it; use pipeline.batch.delay"`
	Cluster                 struct{} `opt:"cluster" ignored:"Logstash removed it; the hosts decide the cluster"`
	Protocol                string   `opt:"protocol,advanced" enum:"http" deprecated:"remove it" help:"Only HTTP is spoken: name the nodes' HTTP ports in hosts."`
	Port                    struct{} `opt:"port" refused:"Logstash removed it; write host:port in hosts"`
}

func isAction(text string) bool {
	return text == "index" || text == "create" || text == "update" || text == "delete"
}

// DefaultName returns the stem of the default index, template and rollover alias.
func DefaultName(env *plugin.Env) string { return env.Pick("logstash", "ecs-logstash") }

// DefaultIndex returns the index of an output that names none.
func DefaultIndex(env *plugin.Env) string { return DefaultName(env) + "-%{+yyyy.MM.dd}" }

func (o *Options) check(env *plugin.Env) {
	fail := func(option, message string) *plugin.Problem {
		return env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s", message)
	}
	action, external := o.Action.String(), strings.HasPrefix(o.VersionType, "external")
	if o.Action.IsStatic() && !isAction(action) {
		fail("action", "action takes index, create, update, delete or a template").
			Hintf("%s", spelling.Hint(action, []string{"index", "create", "update", "delete"}, "an upsert is update with doc_as_upsert"))
	}
	if action == "update" && o.DocumentID.String() == "" {
		fail("action", "the action update needs document_id")
	}
	if external && o.Version.String() == "" {
		fail("version_type", "an external version_type needs version")
	}
	if external && slices.Contains([]string{"create", "update"}, action) {
		fail("version_type", "the action "+action+" takes no external version")
	}
	if o.DocAsUpsert && o.ScriptedUpsert {
		fail("scripted_upsert", "doc_as_upsert and scripted_upsert exclude each other")
	}
	if o.ScriptType == "file" {
		fail("script_type", "no supported server has file scripts").Hintf("store the script, and set script_type to indexed")
	}
	if o.Parent.String() != "" && o.JoinField.IsZero() {
		fail("parent", "parent needs join_field").Hintf("no supported server has parents without a join field")
	}
	if o.Sniffing {
		env.Warnf(plugin.CodeIgnored, env.At("sniffing"), "the option sniffing is ignored").Hintf("events go only to the nodes in hosts, so list them all")
	}
}
