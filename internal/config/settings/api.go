package settings

import (
	"time"

	"github.com/sluice/sluice/plugin"
)

// API holds the settings of queue health and the monitoring API.
type API struct {
	HealthWindow time.Duration `opt:"queue.health.window" default:"60s" min:"1" help:"The time over which a queue's colour is judged."`

	Enabled     bool     `opt:"api.enabled" alias:"http.enabled" default:"true" help:"Serve the monitoring API."`
	Host        string   `opt:"api.http.host" alias:"http.host" default:"127.0.0.1" help:"The address that the API listens on."`
	Port        string   `opt:"api.http.port" alias:"http.port" default:"9600-9700" help:"The API's port, or a range of which it takes the first free one. 0 is any free port."`
	Environment struct{} `opt:"api.environment" alias:"http.environment" ignored:"the API answers alike everywhere"`

	FluentBitAddress string   `opt:"api.fluent_bit.address,advanced" help:"A host and port on which to serve Fluent Bit's health and metrics endpoints too, as HTTP_Server asks."`
	FluentBitReload  bool     `opt:"api.fluent_bit.reload,advanced" default:"false" help:"Let a request to those endpoints reload the config, as Hot_Reload asks."`
	ExporterAddress  string   `opt:"api.fluent_bit.exporter.address,advanced" help:"A host and port on which to serve Fluent Bit's metrics at /metrics, as its prometheus_exporter output asks."`
	ExporterLabels   []string `opt:"api.fluent_bit.exporter.labels,advanced" help:"Labels for each of those metrics, as name=value."`

	ClusterUUID string `opt:"monitoring.cluster_uuid,advanced" help:"The Elasticsearch cluster under which Kibana lists this node. By default, those that its outputs write to."`

	AuthType     string        `opt:"api.auth.type" default:"none" enum:"none,basic" help:"How clients of the API prove who they are."`
	AuthUsername string        `opt:"api.auth.basic.username" help:"The user for basic auth."`
	AuthPassword plugin.Secret `opt:"api.auth.basic.password" help:"The password for basic auth. Write ${VAR} to take it from the environment."`

	PolicyMode   string `opt:"api.auth.basic.password_policy.mode,advanced" default:"WARN" enum:"WARN,ERROR" help:"What a password that breaks the policy causes."`
	PolicyLength int    `opt:"api.auth.basic.password_policy.length.minimum,advanced" default:"8" min:"8" max:"1024" help:"The shortest password."`
	PolicyUpper  string `opt:"api.auth.basic.password_policy.include.upper,advanced" default:"REQUIRED" enum:"REQUIRED,OPTIONAL" help:"Whether the password needs an upper-case letter."`
	PolicyLower  string `opt:"api.auth.basic.password_policy.include.lower,advanced" default:"REQUIRED" enum:"REQUIRED,OPTIONAL" help:"Whether the password needs a lower-case letter."`
	PolicyDigit  string `opt:"api.auth.basic.password_policy.include.digit,advanced" default:"REQUIRED" enum:"REQUIRED,OPTIONAL" help:"Whether the password needs a digit."`
	PolicySymbol string `opt:"api.auth.basic.password_policy.include.symbol,advanced" default:"OPTIONAL" enum:"REQUIRED,OPTIONAL" help:"Whether the password needs a symbol."`

	SSLEnabled          bool          `opt:"api.ssl.enabled" default:"false" help:"Serve the API over TLS."`
	SSLKeystorePath     plugin.File   `opt:"api.ssl.keystore.path" help:"A PKCS #12 or JKS keystore with the API's key and certificate."`
	SSLKeystorePassword plugin.Secret `opt:"api.ssl.keystore.password" help:"The keystore's password."`
	SSLCertificate      plugin.File   `opt:"api.ssl.certificate" help:"A PEM certificate chain, in place of a keystore."`
	SSLKey              plugin.File   `opt:"api.ssl.key" help:"The PEM key of api.ssl.certificate."`
	SSLProtocols        []string      `opt:"api.ssl.supported_protocols,advanced" help:"The versions of TLS to accept, from TLSv1 to TLSv1.3. Default: TLSv1.2 and TLSv1.3."`
}

// ServesFluentBitMetrics reports whether any port does, so that bytes have to be counted.
func (a *API) ServesFluentBitMetrics() bool {
	return a.FluentBitAddress != "" || a.ExporterAddress != ""
}
