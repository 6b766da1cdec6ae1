package kafkaclient

import (
	"cmp"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// login is the options of a JAAS login module.
type login map[string]string

func (l login) flag(key string) bool { return strings.EqualFold(l[key], "true") }

// method is one SASL mechanism.
type method struct {
	// user and password are the keys of its login module that sasl_username and sasl_password stand for.
	user, password string
	// build returns nil if it has reported a problem. Its error is a fault of the login module.
	build func(Options, *plugin.Env, login) (sasl.Mechanism, error)
}

// sasl returns nil if it reported a problem.
func (o Options) sasl(env *plugin.Env) sasl.Mechanism {
	var m method
	switch o.mechanism(env) {
	case "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512":
		m = method{"username", "password", Options.password}
	case "GSSAPI":
		m = method{"principal", "password", Options.kerberos}
	case "OAUTHBEARER":
		m = method{"clientId", "clientSecret", Options.oauth}
	case "AWS_MSK_IAM":
		m = method{"awsRoleAccessKeyId", "awsRoleSecretAccessKey", Options.iam}
	default:
		env.Errorf(plugin.CodeUnsupported, env.At("sasl_mechanism"), "the sasl_mechanism %s is not supported", o.SASLMechanism).
			Hintf("write PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI, OAUTHBEARER or AWS_MSK_IAM")
		return nil
	}
	l, option, err := o.login(m.user)
	var mechanism sasl.Mechanism
	if err == nil {
		l[m.user] = cmp.Or(o.SASLUsername, l[m.user])
		l[m.password] = cmp.Or(string(o.SASLPassword), l[m.password])
		mechanism, err = m.build(o, env, l)
	}
	switch {
	case err == nil:
	case option == "":
		env.Errorf(plugin.CodeMissingOption, env.At("security_protocol"), "%s needs sasl_jaas_config or jaas_path: %v", o.SecurityProtocol, err)
	default:
		env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s: %v", option, err)
	}
	return mechanism
}

// mechanism returns the one to use, and refuses the Java classes whose work Sluice does not do.
func (o Options) mechanism(env *plugin.Env) string {
	name := o.SASLMechanism
	check := func(option, class string) {
		switch strings.Replace(class, ".oauthbearer.secured.", ".oauthbearer.", 1) {
		case "", "software.amazon.msk.auth.iam.IAMClientCallbackHandler", "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler":
		case "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler":
			name = "AWS_MSK_IAM" // MSK takes both on one port, with the same rights
		default:
			env.Errorf(plugin.CodeUnsupported, env.At(option), "Sluice cannot load the Java class %s", class).
				Hintf("leave %s out; to use tokens from a program of your own, have it write them to a file: URL", option)
		}
	}
	check("sasl_client_callback_handler_class", o.ClientCallback)
	check("sasl_login_callback_handler_class", o.LoginCallback)
	return name
}

// login returns the login module, which may be empty, and the option that gave it.
func (o Options) login(userKey string) (l login, option string, err error) {
	switch {
	case o.SASLJAASConfig != "":
		l, err = parseModule(string(o.SASLJAASConfig))
		return l, "sasl_jaas_config", err
	case o.JAASPath != "":
		text, err := textfile.Read(string(o.JAASPath))
		if err == nil {
			l, err = parseFile(text, userKey)
		}
		return l, "jaas_path", err
	case o.SASLUsername != "":
		return login{}, "sasl_username", nil
	}
	return login{}, "", nil
}

func (o Options) password(_ *plugin.Env, l login) (sasl.Mechanism, error) {
	auth := scram.Auth{User: l["username"], Pass: l["password"], IsToken: l.flag("tokenauth")}
	switch {
	case auth.User == "" || auth.Pass == "":
		return nil, errors.New("the login module needs a username and a password")
	case o.SASLMechanism == "PLAIN":
		return plain.Auth{User: auth.User, Pass: auth.Pass}.AsMechanism(), nil
	case o.SASLMechanism == "SCRAM-SHA-256":
		return auth.AsSha256Mechanism(), nil
	}
	return auth.AsSha512Mechanism(), nil
}
