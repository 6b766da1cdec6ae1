package kafkaclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"

	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// gssapi logs in by Kerberos. Each connection reads the keytab or the ticket cache again, so either may
// be renewed, and nothing runs in between.
type gssapi struct {
	config                       *config.Config
	service, principal, password string
	// keytab is used if it is set, then password, and otherwise cache.
	keytab, cache string
}

// kerberos takes the options of Java's Krb5LoginModule.
func (o Options) kerberos(env *plugin.Env, l login) (sasl.Mechanism, error) {
	g := &gssapi{service: cmp.Or(o.KerberosService, l["serviceName"]), principal: l["principal"], password: l["password"], keytab: o.KerberosKeytab}
	if g.service == "" {
		env.Errorf(plugin.CodeMissingOption, env.At("sasl_mechanism"), "the sasl_mechanism GSSAPI, which is the default, needs sasl_kerberos_service_name").
			Hintf(`it is usually "kafka"; for a password, set sasl_mechanism to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512`)
		return nil, nil
	}
	if g.keytab == "" && l.flag("useKeyTab") {
		g.keytab = cmp.Or(l["keyTab"], os.Getenv("KRB5_KTNAME"), "/etc/krb5.keytab")
	}
	g.cache = cmp.Or(l["ticketCache"], os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid()))
	if g.principal == "" && (g.keytab != "" || g.password != "") {
		return nil, errors.New("a keytab or a password needs a principal")
	}
	text, err := textfile.Read(cmp.Or(string(o.KerberosConfig), os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err == nil {
		g.config, err = config.NewFromString(text)
	}
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		env.Errorf(plugin.CodeInvalidOption, env.At("kerberos_config"), "kerberos_config: %v", err)
		return nil, nil
	}
	if g.keytab != "" {
		if _, err := g.client(); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func withoutScheme(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, "FILE:"), "file:")
}

// client returns one that has not logged in yet.
func (g *gssapi) client() (*client.Client, error) {
	noFAST := client.DisablePAFXFAST(true) // Active Directory does not negotiate it
	user, realm, _ := strings.Cut(g.principal, "@")
	realm = cmp.Or(realm, g.config.LibDefaults.DefaultRealm)
	switch {
	case g.keytab != "":
		data, err := os.ReadFile(withoutScheme(g.keytab))
		if err != nil {
			return nil, fmt.Errorf("reading the keytab: %w", err)
		}
		keys := keytab.New()
		if keys.Unmarshal(data) != nil {
			return nil, fmt.Errorf("%s is not a keytab", g.keytab) // the library's error may quote keys
		}
		return client.NewWithKeytab(user, realm, keys, g.config, noFAST), nil
	case g.password != "":
		return client.NewWithPassword(user, realm, g.password, g.config, noFAST), nil
	}
	tickets, err := credentials.LoadCCache(withoutScheme(g.cache))
	if err != nil {
		return nil, fmt.Errorf("reading the ticket cache, which has to be a file: %w", err)
	}
	return client.NewFromCCache(tickets, g.config, noFAST)
}

func (*gssapi) Name() string { return "GSSAPI" }

func (g *gssapi) Authenticate(ctx context.Context, broker string) (session sasl.Session, first []byte, err error) {
	defer func() {
		if recover() != nil { // the library does so on a cache that is cut short, as while kinit writes it
			err = errors.New("the ticket cache, the keytab or an answer of the KDC is malformed")
		}
		if err != nil {
			err = fmt.Errorf("logging in by Kerberos: %w", err)
		}
	}()
	c, err := g.client()
	if err != nil {
		return nil, nil, err
	}
	defer c.Destroy() // the session needs only the key that it has been given
	return kerberos.Auth{Client: c, Service: g.service}.AsMechanism().Authenticate(ctx, broker)
}
