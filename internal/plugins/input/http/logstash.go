package http

import (
	_ "embed"
	"net/http"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/jsonevent"
	"github.com/sluice/sluice/plugin"
)

// LogstashOptions are the logstash input's options.
type LogstashOptions struct {
	Port       int    `opt:"port" default:"9800" min:"0" max:"65535" help:"The port to listen on."`
	User       string `opt:"username" help:"The user that basic authentication must name."`
	SSLEnabled bool   `opt:"ssl_enabled" default:"true" help:"Whether to use TLS."`
	Options
	Codec struct{} `opt:"codec" refused:"as in Logstash, events always travel as JSON lines"`
	// These hide options of the http input that this one does not have.
	AdditionalCodecs, ResponseCode, ResponseHeaders, RemoteHostField, HeadersField struct{}
}

//go:embed logstash.md
var logstashDoc string

// LogstashSpec describes the logstash input, which is the http input for JSON lines, and adds no field.
func LogstashSpec() plugin.Spec { return plugin.DefineInput("logstash", logstashDoc, newLogstash) }

func newLogstash(o LogstashOptions, env *plugin.Env) (plugin.Input, error) {
	if (o.User != "") != env.IsSet("password") {
		env.Errorf(plugin.CodeMissingOption, env.At("password"), "username and password go together").Hintf("set both, or neither")
		return nil, nil
	}
	if o.SSLEnabled && o.SSLCertificate == "" && o.SSLKeystorePath == "" {
		env.Errorf(plugin.CodeMissingOption, env.At("ssl_enabled"), "TLS is on by default for this input, and needs a certificate").
			Hintf("set ssl_certificate and ssl_key, or ssl_keystore_path, or set ssl_enabled to false")
		return nil, nil
	}
	inner := o.Options
	inner.Port, inner.User, inner.SSLEnabled, inner.ResponseCode = o.Port, o.User, &o.SSLEnabled, http.StatusOK
	inner.Codec = jsonLines{jsonevent.Target{}.Format(env), framing.LineOptions{Delimiter: "\n"}.Format(env)}
	return build(inner, env), nil
}

// jsonLines is the codec of the logstash input.
type jsonLines struct {
	json  *jsonevent.Format
	lines *framing.Format
}

func (c jsonLines) NewDecoder() plugin.Decoder { return c.lines.Lines(c.json.NewParser().Parse) }

func (jsonLines) Encode(dst []byte, e *event.Event) ([]byte, error) {
	return append(e.AppendJSON(dst), '\n'), nil
}
