package loki

import (
	"cmp"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	URL    string   `opt:"url,required" help:"Where to push. Without a path it gets /loki/api/v1/push."`
	Tenant []string `opt:"tenant_id" help:"The tenant, which may be a template. Of several, the first whose fields the event has counts."`

	Labels         plugin.Map[string, string] `opt:"labels" help:"Labels, as names and templates. An event that lacks a field goes without that label."`
	IncludeFields  []event.Path               `opt:"include_fields" help:"Fields that become labels under their own names."`
	LabelsFrom     []event.Path               `opt:"labels_from" help:"Hashes whose entries all become labels, such as [kubernetes][labels]."`
	LabelMap       plugin.File                `opt:"label_map,advanced" help:"A JSON file in the shape of an event, with the name of a label in place of each field that becomes one. Those fields are left out of the line."`
	DefaultJob     string                     `opt:"default_job,advanced" default:"sluice" help:"The label job of an event that has no other, since Loki needs one."`
	MaxLabels      int                        `opt:"max_labels" default:"15" min:"0" help:"The most labels of a stream. The rest become structured metadata. 0 is no limit."`
	MaxLabelValues int                        `opt:"max_label_values" default:"5000" min:"0" help:"The most values that one label takes in an hour. Further ones become structured metadata. 0 is no limit."`
	MaxLabelLength int                        `opt:"max_label_length,advanced" default:"2048" min:"0" help:"The longest value of a label, in bytes. A longer one becomes structured metadata. 0 is no limit."`

	Metadata       plugin.Map[string, string] `opt:"metadata" help:"Structured metadata, as names and templates."`
	MetadataFields []event.Path               `opt:"metadata_fields" help:"Fields that become structured metadata under their own names."`
	MetadataFrom   []event.Path               `opt:"metadata_from" help:"Hashes whose entries all become structured metadata."`

	LineFormat    string       `opt:"line_format" default:"message" enum:"message,json,key_value" help:"The line: the field message_field, or the event as JSON or as logfmt."`
	MessageField  event.Path   `opt:"message_field" default:"message" help:"The field that is the line. An event without it is sent as JSON."`
	OmitFields    []event.Path `opt:"omit_fields" help:"Fields to leave out of a line of JSON or logfmt."`
	DropSingleKey string       `opt:"drop_single_key,advanced" default:"off" enum:"off,on,raw" help:"Whether a line of JSON or logfmt with one field is only its value. With raw, JSON text has no quotes."`
	pick.Syntax

	BatchSize plugin.Size   `opt:"batch_size,advanced" default:"3mb" min:"1" help:"The most bytes of entries in a request, unless it has only one."`
	BatchWait struct{}      `opt:"batch_wait" ignored:"the size of requests is tuned"`
	Retries   int           `opt:"retries,advanced" min:"0" help:"The attempts after which an event is dead-lettered. By default there is no end to them."`
	MinDelay  time.Duration `opt:"min_delay,advanced" min:"0" help:"The first wait between attempts."`
	MaxDelay  time.Duration `opt:"max_delay,advanced" min:"0" help:"The longest wait between attempts."`

	BearerToken plugin.Secret `opt:"bearer_token" help:"A token to send in place of a user and password."`
	Username    string        `opt:"username" help:"The same as user."`
	Cert        plugin.File   `opt:"cert,advanced" help:"The same as ssl_certificate."`
	Key         plugin.File   `opt:"key,advanced" help:"The same as ssl_key."`
	CACert      plugin.File   `opt:"ca_cert,advanced" help:"One more of ssl_certificate_authorities."`
	SkipVerify  bool          `opt:"insecure_skip_verify,advanced" help:"The same as ssl_verification_mode none."`
	httpclient.EndpointOptions
}

// connect returns the client, with the names of Grafana's plugin taken as our own.
func (o Options) connect(env *plugin.Env) *httpclient.Endpoint {
	o.User = cmp.Or(o.User, o.Username)
	o.SSLCertificate = cmp.Or(o.SSLCertificate, o.Cert)
	o.SSLKey = cmp.Or(o.SSLKey, o.Key)
	if o.CACert != "" {
		o.SSLCertificateAuthorities = append(o.SSLCertificateAuthorities, o.CACert)
	}
	if o.SkipVerify {
		o.SSLVerificationMode = "none"
	}
	endpoint := o.Endpoint(env, o.URL, "/loki/api/v1/push")
	endpoint.Header.Set("Content-Type", "application/json")
	if o.BearerToken != "" {
		endpoint.Header.Set("Authorization", "Bearer "+httpclient.HeaderValue(string(o.BearerToken)))
	}
	return endpoint
}
