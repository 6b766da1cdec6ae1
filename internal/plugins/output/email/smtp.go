package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/smtp"
	"net/textproto"
	"strings"

	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// server is the carrier that talks SMTP. Each attempt has a connection of its own, since mails are
// rare and servers soon drop an idle client.
type server struct {
	opts     Options
	dialer   *dial.Dialer
	startTLS *tls.Config // nil unless use_tls is on
	log      *slog.Logger
	refusals notice.Limiter
}

func newServer(o Options, env *plugin.Env) *server {
	s := &server{opts: o, dialer: &dial.Dialer{Network: "tcp", Addresses: dial.Addresses(env, "address", o.Port, o.Address)}, log: env.Log}
	if o.UseTLS && o.SSLEnabled != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("use_tls"), "use_tls and ssl_enabled exclude each other").
			Hintf("keep use_tls for STARTTLS, or ssl_enabled for TLS from the first byte")
	}
	switch config := o.Config(env, o.UseTLS); {
	case config == nil && o.Username != "":
		env.Warnf(plugin.CodeSuspicious, env.At("username"), "the login is not encrypted").Hintf("set use_tls")
	case config != nil && o.UseTLS:
		s.startTLS = config
		s.startTLS.ServerName = strings.Trim(o.Address, "[]")
	default:
		s.dialer.TLS = config
	}
	return s
}

func (s *server) open(ctx context.Context, use func(send func(*letter) error) error) error {
	conn, err := s.dialer.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Do(ctx, func() error {
		c, err := smtp.NewClient(conn.Conn, s.opts.Address)
		if err == nil {
			err = s.greet(c)
		}
		if err == nil {
			err = use(func(l *letter) error { return s.send(c, l) })
		}
		if err == nil {
			_ = c.Quit() // the mails have been taken
		}
		return err
	})
}

func (s *server) greet(c *smtp.Client) error {
	if err := c.Hello(s.opts.Domain); err != nil {
		return err
	}
	if s.startTLS != nil {
		if err := c.StartTLS(s.startTLS); err != nil {
			return fmt.Errorf("STARTTLS, which use_tls requires: %w", err)
		}
	}
	if s.opts.Username == "" {
		return nil
	}
	user, password := s.opts.Username, string(s.opts.Password)
	var auth smtp.Auth
	switch strings.ToLower(s.opts.Authentication) {
	case "cram_md5":
		auth = smtp.CRAMMD5Auth(user, password)
	case "login":
		auth = &script{mechanism: "LOGIN", answers: []string{user, password}}
	default:
		auth = &script{mechanism: "PLAIN", first: "\x00" + user + "\x00" + password}
	}
	if err := c.Auth(auth); err != nil {
		return fmt.Errorf("logging in: %w", err)
	}
	return nil
}

// script is a login whose answers do not depend on the questions.
type script struct {
	mechanism, first string
	answers          []string
}

func (s *script) Start(*smtp.ServerInfo) (string, []byte, error) {
	return s.mechanism, []byte(s.first), nil
}

func (s *script) Next(_ []byte, more bool) ([]byte, error) {
	if !more {
		return nil, nil
	}
	if len(s.answers) == 0 {
		return nil, errors.New("the server asks for more than a user and a password")
	}
	answer := s.answers[0]
	s.answers = s.answers[1:]
	return []byte(answer), nil
}

// send hands over one mail, and leaves the session ready for the next.
func (s *server) send(c *smtp.Client, l *letter) error {
	eventsFault, err := s.transact(c, l)
	if err == nil {
		return nil
	}
	if _, answered := errors.AsType[*textproto.Error](err); !answered {
		return &brokenError{err}
	}
	_ = c.Reset() // if the server has hung up, the next mail finds out
	if eventsFault && isPermanent(err) {
		return plugin.Rejected(err)
	}
	return err
}

// transact also says whether the event chose what the server has refused.
func (s *server) transact(c *smtp.Client, l *letter) (eventsFault bool, err error) {
	if err := c.Mail(l.from); err != nil {
		return !s.opts.From.IsStatic(), fmt.Errorf("the sender %s: %w", l.from, err)
	}
	var refused error
	accepted := false
	for _, to := range l.to {
		err := c.Rcpt(to)
		if err == nil {
			accepted = true
			continue
		}
		refused = fmt.Errorf("the recipient %s: %w", to, err)
		if !isPermanent(err) {
			return false, refused
		}
	}
	if !accepted {
		return !s.opts.To.IsStatic() || !s.opts.CC.IsStatic() || !s.opts.BCC.IsStatic(), refused
	}
	if refused != nil {
		s.refusals.Warn(s.log, "the server refused a recipient, so the mail goes only to the others", "error", refused)
	}
	w, err := c.Data()
	if err != nil {
		return false, err
	}
	_, err = w.Write(l.text.Bytes())
	return true, cmp.Or(err, w.Close())
}

// isPermanent reports whether err is a 5xx reply, other than those that ask for a login or for TLS.
func isPermanent(err error) bool {
	reply, ok := errors.AsType[*textproto.Error](err)
	return ok && reply.Code/100 == 5 && reply.Code/10 != 53
}
