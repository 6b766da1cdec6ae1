// Package opensearch is the output that writes to OpenSearch.
package opensearch

import (
	"cmp"
	_ "embed"

	"github.com/sluice/sluice/internal/plugins/output/elasticsearch/bulk"
	"github.com/sluice/sluice/internal/wire/elastic"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	elastic.Connection
	bulk.Options
	elastic.Auth
	TLSCertificate  plugin.File `opt:"tls_certificate" help:"The same as ssl_certificate."`
	TLSKey          plugin.File `opt:"tls_key" help:"The same as ssl_key."`
	LegacyTemplate  bool        `opt:"legacy_template" default:"true" help:"Install the template as a legacy one, not a composable one."`
	HTTPCompression bool        `opt:"http_compression" default:"false" help:"Compress requests with gzip."`
	TargetBulkBytes plugin.Size `opt:"target_bulk_bytes,advanced" default:"9437184" min:"1" help:"The size, before compression, past which a batch takes a further request."`
	DefaultMajor    int         `opt:"default_server_major_version,advanced" min:"1" help:"The server's major version, for one that does not tell."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineOutput("opensearch", doc, newOutput).With(plugin.Forgets)
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	o.SSLCertificate, o.SSLKey = cmp.Or(o.SSLCertificate, o.TLSCertificate), cmp.Or(o.SSLKey, o.TLSKey)
	c := bulk.Config{Options: o.Options, Nodes: o.Nodes(env, elastic.Cloud{}), RequestBytes: int(o.TargetBulkBytes), TemplateAPI: "composable", Priority: 10}
	if o.LegacyTemplate {
		c.TemplateAPI = "legacy"
	}
	if o.HTTPCompression {
		c.Compression = 1
	}
	if o.DefaultMajor > 0 {
		c.Assumed = &bulk.Server{OpenSearch: o.DefaultMajor != 7, Major: o.DefaultMajor}
	}
	c.FullReplies = o.Authenticate(env, c.Nodes)
	return bulk.New(c, env), nil
}
