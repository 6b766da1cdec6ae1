// Package amqp is the connection to RabbitMQ that its input and output share.
package amqp

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// MaxName is the most bytes that a name, routing key or text property can have.
const MaxName = 255

// Connection are the options that say how to reach a broker.
type Connection struct {
	Host                   []string      `opt:"host,required" help:"The brokers, each with or without a port. One is used until it fails."`
	Port                   int           `opt:"port" default:"5672" min:"1" max:"65535" help:"The port of hosts that name none."`
	User                   string        `opt:"user" default:"guest" help:"The user."`
	Password               plugin.Secret `opt:"password" default:"guest" help:"The user's password."`
	Vhost                  string        `opt:"vhost" default:"/" help:"The virtual host."`
	SSL                    bool          `opt:"ssl" default:"false" help:"Whether to use TLS."`
	SSLVersion             string        `opt:"ssl_version,advanced" default:"TLSv1.2" enum:"TLS,TLSv1.1,TLSv1.2,TLSv1.3" help:"The oldest version of TLS to allow."`
	SSLCertificatePath     plugin.File   `opt:"ssl_certificate_path" help:"A PKCS12 store with the client's certificate and key. The broker is checked against the certificates in it."`
	SSLCertificatePassword plugin.Secret `opt:"ssl_certificate_password" help:"The store's password."`
	SSLAuthorities         []plugin.File `opt:"ssl_certificate_authorities" help:"PEM files with the authorities that vouch for the broker."`
	SSLVerificationMode    string        `opt:"ssl_verification_mode" enum:"full,certificate,none" help:"How the broker is checked. The default is full, or certificate if there is only ssl_certificate_path."`
	ConnectRetryInterval   time.Duration `opt:"connect_retry_interval" default:"1" min:"0" help:"The longest wait between attempts to connect."`
	ConnectionTimeout      time.Duration `opt:"connection_timeout" unit:"ms" default:"10000" min:"0" help:"How long connecting may take. A bare number is milliseconds."`
	Heartbeat              time.Duration `opt:"heartbeat" min:"0" help:"The heartbeat timeout; by default the broker's."`
	AutomaticRecovery      struct{}      `opt:"automatic_recovery" ignored:"a lost connection is always made again"`
}

// Dialer returns the way to the brokers, and reports wrong options to env.
func (o Connection) Dialer(env *plugin.Env) *dial.Dialer {
	return &dial.Dialer{Network: "tcp", Addresses: dial.Addresses(env, "host", o.Port, o.Host...), TLS: o.tls(env), Timeout: o.ConnectionTimeout}
}

func (o Connection) tls(env *plugin.Env) *tls.Config {
	if !o.SSL {
		return nil
	}
	s := tlsconfig.Settings{Keystore: string(o.SSLCertificatePath), KeystorePassword: string(o.SSLCertificatePassword), Verification: o.SSLVerificationMode}
	for _, file := range o.SSLAuthorities {
		s.Authorities = append(s.Authorities, string(file))
	}
	if s.Verification == "" && len(s.Authorities) == 0 && s.Keystore != "" {
		s.Verification = "certificate"
	}
	if len(s.Authorities) == 0 && s.Keystore != "" {
		s.Truststore, s.TruststorePassword, s.SystemRoots = s.Keystore, s.KeystorePassword, true
	}
	switch o.SSLVersion {
	case "TLSv1.1":
		s.Protocols = []string{"TLSv1.1", "TLSv1.2", "TLSv1.3"}
	case "TLSv1.3":
		s.Protocols = []string{"TLSv1.3"}
	}
	config, err := s.Client()
	if wrong, ok := errors.AsType[*tlsconfig.Error](err); ok {
		option := "ssl_certificate_path"
		if env.IsSet(wrong.Option) {
			option = wrong.Option
		}
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s: %v", option, wrong.Err)
	}
	return config
}

// Session is a connection with one channel. Closing the net.Conn below it ends it.
type Session struct {
	*amqp091.Channel
	Connection *amqp091.Connection
	closed     chan *amqp091.Error
}

// Open logs in on c, and opens a channel.
func (o Connection) Open(c net.Conn) (*Session, error) {
	connection, err := amqp091.Open(c, amqp091.Config{
		SASL:  []amqp091.Authentication{&amqp091.PlainAuth{Username: o.User, Password: string(o.Password)}},
		Vhost: o.Vhost, Heartbeat: o.Heartbeat, Locale: "en_US", Properties: amqp091.Table{"product": "Sluice"},
	})
	if err != nil {
		return nil, err
	}
	channel, err := connection.Channel()
	if err != nil {
		return nil, err
	}
	return &Session{channel, connection, channel.NotifyClose(make(chan *amqp091.Error, 1))}, nil
}

// Declare declares an exchange, unless it is one of the broker's own.
func (s *Session) Declare(exchange, kind string, durable bool) error {
	if exchange == "" || strings.HasPrefix(exchange, "amq.") {
		return nil
	}
	if err := s.ExchangeDeclare(exchange, kind, durable, false, false, false, nil); err != nil {
		return fmt.Errorf("declaring the exchange: %w", err)
	}
	return nil
}

// Cause returns the reason that the channel was closed for, or else err. Call it once.
func (s *Session) Cause(err error) error {
	if s.IsClosed() {
		select {
		case cause := <-s.closed:
			if cause != nil {
				return cause
			}
		case <-time.After(time.Second):
		}
	}
	return err
}

// Goodbye closes the connection so that the broker has read all that was sent, and logs no error.
func (s *Session) Goodbye() {
	_ = s.Connection.CloseDeadline(time.Now().Add(2 * time.Second)) // it is closed either way
}

// CheckName reports to env an option whose text is too long for the protocol.
func CheckName(env *plugin.Env, option, name string) {
	if len(name) > MaxName {
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s has %d bytes, and RabbitMQ takes at most %d", option, len(name), MaxName)
	}
}

// Field returns v as the value of a table.
func Field(v event.Value) any {
	switch v.Kind() {
	case event.KindNull:
		return nil
	case event.KindBool:
		return v.Bool()
	case event.KindInt:
		n, _ := v.Int()
		return n
	case event.KindFloat:
		return v.Float()
	case event.KindArray:
		items := make([]any, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = Field(item)
		}
		return items
	case event.KindObject:
		table := amqp091.Table{}
		for _, f := range v.Object().Fields() {
			table[f.Key] = Field(f.Value)
		}
		return table
	}
	return v.Text()
}
