// Package email is the output that sends a mail for each event.
package email

import (
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	To           event.Template `opt:"to,required" help:"The recipients, with commas between."`
	From         event.Template `opt:"from" default:"logstash.alert@example.com" help:"The sender."`
	ReplyTo      event.Template `opt:"replyto" help:"Where replies go."`
	CC           event.Template `opt:"cc" help:"Further recipients."`
	BCC          event.Template `opt:"bcc" help:"Recipients whom the mail does not name."`
	Subject      event.Template `opt:"subject" help:"The subject."`
	Body         event.Template `opt:"body" help:"The text. A backslash and an n in it stand for a newline."`
	HTMLBody     event.Template `opt:"htmlbody" help:"The same mail as HTML, in which the text of fields is escaped."`
	TemplateFile plugin.File    `opt:"template_file" help:"A Mustache template of the HTML, in place of htmlbody."`
	Attachments  []string       `opt:"attachments" help:"Files to attach. They are read for each batch, and their names are not templates."`

	Via            string        `opt:"via" default:"smtp" enum:"smtp,sendmail" help:"Whether to talk to a server, or to run /usr/sbin/sendmail."`
	Address        string        `opt:"address" default:"localhost" help:"The server."`
	Port           int           `opt:"port" default:"25" min:"1" max:"65535" help:"The server's port."`
	Domain         string        `opt:"domain" default:"localhost" help:"The name with which to greet the server, and the domain of an address that is written without one."`
	Username       string        `opt:"username" help:"The user to log in as."`
	Password       plugin.Secret `opt:"password" help:"The user's password."`
	Authentication string        `opt:"authentication" default:"plain" enum:"plain,login,cram_md5,PLAIN,LOGIN,CRAM_MD5" help:"How to log in."`
	UseTLS         bool          `opt:"use_tls" default:"false" help:"Requires STARTTLS. For TLS from the first byte, as on port 465, set ssl_enabled instead."`
	tlsconfig.Client

	ContentType struct{} `opt:"contenttype" ignored:"as in Logstash, body is plain text and htmlbody is HTML"`
	Debug       struct{} `opt:"debug" ignored:"the server's refusals are always logged"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("email", doc, newOutput) }

// carrier takes mails on their way.
type carrier interface {
	// open calls use with a function that hands over one mail. That function's error is the mail's
	// outcome, and is a *brokenError if no further mail can follow.
	open(ctx context.Context, use func(send func(*letter) error) error) error
}

type brokenError struct{ error }

type output struct {
	*composer
	carrier carrier
	memory  *plugin.Account
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	out := &output{composer: newComposer(o, env), carrier: sendmail{"/usr/sbin/sendmail"}, memory: env.Memory(plugin.State)}
	if o.Via == "smtp" {
		out.carrier = newServer(o, env)
	}
	return out, nil
}

// Policy keeps to the few connections, and mails on each, that servers allow a client.
func (*output) Policy() plugin.Policy {
	return plugin.Policy{MaxEvents: 20, MaxInFlight: 3, Timeout: 5 * time.Minute, FirstBackoff: time.Second}
}

// Probe implements plugin.Prober.
func (out *output) Probe(ctx context.Context) error {
	return out.carrier.open(ctx, func(func(*letter) error) error { return nil })
}

func (out *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	attached, size, err := out.readAttachments()
	if err != nil {
		return err
	}
	out.memory.Charge(2 * size) // they are in the mail too
	defer out.memory.Release(2 * size)
	return out.carrier.open(ctx, func(send func(*letter) error) error {
		for i, e := range events {
			l, err := out.compose(e, attached)
			if err != nil {
				r.Set(i, plugin.Rejected(err))
				continue
			}
			err = send(l)
			_, broken := errors.AsType[*brokenError](err)
			_, rejected := errors.AsType[*plugin.RejectedError](err)
			if broken || err != nil && !rejected && r.Ordered {
				return err
			}
			r.Set(i, err)
		}
		return nil
	})
}
